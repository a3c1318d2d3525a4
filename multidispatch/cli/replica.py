"""One controller process: what every replica serves, and the leader's work if it is chosen."""

import asyncio
import hashlib
import signal
import time
from contextlib import AsyncExitStack, suppress
from functools import partial

import structlog
from aiohttp import web

from multidispatch.api.extensions import ExtensionError
from multidispatch.api.resources import WORKLOADS
from multidispatch.api.settings import Settings
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.cli.memory import return_free_memory
from multidispatch.dispatch.controller import lead
from multidispatch.dispatch.metrics import MANAGER, Metrics
from multidispatch.fleet.identity import cluster_id
from multidispatch.fleet.wiring import Wiring
from multidispatch.kinds.registry import load_kinds
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import KubeError
from multidispatch.kube.lease import Election
from multidispatch.kube.own_config import load_own_config
from multidispatch.kube.tasks import running
from multidispatch.kube.watches import Watches
from multidispatch.placement.extensions import load_extensions
from multidispatch.server.admission import Admission, validate_runtime
from multidispatch.server.issuer import Issuer
from multidispatch.server.listen import ServerError, serving
from multidispatch.server.logs.runs import Runs
from multidispatch.server.logs.serve import serving_logs
from multidispatch.server.probes import probe_routes
from multidispatch.server.registration import MUTATE_PATH, VALIDATE_PATH
from multidispatch.server.tls import ServingCertificate

log = structlog.get_logger()


class Replica:
    def __init__(self, settings: Settings) -> None:
        if settings.webhook and not (settings.webhook_cert_dir or settings.webhook_service):
            raise UsageError(
                "the webhook needs a certificate: pass --webhook-cert-dir, or --webhook-service to have one "
                "made in the cluster. To run without the webhook, pass --no-webhook"
            )
        if settings.logs_api and not (settings.webhook_cert_dir or settings.webhook_service):
            raise UsageError("the logs API needs a certificate: pass --webhook-cert-dir or --webhook-service")
        self._settings = settings
        try:
            self._kinds = load_kinds(settings)
            self._extensions = load_extensions()
        except ExtensionError as error:
            raise UsageError(str(error)) from None
        self._metrics = Metrics(elected=settings.leader_elect)
        self._election: Election | None = None
        self._not_ready: str | None = "starting"
        self._manager_problem: str | None = None
        self._certificate = ServingCertificate()

    async def run_until_signalled(self) -> None:
        self._metrics.tasks.set_function(lambda: len(asyncio.all_tasks()))
        task = asyncio.create_task(self._run())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            with suppress(asyncio.CancelledError):
                await task
        except (KubeError, ServerError) as error:
            raise CommandError(str(error)) from None
        log.info("stopped")

    async def _run(self) -> None:
        settings = self._settings
        endpoint = (await load_own_config(settings.kubeconfig, settings.context)).endpoint
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            await enter(running(return_free_memory()))
            probes = probe_routes(self._why_not_ready, self._metrics.registry)
            await enter(serving(probes, settings.health_address, "healthAddress"))
            client = await enter(self._new_client(MANAGER, endpoint))
            watches = Watches(client, probe_interval=settings.probe_interval)
            wiring = Wiring(watches, settings.controller_name)
            watches.on_health.append(partial(self._report_manager, watches))
            await enter(running(watches.run()))
            await watches.wait_until(lambda: wiring.synced)
            identity = await cluster_id(client)
            certificate = self._certificate
            if settings.webhook or settings.logs_api:
                await self._keep_certificate(stack, client, certificate)
            if settings.webhook:
                await self._serve_webhook(stack, wiring, certificate)
            if settings.logs_api:
                # Its own client: an access review is a POST, which the other refuses unless we lead.
                reviewer = await enter(self._new_client(MANAGER, endpoint))
                await enter(serving_logs(Runs(reviewer, identity, settings, self._kinds), certificate))
            self._not_ready = None
            if settings.leader_elect:
                # Its own client, so that the Lease is never held up behind a throttled manager request.
                elector = await enter(Client(endpoint))
                self._election = Election(
                    elector, lease_name(settings), settings.namespace, settings.lease_duration
                )
                await enter(self._election.leading())
            client.transport.before_write = self._ensure_leading
            await lead(
                settings,
                self._kinds,
                self._extensions,
                watches,
                wiring,
                self._metrics,
                identity,
                self._new_worker_client,
            )

    async def _keep_certificate(
        self, stack: AsyncExitStack, client: Client, certificate: ServingCertificate
    ) -> None:
        settings = self._settings
        if settings.webhook_cert_dir:
            certificate.load(settings.webhook_cert_dir)
            await stack.enter_async_context(running(certificate.follow(settings.webhook_cert_dir)))
        elif settings.webhook_service:
            issuer = Issuer(
                client, settings.webhook_service, settings.namespace, certificate, logs_api=settings.logs_api
            )
            self._not_ready = "waiting for the webhook certificate; the log says why"
            await stack.enter_async_context(running(issuer.run()))
            await issuer.ready.wait()

    async def _serve_webhook(
        self, stack: AsyncExitStack, wiring: Wiring, certificate: ServingCertificate
    ) -> None:
        settings = self._settings
        routes = [
            web.post(MUTATE_PATH, Admission(wiring, self._kinds).mutate),
            web.post(VALIDATE_PATH, validate_runtime),
        ]
        await stack.enter_async_context(
            serving(routes, settings.webhook_address, "webhookAddress", certificate.context)
        )

    def _why_not_ready(self) -> str | None:
        if time.time() > self._certificate.expires_at:
            return "the webhook's certificate has expired; the log says why it was not renewed"
        return self._not_ready

    def _report_manager(self, watches: Watches) -> None:
        problem = watches.problem()
        if problem is None and watches.discovery.serves(WORKLOADS) is False:
            problem = f"{WORKLOADS.api_version} is not served; install Kueue v0.17 or later"
        if problem and problem != self._manager_problem:
            log.error("cannot read the manager", error=problem)
        self._manager_problem = problem
        if problem and self._not_ready:
            self._not_ready = f"cannot read the manager: {problem}"

    def _new_client(self, cluster: str, endpoint: Endpoint) -> Client:
        return Client(endpoint, observer=partial(self._metrics.requested, cluster))

    def _new_worker_client(self, cluster: str, endpoint: Endpoint) -> Client:
        client = self._new_client(cluster, endpoint)
        client.transport.before_write = self._ensure_leading
        return client

    def _ensure_leading(self) -> None:
        if self._election:
            self._election.ensure_leading()


def lease_name(settings: Settings) -> str:
    """Replicas that answer the same checks share a Lease."""
    return f"multidispatch-{hashlib.sha256(settings.controller_name.encode()).hexdigest()[:8]}"
