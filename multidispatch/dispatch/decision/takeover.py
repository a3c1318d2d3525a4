"""Runs that Kueue's built-in MultiKueue started. They carry on undisturbed, and become ours."""

from multidispatch.api.record import Run
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import Plan, SetRecord
from multidispatch.dispatch.observation import Observation
from multidispatch.fleet.health import Reach


def inherited_run(seen: Observation, workload: Workload) -> Run | None:
    """The run that `clusterName` speaks of, where our record does not."""
    if workload.cluster_name is None or not workload.may_run:
        return None
    site, run = seen.sites[workload.cluster_name], seen.run
    copy = site.copy_of(workload) if site.up else None
    if run and run.cluster == workload.cluster_name:
        replaced = copy and copy.uid != run.copy_uid and not (run.copy_uid and copy.source)
        if not replaced:
            return None
    return Run(
        cluster=workload.cluster_name,
        copy_uid=copy.uid if copy else "",
        check=seen.rules.check,
        origin=seen.rules.origin,
    )


def take_over(seen: Observation, workload: Workload, run: Run, plan: Plan) -> None:
    if seen.sites[run.cluster].health.reach is not Reach.CONNECTING:
        plan.write(SetRecord(workload, workload.record.but(run=run)))
