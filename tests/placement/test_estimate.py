import pytest

from multidispatch.placement.estimate import Fit, estimate
from multidispatch.placement.ledger import Ledger
from tests.placement.builders import demand, flavor, queue, worker

STRICT = {"queueingStrategy": "StrictFIFO"}
INACTIVE = {"conditions": [{"type": "Active", "status": "False", "message": "no such flavor"}]}


@pytest.mark.parametrize(
    ("queues", "fit", "words"),
    [
        (worker(queue(4, "2000m")), Fit.OWN, ""),
        (worker(queue(4, spec=STRICT)), Fit.OWN, ""),
        (worker(queue(1, parent="c"), queue(1, name="b", parent="c")), Fit.BORROWED, ""),
        (worker(queue(4, "2001m")), Fit.FULL, "not enough free quota for cpu"),
        (worker(queue(4, parent="c"), queue(0, 3, name="b", parent="c")), Fit.FULL, "free quota"),
        (worker(queue(4, spec=STRICT, status={"pendingWorkloads": 1})), Fit.FULL, "StrictFIFO"),
        (worker(queue(1)), Fit.NEVER, "enough quota for cpu"),
        (worker(queue(4, resource="memory")), Fit.NEVER, "enough quota for cpu"),
        (worker(queue(4), local=()), Fit.NEVER, "LocalQueue team/queue does not exist"),
        (worker(queue(4), local=[{"stopPolicy": "Hold"}]), Fit.NEVER, "LocalQueue team/queue is stopped"),
        (worker(), Fit.NEVER, "ClusterQueue main does not exist"),
        (worker(queue(4, spec={"stopPolicy": "Hold"})), Fit.NEVER, "main is stopped"),
        (worker(queue(4, status=INACTIVE)), Fit.NEVER, "no such flavor"),
        (worker(queue(4, spec={"namespaceSelector": None})), Fit.NEVER, "does not select"),
        (
            worker(queue(4, spec={"namespaceSelector": {"matchLabels": {"a": "b"}}})),
            Fit.NEVER,
            "does not select",
        ),
    ],
)
def test_the_prospects_of_two_cpus(queues, fit, words):
    found = estimate(demand(2), queues, Ledger())
    assert (found.fit, bool(found.reason)) == (fit, bool(words))
    assert words in found.reason


def test_a_local_queue_that_comes_with_the_offer_is_assumed():
    assert estimate(demand(2), worker(queue(4), local=()), Ledger(), new_queue="main").fit is Fit.OWN


def test_pod_sets_and_replicas_add_up_and_spill_into_the_next_flavor():
    found = estimate(demand(1, 1, 1, replicas=2), worker(queue(4, flavors=("a", "b"))), Ledger())
    assert dict(found.usage.amounts) == {("a", "cpu"): 4000, ("b", "cpu"): 2000}
    assert found.load == 1


def test_a_quota_of_pods_counts():
    queues = worker(queue(2, resource="pods"))
    assert [estimate(demand(0, replicas=pods), queues, Ledger()).fit for pods in (2, 3)] == [
        Fit.OWN,
        Fit.NEVER,
    ]


def affinity(*terms):
    required = [{"matchExpressions": [{"key": k, "operator": o, "values": v}]} for k, o, v in terms]
    return {
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": required}
            }
        }
    }


LABELLED = {"nodeLabels": {"gpu": "h100", "generation": "9"}}
TAINT = {"key": "spot", "value": "yes", "effect": "NoSchedule"}


@pytest.mark.parametrize(
    ("nodes", "pod", "suits"),
    [
        (LABELLED, {"nodeSelector": {"gpu": "h100", "unrelated": "x"}}, True),
        (LABELLED, {"nodeSelector": {"gpu": "a100"}}, False),
        (LABELLED, affinity(("gpu", "NotIn", ["h100"])), False),
        (LABELLED, affinity(("gpu", "In", ["a100"]), ("generation", "Gt", ["8"])), True),
        (LABELLED, affinity(("generation", "Lt", ["9"]), ("gpu", "Gt", ["1"])), False),
        (LABELLED, {"nodeSelector": {"gpu": "a100"}, **affinity(("gpu", "Exists", []))}, False),
        ({"nodeTaints": [TAINT]}, {}, False),
        ({"nodeTaints": [TAINT]}, {"tolerations": [TAINT]}, True),
        ({"nodeTaints": [TAINT]}, {"tolerations": [{"operator": "Exists"}]}, True),
        ({"nodeTaints": [TAINT]}, {"tolerations": [TAINT | {"value": "no"}]}, False),
        ({"nodeTaints": [TAINT]}, {"tolerations": [TAINT | {"effect": "NoExecute"}]}, False),
        ({"nodeTaints": [TAINT], "tolerations": [TAINT]}, {}, True),
        ({"nodeTaints": [TAINT | {"effect": "PreferNoSchedule"}]}, {}, True),
    ],
)
def test_a_flavor_must_suit_the_pods(nodes, pod, suits):
    found = estimate(demand(1, **pod), worker(queue(4), flavor("default", **nodes)), Ledger())
    assert found.fit is (Fit.OWN if suits else Fit.NEVER)
