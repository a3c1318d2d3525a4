from pathlib import Path

import pytest
import yaml

from multidispatch.api.extensions import ExtensionError
from multidispatch.api.settings import Settings
from multidispatch.kinds.base import Result
from multidispatch.kinds.pods import POD_BASED
from multidispatch.kinds.registry import load_kinds, plural_of, why_unknown


def test_pod_based_kinds_are_opt_in():
    opt_in = load_kinds(Settings(pod_kinds=True)).keys() - load_kinds(Settings()).keys()
    assert opt_in == {kind.name for kind in POD_BASED}
    assert all("podKinds" in why_unknown(name) for name in opt_in)
    assert "externalKinds" in why_unknown("Sweep.example.com")


def test_the_example_in_the_docs_adds_its_kinds():
    example = Path(__file__).parents[2] / "docs/examples/external-kind.yaml"
    kinds = load_kinds(Settings(**yaml.safe_load(example.read_text())))
    assert kinds["Notebook.example.com"].resource.plural == "notebooks"
    status = {"runningTrials": 2, "conditions": [{"type": "Diverged", "status": "True"}]}
    assert kinds["Sweep.example.com"].is_active({"status": status})
    assert kinds["Sweep.example.com"].result({"status": status}) is Result.FAILED


@pytest.mark.parametrize("added", [["Job.v1.batch"], ["StatefulSet.v1.apps"], ["A.v1.a.io", "A.v2.a.io"]])
def test_a_kind_cannot_be_defined_twice(added):
    with pytest.raises(ExtensionError, match="built in, or was added twice"):
        load_kinds(Settings(external_kinds=added))


def test_plurals_are_guessed():
    assert list(map(plural_of, ["Batch", "Study", "Relay", "Job"])) == [
        "batches",
        "studies",
        "relays",
        "jobs",
    ]
