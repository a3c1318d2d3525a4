import pytest

from hack.installs import OVERLAYS, build, container_of, environment_of, only
from multidispatch.api import logs
from multidispatch.cli.settings import load_settings


@pytest.mark.parametrize("overlay", OVERLAYS)
async def test_the_api_service_leads_to_the_port_on_which_the_controller_listens(tmp_path, overlay):
    objects = await build(tmp_path, overlay, ["logs"])

    settings, service = load_settings(None, {}, environment_of(objects)), only(objects, "Service", "webhook")
    [port] = (one for one in service["spec"]["ports"] if one["name"] == "logs")
    expected = logs.api_service(settings.webhook_service, settings.namespace, port["port"])
    assert only(objects, "APIService")["spec"] == expected["spec"]
    assert settings.logs_api
    assert {"name": port["targetPort"], "containerPort": settings.logs_address.port} in container_of(objects)[
        "ports"
    ]
