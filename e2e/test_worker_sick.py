"""A worker that answers badly hurts only its own jobs."""

import asyncio

import pytest
from aiohttp import web

from e2e.harness.proxy import hang_up, is_watch
from e2e.harness.waiting import eventually
from multidispatch.dispatch.dispatcher import WORKER_REQUESTS

pytestmark = pytest.mark.sandbox


def on_writes(respond):
    """Reads still work, so the worker looks healthy and keeps getting offers."""

    async def fault(request, forward):
        return await (forward() if request.method == "GET" else respond(request, forward))

    return fault


def on_watches(content):
    async def fault(request, forward):
        return web.Response(body=content) if is_watch(request) else await forward()

    return fault


async def frozen(request, forward):
    await asyncio.Event().wait()


async def slow(request, forward):
    await asyncio.sleep(2)
    return await forward()


async def throttling(request, forward):
    return web.Response(status=429, headers={"Retry-After": "1"})


async def failing(request, forward):
    return web.json_response({"message": "etcd is on fire"}, status=500)


async def garbage(request, forward):
    return web.Response(text='{"items": [7], "metadata": {"resourceVersion": []}}')


async def redirecting(request, forward):
    return web.Response(status=307, headers={"Location": "/elsewhere"})


async def dropping_watches(request, forward):
    return hang_up(request) if is_watch(request) else await forward()


FAULTS = {
    "frozen": frozen,
    "slow": slow,
    "429": on_writes(throttling),
    "500": on_writes(failing),
    "garbage": garbage,
    "garbage events": on_watches(b'<html>\n{"type": "ADDED"}\n'),
    "oversized events": on_watches(b"x" * (9 << 20)),
    "redirects": redirecting,
    "dropped watches": dropping_watches,
}


async def test_the_others_carry_on_and_the_sick_worker_recovers(world):
    sick, healthy = await world.set_up(20, 20, proxied=True)
    proxy = world.proxies[sick.name]
    await world.list_clusters(sick.name)
    resident = await world.submit("resident")
    await resident.wait_running()
    await world.list_clusters(sick.name, healthy.name)
    await world.set_policy(strategy="AllAtOnce")

    for number, (name, fault) in enumerate(FAULTS.items()):
        proxy.inject(fault)
        earlier = len(proxy.requests)
        await eventually(lambda earlier=earlier: len(proxy.requests) > earlier, "the fault to be met")
        # Where watches alone are spoilt, the sick worker may win, and would be within its rights.
        only = (
            {"multidispatch.dev/require-clusters": healthy.name}
            if "events" in name or "watches" in name
            else None
        )
        assert await (await world.submit(f"job-{number}", annotations=only)).wait_dispatched() is healthy, (
            name
        )

    await resident.end(sick)
    # Watches are still being dropped, so this result can only come from a list.
    assert await resident.wait_finished() == "Succeeded"
    assert resident.runs() == [sick.name]
    assert not any("elsewhere" in path for _, path in proxy.requests)
    proxy.heal()
    await world.list_clusters(sick.name)
    assert await (await world.submit("later")).wait_running() is sick


async def test_a_worker_that_hangs_on_writes_uses_up_only_its_own_budget(world):
    sick, healthy = await world.set_up(100, 100, proxied=True)
    await world.set_policy(bestFit={"widenAfter": "2s"})
    proxy = world.proxies[sick.name]
    proxy.fault = on_writes(frozen)

    jobs = [await world.submit(f"job-{number}") for number in range(WORKER_REQUESTS + 4)]

    assert {await job.wait_dispatched() for job in jobs} == {healthy}
    assert sum(method == "POST" for method, _ in proxy.requests) == WORKER_REQUESTS
