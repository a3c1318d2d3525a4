"""Everything that can go wrong. Each fault is truthy if it found something to do."""

from multidispatch.api import names
from multidispatch.api.objects import dig, put
from multidispatch.api.record import Source
from multidispatch.api.resources import JOBS, PODS, WORKLOADS
from tests.model import kubernetes, kueue
from tests.model.objects import JOB_NAME, NAMESPACE, holds, source_of, uid, user_job, workload_for


def _any(world, servers, resource, condition=lambda _: True):
    found = [(server, raw) for server in servers for raw in server.all(resource) if condition(raw)]
    return world.random.choice(found) if found else (None, None)


def _holds_quota(workload):
    return holds(workload, "QuotaReserved") and not holds(workload, "Evicted", "Finished")


def crash(world):
    if not world.manager.reachable:
        return None
    for queue in world.controller.queues.values():
        world.delay(queue.time_out())
    world.start_controller()
    return True


def time_out(world):
    queues = [queue for queue in world.controller.queues.values() if queue.request]
    if not queues:
        return None
    queue = world.random.choice(queues)
    if world.random.random() < 0.5:
        queue.advance()  # Only the reply is lost.
    world.delay(queue.time_out())
    return queue.name


def stall_create(world):
    """The request that matters most is the one to create the job, so it gets a fault of its own."""
    sent = [queue.request.what for queue in world.controller.queues.values() if queue.request]
    return "create Job" in sent and crash(world)


def partition(world):
    away = [server for server in world.servers if not server.reachable]
    server = world.random.choice(away * 3 + world.workers * 2 + [world.manager])
    server.reachable = not server.reachable
    return f"{server.name} reachable={server.reachable}"


def cut_off(server):
    server.reachable = False
    return server.name


def long_pause(world):
    seconds = world.random.choice([15, 40, world.settings.worker_lost_timeout + 5, 700])
    world.wait(seconds)
    world.controller.collect_garbage()
    return seconds


def evict_on_manager(world):
    server, workload = _any(world, [world.manager], WORKLOADS, _holds_quota)
    return server and kueue.evict(server, workload)


def evict_on_worker(world):
    server, workload = _any(world, world.workers, WORKLOADS, _holds_quota)
    return server and kueue.evict(server, workload) and server.name


def toggle_active(world):
    server, workload = _any(world, world.servers, WORKLOADS)
    if server:
        put(workload, "spec.active", not dig(workload, "spec.active", True))
        server.save(WORKLOADS, workload)
    return server and server.name


def out_of_sync(world):
    """A webhook altered the job, which Kueue notices before it starts it."""
    server, workload = _any(world, world.workers, WORKLOADS, _holds_quota)
    job = server and server.get(JOBS, JOB_NAME)
    return job and job["spec"]["suspend"] and kueue.finish(server, workload, "OutOfSync") and server.name


def delete_on_worker(world):
    resource = world.random.choice([JOBS, WORKLOADS])
    propagation = world.random.choice(["Foreground", "Background"]) if resource is JOBS else "Background"
    server, raw = _any(world, world.workers, resource)
    if server:
        world.promises.deleted_by_others.add(uid(raw))
        server.delete(resource, raw, propagation)
    return server and f"{resource.kind} on {server.name}, {propagation}"


def delete_workload(world):
    server, workload = _any(world, [world.manager], WORKLOADS)
    if server:
        world.promises.before_workload_deletion()
        server.delete(WORKLOADS, workload)
    return bool(server)


def replace_job(world):
    if job := world.manager.get(JOBS, JOB_NAME):
        world.manager.delete(JOBS, job, world.random.choice(["Foreground", "Background"]))
    if not world.manager.get(JOBS, JOB_NAME) and world.random.random() < 0.8:
        world.manager.create(JOBS, user_job())
    return True


def refuse(world):
    server = world.random.choice(world.workers)
    server.refuses = set(world.random.choice([(), (), [WORKLOADS], [JOBS], [PODS]]))
    return f"{server.name} {[resource.kind for resource in server.refuses]}"


def fill_up(world):
    server = world.random.choice(world.workers)
    server.full = not server.full
    return server.name


def fail_pod(world):
    return any(kubernetes.end_pod(server, "Failed") for server in world.workers)


def foreign_object(world):
    """Takes our name on a worker: a stranger's object, or another manager's that has the same origin."""
    server, job = world.random.choice(world.workers), world.manager.get(JOBS, JOB_NAME)
    resource, raw = JOBS, JOBS.new(JOB_NAME, NAMESPACE, spec={"suspend": True})
    if job and world.random.random() < 0.5:
        resource, raw = WORKLOADS, workload_for(job)
        raw["spec"]["active"] = False
    if world.random.random() < 0.5:
        source = Source(manager="other", cluster=server.name, uid="other", kind="Job.batch", name=JOB_NAME)
        raw["metadata"]["labels"] = {names.ORIGIN: world.settings.own_origin}
        raw["metadata"]["annotations"] = {names.SOURCE: source.encode()}
    taken = server.get(resource, raw["metadata"]["name"])
    return not taken and server.create(resource, raw) and f"{resource.kind} on {server.name}"


def heal(world):
    for server in world.servers:
        server.reachable, server.full, server.refuses = True, False, set()
    for server in world.workers:
        for resource in (JOBS, WORKLOADS):
            for raw in server.all(resource):
                if not source_of(raw):
                    server.delete(resource, raw)
    return True


FAULTS = (
    crash,
    time_out,
    stall_create,
    partition,
    long_pause,
    evict_on_manager,
    evict_on_worker,
    toggle_active,
    out_of_sync,
    delete_on_worker,
    delete_workload,
    replace_job,
    refuse,
    fill_up,
    fail_pod,
    foreign_object,
    heal,
)
