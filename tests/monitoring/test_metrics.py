from datetime import UTC, datetime

import pytest
from prometheus_client import generate_latest

from multidispatch.api.record import Ending
from multidispatch.dispatch.census import Census
from multidispatch.dispatch.metrics import Metrics
from multidispatch.dispatch.notes import Notes
from multidispatch.kube.informer import Change
from tests.dispatch.builders import ADMITTED, CHECK, RUN, workload


def counted(census, check=CHECK):
    return {key: count for key, count in census.count(["a"], check.__eq__).items() if count}


@pytest.mark.parametrize(
    ("one", "expected"),
    [
        (workload(), None),
        (workload("QuotaReserved"), ("waiting", "")),
        (workload("QuotaReserved", nominated="ab"), ("offered", "")),
        (workload(*ADMITTED, run=RUN), ("running", "a")),
        (workload(*ADMITTED, "Evicted", run=RUN), ("stopping", "a")),
        (workload(*ADMITTED, run=RUN.but(ending=Ending(reason="Drained", message=""))), ("stopping", "a")),
        (workload(*ADMITTED, run=RUN.but(lost_since=datetime.fromtimestamp(1, UTC))), ("lost", "a")),
        (workload(*ADMITTED, "Finished", run=RUN), None),
        (workload(*ADMITTED, run=RUN.but(origin="another")), None),
    ],
)
def test_a_job_is_counted_in_one_state_until_it_goes(one, expected):
    first = workload("QuotaReserved")
    census = Census(RUN.origin, [first])
    census.changed(Change(first, one))
    assert counted(census) == ({expected: 1} if expected else {})
    census.changed(Change(one, None))
    assert counted(census) == {}


def test_jobs_behind_other_checks_are_not_counted():
    assert counted(Census(RUN.origin, [workload("QuotaReserved")]), check="another") == {}


def test_a_removed_cluster_has_no_series_even_if_work_for_it_ends_later():
    metrics = Metrics(elected=True)
    for workers in (["kept", "gone"], ["kept"]):
        metrics.track(workers)
        for cluster in ("kept", "gone"):
            metrics.offered(workload(), cluster)
            metrics.committed(workload(), cluster)
            metrics.retried(cluster, "WorkerLost")
            metrics.retried(cluster, "made up")
            metrics.collected(cluster)
            metrics.requested(cluster, "GET", "error", 1)
    scrape = generate_latest(metrics.registry).decode()
    assert 'multidispatch_retries_total{cluster="kept",reason="WorkerLost"} 2.0' in scrape
    assert "gone" not in scrape
    assert "made up" not in scrape


def test_status_lag_runs_from_the_oldest_change_that_a_write_carries():
    notes = Notes()
    for at in (10, 11, 13):
        notes.changed_on_worker(at)
    assert notes.take_lag(decided_at=12, now=14) == 4
    assert notes.take_lag(decided_at=15, now=16) == 3
    assert notes.take_lag(decided_at=17, now=18) is None
