"""The API's two requests: discovery, and a run's log."""

import asyncio
from functools import partial
from http import HTTPStatus

import structlog
from aiohttp import web
from pydantic import ValidationError

from multidispatch.api.logs import RUNS, SUBRESOURCE, LogOptions
from multidispatch.api.objects import one_line
from multidispatch.kube.client import Client, api_path
from multidispatch.kube.errors import ForbiddenError, KubeError
from multidispatch.server.logs.access import FrontProxy, authorize
from multidispatch.server.logs.containers import check_names, started_containers
from multidispatch.server.logs.errors import NOT_YET, RefusedError
from multidispatch.server.logs.pods import Found, RunPods
from multidispatch.server.logs.relay import Relay
from multidispatch.server.logs.runs import Run, Runs
from multidispatch.server.logs.slots import Slots

log = structlog.get_logger()

LONGEST_REQUEST = 4 * 3600.0
"""Access is checked only at the start, so this is how long a revoked user can go on reading."""
DISCOVERY = {
    "apiVersion": "v1",
    "kind": "APIResourceList",
    "groupVersion": RUNS.api_version,
    "resources": [
        {"name": name, "singularName": "", "kind": RUNS.kind, "namespaced": True, "verbs": verbs}
        for name, verbs in ((RUNS.plural, list[str]()), (f"{RUNS.plural}/{SUBRESOURCE}", ["get"]))
    ],
}


class LogsHandler:
    def __init__(self, runs: Runs, proxy: FrontProxy) -> None:
        self._runs = runs
        self._proxy = proxy
        self._slots = Slots()

    def routes(self) -> list[web.RouteDef]:
        root = api_path(RUNS.api_version)
        path = f"{root}/namespaces/{{namespace}}/{RUNS.plural}/{{name}}/{SUBRESOURCE}"
        return [web.get(root, self._discovery), web.get(path, self._log, allow_head=False)]

    async def _discovery(self, request: web.Request) -> web.Response:
        try:
            self._proxy.caller_of(request)
        except RefusedError as error:
            return error.response()
        return web.json_response(DISCOVERY)

    async def _log(self, request: web.Request) -> web.StreamResponse:
        namespace, name = request.match_info["namespace"], request.match_info["name"]
        try:
            caller = self._proxy.caller_of(request)
            await authorize(self._runs.manager, caller, namespace)
            options = _options_of(request)
            with self._slots.take(caller.user):
                run = await self._runs.find(name, namespace)
                log.info("serving logs", user=caller.user, job=str(run.workload.job), cluster=run.cluster)
                async with Client(run.endpoint) as worker:
                    return await self._relay(request, caller.user, run, worker, options)
        except RefusedError as error:
            return error.response()
        except KubeError as error:
            message = (
                f"multidispatch cannot read the manager: {error}. Ask an admin to run `multidispatch check`"
            )
            return RefusedError(HTTPStatus.BAD_GATEWAY, message).response()

    async def _relay(
        self, request: web.Request, user: str, run: Run, worker: Client, options: LogOptions
    ) -> web.StreamResponse:
        pods = RunPods(run, worker, self._runs.kinds.values())
        found = await _first_look(run, pods, options)
        response = web.StreamResponse(
            headers={"Content-Type": "text/plain", "X-Content-Type-Options": "nosniff"}
        )
        await response.prepare(request)
        relay = Relay(worker, run.workload.namespace, options, response.write)
        whole = False
        try:
            try:
                async with asyncio.timeout(LONGEST_REQUEST):
                    if options.follow:
                        await relay.follow(found, pods, partial(self._slots.take, user))
                    else:
                        await relay.copy(found)
            except* KubeError as errors:
                await relay.report(_worker_problem(run, errors.exceptions[0]))
            whole = relay.complete
        except* (TimeoutError, ConnectionError):
            if request.transport:
                request.transport.abort()  # Closing would wait for a reader who has stopped reading.
        if not whole and request.transport:
            request.transport.close()  # With no last chunk, the caller can tell that it is cut short.
        return response


async def _first_look(run: Run, pods: RunPods, options: LogOptions) -> Found:
    """Whatever can be refused is refused now, while there is still a status line to say so."""
    job = run.workload.job
    try:
        found = await pods.find()
    except KubeError as error:
        raise RefusedError(HTTPStatus.BAD_GATEWAY, _worker_problem(run, error)) from None
    if found is None and run.workload.finished:
        raise RefusedError(
            HTTPStatus.NOT_FOUND,
            f"{job} has finished and was removed from {run.cluster}, with its logs. "
            "To keep finished jobs, an admin can set retainFinished in the DispatchPolicy",
        )
    if found is None:
        message = f"{job} is not on {run.cluster} at the moment; try again, or see `multidispatch explain`"
        raise RefusedError(NOT_YET, message)
    check_names(found.pods, options)
    if not started_containers(found.pods, options):
        if found.ended:
            raise RefusedError(HTTPStatus.NOT_FOUND, f"{job} has ended and left no logs on {run.cluster}")
        if not options.follow:
            message = (
                f"no container of {job} has started on {run.cluster} yet; follow the log to wait for one"
            )
            raise RefusedError(NOT_YET, message)
    return found


def _worker_problem(run: Run, error: Exception) -> str:
    fix = (
        "An admin can add `--feature logs` to its `multidispatch join`"
        if isinstance(error, ForbiddenError)
        else "See `multidispatch status`"
    )
    return f"cannot read {run.cluster}: {one_line(error, 300)}. {fix}"


def _options_of(request: web.Request) -> LogOptions:
    # kubectl adds `timeout` by itself.
    query = {key: value for key, value in request.query.items() if key != "timeout"}
    try:
        return LogOptions.model_validate(query)
    except ValidationError as error:
        first = error.errors()[0]
        raise RefusedError(HTTPStatus.BAD_REQUEST, one_line(f"{first['loc'][0]}: {first['msg']}")) from None
