import pytest

from multidispatch.api.joined import Joined
from multidispatch.cli.admin.account import Account
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.kueue import judge_version
from multidispatch.cli.admin.check.worker_credentials import judge_expiry
from multidispatch.kube.errors import ForbiddenError

DAY, NOW = 86400, 1_800_000_000


def granted_everywhere(joined):
    bodies = Account("east").objects(joined, "manager")
    bound = {body["roleRef"]["name"] for body in bodies if body["kind"] == "ClusterRoleBinding"}
    return [rule for body in bodies if body["metadata"]["name"] in bound for rule in body.get("rules", ())]


def test_a_confined_account_only_reads_outside_its_namespaces():
    rules = granted_everywhere(Joined(namespaces=("team",), features=("pod-kinds", "follow-secrets")))
    assert {verb for rule in rules for verb in rule["verbs"]} == {"list", "watch"}
    assert "secrets" not in {resource for rule in rules for resource in rule["resources"]}


def test_an_external_kind_is_granted_on_request():
    def resources(joined):
        return {resource for rule in granted_everywhere(joined) for resource in rule["resources"]}

    assert resources(Joined(kinds=("Sweep.v1.example.com",))) - resources(Joined()) == {"sweeps"}
    assert resources(Joined(kinds=("Study.v1.example.com/studyjobs",))) - resources(Joined()) == {"studyjobs"}


@pytest.mark.parametrize(
    ("expiry", "renewal", "verdict", "words"),
    [
        (None, None, "passed", "no expiry"),
        (NOW - 1, NOW - DAY, "failed", "expired"),
        (NOW + 3 * DAY, None, "warning", "nothing renews them"),
        (NOW + 90 * DAY, None, "passed", "90d"),
        (NOW + 600, NOW + 200, "passed", "renewed by the controller"),
        (NOW + 9 * DAY, NOW - 3 * DAY, "failed", "overdue by 3d"),
    ],
)
def test_expiry_is_judged_with_renewal_in_mind(expiry, renewal, verdict, words):
    judge_expiry(expiry, renewal, NOW, found := Findings("east"))
    assert [(one.verdict, words in one.message) for one in found.items] == [(verdict, True)]


@pytest.mark.parametrize(
    ("image", "verdict"),
    [
        ("example.com/kueue:v0.16.4", "failed"),
        ("example.com/kueue:v0.17.0", "passed"),
        ("proxy:v0.1.0", "passed"),
    ],
)
def test_kueues_version_is_read_from_its_image(image, verdict):
    judge_version([image], found := Findings("east"))
    assert [one.verdict for one in found.items] == [verdict]


def test_a_refused_request_fails_its_own_topic_only():
    found = Findings("east")
    with found.about("queues"):
        raise ForbiddenError(403, "no\x1b[2J")
    with found.about("kinds"):
        found.ok_unless_faulted("fine")
    assert [(one.topic, one.verdict) for one in found.items] == [("queues", "failed"), ("kinds", "passed")]
    assert "\x1b" not in found.items[0].message
