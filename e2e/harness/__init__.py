"""What the end-to-end tests, the chaos run and the benchmarks share."""

import pytest

pytest.register_assert_rewrite("e2e.harness.jobs", "e2e.harness.world")
