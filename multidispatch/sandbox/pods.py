"""What a Pod's annotations ask of the simulated node, and the statuses that a kubelet would report."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from multidispatch.api.duration import parse_duration
from multidispatch.api.resources import Json

RUN_FOR = "sandbox.multidispatch.dev/run-for"
EXIT_CODE = "sandbox.multidispatch.dev/exit-code"
STOP_AFTER = "sandbox.multidispatch.dev/stop-after"

EXIT_ON_SIGTERM = 143
EXIT_ON_START_ERROR = 128

Value = TypeVar("Value")


@dataclass(frozen=True)
class Script:
    """How a Pod behaves. Times are in seconds."""

    run_for: float = math.inf
    exit_code: int = 0
    stop_after: float = 0.0
    message: str = ""

    @classmethod
    def of(cls, pod: Json) -> Self:
        """A Pod with a malformed annotation fails at once and says why, instead of hanging."""
        annotations = pod["metadata"].get("annotations", {})
        try:
            return cls(
                run_for=_read(annotations, RUN_FOR, parse_duration, math.inf),
                exit_code=_read(annotations, EXIT_CODE, _parse_exit_code, 0),
                stop_after=_read(annotations, STOP_AFTER, parse_duration, 0.0),
            )
        except ValueError as error:
            return cls(run_for=0, exit_code=EXIT_ON_START_ERROR, message=str(error))


def has_ended(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def running_status(pod: Json, now: str) -> Json:
    running = {"state": {"running": {"startedAt": now}}, "ready": True, "started": True}
    done = _terminated(0, now, now)
    init_containers = [
        _container_status(container, running if container.get("restartPolicy") == "Always" else done)
        for container in pod["spec"].get("initContainers", [])
    ]
    ready = {"status": "True", "lastTransitionTime": now}
    types = ("PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready")
    return {
        **pod["status"],
        "phase": "Running",
        "startTime": now,
        "conditions": _with_conditions(pod, types, ready),
        "initContainerStatuses": init_containers,
        "containerStatuses": [_container_status(each, running) for each in pod["spec"]["containers"]],
    }


def ended_status(pod: Json, now: str, exit_code: int, message: str = "") -> Json:
    status = pod["status"]
    ended = _terminated(exit_code, status.get("startTime", now), now, message)
    reason = "PodFailed" if exit_code else "PodCompleted"
    not_ready = {"status": "False", "reason": reason, "lastTransitionTime": now}
    containers = {
        key: [each | ended if "running" in each["state"] else each for each in status.get(key, [])]
        for key in ("initContainerStatuses", "containerStatuses")
    }
    return {
        **status,
        **containers,
        "phase": "Failed" if exit_code else "Succeeded",
        "conditions": _with_conditions(
            pod, ("PodReadyToStartContainers", "ContainersReady", "Ready"), not_ready
        ),
    }


def _read(annotations: Json, key: str, parse: Callable[[str], Value], default: Value) -> Value:
    try:
        return parse(annotations[key]) if key in annotations else default
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def _parse_exit_code(text: str) -> int:
    if not text.isdecimal() or int(text) > 255:
        raise ValueError(f"{text[:40]!r} is not an exit code; write a number from 0 to 255")
    return int(text)


def _container_status(container: Json, state: Json) -> Json:
    return {"name": container["name"], "image": container["image"], "imageID": "", "restartCount": 0} | state


def _terminated(exit_code: int, started: str, finished: str, message: str = "") -> Json:
    terminated = {
        "exitCode": exit_code,
        "reason": "Error" if exit_code else "Completed",
        "message": message,
        "startedAt": started,
        "finishedAt": finished,
    }
    return {"state": {"terminated": terminated}, "ready": False, "started": False}


def _with_conditions(pod: Json, types: tuple[str, ...], fields: Json) -> list[Json]:
    others = [each for each in pod["status"].get("conditions", []) if each["type"] not in types]
    return others + [{"type": name} | fields for name in types]
