"""Steps 4 and 5: commit to the recorded cluster, start the job there, and watch over it."""

from multidispatch.api.record import Ending, Reason, Run
from multidispatch.api.workload import CheckState, Copy, Workload
from multidispatch.dispatch.actions import Commit, Inspect, Plan, SetRecord, Start
from multidispatch.dispatch.decision import edits, elastic
from multidispatch.dispatch.decision.explain import admitted_on, explain
from multidispatch.dispatch.decision.lost import wait_for_lost_worker
from multidispatch.dispatch.decision.mirror import mirror_progress
from multidispatch.dispatch.decision.stop import end_run, stop_run
from multidispatch.dispatch.observation import Observation, Site

_JOB_DELETED = Ending(reason=Reason.DELETED, message="the job was deleted on the worker")


def follow_run(seen: Observation, workload: Workload, run: Run, plan: Plan) -> None:
    site = seen.sites[run.cluster]
    if site.up and (run.lost_since or (workload.released_from and not run.ending)):
        plan.write(SetRecord(workload, workload.record.but(run=run.but(lost_since=None))))
    elif ending := run.ending or _stopped_by_manager(seen, workload, run):
        stop_run(seen, workload, run, ending, plan)
    elif not site.up:
        if ending := wait_for_lost_worker(seen, workload, run, plan):
            end_run(workload, run, ending, plan)
    elif seen.members and (ending := _keep_running(seen, workload, run, site, plan)):
        end_run(workload, run, ending, plan)


def _stopped_by_manager(seen: Observation, workload: Workload, run: Run) -> Ending | None:
    # An eviction erases clusterName and the nominations, so it shows even if Kueue has since requeued.
    placed = run.cluster == workload.cluster_name or run.cluster in workload.nominated
    refused = workload.check(seen.rules.check).state in (CheckState.RETRY, CheckState.REJECTED)
    if workload.may_run and placed and not refused:
        return None
    return Ending(reason=Reason.MANAGER_EVICTED, message=workload.evicted or "stopped by the manager's Kueue")


def _keep_running(seen: Observation, workload: Workload, run: Run, site: Site, plan: Plan) -> Ending | None:
    """Moves the run along, or says why it cannot go on."""
    copy = site.copy_with(run.copy_uid)
    if copy is None or copy.deleting:
        return Ending(reason=Reason.DELETED, message="its Workload was deleted on the worker")
    if copy.finished == "OwnerNotFound":
        return _JOB_DELETED
    if copy.trouble or not (copy.admitted or copy.finished):
        reason = Reason.NOT_STARTED if copy.finished else Reason.WORKER_EVICTED
        return Ending(reason=reason, message=copy.trouble or "the worker withdrew its admission")
    if site.draining and not copy.finished:
        return Ending(reason=Reason.DRAINED, message="the worker is being drained")
    if copy.name != workload.name:
        mirror_progress(seen, site, plan)
        elastic.grow(seen, workload, run, site, copy, plan)
        return None
    # Ready would make the manager's Kueue start the Pods of a kind that has no managedBy.
    state = CheckState.PENDING if seen.kind and seen.kind.pod_based else CheckState.READY
    if workload.cluster_name is None or workload.check(seen.rules.check).state not in (state, ""):
        plan.write(Commit(workload, run.cluster, state, admitted_on(run.cluster), copy.placed_pod_sets))
        return None
    if ending := _start(seen, workload, run, site, copy, plan):
        return ending
    edits.forward_to_copy(seen, workload, site, copy, plan)
    edits.forward_to_jobs(seen, workload, site, copy, plan)
    if workload.elastic:
        elastic.drop_replaced_copies(seen, workload, run, site, plan)
    mirror_progress(seen, site, plan)
    explain(seen, workload, admitted_on(run.cluster), plan)
    return None


def _start(
    seen: Observation, workload: Workload, run: Run, site: Site, copy: Copy, plan: Plan
) -> Ending | None:
    pairs = [(local, remote) for local, remote in seen.pairs(site) if not local.result]
    inspection = seen.notes.inspection_of(run.copy_uid)
    if seen.notes.start_refusal and seen.notes.start_refusal[0] == run.copy_uid:
        return Ending(reason=Reason.REFUSED, message=seen.notes.start_refusal[1])
    # The worker's Kueue adopts a job before it starts it. So no owner means that it never ran.
    adopted = set(copy.owners) if seen.key.is_pod_group or not copy.owners else {seen.key.name}
    vanished = any(
        remote is None and (local.name in adopted or local.active or copy.finished) for local, remote in pairs
    )
    if (vanished and inspection) or any(remote and remote.deleting for _, remote in pairs):
        return _JOB_DELETED
    if vanished:
        plan.on(site.name, Inspect(workload, run))  # The job's watch may just be behind the Workload's.
        return None
    if not copy.owners or not any(local.active or (remote and remote.started) for local, remote in pairs):
        deadline = (
            max(seen.notes.committed_at, seen.notes.mirrored_at, site.health.since) + seen.rules.start_timeout
        )
        if seen.now < deadline:
            plan.look_again(deadline)
        elif pairs and inspection and inspection.at >= deadline:
            return _not_started(seen, copy, inspection.complaint, created=any(remote for _, remote in pairs))
        elif pairs:
            plan.on(site.name, Inspect(workload, run))
            return None
    taken = {job.name for job in site.jobs}
    missing = [local for local, _ in pairs if local.name not in taken]
    if missing and edits.is_supplied(seen, workload, site, copy, plan):
        for local in missing:
            plan.on(site.name, Start(local, workload, run))
    return None


def _not_started(seen: Observation, copy: Copy, complaint: str | None, *, created: bool) -> Ending:
    if not created:
        cause = "the worker kept failing to create the job"
    elif not copy.owners:
        cause = f"the worker's Kueue did not adopt the job; enable its integration for {seen.key.kind}"
    else:
        cause = "the job got no Pods on the worker"
    return Ending(reason=Reason.NOT_STARTED, message=f"{cause}: {complaint}" if complaint else cause)
