"""Runs that Kueue's built-in MultiKueue started. They carry on undisturbed, and become ours."""

from multidispatch.api.objects import merge_patch, put
from multidispatch.api.record import Run
from multidispatch.api.workload import Copy, Workload
from multidispatch.dispatch.actions import Plan, SetRecord, Update
from multidispatch.dispatch.observation import Observation, Site
from multidispatch.fleet.health import Reach


def inherited_run(seen: Observation, workload: Workload) -> Run | None:
    """The run that `clusterName` speaks of, where our record does not."""
    if workload.cluster_name is None or not workload.may_run:
        return None
    site, run = seen.sites[workload.cluster_name], seen.run
    copy = site.copy_of(workload) if site.up else None
    if run and run.cluster == site.name:
        replaced = copy and copy.uid != run.copy_uid and not (run.copy_uid and copy.source)
        if not replaced:
            return None
    return Run(
        cluster=site.name, copy_uid=copy.uid if copy else "", check=seen.rules.check, origin=seen.rules.origin
    )


def take_over(seen: Observation, workload: Workload, run: Run, plan: Plan) -> None:
    if seen.sites[run.cluster].health.reach is not Reach.CONNECTING:
        plan.write(SetRecord(workload, workload.record.but(run=run)))


def mark_as_ours(seen: Observation, workload: Workload, site: Site, copy: Copy, plan: Plan) -> None:
    """With our mark they can be collected as garbage; without its TTL, the job keeps its result."""
    if copy.source is None and copy.version not in seen.notes.unpatchable:
        plan.on(site.name, Update(copy, adopt_as=workload))
    for local, remote in seen.pairs(site):
        if seen.kind and remote and remote.source is None and remote.version not in seen.notes.unpatchable:
            kept, stored = remote.packed.unpack(), remote.packed.unpack()
            for path in seen.kind.self_deletion:
                put(kept, path, None)
            plan.on(site.name, Update(remote, merge_patch(stored, kept), adopt_as=local))
