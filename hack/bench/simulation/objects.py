"""Jobs and Workloads, with the fields that a real API server and Kueue fill in."""

import time
import uuid

from multidispatch.api import names
from multidispatch.api.objects import timestamp
from multidispatch.api.resources import JOBS, WORKLOADS
from multidispatch.sandbox import jobs
from multidispatch.sandbox.queues import CHECK, QUEUE

NAMESPACE = "default"


def condition(kind, reason, message="", status="True"):
    now = timestamp(time.time())
    return {"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": now}


def job(name, run_for, mebibytes):
    body, uid = jobs.job(name, QUEUE, NAMESPACE, run_for=run_for), str(uuid.uuid4())
    spec, template = body["spec"], body["spec"]["template"]
    generated = {"controller-uid": uid, "job-name": name}
    template["metadata"]["labels"] = generated | {
        f"batch.kubernetes.io/{key}": value for key, value in generated.items()
    }
    template["spec"]["containers"][0] |= {
        "resources": {"requests": {"cpu": "1", "memory": f"{mebibytes}Mi"}},
        "imagePullPolicy": "Always",
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    }
    template["spec"] |= {
        "dnsPolicy": "ClusterFirst",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    }
    spec |= {
        "completionMode": "NonIndexed",
        "completions": 1,
        "managedBy": names.MULTIKUEUE,
        "manualSelector": False,
        "parallelism": 1,
        "podReplacementPolicy": "TerminatingOrFailed",
        "selector": {"matchLabels": {"batch.kubernetes.io/controller-uid": uid}},
        "suspend": True,
    }
    return body | {"status": {}}


def workload_of(job):
    metadata, template = job["metadata"], job["spec"]["template"]
    labels = {"batch.kubernetes.io/job-name": metadata["name"]}
    pod_set = {
        "name": "main",
        "count": 1,
        "template": template | {"metadata": template["metadata"] | {"labels": labels}},
        "topologyRequest": {"podIndexLabel": "batch.kubernetes.io/job-completion-index"},
    }
    spec = {"active": True, "podSets": [pod_set], "priority": 0, "queueName": QUEUE}
    body = WORKLOADS.new(workload_name(metadata["name"]), NAMESPACE, spec=spec, status={})
    body["metadata"] |= {
        "finalizers": [names.FINALIZERS[0]],
        "labels": {names.JOB_UID: metadata["uid"]},
        "ownerReferences": [owner(job)],
    }
    return body


def workload_name(job_name):
    return f"job-{job_name}-5f3a9"


def owner(job):
    name, uid = job["metadata"]["name"], job["metadata"]["uid"]
    flags = {"blockOwnerDeletion": True, "controller": True}
    return JOBS.owner(name, uid) | flags


def requests_of(workload):
    return workload["spec"]["podSets"][0]["template"]["spec"]["containers"][0]["resources"]["requests"]


def quota_reserved(queue, flavor, usage):
    assignment = {"name": "main", "count": 1, "flavors": dict.fromkeys(usage, flavor), "resourceUsage": usage}
    return {
        "admission": {"clusterQueue": queue, "podSetAssignments": [assignment]},
        "conditions": [
            condition("QuotaReserved", "QuotaReserved", f"Quota reserved in ClusterQueue {queue}")
        ],
    }


def no_quota(flavor):
    message = (
        "couldn't assign flavors to pod set main: "
        f"insufficient unused quota for cpu in flavor {flavor}, 1 more needed"
    )
    return {"conditions": [condition("QuotaReserved", "Pending", message, status="False")]}


def pending_check():
    check = {"name": CHECK, "state": "Pending", "message": "", "lastTransitionTime": timestamp(time.time())}
    return {"admissionChecks": [check]}


def unsuspended(queue):
    labels = {"kueue.x-k8s.io/cluster-queue-name": queue, "kueue.x-k8s.io/podset": "main"}
    template = {"metadata": {"labels": labels}, "spec": {"nodeSelector": {"pool": queue}}}
    return {"spec": {"suspend": False, "template": template}}


def job_statuses():
    """What the Job controller writes when a Job of one Pod starts, and what it writes when the Pod ends."""
    now = timestamp(time.time())
    suspended = condition("Suspended", "JobSuspended", "Job suspended")
    resumed = condition("Suspended", "JobResumed", "Job resumed", status="False")
    met = condition("SuccessCriteriaMet", "CompletionsReached", "Reached expected number of succeeded pods")
    complete = met | {"type": "Complete"}
    starting = (
        {"conditions": [suspended], "ready": 0, "terminating": 0, "uncountedTerminatedPods": {}},
        {"conditions": [resumed], "active": 1, "startTime": now},
        {"ready": 1},
    )
    ending = (
        {"active": None, "ready": 0, "uncountedTerminatedPods": {"succeeded": [str(uuid.uuid4())]}},
        {
            "conditions": [resumed, met, complete],
            "completionTime": now,
            "succeeded": 1,
            "uncountedTerminatedPods": {"succeeded": None},
        },
    )
    return starting, ending
