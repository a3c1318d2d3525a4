"""A LeaderWorkerSet has one Workload for each replica. The first holds the run, and the rest follow it."""

from multidispatch.api.workload import CheckState, Copy, Workload
from multidispatch.dispatch.actions import ClearPlacement, Commit, Nominate, Offer, Plan, SetCheck, Update
from multidispatch.dispatch.decision.clean import remove
from multidispatch.dispatch.decision.edits import forward_to_copy, update
from multidispatch.dispatch.decision.elastic import keep_offer
from multidispatch.dispatch.decision.explain import admitted_on, explain
from multidispatch.dispatch.observation import Observation, Site


def follow_the_first(seen: Observation, first: Workload, plan: Plan) -> None:
    run = first.record.run
    running = run and not run.ending and first.may_run and first.cluster_name == run.cluster
    site = seen.sites[run.cluster] if run and running else None
    for workload in seen.family:
        copy = site.copy_of(workload) if site and site.up else None
        if site and copy:
            _own(seen, site, copy, plan)
        if workload is first:
            continue
        check = first.check(seen.rules.check)
        if check.state == CheckState.REJECTED and workload.check(check.name).state == CheckState.PENDING:
            plan.write(SetCheck(workload, check.state, check.message))
        elif site and workload.may_run and workload.clusters <= {site.name}:
            _follow(seen, workload, site, copy, plan)
        elif workload.clusters:
            plan.write(ClearPlacement(workload))
        elif site and copy:
            remove(site, (), [copy], plan)
        elif workload.may_run:
            explain(seen, workload, f"Waiting for {first.name}.", plan, since=workload.reserved_at or 0)


def _follow(seen: Observation, workload: Workload, site: Site, copy: Copy | None, plan: Plan) -> None:
    if not site.up or not seen.other_checks_are_ready(workload):
        return
    if not workload.clusters:
        plan.write(Nominate(workload, (site.name,)))
    elif copy and copy.admitted and not copy.trouble:
        if workload.cluster_name:
            forward_to_copy(seen, workload, site, copy, plan)
            explain(seen, workload, admitted_on(site.name), plan)
        else:
            plan.write(
                Commit(workload, site.name, CheckState.PENDING, admitted_on(site.name), copy.placed_pod_sets)
            )
    else:
        wait = keep_offer(seen, Offer(workload), site, plan)
        explain(seen, workload, f"Waiting for {site.name}: {wait}", plan, since=seen.notes.offered_at)


def _own(seen: Observation, site: Site, copy: Copy, plan: Plan) -> None:
    """Owned by its Pods alone, a copy would be collected whenever its replica restarts."""
    for _, remote in seen.pairs(site):
        if seen.kind and remote and not remote.deleting and remote.name not in copy.owners:
            owner = seen.kind.resource.owner(remote.name, remote.uid)
            owners = copy.packed.unpack()["metadata"].get("ownerReferences", [])
            update(seen, site, Update(copy, {"metadata": {"ownerReferences": [*owners, owner]}}), plan)
