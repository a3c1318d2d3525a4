"""Orders of events that broke a promise, or are too rare to be left to a seed."""

import pytest

from multidispatch.api.resources import JOBS, PODS, WORKLOADS
from tests.model import faults
from tests.model.kubernetes import is_live
from tests.model.objects import JOB_NAME, NAMESPACE, holds
from tests.model.world import World

WAIT, RETRY = 1, 2
"""Seeds that give each policy."""


def runs_on(server):
    return lambda: any(map(is_live, server.all(PODS)))


def only_room_on(world, server):
    for worker in world.workers:
        worker.full = worker is not server


def offer_again_with_a_create_on_its_way(world, server):
    only_room_on(world, server)
    assert world.until(lambda: faults.stall_create(world))
    late = next(late for late in world.late if late.request.what == "create Job")
    faults.evict_on_manager(world)
    assert world.until(lambda: late.meets_a_new_offer() and holds(server.all(WORKLOADS)[0], "Admitted"))
    return late


@pytest.mark.parametrize("evicted", [False, True])
@pytest.mark.parametrize("seed", [WAIT, RETRY])
async def test_a_late_create_on_a_former_winner_that_then_drops_out_of_sight(seed, evicted):
    with World(seed).started() as world:
        a, b, *_ = world.workers
        offer_again_with_a_create_on_its_way(world, a).arrive()
        faults.cut_off(a)
        only_room_on(world, b)
        if evicted:
            faults.evict_on_manager(world)
        assert not world.until(runs_on(b))
        assert runs_on(a)()
        world.settle()


async def test_a_late_create_on_a_former_winner_becomes_the_run():
    with World(WAIT).started() as world:
        a, b, *_ = world.workers
        offer_again_with_a_create_on_its_way(world, a).arrive()
        only_room_on(world, b)
        assert world.until(runs_on(a), stalled=["a watch Job"])
        assert not world.until(runs_on(b))
        world.settle()


async def test_pods_are_awaited_even_if_a_stranger_has_taken_their_jobs_name():
    with World(WAIT).started() as world:
        a, b, *_ = world.workers
        only_room_on(world, a)
        assert world.until(runs_on(a))
        a.delete(JOBS, a.get(JOBS, JOB_NAME))
        a.delete(WORKLOADS, a.all(WORKLOADS)[0])
        a.create(JOBS, JOBS.new(JOB_NAME, NAMESPACE, spec={"suspend": True}))
        only_room_on(world, b)
        assert not world.until(runs_on(b), stalled=["a collect_garbage"])
        assert world.until(runs_on(b))


@pytest.mark.xfail(strict=True, reason="The record of the run is deleted with the Workload.")
async def test_a_workload_deleted_before_its_job_looks_active_while_the_worker_is_out_of_sight():
    with World(WAIT).started() as world:
        a, b, *_ = world.workers
        only_room_on(world, a)
        assert world.until(runs_on(a))
        faults.cut_off(a)
        faults.delete_workload(world)
        only_room_on(world, b)
        assert not world.until(runs_on(b))
