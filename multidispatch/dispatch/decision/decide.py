"""The life of a job, from the top."""

from multidispatch.api.workload import REPLACED
from multidispatch.dispatch.actions import Plan
from multidispatch.dispatch.decision.clean import clean_up, release_abandoned, sweep
from multidispatch.dispatch.decision.elastic import hand_over
from multidispatch.dispatch.decision.mirror import save_results
from multidispatch.dispatch.decision.offer import find_a_worker
from multidispatch.dispatch.decision.replicas import follow_the_first
from multidispatch.dispatch.decision.run import follow_run
from multidispatch.dispatch.decision.takeover import inherited_run, take_over
from multidispatch.dispatch.observation import Observation


def decide(seen: Observation) -> Plan:
    plan = Plan()
    if save_results(seen, plan):
        return plan  # Nothing is stopped, deleted or retried until a result is on the manager.
    workload = seen.workload
    if seen.finished:
        clean_up(seen, plan)
        return plan
    if workload and workload.finished == REPLACED and hand_over(seen, workload, plan):
        return plan
    if workload is None:
        release_abandoned(seen, plan)
    elif run := inherited_run(seen, workload):
        take_over(seen, workload, run, plan)
        return plan
    elif seen.run:
        follow_run(seen, workload, seen.run, plan)
    else:
        find_a_worker(seen, workload, plan)
    if workload and seen.kind and seen.kind.workload_per_replica:
        follow_the_first(seen, workload, plan)
    sweep(seen, plan)
    return plan
