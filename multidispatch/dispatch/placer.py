"""Feeds pure placement from the caches, and wakes waiting jobs when room appears."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from multidispatch.api.objects import JobKey
from multidispatch.api.policy import PolicySpec, Strategy
from multidispatch.api.wishes import read_wishes
from multidispatch.dispatch.actions import Nominate, Plan
from multidispatch.dispatch.capacity import Capacity
from multidispatch.dispatch.observation import Observation
from multidispatch.dispatch.standings import Standings
from multidispatch.dispatch.waiting import Shape, WaitingRoom
from multidispatch.fleet.connection import Connection
from multidispatch.fleet.fleet import Fleet
from multidispatch.kinds.job import Job
from multidispatch.kube.workqueue import WorkQueue
from multidispatch.placement.demand import Demand
from multidispatch.placement.estimate import BLIND, Estimate, Fit
from multidispatch.placement.extensions import Extensions, describe
from multidispatch.placement.place import place
from multidispatch.placement.rank import judge
from multidispatch.placement.request import Cluster, Context, Placement, Request

QUICK_ANSWER = 1.0
SHAPES_AT_ONCE = 100


class Placer:
    def __init__(self, fleet: Fleet, extensions: Extensions) -> None:
        self.on_room: list[Callable[[JobKey], None]] = []
        self._fleet = fleet
        self._manager = fleet.manager
        self._extensions = extensions
        self._capacity: dict[str, Capacity] = {}
        self._claims: dict[JobKey, set[str]] = {}
        self._room = WaitingRoom()
        self._standings = Standings()
        self._changes: WorkQueue[str] = WorkQueue("capacity", self._wake_jobs_for)
        fleet.on_connect.append(self._connected)
        fleet.on_health.append(self._health_changed)

    async def run(self) -> None:
        await self._changes.run()

    def place(self, config: str, seen: Observation, request: Request) -> Placement:
        pool, job, key = self._manager.policies.pool(config), seen.members[0], seen.key
        assert seen.workload is not None
        self._drop_claims(key, keep=request.nominated)
        replicas = len(seen.family) if seen.kind and seen.kind.workload_per_replica else 1
        raw = seen.workload.packed.unpack()
        demand = Demand.of(raw, replicas)
        shape = Shape(config, demand, (key.kind, job.wishes, raw["spec"].get("priority")))
        namespace = self._manager.namespaces.get(key.namespace)
        context = Context(
            policy=pool.policy,
            namespace=key.namespace,
            namespace_labels=namespace.metadata.labels if namespace else {},
            wishes=read_wishes(job.wishes),
            scout=self._room.is_first(key, shape),
            job=describe(key, job.packed.unpack(), demand) if any(self._extensions) else None,
            filters=self._extensions.filters,
            scorers=self._extensions.scorers,
        )
        # Plug-ins, and a kind's references, tell apart jobs that are otherwise alike.
        unique = context.job or (seen.kind and seen.kind.references)
        known = {} if unique else self._standings.of((shape, *context.namespace_labels.items()), pool)

        def place_among(names: Sequence[str]) -> Placement:
            for name in set(names).difference(known):
                known[name] = judge(context, self._cluster(name, job, demand, pool.policy))
            return place(request, context, map(known.__getitem__, names))

        # While the first offer is on its way, no other cluster matters.
        if (
            pool.policy.strategy is Strategy.BEST_FIT
            and not request.declined
            and request.awaits_answer(QUICK_ANSWER)
        ):
            placement = place_among([name for name in request.nominated if name in pool.clusters])
            if placement.clusters == request.nominated:
                placement.complete = False
                placement.look_again(request.offered_at + QUICK_ANSWER)
                return placement
        placement = place_among(pool.clusters)
        if placement.clusters == request.nominated:
            tried = frozenset((*request.nominated, *placement.barred))
            if next_in_line := self._room.enter(key, shape, tried):
                self._wake(next_in_line)
        return placement

    def planned(self, key: JobKey, plan: Plan) -> None:
        """Counts new offers at once, before any request, so that the next job of a burst sees them."""
        for action in plan.on_manager:
            if isinstance(action, Nominate):
                self._drop_claims(key, keep=action.clusters)
                # If this write keeps failing, its own claim must not wake the job past its back-off.
                self._room.has_tried(key, action.clusters)
                for cluster, usage in action.claims:
                    if capacity := self._capacity.get(cluster):
                        capacity.claim(key, usage)
                        self._claims.setdefault(key, set()).add(cluster)
        if not plan.waiting:
            self._drop_claims(key, keep=())
            if next_in_line := self._room.leave(key):
                self._wake(next_in_line)

    def _cluster(self, name: str, job: Job, demand: Demand, policy: PolicySpec) -> Cluster:
        cluster = self._manager.clusters.get(name)
        unavailable = (cluster and cluster.why_closed) or self._fleet.why_not(name, job)
        labels = cluster.metadata.labels if cluster else {}
        return Cluster(name, labels, self._estimate(name, demand, policy), unavailable)

    def _estimate(self, cluster: str, demand: Demand, policy: PolicySpec) -> Estimate:
        capacity, template = self._capacity.get(cluster), policy.follow.namespace
        return (
            capacity.estimate(demand, template.cluster_queue_on(cluster) if template else None)
            if capacity
            else BLIND
        )

    def _drop_claims(self, key: JobKey, keep: tuple[str, ...]) -> None:
        if claims := self._claims.pop(key, None):
            for cluster in claims.difference(keep).intersection(self._capacity):
                self._capacity[cluster].drop_claim(key)
            if kept := claims.intersection(keep):
                self._claims[key] = kept

    def _connected(self, cluster: str, connection: Connection) -> None:
        self._capacity[cluster] = Capacity(connection, partial(self._capacity_changed, cluster))
        self._standings.forget(cluster)

    def _capacity_changed(self, cluster: str) -> None:
        self._standings.forget(cluster)
        self._changes.add(cluster)

    def _health_changed(self, cluster: str) -> None:
        self._standings.forget(cluster)
        if cluster not in self._fleet.workers:
            self._capacity.pop(cluster, None)

    async def _wake_jobs_for(self, cluster: str) -> None:
        for number, shape in enumerate(self._room.shapes(), start=1):
            pool = self._manager.policies.pool(shape.config)
            jobs = self._room.next_for(shape, cluster) if cluster in pool.clusters else []
            fits = jobs and self._estimate(cluster, shape.demand, pool.policy).fit <= Fit.UNKNOWN
            for key in jobs if fits else ():
                self._wake(key)
            if fits or number % SHAPES_AT_ONCE == 0:
                # Those woken claim the room meanwhile, so that the shapes behind them are left asleep.
                await asyncio.sleep(0)

    def _wake(self, key: JobKey) -> None:
        for handler in self.on_room:
            handler(key)
