"""The objects that the model's world starts from, and small tools to edit them."""

import time

import orjson

from multidispatch.api import names, resources
from multidispatch.api.objects import dig, true_conditions, with_condition
from multidispatch.api.record import Source

NAMESPACE, JOB_NAME, CHECK, MANAGER_ID = "team", "train", "dispatch", "this-manager"


def clone(raw):
    return orjson.loads(orjson.dumps(raw))


def uid(raw):
    return raw["metadata"]["uid"]


def deleting(raw):
    return "deletionTimestamp" in raw["metadata"]


def owner(raw):
    return next((one["uid"] for one in raw["metadata"].get("ownerReferences", ())), None)


def own(raw, job):
    reference = {"apiVersion": "batch/v1", "kind": "Job", "name": JOB_NAME, "uid": uid(job)}
    raw["metadata"]["ownerReferences"] = [reference | {"controller": True}]
    return raw


def holds(raw, *conditions):
    """Whether any of these conditions is true."""
    return not true_conditions(raw).keys().isdisjoint(conditions)


def has_result(job):
    return holds(job, "Complete", "Failed")


def set_condition(raw, name, value, reason="Model"):
    status = raw.setdefault("status", {})
    condition = {"type": name, "status": str(value), "reason": reason, "message": reason}
    status["conditions"] = with_condition(status.get("conditions", []), condition, time.time())


def source_of(raw):
    """The UID of the manager's object that this one copies, or None if it is not ours."""
    source = Source.decode(dig(raw, "metadata.annotations", {}).get(names.SOURCE))
    return source.uid if source and source.manager == MANAGER_ID else None


def template():
    return {"spec": {"containers": [{"name": "main", "image": "train"}]}}


def user_job():
    spec = {"managedBy": names.MULTIKUEUE, "suspend": True, "template": template()}
    job = resources.JOBS.new(JOB_NAME, NAMESPACE, spec=spec | {"ttlSecondsAfterFinished": 0})
    job["metadata"]["labels"] = {names.QUEUE_NAME: "queue"}
    return job


def workload_name(job):
    return f"job-{JOB_NAME}-{uid(job)}"


def workload_for(job):
    spec = {"queueName": "queue", "podSets": [{"name": "main", "count": 1, "template": template()}]}
    return resources.WORKLOADS.new(workload_name(job), NAMESPACE, spec=spec)


def configuration(workers):
    """A queue on the manager that leads to these workers."""
    parameters = {"apiGroup": "kueue.x-k8s.io", "kind": "MultiKueueConfig", "name": "fleet"}
    checks = {"admissionChecksStrategy": {"admissionChecks": [{"name": CHECK}]}}
    for resource, name, namespace, spec in [
        (
            resources.ADMISSION_CHECKS,
            CHECK,
            "",
            {"controllerName": names.MULTIKUEUE, "parameters": parameters},
        ),
        (resources.MULTIKUEUE_CONFIGS, "fleet", "", {"clusters": list(workers)}),
        (resources.CLUSTER_QUEUES, "queue", "", checks),
        (resources.LOCAL_QUEUES, "queue", NAMESPACE, {"clusterQueue": "queue"}),
        *((resources.MULTIKUEUE_CLUSTERS, worker, "", {}) for worker in workers),
    ]:
        yield resource, resource.new(name, namespace, spec=spec)
