"""Labels, annotations and other names that appear on live objects."""

GROUP = "multidispatch.dev"
DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
"""The pattern of a namespace's name, and of most others that we take from users."""

MULTIKUEUE = "kueue.x-k8s.io/multikueue"
"""The drop-in controller name, and the `managedBy` value in both modes."""
KUEUE_ORIGIN = "multikueue"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

# Kueue's.
ORIGIN = "kueue.x-k8s.io/multikueue-origin"
PREBUILT_WORKLOAD = "kueue.x-k8s.io/prebuilt-workload-name"
QUEUE_NAME = "kueue.x-k8s.io/queue-name"
JOB_UID = "kueue.x-k8s.io/job-uid"
OWNER_GVK = "kueue.x-k8s.io/job-owner-gvk"
OWNER_NAME = "kueue.x-k8s.io/job-owner-name"
IS_GROUP_WORKLOAD = "kueue.x-k8s.io/is-group-workload"
PRIORITY_CLASS = "kueue.x-k8s.io/priority-class"
REPLICA_INDEX = "kueue.x-k8s.io/component-workload-index"
ELASTIC = "kueue.x-k8s.io/elastic-job"
REPLACES = "kueue.x-k8s.io/workload-slice-replacement-for"
STOPPING = "kueue.x-k8s.io/stopping"
FINALIZERS = ("kueue.x-k8s.io/resource-in-use", "kueue.x-k8s.io/managed")

# Written by users and admins.
ON_WORKER_LOST = f"{GROUP}/on-worker-lost"
RELEASE = f"{GROUP}/release"
CORDON = f"{GROUP}/cordon"
DRAIN = f"{GROUP}/drain"
PROPAGATE = f"{GROUP}/propagate"
PAUSED = f"{GROUP}/paused"
COLLECT_ORPHANS_BEFORE = f"{GROUP}/collect-orphans-before"

# Written by us.
SIGNATURE = "Answered by multidispatch."
"""Ends the Active message of each AdmissionCheck that we answer."""
RECORD = f"{GROUP}/record"
SOURCE = f"{GROUP}/source"
SUPPLIED_BY = f"{GROUP}/supplied-by"
HELD = f"{GROUP}/held"
JOINED = f"{GROUP}/joined"
JOINED_AS = f"{GROUP}/joined-as"
JOINED_BY = f"{GROUP}/joined-by"
RENEW_TOKEN_AT = f"{GROUP}/renew-token-at"
