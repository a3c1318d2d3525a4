"""A model that finds nothing proves nothing, unless it finds the bugs that we put there."""

import pytest

from multidispatch.dispatch import bodies
from multidispatch.dispatch.actions import Delete
from multidispatch.dispatch.decision import decide, stop
from multidispatch.fleet.ownership import Ownership
from multidispatch.kinds.batch import BatchJob
from tests.model import faults
from tests.model.promises import BrokenPromiseError
from tests.model.world import World

EVICTIONS = (faults.evict_on_manager, faults.evict_on_worker)


def trust_the_caches(patch):
    patch(stop, "_is_gone", lambda seen, workload, run, site, plan: _remove_unchecked(site, plan))


def _remove_unchecked(site, plan):
    stop.remove(site, site.jobs, site.copies, plan)
    return not (site.jobs or site.copies)


def give_up_on_a_worker_at_once(patch):
    patch(stop, "wait_for_lost_worker", lambda *_: True)


def delete_a_job_that_has_changed(patch):
    init = Delete.__init__
    patch(Delete, "__init__", lambda self, target, **options: init(self, target, **options | UNGUARDED))


UNGUARDED = {"unless_changed": False}


def trust_the_origin_label(patch):
    patch(Ownership, "_may_be_ours", lambda self, cluster, raw, source: source is not None)
    patch(decide, "sweep", lambda seen, plan: [stop.remove(s, s.jobs, (), plan) for s in seen.sites.values()])


def never_clean_up(patch):
    patch(decide, "clean_up", lambda *_: None)


def copy_the_status_as_it_is(patch):
    patch(BatchJob, "mirrored", lambda self, local, remote, now: remote.get("status", {}))


def apply_only_our_fields(patch):
    patch(bodies, "_ADMISSION_CONDITIONS", ())


MUTATIONS = [
    (trust_the_caches, (faults.delete_on_worker,), "one runner"),
    (give_up_on_a_worker_at_once, (faults.partition, faults.evict_on_manager), "one runner|stays finished"),
    (delete_a_job_that_has_changed, EVICTIONS, "stays finished"),
    (trust_the_origin_label, (faults.foreign_object,), "only ours"),
    (never_clean_up, (faults.crash,), "nothing leaks"),
    (copy_the_status_as_it_is, (faults.fail_pod, *EVICTIONS), "invalid write"),
    (apply_only_our_fields, (faults.crash,), "invalid write"),
]


def try_seeds(only):
    for seed in range(300):
        World(seed, only).run()


@pytest.mark.parametrize(("mutate", "only", "promise"), MUTATIONS, ids=[one[0].__name__ for one in MUTATIONS])
async def test_the_model_catches(mutate, only, promise, monkeypatch):
    mutate(monkeypatch.setattr)
    with pytest.raises(BrokenPromiseError) as caught:
        try_seeds(only)
    assert str(caught.value).startswith(tuple(promise.split("|")))
