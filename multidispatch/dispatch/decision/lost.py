"""A run on a worker that we cannot see. Giving it up is the one way a job can run twice."""

from datetime import UTC, datetime

from multidispatch.api import names
from multidispatch.api.duration import format_duration
from multidispatch.api.objects import timestamp
from multidispatch.api.policy import OnWorkerLost
from multidispatch.api.record import Ending, Reason, Run
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Plan, SetRecord
from multidispatch.dispatch.decision.explain import explain
from multidispatch.dispatch.observation import Observation
from multidispatch.fleet.health import Reach

SHORT_BREAK = 30.0
"""A break shorter than this, or than a third of the lost timeout, causes no write for any job."""


def wait_for_lost_worker(seen: Observation, workload: Workload, run: Run, plan: Plan) -> Ending | None:
    """Returns why the run is given up, once it is."""
    site, timeout = seen.sites[run.cluster], seen.rules.lost_timeout
    if site.health.reach is not Reach.DOWN:
        return None
    if workload.released_from == run.cluster:
        return Ending(reason=Reason.LOST, message="the worker was lost, and an admin released the job")
    recorded = run.lost_since.timestamp() if run.lost_since else None
    since = seen.lost_since(site, recorded)
    retry = seen.on_worker_lost is OnWorkerLost.RETRY
    if retry and seen.now >= since + timeout:
        return Ending(reason=Reason.LOST, message=f"the worker was lost for over {format_duration(timeout)}")
    if seen.now < (noticeable := since + min(SHORT_BREAK, timeout / 3)):
        plan.look_again(noticeable)
    elif recorded is None or since > recorded + 1:
        # Rounded up, so that the recorded timer never expires before the true one.
        lost_since = datetime.fromtimestamp(int(since) + 1, UTC)
        plan.write(SetRecord(workload, workload.record.but(run=run.but(lost_since=lost_since))))
    else:
        outlook = (
            f"Unless it returns by {timestamp(recorded + timeout)}, the job moves to another worker."
            if retry
            else f"The job waits for it. If the job is surely not running there, an admin can annotate this "
            f"Workload with {names.RELEASE}={run.cluster}."
        )
        explain(seen, workload, f"Lost {run.cluster} at {timestamp(recorded)}. {outlook}", plan)
    if retry:
        plan.look_again(since + timeout)
    return None
