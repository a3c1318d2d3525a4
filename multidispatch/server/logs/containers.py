"""Which containers of a run's Pods a request is for."""

from http import HTTPStatus
from typing import NamedTuple

from multidispatch.api.logs import LogOptions
from multidispatch.api.objects import dig, one_line
from multidispatch.api.resources import Json
from multidispatch.server.logs.errors import RefusedError


class Container(NamedTuple):
    pod: str
    name: str
    instance: tuple[str, str, int]
    """Changes when it is restarted or its Pod is replaced, which starts a new log."""
    running: bool

    @property
    def prefix(self) -> bytes:
        return f"[pod/{self.pod}/{self.name}] ".encode()


def started_containers(pods: list[Json], options: LogOptions) -> list[Container]:
    """Those that have a log, oldest Pod first."""
    return [
        Container(
            pod["metadata"]["name"],
            status["name"],
            (pod["metadata"]["uid"], status["name"], status["restartCount"]),
            "running" in status["state"],
        )
        for pod in sorted(
            pods, key=lambda pod: (pod["metadata"]["creationTimestamp"], pod["metadata"]["name"])
        )
        if options.pod in (None, pod["metadata"]["name"])
        for key in ("initContainerStatuses", "containerStatuses")
        for status in dig(pod, f"status.{key}", ())
        if options.container in (None, status["name"])
        # One that waits to be restarted still has the log of its last try.
        if status["state"].keys() & {"running", "terminated"} or dig(status, "lastState.terminated")
    ]


def check_names(pods: list[Json], options: LogOptions) -> None:
    """Answers a wrong name with the right ones."""
    containers = {
        container["name"]
        for pod in pods
        if options.pod in (None, pod["metadata"]["name"])
        for key in ("initContainers", "containers")
        for container in pod["spec"].get(key, ())
    }
    for what, wanted, known in (
        ("Pod", options.pod, {pod["metadata"]["name"] for pod in pods}),
        ("container", options.container, containers),
    ):
        if wanted is not None and known and wanted not in known:
            message = f"the job has no {what} {wanted[:80]!r}; choose from: {', '.join(sorted(known))}"
            raise RefusedError(HTTPStatus.BAD_REQUEST, one_line(message))
