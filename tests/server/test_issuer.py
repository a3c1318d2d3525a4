import asyncio
import base64
import copy
import time
from datetime import timedelta

import pytest

from multidispatch.api.logs import API_SERVICES
from multidispatch.api.resources import MUTATING_WEBHOOKS, SECRETS, VALIDATING_WEBHOOKS
from multidispatch.api.settings import Settings
from multidispatch.cli.errors import UsageError
from multidispatch.cli.replica import Replica
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import ConflictError
from multidispatch.kube.tasks import running
from multidispatch.server.issuer import RENEW_BEFORE, Issued, Issuer
from multidispatch.server.tls import ServingCertificate
from tests.kube.mock import JOBS, Script, b64, server, until

HOST = "hook.system.svc"


class Cluster:
    """The three objects, with the API server's optimistic locking."""

    def __init__(self, data=None):
        self.objects = {
            SECRETS: {"version": 0, "data": data or {}},
            MUTATING_WEBHOOKS: {"version": 0, "webhooks": [{"clientConfig": {}}]},
            VALIDATING_WEBHOOKS: {"version": 0, "webhooks": [{"clientConfig": {}}]},
        }

    async def get(self, resource, *_):
        await asyncio.sleep(0)
        return copy.deepcopy(self.objects[resource])

    async def find(self, resource, *_):
        return copy.deepcopy(self.objects.get(resource))

    async def replace(self, resource, body):
        await asyncio.sleep(0)
        if body["version"] != self.objects[resource]["version"]:
            raise ConflictError(409, "modified")
        self.objects[resource] = body | {"version": body["version"] + 1}

    @property
    def bundle(self):
        return base64.b64decode(self.objects[MUTATING_WEBHOOKS]["webhooks"][0]["clientConfig"]["caBundle"])

    def replica(self):
        served = ServingCertificate()
        return Issuer(self, "hook", "system", served), served


async def answers(served, bundle):
    async with (
        server(Script(), served.context) as url,
        Client(Endpoint(url, ca=bundle, tls_server_name=HOST)) as client,
    ):
        return await client.get(JOBS, "a") == {}


async def test_replicas_that_start_together_agree_on_one_certificate():
    cluster = Cluster()
    replicas = [cluster.replica() for _ in range(2)]

    first, second = await asyncio.gather(*(issuer.look() for issuer, _ in replicas), return_exceptions=True)

    assert isinstance(second, ConflictError)
    assert await replicas[1][0].look() == first
    assert [one["version"] for one in cluster.objects.values()] == [1, 1, 1]
    assert all([await answers(served, cluster.bundle) for _, served in replicas])


async def test_the_logs_api_gets_the_authority_too_but_may_be_missing():
    cluster = Cluster()
    issuer = Issuer(cluster, "hook", "system", ServingCertificate(), logs_api=True)
    await issuer.look()

    cluster.objects[API_SERVICES] = {"version": 0, "spec": {}}
    await issuer.look()

    assert cluster.objects[API_SERVICES]["spec"] == {"caBundle": b64(cluster.bundle)}


async def test_left_to_run_it_comes_to_serve_the_renewed_certificate(monkeypatch):
    monkeypatch.setattr("multidispatch.server.issuer.LOOK_EVERY", 0.001)
    old = Issued.create(HOST, None, lifetime=timedelta(days=1))
    cluster = Cluster(old.data)
    issuer, served = cluster.replica()

    async with running(issuer.run()):
        await issuer.ready.wait()
        await until(lambda: served.expires_at > time.time() + RENEW_BEFORE.total_seconds())

    assert await answers(served, cluster.bundle.removesuffix(old.authority))


def test_a_replica_whose_certificate_has_expired_is_not_ready():
    replica, expired = (
        Replica(Settings(webhook=False)),
        Issued.create(HOST, None, lifetime=timedelta(minutes=-1)),
    )

    replica._certificate.use(expired.certificate, expired.key)

    assert "has expired" in replica._why_not_ready()


async def test_at_each_step_of_a_renewal_every_replica_is_trusted():
    old = Issued.create(HOST, None, lifetime=timedelta(days=1))
    cluster = Cluster(old.data)
    replicas = [cluster.replica() for _ in range(2)]

    new, _ = [await issuer.look() for issuer, _ in replicas]
    assert new.time_left > RENEW_BEFORE
    assert all([await answers(served, cluster.bundle) for _, served in replicas])
    # An API server that has not seen the new authority yet.
    assert await answers(replicas[0][1], old.authority)

    for issuer, served in replicas:
        await issuer.look(new)
        assert await answers(served, new.authority)
    assert cluster.bundle == new.authority + old.authority


@pytest.mark.parametrize(
    "data",
    [
        lambda: Issued.create("other.system.svc", None).data,
        lambda: Issued.create(HOST, None, lifetime=timedelta(minutes=-1)).data,
        lambda: Issued.create(HOST, None).data | {"tls.key": b64(Issued.create(HOST, None).key)},
        lambda: Issued.create(HOST, None).data | {"ca.crt": b64(Issued.create(HOST, None).authority)},
        lambda: dict.fromkeys(("tls.crt", "tls.key", "ca.crt"), b64(b"junk")),
    ],
    ids=["another host", "expired", "another key", "another authority", "junk"],
)
async def test_an_unusable_certificate_is_replaced_at_once(data):
    cluster = Cluster(data())
    issuer, served = cluster.replica()

    await issuer.look()

    assert await answers(served, cluster.bundle)


def test_a_webhook_with_no_source_of_certificates_fails_before_connecting():
    with pytest.raises(UsageError, match=r"--webhook-cert-dir.*--webhook-service.*--no-webhook"):
        Replica(Settings())
