"""Following, and what a slow reader or a failing worker can and cannot do."""

import asyncio

import pytest
from aiohttp import web

from multidispatch.api.logs import LogOptions
from multidispatch.api.resources import PODS
from multidispatch.kube.errors import ApiError, UnreachableError
from multidispatch.server.logs import reader, relay, slots
from multidispatch.server.logs.lines import LONGEST_LINE, whole_lines
from tests.kube.mock import Script, client_of, hang, status, until
from tests.logs.clusters import Clusters


async def test_a_follow_takes_up_new_pods_and_ends_with_the_job(monkeypatch):
    monkeypatch.setattr(relay, "LOOK_FOR_PODS", (0.01, 0.01))
    async with Clusters().serving() as clusters, clusters.open(follow="true") as log:
        for name in "ab":
            clusters.add(PODS, name, clusters.job)
            assert await log.readline() == f"[pod/{name}/main] hello\n".encode()
        clusters.job["status"] = {"conditions": [{"type": "Complete", "status": "True"}]}
        assert await log.read() == b""


async def test_a_reader_who_stops_reading_stops_the_worker_and_is_dropped(monkeypatch):
    monkeypatch.setattr(relay, "STALLED_READER", 0.5)
    sent, dropped = 0, asyncio.Event()

    async def flood(request):
        nonlocal sent
        response = web.StreamResponse()
        await response.prepare(request)
        try:
            while sent < 200 << 20:
                await response.write(b"x" * 65535 + b"\n")
                sent += 65536
        finally:
            dropped.set()

    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.job)
        clusters.log = flood
        async with clusters.open(follow="true"):
            await dropped.wait()
    assert sent < 40 << 20  # Nearly all of that is in the kernel's socket buffers.


async def test_one_user_cannot_take_every_slot_and_gets_theirs_back(monkeypatch):
    monkeypatch.setattr(slots, "PER_USER", 2)
    following = []

    async def silence(request):
        if "follow" not in request.query:
            return web.Response(text="hello")
        following.append(request)
        try:
            await hang()
        finally:
            following.remove(request)

    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.job)
        clusters.add(PODS, "b", clusters.job)
        clusters.log = silence
        async with clusters.open(follow="true") as log:
            assert (await log.readline()).startswith(b"[pod/b/main] multidispatch: you have 2 log streams")
            await until(lambda: following)
            with pytest.raises(ApiError, match="HTTP 429"):
                await clusters.read()
            assert await clusters.read({"X-Remote-User": "bob"})
        await until(lambda: not following)
        assert await clusters.read()


@pytest.mark.parametrize("hangs", [False, True])
async def test_one_failing_pod_is_reported_and_the_answer_is_marked_incomplete(monkeypatch, hangs):
    monkeypatch.setattr(relay, "SILENT_WORKER", 0.5)

    async def log(request):
        if "/pods/a/" not in request.path:
            return web.Response(text="hello")
        return await hang() if hangs else status(500, "the node is down")

    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.job)
        clusters.add(PODS, "b", clusters.job)
        clusters.log, received = log, bytearray()
        with pytest.raises(UnreachableError, match="before the answer was complete"):  # noqa: PT012
            async with clusters.open() as content:
                async for chunk in content.iter_any():
                    received += chunk
    assert received.startswith(b"[pod/a/main] multidispatch: the ")
    assert received.endswith(b"[pod/b/main] hello\n")


async def test_lines_are_kept_whole_unless_endless():
    async def chunks():
        for chunk in (b"a", b"b\nc", b"\n", b"x" * LONGEST_LINE, b"end"):
            yield chunk

    assert [line async for some in whole_lines(chunks()) for line in some] == [
        b"ab",
        b"c",
        b"x" * LONGEST_LINE,
        b"end",
    ]


@pytest.mark.parametrize(
    ("code", "message", "expected"),
    [
        (404, "the server could not find the requested resource", "has no logs API"),
        (403, 'runs.logs.multidispatch.dev "x" is forbidden', "has no logs API"),
        (503, "service unavailable", "kubectl describe apiservice"),
        (404, "there is no Workload x", "there is no Workload x"),
    ],
)
async def test_the_api_servers_own_refusals_are_explained(code, message, expected):
    async with client_of(Script(status(code, message))) as client:
        with pytest.raises(reader.LogError, match=expected):
            await anext(reader.read_log(client, "x", "team", LogOptions(), hang))


async def test_a_follow_waits_for_the_job_and_says_so_once(monkeypatch):
    monkeypatch.setattr(reader, "RETRY_SECONDS", 0)
    notes = asyncio.Queue()
    async with client_of(Script(status(409), status(409), web.Response(text="hello\n"))) as client:
        log = reader.read_log(client, "x", "team", LogOptions(follow=True), notes.put)
        assert [lines async for lines in log] == [b"hello\n"]
    assert notes.qsize() == 1


async def test_a_container_that_got_no_slot_is_followed_when_one_is_free(monkeypatch):
    monkeypatch.setattr(slots, "PER_USER", 2)
    first_may_end = asyncio.Event()

    async def answer(request):
        await first_may_end.wait()
        return web.Response(text="hello")

    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.job)
        clusters.add(PODS, "b", clusters.job)
        clusters.log = answer
        async with clusters.open(follow="true") as log:
            assert b"you have 2 log streams" in await log.readline()
            first_may_end.set()
            assert [await log.readline() for _ in "ab"] == [b"[pod/a/main] hello\n", b"[pod/b/main] hello\n"]


async def test_a_404_for_a_pod_that_still_exists_is_reported():
    async def no_node(request):
        return status(404)

    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.job)
        clusters.log = no_node
        async with clusters.open(follow="true") as log:
            assert (await log.readline()).startswith(b"[pod/a/main] multidispatch: ")
