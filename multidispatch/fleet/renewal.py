"""Renews the tokens that `multidispatch join` issued, each by means of itself.

The new token goes into the Secret, and the worker's connection follows as it does any change of credentials.
"""

import base64
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog

from multidispatch.api import names
from multidispatch.api.multikueue import KubeconfigSecret
from multidispatch.api.objects import one_line, seconds_of, timestamp
from multidispatch.api.permissions import Permission, Scope
from multidispatch.api.resources import MULTIKUEUE_CLUSTERS, SECRETS, Json
from multidispatch.api.settings import Settings
from multidispatch.fleet.conditions import subject_of
from multidispatch.fleet.manager import Manager
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import ConflictError, CredentialError, KubeError
from multidispatch.kube.events import Recorder
from multidispatch.kube.informer import Change
from multidispatch.kube.kubeconfig import read_kubeconfig
from multidispatch.kube.tokens import SHORTEST_LIFE, Token, request_token
from multidispatch.kube.workqueue import WorkQueue

log = structlog.get_logger()

PERMISSIONS = (Permission(Scope.OWN_NAMESPACE, "patch", SECRETS),)
LONGEST_LIFE = 366 * 86400


def own_token_rule(account: str) -> Json:
    """All that renewal needs on the worker, in the account's namespace."""
    return {
        "apiGroups": [""],
        "resources": ["serviceaccounts/token"],
        "resourceNames": [account],
        "verbs": ["create"],
    }


def next_renewal(token: Token, now: float) -> str:
    """After a third of its life, which leaves the rest for outages. Within bounds, since a worker may lie."""
    return timestamp(now + min(max(token.life, SHORTEST_LIFE), LONGEST_LIFE) / 3)


def renewal_due(secret: KubeconfigSecret) -> float | None:
    """None for a Secret that is not ours to renew. A mark that is not a time, such as `now`, means now."""
    if (mark := secret.metadata.annotations.get(names.RENEW_TOKEN_AT)) is None:
        return None
    with suppress(OverflowError, ValueError):
        return seconds_of(mark)
    return 0.0


class Renewal:
    def __init__(
        self,
        manager: Manager,
        settings: Settings,
        recorder: Recorder,
        new_client: Callable[[str, Endpoint], Client],
    ) -> None:
        self._manager = manager
        self._namespace = settings.namespace
        self._recorder = recorder
        self._new_client = new_client
        self._queue: WorkQueue[str] = WorkQueue("token-renewal", self._reconcile, concurrency=16)

    async def run(self) -> None:
        self._manager.clusters.on_change.append(lambda change: self._queue.add(change.latest.name))
        self._manager.secrets.on_change.append(self._review)
        self._review()
        await self._queue.run()

    def _review(self, change: Change[Any] | None = None) -> None:
        for cluster in self._manager.clusters:
            if change is None or change.latest.metadata.name == cluster.location:
                self._queue.add(cluster.name)

    async def _reconcile(self, name: str) -> None:
        cluster = self._manager.clusters.get(name)
        if cluster is None or cluster.location_type != "Secret":
            return
        secret = self._manager.secrets.get(cluster.location, self._namespace)
        if secret is None or (due := renewal_due(secret)) is None:
            return
        if (wait := due - time.time()) > 0:
            self._queue.add_after(name, wait)
            return
        try:
            await self._renew(name, secret)
        except KubeError as error:
            if not isinstance(error, ConflictError):
                note = f"Its token could not be renewed: {one_line(error)}. Run `multidispatch check`."
                self._recorder.warn(subject_of(MULTIKUEUE_CLUSTERS, cluster), "TokenNotRenewed", note)
            raise

    async def _renew(self, cluster: str, secret: KubeconfigSecret) -> None:
        # Not the worker's connection, which may still be that of an earlier Secret.
        content = base64.b64decode(secret.kubeconfig or "")
        endpoint = read_kubeconfig(content, _refuse_plugin)
        old = Token.parse((await endpoint.credentials.current()).token)
        if old.text.encode() not in content:
            raise CredentialError("the token is not written on one plain line")
        async with self._new_client(cluster, endpoint) as client:
            new = await request_token(client, old.namespace, old.account, old.life)
        renewed, again = content.replace(old.text.encode(), new.text.encode()), next_renewal(new, time.time())
        patch = {
            "metadata": {"annotations": {names.RENEW_TOKEN_AT: again}},
            "data": {"kubeconfig": base64.b64encode(renewed).decode()},
        }
        metadata = secret.metadata
        await self._manager.secrets.patch(
            metadata.name, self._namespace, patch, version=metadata.resource_version
        )
        log.info("token renewed", cluster=cluster, again=again)


def _refuse_plugin(section: Json, endpoint: Endpoint) -> Endpoint:
    raise CredentialError(f"it comes from a plugin, so remove {names.RENEW_TOKEN_AT} from the Secret")
