"""A worker's queues and a job's demand, built from objects as Kueue stores them."""

from multidispatch.api.multikueue import Object
from multidispatch.api.queues import ClusterQueue, Cohort, LocalQueue, ResourceFlavor
from multidispatch.placement.demand import Demand
from multidispatch.placement.estimate import Estimate, Fit, Queues
from multidispatch.placement.place import place as place_judged
from multidispatch.placement.rank import judge
from multidispatch.placement.request import Cluster

CPU = ("default", "cpu")


class Cache(list):
    def get(self, name, namespace=""):
        return next((one for one in self if one.name == name), None)


def _object(model, name, spec, status=None):
    return model.model_validate({"metadata": {"name": name}, "spec": spec, "status": status or {}})


def _groups(quota, flavors=("default",), resource="cpu", borrow=None, lend=None):
    limits = {"name": resource, "nominalQuota": quota, "borrowingLimit": borrow, "lendingLimit": lend}
    return [
        {"coveredResources": [resource], "flavors": [{"name": one, "resources": [limits]} for one in flavors]}
    ]


def queue(quota, used=0, *, name="main", parent="", spec=None, status=None, **limits):
    reserved = [{"name": "default", "resources": [{"name": "cpu", "total": used}]}]
    defaults = {"cohortName": parent, "namespaceSelector": {}, "resourceGroups": _groups(quota, **limits)}
    return _object(
        ClusterQueue, name, defaults | (spec or {}), {"flavorsReservation": reserved} | (status or {})
    )


def cohort(name, quota=0, parent="", **limits):
    return _object(Cohort, name, {"parentName": parent, "resourceGroups": _groups(quota, **limits)})


def flavor(name, **spec):
    return _object(ResourceFlavor, name, spec)


def worker(*objects, local=({"clusterQueue": "main"},)):
    by_kind = (
        Cache(one for one in objects if type(one) is kind) for kind in (ClusterQueue, ResourceFlavor, Cohort)
    )
    local_queues = Cache(_object(LocalQueue, "queue", spec) for spec in local)
    return Queues(local_queues, *by_kind, Cache([_object(Object, "team", {})]))


def demand(*amounts, resource="cpu", replicas=1, **pod):
    """One pod set for each amount."""
    pod_sets = [{"name": str(index), "template": {"spec": pod}} for index in range(len(amounts))]
    assigned = [{"name": str(index), "resourceUsage": {resource: one}} for index, one in enumerate(amounts)]
    workload = {
        "metadata": {"namespace": "team"},
        "spec": {"queueName": "queue", "podSets": pod_sets},
        "status": {"admission": {"podSetAssignments": assigned}},
    }
    return Demand.of(workload, replicas)


def cluster(name, fit=Fit.OWN, labels=None, unavailable=None, **estimate):
    return Cluster(name, labels or {}, Estimate(fit, **estimate), unavailable)


def place(request, context, clusters):
    return place_judged(request, context, [judge(context, one) for one in clusters])
