import asyncio
from contextlib import asynccontextmanager

import orjson
import pytest
from aiohttp import web
from structlog.testing import capture_logs

from multidispatch.kube import client as client_module
from multidispatch.kube import informer as informer_module
from multidispatch.kube import watches as watches_module
from multidispatch.kube.backoff import backoff
from multidispatch.kube.errors import UnreachableError
from multidispatch.kube.informer import Informer
from multidispatch.kube.tasks import running
from multidispatch.kube.watches import Discovery, Watches
from tests.kube.mock import JOBS, Script, client_of, status, until


def job(name, version, uid="u"):
    return {"metadata": {"name": name, "namespace": "ns", "uid": uid, "resourceVersion": str(version)}}


def view(raw):
    return "{name}@{resourceVersion}".format(**raw["metadata"])


class Cluster:
    """Lists one job a page. A watch sends only what the test tells it to."""

    def __init__(self, version, *jobs):
        self.version, self.jobs = version, jobs
        self.lists, self.watched_from, self.unchanged = 0, [], 0
        self.failing, self.serves_jobs, self.deleted = False, True, False
        self.events = asyncio.Queue()
        self.between_pages = None

    def send(self, kind, raw):
        self.events.put_nowait({"type": kind, "object": raw})

    def drop_watch(self):
        self.events.put_nowait(None)

    async def __call__(self, request):
        if self.failing:
            return status(500)
        if request.path == "/apis":
            return self._discovery(request)
        if self.deleted:
            return status(404)
        if request.method != "GET":
            return web.json_response({})
        if "watch" in request.query:
            return await self._watch(request)
        start = int(request.query.get("continue", 0))
        self.lists += not start and request.query["limit"] != "1"
        if start and self.between_pages:
            await self.between_pages()
        more = str(start + 1) if start + 1 < len(self.jobs) else ""
        metadata = {"resourceVersion": str(self.version), "continue": more}
        return web.json_response({"metadata": metadata, "items": self.jobs[start : start + 1]})

    def _discovery(self, request):
        etag = f'"{self.serves_jobs}"'
        if request.headers.get("If-None-Match") == etag:
            self.unchanged += 1
            return web.Response(status=304)
        versions = [{"version": "v1", "resources": [{"resource": "jobs"}] * self.serves_jobs}]
        groups = [{"metadata": {"name": "batch"}, "versions": versions}]
        return web.json_response({"items": groups}, headers={"ETag": etag})

    async def _watch(self, request):
        self.watched_from.append(int(request.query["resourceVersion"]))
        response = web.StreamResponse()
        await response.prepare(request)
        while event := await self.events.get():
            await response.write(orjson.dumps(event) + b"\n")
        request.transport.abort()
        return response


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses that the informer asks for. None is really taken."""
    asked = []
    monkeypatch.setattr(informer_module, "backoff", lambda *a, **k: asked.append(backoff(*a, **k)) or 0.001)
    monkeypatch.setattr(watches_module, "backoff", lambda *a, **k: 0.001)
    return asked


@asynccontextmanager
async def following(cluster):
    async with client_of(cluster) as client:
        informer, changes = Informer(client, JOBS, view), []
        informer.on_change.append(lambda change: changes.append((change.old, change.new, change.listed)))
        async with running(informer.run()):
            await until(lambda: cluster.watched_from)
            yield informer, changes


async def test_all_pages_are_listed_and_then_changes_are_watched():
    cluster = Cluster(5, job("a", 1), job("b", 2))
    async with following(cluster) as (informer, changes):
        cluster.send("MODIFIED", job("a", 6))
        cluster.send("DELETED", job("b", 7))
        await until(lambda: len(changes) == 4)
        assert (list(informer), informer.current, cluster.watched_from) == (["a@6"], True, [5])
    assert changes == [(None, "a@1", True), (None, "b@2", True), ("a@1", "a@6", False), ("b@2", None, False)]


async def test_a_handler_that_crashes_is_logged_and_the_others_still_hear():
    cluster = Cluster(5)
    async with following(cluster) as (informer, changes):
        informer.on_change.insert(0, lambda change: {}[change.new])
        with capture_logs() as logged:
            cluster.send("ADDED", job("a", 6))
            await until(lambda: changes)
    assert (changes, cluster.watched_from) == ([(None, "a@6", False)], [5])
    assert [entry["event"] for entry in logged] == ["handler crashed"]


async def test_a_dropped_watch_resumes_from_its_bookmark_without_listing():
    cluster = Cluster(5, job("a", 1))
    async with following(cluster) as (informer, _):
        cluster.version = 9
        cluster.send("MODIFIED", job("a", 6))
        cluster.send("BOOKMARK", {"metadata": {"resourceVersion": "9"}})
        await until(lambda: informer._version == 9)
        cluster.drop_watch()
        await until(lambda: len(cluster.watched_from) == 2)
        assert (cluster.watched_from, cluster.lists, list(informer)) == ([5, 9], 1, ["a@6"])


async def test_after_410_a_new_list_reports_only_the_differences():
    cluster = Cluster(5, job("same", 1), job("gone", 2))
    async with following(cluster) as (_, changes):
        cluster.version, cluster.jobs = 9, [job("same", 1), job("new", 8)]
        cluster.send("ERROR", {"code": 410})
        await until(lambda: cluster.watched_from == [5, 9])
    assert changes[2:] == [(None, "new@8", True), ("gone@2", None, True)]


async def test_a_silent_watch_is_replaced(monkeypatch):
    monkeypatch.setattr(informer_module, "WATCH_SECONDS", (0, 0))
    monkeypatch.setattr(client_module, "WATCH_GRACE", 0.05)
    cluster = Cluster(5, job("a", 1))
    async with following(cluster) as (informer, _):
        await until(lambda: len(cluster.watched_from) > 1)
        assert list(informer) == ["a@1"]


@pytest.mark.parametrize("raw", [None, [], {}, {"metadata": {"name": "a"}}, job("a", "x")])
async def test_a_malformed_event_restarts_the_watch_and_spares_the_cache(raw):
    cluster = Cluster(5, job("a", 1))
    async with following(cluster) as (informer, _):
        cluster.send("MODIFIED", raw)
        await until(lambda: cluster.watched_from == [5, 5])
        assert list(informer) == ["a@1"]


async def test_watches_that_never_last_back_off_and_give_way_to_lists(pauses):
    cluster = Cluster(5)
    async with following(cluster) as (informer, _):
        cluster.version, cluster.jobs = 6, [job("a", 6)]
        for _ in range(10):
            cluster.drop_watch()
        await until(lambda: len(pauses) == 10)
        assert list(informer) == ["a@6"]
    assert pauses[0] <= 0.1
    assert 7 < pauses[-1] <= 10


async def test_a_cluster_restored_from_backup_is_listed_again():
    cluster = Cluster(50, job("a", 40), job("later", 45))
    async with following(cluster) as (informer, _):
        cluster.failing = True
        cluster.drop_watch()
        await until(lambda: informer.error)
        assert (informer.current, list(informer)) == (False, ["a@40", "later@45"])
        cluster.failing, cluster.version, cluster.jobs = False, 20, [job("a", 10)]
        await until(lambda: cluster.watched_from == [50, 20])
        assert (informer.current, list(informer)) == (True, ["a@10"])


async def test_a_lagging_watch_never_takes_the_cache_back_behind_our_write():
    cluster = Cluster(5, job("a", 1))
    async with following(cluster) as (informer, changes):
        informer.remember(job("a", 8))
        for raw in (job("a", 7), job("a", 8), job("end", 9)):
            cluster.send("MODIFIED", raw)
        await until(lambda: informer.get("end", "ns"))
    assert [new for _, new, _ in changes] == ["a@1", "a@8", "end@9"]


async def test_a_late_answer_does_not_resurrect_what_the_watch_saw_deleted():
    cluster = Cluster(5, job("a", 1))
    async with following(cluster) as (informer, _):
        cluster.send("DELETED", job("a", 7))
        await until(lambda: not list(informer))
        informer.remember(job("a", 6))
        assert list(informer) == []


async def test_a_lagging_watch_resurrects_neither_of_two_deleted_namesakes():
    cluster = Cluster(5, job("a", 1, "first"))
    async with following(cluster) as (informer, changes):
        await informer.delete("a", "ns", uid="first")
        informer.remember(job("a", 8, "second"))
        await informer.delete("a", "ns", uid="second")
        cluster.send("MODIFIED", job("a", 6, "first"))
        cluster.send("DELETED", job("a", 7, "first"))
        cluster.send("ADDED", job("a", 8, "second"))
        cluster.send("MODIFIED", job("a", 9, "second"))
        cluster.send("DELETED", job("a", 10, "second"))
        cluster.send("ADDED", job("a", 11, "third"))
        await until(lambda: informer.get("a", "ns") == "a@11")
    assert [new for _, new, _ in changes] == ["a@1", None, "a@8", None, "a@11"]


async def test_writes_made_during_a_list_outlive_it():
    cluster = Cluster(5, job("deleted", 1), job("patched", 2))
    async with following(cluster) as (informer, _):

        async def write():
            await informer.delete("deleted", "ns", uid="u")
            informer.remember(job("patched", 11))
            informer.remember(job("created", 12))

        cluster.version, cluster.between_pages = 9, write
        cluster.send("ERROR", {"code": 410})
        await until(lambda: cluster.watched_from == [5, 9])
        assert sorted(informer) == ["created@12", "patched@11"]


async def test_an_informer_runs_only_while_its_resource_is_served():
    cluster = Cluster(5, job("a", 1))
    cluster.serves_jobs = False
    async with client_of(cluster) as client:
        watches = Watches(client, probe_interval=0.01)
        informer = watches.add(JOBS, view)
        assert not watches.absent(informer)
        async with running(watches.run()):
            await until(lambda: cluster.unchanged)
            assert (watches.absent(informer), cluster.lists) == (True, 0)
            cluster.serves_jobs = True
            await until(lambda: list(informer) == ["a@1"])
            # A restarting API server leaves a kind out of discovery, but never answers 404 for it.
            cluster.serves_jobs = False
            await until(lambda: watches.discovery.serves(JOBS) is False)
            assert (watches.absent(informer), list(informer)) == (False, ["a@1"])
            cluster.deleted = True
            cluster.drop_watch()
            await until(lambda: not list(informer))
            assert (watches.absent(informer), informer.current) == (True, False)


async def test_a_failed_probe_marks_caches_stale_and_recovery_resumes_them():
    cluster = Cluster(5, job("a", 1))
    async with client_of(cluster) as client:
        watches = Watches(client, probe_interval=0.01)
        informer = watches.add(JOBS, view)
        async with running(watches.run()):
            await until(lambda: cluster.watched_from)
            cluster.failing = True
            await until(watches.problem)
            assert (informer.current, list(informer), watches.absent(informer)) == (False, ["a@1"], False)
            cluster.failing = False
            await until(lambda: informer.current)
            assert (watches.problem(), cluster.lists, watches.last_failure > 0) == (None, 1, True)


@pytest.mark.parametrize("answer", [{"groups": []}, {"items": [1]}, {"items": None}])
async def test_discovery_of_the_wrong_shape_is_an_error_and_not_an_empty_cluster(answer):
    async with client_of(Script(answer)) as client:
        discovery = Discovery(client)
        with pytest.raises(UnreachableError, match="Kubernetes"):
            await discovery.refresh(timeout=10)
    assert discovery.serves(JOBS) is None
