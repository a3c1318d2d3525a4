"""`job/NAME` arguments, and the Workloads behind them."""

import difflib
import re
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from multidispatch.api.objects import JobKey, dig, kind_name
from multidispatch.api.resources import DEPLOYMENTS, PODS, WORKLOADS, Json, Resource
from multidispatch.api.workload import owner_of
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.kinds.pods import POD, POD_BASED
from multidispatch.kinds.registry import BUILT_IN, plural_of
from multidispatch.kube.client import selector_for
from multidispatch.kube.errors import ForbiddenError
from multidispatch.overview.jobs import POD_GROUP, reference

_RESOURCES = (*(kind.resource for kind in (*BUILT_IN, *POD_BASED)), DEPLOYMENTS, WORKLOADS)
_SHORT_NAMES = {
    "aw": "appwrapper",
    "deploy": "deployment",
    "group": "podgroup",
    "lws": "leaderworkerset",
    "po": "pod",
    "sts": "statefulset",
    "wl": "workload",
}


@dataclass(frozen=True)
class Target:
    kind: str
    """As typed, in lower case: `job`, `jobs` or `job.batch`. Only the controller may know the kind."""
    name: str

    @classmethod
    def parse(cls, text: str) -> "Target":
        """A bare name means a batch Job."""
        if not (
            match := re.fullmatch(r"(?:([A-Za-z][-.A-Za-z0-9]*)/)?([A-Za-z0-9][-.\w]{0,252})", text, re.ASCII)
        ):
            raise UsageError(f"{text[:80]!r} does not name a job; write KIND/NAME, like job/train")
        kind = (match[1] or "job").lower()
        return cls(_SHORT_NAMES.get(kind, kind), match[2])

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def is_pod_group(self) -> bool:
        return self.is_a(POD_GROUP)

    @property
    def resource(self) -> Resource | None:
        """None for a Pod group, and for a kind that is not built in."""
        return next((one for one in _RESOURCES if self.is_a(kind_name(one.api_version, one.kind))), None)

    def is_a(self, kind: str) -> bool:
        """Whether what was typed means this kind, given as `Job.batch`."""
        typed, _, typed_group = self.kind.partition(".")
        word, _, group = kind.lower().partition(".")
        return typed in (word, plural_of(word)) and typed_group in ("", group)

    def matches(self, key: JobKey) -> bool:
        if key.is_pod_group:
            return self.is_pod_group and key == JobKey.of_pod_group(key.namespace, self.name)
        return key.name == self.name and self.is_a(key.kind)


async def find_workloads(caller: Caller, target: Target) -> list[Json]:
    """Oldest first, and never none. A Deployment, a LeaderWorkerSet or an elastic job has several."""
    workloads = await caller.client.list_all(WORKLOADS, caller.namespace)
    if target.resource == WORKLOADS:
        found = [one for one in workloads if one["metadata"]["name"] == target.name]
    else:
        found = [one for one in workloads if (key := owner_of(one)) and target.matches(key)]
    if not found:
        job = None
        # Other kinds are read only to word the error, which a user may lack the right to do.
        with nullcontext() if target.resource in (DEPLOYMENTS, PODS) else suppress(ForbiddenError):
            if target.resource:
                job = await caller.client.find(target.resource, target.name, caller.namespace)
        keys = await _keys_of_pods(caller, target, job) if job else set()
        if not (found := [one for one in workloads if owner_of(one) in keys]):
            raise CommandError(_why_none(target, caller.namespace, workloads, exists=job is not None))
    return sorted(found, key=lambda one: (one["metadata"]["creationTimestamp"], one["metadata"]["name"]))


async def _keys_of_pods(caller: Caller, target: Target, job: Json) -> set[JobKey]:
    """A Deployment's Pods are queued one by one, and a Pod may be queued with its group."""
    if target.resource == DEPLOYMENTS:
        selector = selector_for(dig(job, "spec.selector.matchLabels", {}))
        pods = await caller.client.list_all(PODS, caller.namespace, selector=selector)
        owners = ((pod, dig(pod, "metadata.ownerReferences", ())) for pod in pods)
        # Its ReplicaSets are named after it, with a hash behind.
        return {
            POD.key(pod)
            for pod, some in owners
            for one in some
            if one["name"].rpartition("-")[0] == target.name
        }
    return {POD.key(job)} if target.resource == PODS else set()


def _why_none(target: Target, namespace: str, workloads: list[Json], *, exists: bool) -> str:
    if exists:
        return (
            f"{target} has no Workload, so Kueue has not queued it. It needs the label "
            f"kueue.x-k8s.io/queue-name, and Kueue's integration for its kind must be on."
        )
    known = {reference(key) for one in workloads if (key := owner_of(one))}
    namesakes = sorted(one for one in known if one.partition("/")[2] == target.name)
    nearest = namesakes or difflib.get_close_matches(str(target), known, n=1, cutoff=0.8)
    hint = f"Did you mean {nearest[0]}?" if nearest else "Name another with -n, or see `multidispatch jobs`."
    return f"there is no {target} in namespace {namespace}. {hint}"
