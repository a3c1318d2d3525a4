"""What follows a job to its worker."""

from e2e.harness.waiting import eventually
from multidispatch.api import names
from multidispatch.api.permissions import Feature
from multidispatch.api.resources import CONFIG_MAPS, EVENTS, LOCAL_QUEUES, NAMESPACES, SECRETS
from multidispatch.sandbox import queues


def referring(world, name, config_maps=(), secrets=()):
    body = world.job(name)
    spec = body["spec"]["template"]["spec"]
    spec["containers"][0]["envFrom"] = [{"configMapRef": {"name": one}} for one in config_maps]
    spec["volumes"] = [{"name": one, "secret": {"secretName": one}} for one in secrets]
    return body


def secret(world, name, labelled=True, **fields):
    body = SECRETS.new(name, world.namespace, stringData={"password": name}, **fields)
    body["metadata"]["labels"] = {names.PROPAGATE: str(labelled).lower()}
    return body


async def names_on(world, worker, resource):
    found = await worker.client.list_all(resource, world.namespace)
    return {one["metadata"]["name"] for one in found} - {"kube-root-ca.crt"}


async def test_a_missing_namespace_and_queue_are_made_from_the_template_and_stay(world):
    [worker] = await world.set_up(None)
    await world.allow(Feature.NAMESPACES)
    name = f"{world.name}-{worker.name}"
    await world.apply(worker, queues.resource_flavor(name), queues.cluster_queue(name, name, {"cpu": 4}))
    template = {"clusterQueue": world.name + "-{cluster}", "labels": {"made-for": "jobs"}}
    await world.set_policy(follow={"namespace": template})

    assert await (await world.submit(run_for="0s")).wait_finished() == "Succeeded"

    await world.wait_clean()
    assert (await worker.client.get(NAMESPACES, world.namespace))["metadata"]["labels"]["made-for"] == "jobs"
    assert (await worker.client.get(LOCAL_QUEUES, "queue", world.namespace))["spec"]["clusterQueue"] == name


async def test_configuration_goes_to_the_winner_is_shared_and_leaves_with_the_last_job(world):
    winner, other = await world.set_up(4, 4)
    await world.allow(Feature.CONFIG_MAPS, Feature.SECRETS)
    token = secret(world, "token", type="kubernetes.io/service-account-token")
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "default"}
    await world.apply(
        world.manager,
        CONFIG_MAPS.new("shared", world.namespace, data={"rate": "0.1"}),
        CONFIG_MAPS.new("theirs", world.namespace, data={"from": "manager"}),
        secret(world, "labelled"),
        secret(world, "private", labelled=False),
        token,
    )
    await world.apply(winner, CONFIG_MAPS.new("theirs", world.namespace, data={"from": "worker"}))
    by_default = await world.create(referring(world, "by-default", ["shared"], ["labelled"]))
    await by_default.wait_running()
    assert await names_on(world, winner, CONFIG_MAPS) == {"theirs"}

    await world.set_policy(follow={"configMaps": True, "secrets": True})
    first = await world.create(
        referring(world, "first", ["shared", "theirs"], ["labelled", "private", "token"])
    )
    second = await world.create(referring(world, "second", ["shared"]))
    assert {await first.wait_dispatched(), await second.wait_dispatched()} == {winner}

    assert await names_on(world, winner, CONFIG_MAPS) == {"shared", "theirs"}
    assert await names_on(world, winner, SECRETS) == {"labelled"}
    assert await names_on(world, other, CONFIG_MAPS) == await names_on(world, other, SECRETS) == set()
    assert (await winner.client.get(CONFIG_MAPS, "theirs", world.namespace))["data"] == {"from": "worker"}

    async def both_explained():
        events = await world.manager.client.list_all(EVENTS, world.namespace, fields="reason=NotSent")
        return len(events) == 2 and " ".join(event["message"] for event in events)

    notes = await eventually(both_explained)
    assert "private was not sent: it lacks the label" in notes
    assert "token never leaves" in notes

    async def left_with(config_maps):
        return await names_on(world, winner, CONFIG_MAPS) == config_maps and not await names_on(
            world, winner, SECRETS
        )

    await first.end(winner)
    await eventually(lambda: left_with({"shared", "theirs"}))
    await second.end(winner)
    await eventually(lambda: left_with({"theirs"}))
