"""A batch Job's life when nothing goes wrong."""

from e2e.harness.waiting import consistently, eventually
from multidispatch.api import names
from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import EVENTS, JOBS, WORKLOADS
from multidispatch.sandbox import queues
from multidispatch.sandbox.pods import STOP_AFTER


async def test_a_plain_job_runs_once_on_a_worker_and_succeeds(world):
    await world.set_up(4, 4)
    job = await world.submit(run_for="1s")

    assert await job.wait_finished() == "Succeeded"
    assert (await job.local())["spec"]["managedBy"] == names.MULTIKUEUE
    assert (await job.status())["succeeded"] == 1
    assert job.runs() == [dig(await job.workload(), "status.clusterName")]
    assert (await job.check())["state"] == "Ready"
    await world.wait_clean()
    events = await world.manager.client.list_all(EVENTS, world.namespace)
    assert not [event for event in events if "multidispatch" in event.get("reportingComponent", "")]


async def test_a_failure_is_a_result_and_is_not_retried(world):
    await world.set_up(4, 4)
    job = await world.submit(run_for="0s", exit_code=3)

    assert await job.wait_finished() == "Failed"
    assert true_conditions(await job.local())["Failed"]["reason"] == "BackoffLimitExceeded"
    await world.wait_clean()
    assert len(job.runs()) == 1


async def test_an_indexed_job_shows_its_progress_live(world):
    await world.set_up(4)
    job = await world.submit(completionMode="Indexed", completions=3, parallelism=3)
    worker = await job.wait_running()

    async def shows(**expected):
        status = await job.status()
        assert expected.items() <= status.items(), status
        return True

    await eventually(lambda: shows(active=3, ready=3))
    await job.end(worker, count=1)
    await eventually(lambda: shows(active=2, succeeded=1, completedIndexes="0"))
    await job.end(worker)
    assert await job.wait_finished() == "Succeeded"
    await shows(succeeded=3, completedIndexes="0-2")


async def test_the_copy_is_the_job_as_its_user_wrote_it(world):
    await world.set_up(4)
    body = world.job(
        ttlSecondsAfterFinished=600, annotations={"team": "vision", names.ON_WORKER_LOST: "Wait"}
    )
    body["spec"]["template"]["spec"]["nodeSelector"] = {"disk": "ssd"}
    job = await world.create(body)
    worker = await job.wait_running()

    local, remote = await job.local(), await job.on(worker)
    assert dig(local, "spec.template.spec.nodeSelector") == {"disk": "ssd", "pool": "manager"}
    assert dig(remote, "spec.template.spec.nodeSelector") == {"disk": "ssd", "pool": worker.name}
    assert not {"managedBy", "ttlSecondsAfterFinished"} & remote["spec"].keys()
    assert remote["metadata"]["annotations"]["team"] == "vision"
    assert names.ON_WORKER_LOST not in remote["metadata"]["annotations"]
    assert "ownerReferences" not in remote["metadata"]


async def test_a_manual_selector_and_the_longest_name_survive_the_copy(world):
    await world.set_up(4)
    body = world.job("j" * 63, run_for="0s", manualSelector=True, selector={"matchLabels": {"run": "mine"}})
    body["spec"]["template"]["metadata"]["labels"] = {"run": "mine"}
    job = await world.create(body)

    assert await job.wait_finished() == "Succeeded"
    assert len((await job.workload())["metadata"]["name"]) > 63


async def test_a_full_worker_is_passed_over(world):
    await world.set_up(2, 2)
    first = await world.submit("first", cpu=2)
    busy = await first.wait_running()
    second = await world.submit("second", cpu=2)

    assert await second.wait_running() is not busy
    assert await second.copy_on(busy) is None


async def test_a_waiting_job_says_why_and_starts_when_there_is_room(world):
    [worker] = await world.set_up(1)
    first = await world.submit("first")
    await first.wait_running()
    second = await world.submit("second", run_for="0s")

    await second.wait_for_message("worker-1: ", "insufficient unused quota for cpu")
    await first.end(worker)
    assert await second.wait_finished() == "Succeeded"


async def test_deleting_a_job_stops_its_run_and_frees_quota(world):
    await world.set_up(1, manager_cpu=1)
    job = await world.submit()
    worker = await job.wait_running()

    await job.delete()

    await world.wait_clean()
    assert not await job.pods(worker)
    assert await (await world.submit("next", run_for="0s")).wait_finished() == "Succeeded"


async def test_a_job_created_again_under_its_name_gets_a_run_of_its_own(world):
    await world.set_up(4)
    old = await world.submit(pod={STOP_AFTER: "1s"})
    await old.wait_running()

    await old.delete()
    new = await world.submit(run_for="0s", exit_code=1)

    assert await new.wait_finished() == "Failed"
    assert new.runs() == ["worker-1", "worker-1"]


async def test_deactivation_frees_quota_only_after_the_pods_are_gone_and_the_job_can_return(world):
    await world.set_up(4, 4)
    job = await world.submit(pod={STOP_AFTER: "2s"})
    await job.wait_running()

    await job.set_active(False)

    await job.wait_without_quota()
    assert all(pod.ended < float("inf") for pod in world.witness.of(world.namespace))
    assert not {"clusterName", "nominatedClusterNames", "admission"} & (await job.workload())["status"].keys()
    await world.wait_clean()
    await job.set_active(True)
    await job.end(await job.wait_running(run=2))
    assert await job.wait_finished() == "Succeeded"


async def test_a_preempted_job_stops_and_is_requeued(world):
    await world.set_up(
        4, 4, manager_cpu=1, manager_spec={"preemption": {"withinClusterQueue": "LowerPriority"}}
    )
    urgent_label = await world.priority_class(1000)
    low = await world.submit("low")
    await low.wait_running()

    urgent = await world.submit("urgent", labels=urgent_label)

    worker = await urgent.wait_running()
    assert not await low.has_quota()
    await urgent.end(worker)
    await low.end(await low.wait_running(run=2))
    assert await low.wait_finished() == "Succeeded"
    assert [attempt["reason"] for attempt in await low.attempts()] == ["EvictedOnManager"]


async def test_a_job_waits_for_the_managers_other_checks(world):
    other = queues.admission_check(f"{world.name}-budget", "none", "example.com/budget")
    await world.apply(world.manager, other)
    await world.activate_check(world.manager, other["metadata"]["name"])
    [worker] = await world.set_up(4, manager_spec={"checks": [world.name, other["metadata"]["name"]]})
    job = await world.submit(run_for="0s")
    await eventually(job.has_quota)

    async def not_offered():
        return not await world.leftovers(worker)

    await consistently(not_offered, 1)
    await world.answer_check(world.manager, await job.workload(), other["metadata"]["name"])
    assert await job.wait_finished() == "Succeeded"


async def test_a_worker_with_quota_but_a_pending_check_does_not_win(world):
    slow, quick = await world.set_up(4, 4)
    await world.set_policy(strategy="AllAtOnce")
    check = queues.admission_check(f"{world.name}-provision", "none", "example.com/provision")
    for worker in (slow, quick):
        await world.apply(worker, check)
        await world.activate_check(worker, check["metadata"]["name"])
        await world.add_queue(worker, 4, checks=[check["metadata"]["name"]])
    job = await world.submit()

    await job.wait_for_message("worker-1, worker-2: quota is reserved", "is Pending")
    await world.answer_check(quick, await job.copy_on(quick), check["metadata"]["name"])
    assert await job.wait_running() is quick


async def test_a_job_that_would_run_on_the_manager_is_rejected_with_the_fix(world):
    [worker] = await world.set_up(4)
    job = await world.submit(managedBy="example.com/someone-else")

    message = await job.wait_for_event("Rejected")

    assert f"spec.managedBy is not {names.MULTIKUEUE}" in message
    assert "submit it again" in message
    await job.wait_without_quota()
    assert not await world.leftovers(worker)


async def test_the_webhook_leaves_jobs_of_other_or_missing_queues_alone(world):
    await world.set_up(4)
    await world.apply(
        world.manager,
        queues.cluster_queue(f"{world.name}-plain", "none", {"cpu": 1}),
        queues.local_queue("plain", world.namespace, f"{world.name}-plain"),
    )
    for queue in ("plain", "missing"):
        body = await world.manager.client.create(JOBS, world.job(queue, labels={names.QUEUE_NAME: queue}))
        assert "managedBy" not in body["spec"]


async def test_a_workload_without_a_job_is_rejected(world):
    await world.set_up(4)
    pod_set = {"name": "main", "count": 1, "template": world.job()["spec"]["template"]}
    bare = WORKLOADS.new("bare", world.namespace, spec={"queueName": "queue", "podSets": [pod_set]})
    await world.manager.client.create(WORKLOADS, bare)

    events = await eventually(
        lambda: world.manager.client.list_all(EVENTS, world.namespace, fields="reason=Rejected")
    )
    assert "has no owner" in events[0]["message"]
