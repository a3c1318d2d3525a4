"""Changes on the manager that follow a job to its worker: priority, forwarded fields, and elastic size."""

from multidispatch.api import names
from multidispatch.api.objects import dig, digest, merge_patch, put
from multidispatch.api.resources import Json
from multidispatch.api.workload import Copy, Workload
from multidispatch.dispatch.actions import Plan, Supply, Update
from multidispatch.dispatch.bodies import prebuilt_name
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.kinds.base import Kind
from multidispatch.kinds.job import Job


def update(seen: Observation, site: Site, action: Update, plan: Plan) -> None:
    """Asks for a change, unless the worker has refused one to this very version of the object."""
    if action.target.version not in seen.notes.unpatchable:
        plan.on(site.name, action)


def is_supplied(seen: Observation, workload: Workload, site: Site, copy: Copy, plan: Plan) -> bool:
    """Whether the job's ConfigMaps and Secrets are there. If not, asks for them."""
    follow = seen.rules.policy.follow
    needs = digest([copy.uid, sorted((member.uid, member.edits_digest) for member in seen.members)])
    if (follow.config_maps or follow.secrets) and seen.notes.supplied != needs:
        plan.on(site.name, Supply(workload, copy, needs))
        return False
    return True


def forward_to_copy(seen: Observation, workload: Workload, site: Site, copy: Copy, plan: Plan) -> None:
    if copy.source is None:
        update(seen, site, Update(copy, copy_of=workload), plan)
    elif workload.priority is not None and copy.priority != workload.priority:
        spec = workload.packed.unpack()["spec"]
        update(
            seen,
            site,
            Update(copy, {"spec": {key: spec[key] for key in ("priority", "priorityClassRef")}}),
            plan,
        )
    elif workload.elastic and copy.admitted and copy.counts != workload.counts:
        counts, pod_sets = dict(workload.counts), copy.packed.unpack()["spec"]["podSets"]
        patch: Json = {"spec": {"podSets": [one | {"count": counts[one["name"]]} for one in pod_sets]}}
        if not copy.replaces:
            # The worker's Kueue ends a Workload whose job has another size, unless it is a replacement.
            patch["metadata"] = {"annotations": {names.REPLACES: f"{copy.namespace}/{copy.name}-larger"}}
        update(seen, site, Update(copy, patch), plan)


def forward_to_jobs(seen: Observation, workload: Workload, site: Site, copy: Copy, plan: Plan) -> None:
    for local, remote in seen.pairs(site):
        if seen.kind and remote and not remote.result:
            # Comparing the fields instead would fight with the worker's defaults and webhooks for ever.
            edited = remote.source is None or remote.source.spec != local.edits_digest
            if edited and remote.source and not is_supplied(seen, workload, site, copy, plan):
                return
            if edited or workload.elastic:
                patch = _job_patch(seen.kind, local, remote, workload, copy)
                if edited or patch:
                    update(seen, site, Update(remote, patch, copy_of=local), plan)


def _job_patch(kind: Kind, local: Job, remote: Job, workload: Workload, copy: Copy) -> Json:
    stored, wanted = remote.packed.unpack(), remote.packed.unpack()
    if remote.source is None:
        kind.keep_result(wanted)
    if remote.source is None or remote.source.spec != local.edits_digest:
        fresh = kind.copy(local.packed.unpack(), workload.packed.unpack())
        for path in kind.forwarded:
            put(wanted, path, dig(fresh, path))
        if priority_class := fresh["metadata"]["labels"].get(names.PRIORITY_CLASS):
            wanted["metadata"]["labels"][names.PRIORITY_CLASS] = priority_class
    if workload.elastic:
        # The size comes from what the worker has admitted, never from the job, which may have grown again.
        kind.resize(wanted, local.packed.unpack(), dict(copy.counts))
        prebuilt_name(wanted, copy.name)
    return merge_patch(stored, wanted)
