"""Step 6: the job's status, from its worker to the manager."""

from multidispatch.api.objects import merge_patch
from multidispatch.api.resources import Json
from multidispatch.dispatch.actions import Plan, SetStatus
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.kinds.job import Job

COALESCE = 1.0


def save_results(seen: Observation, plan: Plan) -> bool:
    """Mirrors terminal statuses at once. Where a run is recorded, only its cluster's count."""
    if seen.workload and not seen.run and seen.workload.cluster_name:
        sites = [seen.sites[seen.workload.cluster_name]]
    else:
        sites = [seen.sites[seen.run.cluster]] if seen.run else list(seen.sites.values())
    results = {
        local.name: SetStatus(local, patch)
        for site in sites
        for local, remote in seen.pairs(site)
        if remote and remote.result and not local.result and (patch := _difference(seen, local, remote))
    }
    plan.on_manager += results.values()
    return bool(results)


def mirror_progress(seen: Observation, site: Site, plan: Plan) -> None:
    """The first change goes out at once, and what follows it closely goes out together."""
    for local, remote in seen.pairs(site):
        if remote and not local.result and (patch := _difference(seen, local, remote)):
            if seen.now < seen.notes.mirrored_at + COALESCE:
                plan.look_again(seen.notes.mirrored_at + COALESCE)
                plan.coalescing = True
                return
            plan.write(SetStatus(local, patch))


def clear_activity(seen: Observation, plan: Plan) -> bool:
    """Kueue frees an evicted job's quota only once it looks inactive. True if that still needs a write."""
    active = [job for job in seen.members if job.active and not job.result]
    if seen.kind:
        for job in active:
            stored = job.packed.unpack().get("status", {})
            plan.write(SetStatus(job, merge_patch(stored, seen.kind.idle(job.packed.unpack(), seen.now))))
    return bool(active)


def _difference(seen: Observation, local: Job, remote: Job) -> Json:
    if seen.kind is None:
        return {}
    stored = local.packed.unpack()
    return merge_patch(stored.get("status", {}), seen.kind.mirrored(stored, remote.packed.unpack(), seen.now))
