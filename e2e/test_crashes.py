"""We die, lose replies, and hand over to another replica."""

import signal

import pytest

from e2e.harness.proxy import hang_up
from e2e.harness.waiting import eventually
from multidispatch.api import names
from multidispatch.sandbox.ports import LOOPBACK, free_port

pytestmark = pytest.mark.sandbox


def is_job_write(request):
    return request.method != "GET" and ("/workloads" in request.path or "/jobs" in request.path)


async def a_life_with_an_eviction(world):
    job = await world.submit()
    await job.set_active(False, await job.wait_running())
    await job.end(await job.wait_running(run=2))
    assert await job.wait_finished() == "Succeeded"
    await world.wait_clean()
    assert len(job.runs()) == 2


async def test_kill_9_after_every_single_write(world):
    controller = await world.fleet.restart_controller(kubeconfig=await world.proxied_manager_kubeconfig())
    await world.set_up(4, 4, proxied=True)
    kills = []

    async def kill_after(request, forward):
        victim = controller.process
        response = await forward()
        if is_job_write(request) and response.status < 300 and victim is controller.process:
            controller.kill()
            controller.launch()
            kills.append(request.path)
        return response

    for proxy in world.proxies.values():
        proxy.fault = kill_after

    await a_life_with_an_eviction(world)

    assert len(kills) >= 15


async def test_every_write_succeeds_but_its_reply_is_lost(world):
    await world.fleet.restart_controller(kubeconfig=await world.proxied_manager_kubeconfig())
    await world.set_up(4, 4, proxied=True)
    lost = []

    async def lose_the_reply(request, forward):
        response = await forward()
        if is_job_write(request) and response.status < 300:
            lost.append(request.path)
            return hang_up(request)
        return response

    for proxy in world.proxies.values():
        proxy.fault = lose_the_reply

    await a_life_with_an_eviction(world)

    assert len(lost) >= 15


async def leads(controller):
    return await controller.metric("multidispatch_leader") == 1


async def test_a_standby_serves_the_webhook_and_takes_over_at_once_after_a_clean_stop(world):
    # With a Lease this long, only a hand-over can make the standby lead within the test.
    elected = {"leaderElect": True, "leaseDuration": "10m"}
    leader = await world.fleet.restart_controller(**elected, webhookAddress=f"{LOOPBACK}:{free_port()}")
    await eventually(lambda: leads(leader))
    standby = await world.fleet.another_controller(**elected).start()
    [worker] = await world.set_up(4)
    job = await world.submit()
    assert (await job.local())["spec"]["managedBy"] == names.MULTIKUEUE
    await job.wait_running()
    assert not await leads(standby)

    leader.signal(signal.SIGTERM)

    assert await leader.exit_status() == 0
    await job.end(worker)
    assert await job.wait_finished() == "Succeeded"
    await world.wait_clean()
    standby.signal(signal.SIGTERM)
    assert await standby.exit_status() == 0


async def test_a_leader_that_cannot_renew_stops_before_the_standby_starts(world):
    elected = {"leaderElect": True, "leaseDuration": "4s"}
    kubeconfig = await world.proxied_manager_kubeconfig()
    leader = await world.fleet.restart_controller(**elected, webhook=False, kubeconfig=kubeconfig)
    await eventually(lambda: leads(leader))
    standby = await world.fleet.another_controller(**elected).start()
    await world.set_up(4)

    world.proxies["manager"].freeze()

    await eventually(lambda: leads(standby))
    assert not leader.process.running
    assert await leader.exit_status() == 1
    assert "no longer the leader" in leader.log()
    assert await (await world.submit(run_for="0s")).wait_finished() == "Succeeded"
