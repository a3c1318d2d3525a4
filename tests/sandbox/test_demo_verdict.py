from dataclasses import replace

import pytest

from multidispatch.sandbox.demo import Run, judge

GOOD = Run("job", seconds=1, exit_code=0, state="Complete", cluster="worker-1", pods={"a": "worker-1"})


def failed_checks(run: Run, *leftovers: str) -> list[int]:
    return [index for index, check in enumerate(judge([run], list(leftovers))) if check.violations]


def test_a_good_run_passes() -> None:
    assert failed_checks(GOOD) == []
    assert failed_checks(replace(GOOD, exit_code=1, state="Failed")) == []


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (replace(GOOD, state="Running"), [0]),
        (replace(GOOD, exit_code=1), [0]),
        (replace(GOOD, pods={}), [1]),
        (replace(GOOD, pods={"a": "worker-1", "b": "worker-1"}), [1]),
        (replace(GOOD, pods={"a": "worker-2"}), [1]),
        (replace(GOOD, pods={"a": "worker-1", "b": "manager"}), [1, 2]),
    ],
)
def test_each_broken_promise_fails_its_check(run: Run, expected: list[int]) -> None:
    assert failed_checks(run) == expected


def test_a_leftover_fails_the_demo() -> None:
    assert failed_checks(GOOD, "Job job is on worker-1") == [3]
