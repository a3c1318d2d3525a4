"""The dashboard, the alerts and the docs speak of what a real controller exports."""

import re
from collections import defaultdict

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from e2e.harness.accounts import account
from e2e.harness.waiting import eventually
from multidispatch.api.resources import MULTIKUEUE_CLUSTERS
from tests.monitoring.prometheus import ALERTS, DASHBOARD, ROOT, promtool

ADDED_BY_PROMETHEUS = {"job", "namespace"}
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
VARIABLES = [one["query"] for one in DASHBOARD["templating"]["list"] if one["type"] == "query"]


def metrics_in(query):
    return set(re.findall(r"\bmulti(?:dispatch|kueue)_\w+", query))


def labels_in(query):
    """Those that it matches on, groups by, lists the values of, or puts in a legend or summary."""
    places = (
        r'(\w+)(?:=~?|![=~])"',
        r"\bby \((.*?)\)",
        r"^label_values\(.*, (\w+)\)",
        r"{{ ?(?:\$labels\.)?(\w+)",
    )
    return {label for place in places for found in re.findall(place, query) for label in found.split(", ")}


async def scrape(controller):
    return list(text_string_to_metric_families((await controller.get("/metrics"))[1]))


@pytest.mark.sandbox
async def test_queries_match_a_real_scrape(world, tmp_path):
    _, spare = await world.set_up(4, 4)
    await (await world.submit()).wait_running()
    controller = world.controller
    await eventually(lambda: controller.metric("multidispatch_status_lag_seconds_count"), "a mirrored status")
    assert await controller.metric("multidispatch_jobs", state="running", cluster="worker-1") == 1
    assert await controller.metric("multidispatch_jobs") == 1
    assert await controller.metric("multidispatch_worker_up") == 2

    # A service account's token says when it expires.
    await world.set_kubeconfig(spare, spare.kubeconfig_for(await account(world, spare), None))
    await eventually(lambda: controller.metric("multidispatch_credential_expiry_timestamp_seconds"))

    families, exported = await scrape(controller), defaultdict(set)
    for sample in (sample for family in families for sample in family.samples):
        exported[sample.name] |= {*sample.labels, *ADDED_BY_PROMETHEUS}
    panels = [f"{one['expr']} {one.get('legendFormat', '')}" for one in TARGETS]
    alerts = [f"{one['expr']} {one['annotations']['summary']}" for one in ALERTS]
    for query in (*panels, *VARIABLES, *alerts):
        assert metrics_in(query), query
        for name in metrics_in(query):
            assert name in exported, query
            assert labels_in(query) <= exported[name], query
    page = (ROOT / "docs/monitoring.md").read_text()
    assert [one.name for one in families if one.name.startswith("multi") and one.name not in page] == []

    queries = [one["expr"].replace("$__rate_interval", "5m") for one in (*TARGETS, *ALERTS)]
    rules = [{"record": f"query_{index}", "expr": query} for index, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "all", "rules": rules}]}))
    assert f"{len(rules)} rules found" in await promtool("check", "rules", tmp_path / "rules.yaml")

    async def forgotten():
        return f'cluster="{spare.name}"' not in (await controller.get("/metrics"))[1]

    await world.manager.client.delete(MULTIKUEUE_CLUSTERS, spare.name)
    await eventually(forgotten, "the removed worker's series to go")
