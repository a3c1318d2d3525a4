import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web

from multidispatch.kube import lease as lease_module
from multidispatch.kube.lease import Election, LeadershipLostError
from tests.kube.mock import client_of, hang, status, until

DURATION = 70
"""Long, so that only the test's clock can run it out."""


class Leases:
    def __init__(self, holder=None):
        self.lease, self.version, self.reads, self.refusals = None, 0, 0, 0
        self.failing = self.lose_next_reply = self.late_renewal = False
        if holder:
            self.give_to(holder)

    def give_to(self, holder):
        self._store({"holderIdentity": holder, "leaseDurationSeconds": DURATION, "leaseTransitions": 3})

    def _store(self, spec):
        self.version += 1
        metadata = {"name": "lock", "namespace": "ns", "uid": "u", "resourceVersion": str(self.version)}
        self.lease = {"metadata": metadata, "spec": spec}

    @property
    def holder(self):
        return self.lease["spec"]["holderIdentity"]

    async def __call__(self, request):
        if self.failing:
            self.refusals += 1
            return status(500)
        if request.method != "GET":
            body = await request.json()
            if self.late_renewal and not body["spec"]["holderIdentity"]:
                self.late_renewal = False
                self.give_to(self.holder)
            if self.lease and body["metadata"].get("resourceVersion") != str(self.version):
                return status(409)
            self._store(body["spec"])
            lost, self.lose_next_reply = self.lose_next_reply, False
            return status(504) if lost else web.json_response(self.lease)
        if request.path.endswith("/leases"):
            await hang()
        self.reads += 1
        return web.json_response(self.lease) if self.lease else status(404)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Stands still unless the test moves it, while the pauses between tries shrink to nothing."""

    async def brief(*_):
        await asyncio.sleep(0.002)

    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(lease_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(lease_module, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": brief}))
    monkeypatch.setattr(lease_module, "wait_for_event", brief)
    return clock


@asynccontextmanager
async def candidate(leases):
    async with client_of(leases) as client:
        election, leads = Election(client, "lock", "ns", DURATION), asyncio.Event()

        async def lead():
            async with election.leading():
                leads.set()
                await hang()

        task = asyncio.create_task(lead())
        try:
            yield election, leads, task
        finally:
            task.cancel()
            await asyncio.wait([task])


async def looks_again(leases):
    reads = leases.reads
    await until(lambda: leases.reads > reads + 2)


async def test_of_two_candidates_one_leads_and_a_clean_stop_hands_over_at_once():
    leases = Leases()
    async with candidate(leases) as (first, first_leads, task):
        await until(first_leads.is_set)
        async with candidate(leases) as (second, second_leads, _):
            await looks_again(leases)
            assert (leases.holder, second_leads.is_set()) == (first.identity, False)
            leases.late_renewal = True
            task.cancel()
            await until(second_leads.is_set)
            assert leases.holder == second.identity
            with pytest.raises(LeadershipLostError):
                first.ensure_leading()


@pytest.mark.parametrize("deleted", [False, True])
async def test_an_abandoned_or_deleted_lease_is_taken_only_after_its_full_duration(clock, deleted):
    leases = Leases("other")
    async with candidate(leases) as (election, leads, _):
        await looks_again(leases)
        if deleted:
            leases.lease = None
            await looks_again(leases)
        clock.now += DURATION - 1
        await looks_again(leases)
        assert not leads.is_set()
        clock.now += 2
        await until(leads.is_set)
        assert leases.holder == election.identity


async def test_a_leader_that_cannot_renew_stops_before_its_lease_ends(clock):
    leases = Leases()
    async with candidate(leases) as (election, leads, task):
        await until(leads.is_set)
        leases.failing = True
        await until(lambda: leases.refusals > 1)
        election.ensure_leading()
        clock.now += DURATION * 0.7
        with pytest.raises(LeadershipLostError):
            election.ensure_leading()
        await until(task.done)
        assert isinstance(task.exception(), LeadershipLostError)


async def test_a_lost_reply_keeps_the_lead_and_a_takeover_ends_it():
    leases = Leases()
    async with candidate(leases) as (_, leads, task):
        await until(leads.is_set)
        leases.lose_next_reply, version = True, leases.version
        await until(lambda: leases.version > version + 3)
        leases.give_to("other")
        await until(task.done)
        assert isinstance(task.exception(), LeadershipLostError)
    assert leases.holder == "other"
