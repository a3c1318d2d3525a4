"""All the informers of one cluster, started and stopped as its API changes."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

from multidispatch.kube.backoff import backoff
from multidispatch.kube.client import Client, Resource
from multidispatch.kube.errors import KubeError, NotFoundError, UnreachableError
from multidispatch.kube.informer import Informer
from multidispatch.kube.tasks import wait_for_event
from multidispatch.kube.transport import Json, parse_object

View = TypeVar("View")
AGGREGATED_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
SHORTEST_PROBE_TIMEOUT = 3.0


class Discovery:
    """Which resources a cluster serves. Asking again costs one request, with an empty answer if unchanged."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._etag = ""
        self._served: set[tuple[str, str]] | None = None

    def serves(self, resource: Resource) -> bool | None:
        """None until the cluster has answered."""
        if self._served is None:
            return None
        return resource.api_version == "v1" or (resource.api_version, resource.plural) in self._served

    async def refresh(self, timeout: float) -> None:
        headers = {"Accept": AGGREGATED_DISCOVERY, "If-None-Match": self._etag}
        answer, content = await self._client.transport.exchange(
            "GET", "/apis", headers=headers, timeout=timeout
        )
        if not content and self._served is not None:
            return
        try:
            self._served = {
                (f"{group['metadata']['name']}/{version['version']}", resource["resource"])
                for group in parse_object(content)["items"]
                for version in group["versions"]
                for resource in version.get("resources", ())
            }
        except (AttributeError, KeyError, TypeError):
            raise UnreachableError("the server is not an API server of Kubernetes 1.30 or later") from None
        self._etag = answer.get("ETag", "")


class Watches:
    """Runs each informer while the cluster serves its resource. Discovery doubles as the health probe."""

    def __init__(self, client: Client, *, probe_interval: float) -> None:
        self.client = client
        self.discovery = Discovery(client)
        self.error: KubeError | None = None
        self.on_health: list[Callable[[], None]] = []
        self._probe_interval = probe_interval
        self._informers: list[Informer[Any]] = []
        self._tasks: dict[Informer[Any], asyncio.Task[None]] = {}
        self._probe_now = asyncio.Event()
        self._changed = asyncio.Event()
        self._last_failure = 0.0

    def add(
        self,
        resource: Resource,
        view: Callable[[Json], View | None],
        *,
        namespace: str = "",
        selector: str = "",
    ) -> Informer[View]:
        informer = Informer(self.client, resource, view, namespace=namespace, selector=selector)
        informer.on_health.append(self._health_changed)
        self._informers.append(informer)
        self.probe_soon()
        return informer

    @property
    def last_failure(self) -> float:
        """The last moment at which the cluster was known to be failing."""
        return time.time() if self.error else self._last_failure

    def problem(self) -> str | None:
        """The first thing that keeps a cache from being current."""
        errors = (self.error, *(informer.error for informer in self._informers))
        return next((str(error) for error in errors if error), None)

    def absent(self, informer: Informer[Any]) -> bool:
        # A restarting API server leaves CRDs out of discovery for a moment. Only a 404 proves one gone.
        doubtful = informer.synced.is_set() and not isinstance(informer.error, NotFoundError)
        return self.error is None and self.discovery.serves(informer.resource) is False and not doubtful

    def settled(self, informer: Informer[Any]) -> bool:
        """Whether it has had its chance to fill."""
        return informer.synced.is_set() or informer.error is not None or self.absent(informer)

    def clear(self) -> None:
        for informer in self._informers:
            informer.clear()

    def probe_soon(self) -> None:
        self._probe_now.set()

    async def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._changed.wait()

    async def run(self) -> None:
        failures = 0
        async with asyncio.TaskGroup() as group:
            while True:
                self._probe_now.clear()
                try:
                    await self.discovery.refresh(timeout=max(self._probe_interval, SHORTEST_PROBE_TIMEOUT))
                except KubeError as error:
                    failures += 1
                    self._fail(error)
                    await asyncio.sleep(backoff(failures, first=0.25, limit=self._probe_interval))
                else:
                    failures = 0
                    self._follow_discovery(group)
                    await wait_for_event(self._probe_now, self._probe_interval)

    def _fail(self, error: KubeError) -> None:
        # The watches may be as dead as the probe, and would not notice for minutes.
        self.error = error
        while self._tasks:
            informer, task = self._tasks.popitem()
            task.cancel()
            informer.interrupted(error)
        self._health_changed()

    def _follow_discovery(self, group: asyncio.TaskGroup) -> None:
        if self.error:
            self.error, self._last_failure = None, time.time()
        for informer in self._informers:
            if not self.absent(informer):
                if informer not in self._tasks:
                    self._tasks[informer] = group.create_task(informer.run())
            else:
                if task := self._tasks.pop(informer, None):
                    task.cancel()
                informer.clear()
        self._health_changed()

    def _health_changed(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        for handler in self.on_health:
            handler()
