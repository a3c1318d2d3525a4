"""What would help, for the reasons that Kueue and the controller give.

Reasons reach the manager only as text, so that is what is matched. One that is not known gets no advice.
"""

import re

_ADVICE = (
    (r"Pending the preemption", "Nothing: other jobs are making way."),
    (r"being drained|is cordoned", "An admin can reopen it with `multidispatch uncordon {cluster}`."),
    (r"\bpaused\b", "An admin can go on with `multidispatch resume`."),
    (
        r"LocalQueue \S+ (does not|doesn't) exist|namespaces? \S+ (not found|does not exist)",
        "Check the queue's name, or ask an admin to create the namespace and its LocalQueue on {cluster}.",
    ),
    (
        r"no flavor that suits|maximum capacity|unavailable in ClusterQueue",
        "Waiting will not help. Ask for less, or ask an admin for more quota on {cluster}.",
    ),
    (
        r"untolerated taint|doesn't match node affinity",
        "Make the job's node selector and tolerations suit one of the flavors of {cluster}.",
    ),
    (
        r"not enough free quota|insufficient (unused )?quota|StrictFIFO",
        "Wait for other jobs to free quota on {cluster}, ask for less, or use a higher priority.",
    ),
    (
        r"(Cluster|Local)Queue \S+ (is|does|doesn't)",
        "An admin can find the fault with `multidispatch check`.",
    ),
    (r"is not installed", "An admin can install that kind's operator on {cluster}."),
    (r"the job (requires|excludes)", "Change the job's multidispatch.dev annotations, if it may run there."),
    (r"policy does not let|none of the policy's tiers", "An admin can allow it in the DispatchPolicy."),
    (r"only after a wait of", "Nothing: the cluster is tried once that time has passed."),
    (
        r"unreachable|cannot read|forbidden|Secret \S+ (does|has)|is not served",
        "An admin can find the fault with `multidispatch check`.",
    ),
    (r"has not been answered", "If this lasts, an admin can test the controller with `multidispatch check`."),
)


def advice_for(reason: str, cluster: str) -> str:
    found = (advice for pattern, advice in _ADVICE if re.search(pattern, reason))
    return next(found, "").format(cluster=cluster)
