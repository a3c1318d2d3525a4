"""Ending a run that has no result. There is no new offer until the run is known to be gone."""

from datetime import UTC, datetime

from multidispatch.api.record import Attempt, Ending, Reason, Record, Run
from multidispatch.api.workload import CheckState, Workload
from multidispatch.dispatch.actions import ClearPlacement, Inspect, Plan, SetCheck, SetRecord
from multidispatch.dispatch.decision.clean import remove
from multidispatch.dispatch.decision.explain import explain
from multidispatch.dispatch.decision.lost import wait_for_lost_worker
from multidispatch.dispatch.decision.mirror import clear_activity
from multidispatch.dispatch.observation import Observation, Site

INSPECT_EVERY = 2.0
BLAMELESS = (Reason.MANAGER_EVICTED, Reason.DRAINED)


def end_run(workload: Workload, run: Run, ending: Ending, plan: Plan) -> None:
    plan.write(SetRecord(workload, workload.record.but(run=run.but(ending=ending))))


def stop_run(seen: Observation, workload: Workload, run: Run, ending: Ending, plan: Plan) -> None:
    site = seen.sites[run.cluster]
    committed = workload.may_run and workload.cluster_name is not None
    if committed and workload.check(seen.rules.check).state not in (CheckState.RETRY, CheckState.REJECTED):
        plan.write(SetCheck(workload, CheckState.RETRY, f"{run.cluster}: {ending.message}"))
        return
    gone = (
        _is_gone(seen, workload, run, site, plan)
        if site.up
        else wait_for_lost_worker(seen, workload, run, plan)
    )
    # Only now may Kueue free the quota. It then evicts, and only then may the record let go of the run.
    if not gone or clear_activity(seen, plan) or committed:
        return
    if workload.cluster_name or workload.nominated:
        plan.write(ClearPlacement(workload))
    else:
        plan.write(SetRecord(workload, _closed(workload.record, run, ending, seen.now)))


def _is_gone(seen: Observation, workload: Workload, run: Run, site: Site, plan: Plan) -> bool:
    jobs = [job for job in site.jobs if job.source_id in seen.sources]
    copies = [copy for copy in site.copies if copy.source_id in seen.sources]
    inspection = seen.notes.inspection_of(run.copy_uid)
    if jobs or copies:
        remove(site, jobs, copies, plan)
    elif inspection and inspection.remains is None:
        return True
    elif inspection and seen.now < inspection.at + INSPECT_EVERY:
        plan.look_again(inspection.at + INSPECT_EVERY)
    else:
        plan.on(site.name, Inspect(workload, run))
    if workload.check(seen.rules.check).state == CheckState.PENDING:
        remains = inspection.remains if inspection and inspection.remains and not jobs else "the job"
        message = f"Stopping the run on {run.cluster}: waiting for {remains} to go."
        explain(seen, workload, message, plan, since=seen.notes.cleaned_at or seen.now)
    return False


def _closed(record: Record, run: Run, ending: Ending, now: float) -> Record:
    earlier = record.last_attempts().get(run.cluster)
    attempt = Attempt(
        cluster=run.cluster,
        copy_uid=run.copy_uid or "unknown",
        ended=datetime.fromtimestamp(int(now), UTC),
        reason=ending.reason,
        message=ending.message,
        failures=0 if ending.reason in BLAMELESS else 1 + (earlier.failures if earlier else 0),
    )
    never_ran = ending.reason in (Reason.REFUSED, Reason.NOT_STARTED)
    return record.after(attempt).but(run=None, waiting_since=record.waiting_since if never_ran else None)
