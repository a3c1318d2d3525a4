import math

import pytest

from multidispatch.api.resources import Json
from multidispatch.sandbox.pods import EXIT_CODE, RUN_FOR, STOP_AFTER, Script, ended_status, running_status


def pod(annotations: dict[str, str] | None = None) -> Json:
    return {
        "metadata": {"annotations": annotations or {}},
        "spec": {
            "initContainers": [
                {"name": "setup", "image": "a"},
                {"name": "sidecar", "image": "b", "restartPolicy": "Always"},
            ],
            "containers": [{"name": "main", "image": "c"}],
        },
        "status": {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "True"}]},
    }


def test_a_pod_without_annotations_runs_until_deleted() -> None:
    assert Script.of(pod()) == Script(run_for=math.inf, exit_code=0, stop_after=0)


def test_annotations_say_how_a_pod_ends() -> None:
    assert Script.of(pod({RUN_FOR: "1m", EXIT_CODE: "3", STOP_AFTER: "500ms"})) == Script(60, 3, 0.5)


@pytest.mark.parametrize(("key", "value"), [(RUN_FOR, "5"), (EXIT_CODE, "256"), (STOP_AFTER, "soon")])
def test_a_malformed_annotation_fails_the_pod_and_is_named(key: str, value: str) -> None:
    script = Script.of(pod({key: value}))
    assert (script.run_for, script.exit_code) == (0, 128)
    assert script.message.startswith(f"{key}: {value!r}")


def test_only_sidecars_keep_running_beside_the_containers() -> None:
    status = running_status(pod(), "start")
    assert [list(each["state"]) for each in status["initContainerStatuses"]] == [["terminated"], ["running"]]
    assert status["containerStatuses"][0]["ready"]


@pytest.mark.parametrize(("exit_code", "phase"), [(0, "Succeeded"), (7, "Failed")])
def test_an_ended_pod_keeps_its_start_and_other_conditions(exit_code: int, phase: str) -> None:
    status = ended_status(pod() | {"status": running_status(pod(), "start")}, "end", exit_code)
    terminated = status["containerStatuses"][0]["state"]["terminated"]
    conditions = {each["type"]: each["status"] for each in status["conditions"]}
    assert (status["phase"], terminated["exitCode"], terminated["startedAt"]) == (phase, exit_code, "start")
    assert (conditions["PodScheduled"], conditions["Ready"]) == ("True", "False")
