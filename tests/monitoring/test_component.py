import json

from hack.installs import build, container_of, only
from tests.monitoring.prometheus import DASHBOARD


async def test_the_monitor_finds_the_controller_in_the_overlays_namespace(tmp_path):
    objects = await build(tmp_path, "kubeflow", ["prometheus"])

    kinds = ("Service", "ServiceMonitor", "ConfigMap", "PrometheusRule")
    service, monitor, dashboard, _ = ours = [only(objects, kind, "metrics") for kind in kinds]
    assert {one["metadata"].get("namespace") for one in ours} == {"kubeflow"}
    pod_labels = only(objects, "Deployment")["spec"]["template"]["metadata"]["labels"]
    assert service["spec"]["selector"].items() <= pod_labels.items()
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    [port] = service["spec"]["ports"]
    assert monitor["spec"]["endpoints"][0]["port"] == port["name"]
    assert port["targetPort"] in [one["name"] for one in container_of(objects)["ports"]]
    assert json.loads(dashboard["data"]["multidispatch.json"]) == DASHBOARD
