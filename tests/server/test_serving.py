import socket

import aiohttp
import pytest
from prometheus_client import CollectorRegistry, Gauge

from multidispatch.api.settings import Address
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.server.listen import ServerError, serving
from multidispatch.server.probes import probe_routes
from multidispatch.server.tls import ServingCertificate
from tests.kube.mock import JOBS, Script, authority, server


@pytest.mark.parametrize(
    ("path", "problem", "status", "text"),
    [
        ("healthz", "starting", 200, "ok"),
        ("readyz", "starting", 503, "starting"),
        ("readyz", None, 200, "ok"),
        ("metrics", None, 200, "jobs 0.0"),
    ],
)
async def test_probes_tell_alive_from_ready(path, problem, status, text):
    Gauge("jobs", "Jobs.", registry=(registry := CollectorRegistry()))
    handlers = {route.path: route.handler for route in probe_routes(lambda: problem, registry)}
    async with server(handlers[f"/{path}"]) as url, aiohttp.request("GET", url) as response:
        assert response.status == status
        assert text in await response.text()


async def test_a_taken_port_names_the_setting():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ServerError, match="healthAddress"):
        async with serving([], Address(*taken.getsockname()), "healthAddress"):
            pass


async def test_a_new_certificate_is_served_at_once_and_a_half_written_one_never(tmp_path):
    certificate = ServingCertificate()
    old, new = (authority(name).issue_serving("127.0.0.1") for name in ("ca", "other"))

    def install(pem, key):
        (tmp_path / "tls.crt").write_bytes(pem)
        (tmp_path / "tls.key").write_bytes(key)
        certificate.load(tmp_path)

    async def is_trusted_by(ca, url):
        async with Client(Endpoint(url, ca=authority(ca).certificate)) as client:
            return await client.get(JOBS, "a") == {}

    with pytest.raises(ServerError, match="webhookCertDir"):
        certificate.load(tmp_path)
    install(old.certificate, old.key)
    async with server(Script(), certificate.context) as url:
        with pytest.raises(ServerError):
            install(new.certificate, old.key)
        assert await is_trusted_by("ca", url)
        install(new.certificate, new.key)
        assert await is_trusted_by("other", url)
