"""What real kustomize makes of the manifests."""

import pytest

from hack.installs import COMPONENTS, MANIFESTS, OVERLAYS, build, environment_of, only
from hack.tools import kustomize
from multidispatch.cli.settings import load_settings

CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
CLUSTER_SCOPED = ("APIService", "Cluster", "CustomResourceDefinition", "Namespace", *CONFIGURATIONS)
each_overlay = pytest.mark.parametrize("overlay", OVERLAYS)


def rules_for(objects, kind, resource):
    roles = (one for one in objects if one["kind"] == kind)
    return [rule for role in roles for rule in role["rules"] if resource in rule["resources"]]


def namespace_of(objects):
    return only(objects, "Deployment")["metadata"]["namespace"]


@each_overlay
async def test_all_components_together_are_labelled_and_follow_the_overlays_namespace(tmp_path, overlay):
    objects = await build(tmp_path, overlay, COMPONENTS)

    namespace = namespace_of(objects)
    assert load_settings(None, {}, environment_of(objects)).pod_kinds
    for one in objects:
        assert one["metadata"]["labels"]["app.kubernetes.io/name"] == "multidispatch"
        if not one["kind"].startswith(CLUSTER_SCOPED):
            assert one["metadata"].get("namespace") in (namespace, "kube-system"), one["kind"]
        accounts = [subject for subject in one.get("subjects", ()) if subject["name"] == "multidispatch"]
        assert all(account["namespace"] == namespace for account in accounts)


@each_overlay
async def test_the_webhook_follows_kueues_and_spares_our_own_pods(tmp_path, overlay):
    objects = await build(tmp_path, overlay, ["pod-kinds"])

    configuration = only(objects, CONFIGURATIONS[0])
    [webhook] = configuration["webhooks"]
    assert configuration["metadata"]["name"] > "kueue-mutating-webhook-configuration"
    assert ["pods"] in [rule["resources"] for rule in webhook["rules"]]
    [spared] = webhook["namespaceSelector"]["matchExpressions"]
    assert {namespace_of(objects), "kube-system", "kueue-system"} <= set(spared["values"])
    _, not_ours = webhook["objectSelector"]["matchExpressions"]
    pod = only(objects, "Deployment")["spec"]["template"]
    assert pod["metadata"]["labels"][not_ours["key"]] in not_ours["values"]


@each_overlay
async def test_by_default_secrets_are_readable_in_one_namespace_only(tmp_path, overlay):
    objects = await build(tmp_path, overlay)

    assert not rules_for(objects, "ClusterRole", "secrets")
    assert {one["metadata"]["namespace"] for one in objects if one["kind"] == "Role"} == {
        namespace_of(objects)
    }


async def test_the_propagation_roles_are_bound_nowhere(tmp_path):
    objects = await build(tmp_path, "standalone", ["propagation"])

    assert [rule["verbs"] for rule in rules_for(objects, "ClusterRole", "secrets")] == [["get"]]
    assert not [one for one in objects if "follow" in one.get("roleRef", {}).get("name", "")]


async def test_a_suffix_reaches_every_mention_of_the_webhook(tmp_path):
    objects = await build(tmp_path, "standalone", nameSuffix="-blue", namespace="blue")

    name = "multidispatch-webhook-blue"
    assert environment_of(objects)["MULTIDISPATCH_WEBHOOK_SERVICE"] == name
    assert {only(objects, kind)["metadata"]["name"] for kind in ("Service", "Secret", *CONFIGURATIONS)} == {
        name
    }
    for kind in ("Role", "ClusterRole"):
        assert [rule["resourceNames"] for rule in only(objects, kind, "certificate")["rules"]] == [[name]]
    service = only(objects, CONFIGURATIONS[0])["webhooks"][0]["clientConfig"]["service"]
    assert (service["name"], service["namespace"]) == (name, "blue")


@each_overlay
async def test_cert_manager_takes_over_the_certificate_and_the_rights_to_it(tmp_path, overlay):
    objects = await build(tmp_path, overlay, ["cert-manager"])

    namespace = namespace_of(objects)
    [certificate] = (one for one in objects if "dnsNames" in one.get("spec", {}))
    assert certificate["spec"]["dnsNames"] == [f"multidispatch-webhook.{namespace}.svc"]
    for kind in CONFIGURATIONS:
        source = only(objects, kind)["metadata"]["annotations"]["cert-manager.io/inject-ca-from"]
        assert source == f"{namespace}/{certificate['metadata']['name']}"
    assert not rules_for(objects, "ClusterRole", "mutatingwebhookconfigurations")
    assert not any("update" in rule["verbs"] for rule in rules_for(objects, "Role", "secrets"))


async def test_a_workers_account_has_no_secrets_and_its_cluster_wide_role_only_reads():
    objects = await kustomize(MANIFESTS / "worker")

    assert not rules_for(objects, "ClusterRole", "secrets")
    [role] = (one for one in objects if "rules" in one and one["metadata"]["name"] == "multidispatch-worker")
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"list", "watch"}
