"""Creating and printing the objects of a set-up."""

from collections.abc import Iterable, Mapping

import typer

from multidispatch.api import resources
from multidispatch.api.resources import Json, Resource
from multidispatch.cli import output
from multidispatch.cli.options import Format
from multidispatch.kinds.registry import plural_of
from multidispatch.kube.client import Client


def resource_of(body: Json) -> Resource:
    return Resource(body["apiVersion"], body["kind"], plural_of(body["kind"]))


def starter_queues(
    name: str, quota: Mapping[str, str], local_queues: Iterable[tuple[str, str]], check: str | None = None
) -> list[Json]:
    """One flavor and one ClusterQueue, behind LocalQueues given by namespace and name."""
    amounts = [{"name": resource, "nominalQuota": amount} for resource, amount in quota.items()]
    spec: Json = {
        "namespaceSelector": {},
        "resourceGroups": [
            {"coveredResources": list(quota), "flavors": [{"name": name, "resources": amounts}]}
        ],
    }
    if check:
        spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": check}]}
    wanted = sorted(local_queues)
    return [
        resources.RESOURCE_FLAVORS.new(name),
        resources.CLUSTER_QUEUES.new(name, spec=spec),
        *(resources.NAMESPACES.new(namespace) for namespace in dict(wanted)),
        *(
            resources.LOCAL_QUEUES.new(queue, namespace, spec={"clusterQueue": name})
            for namespace, queue in wanted
        ),
    ]


async def create_missing(client: Client, bodies: Iterable[Json], cluster: str) -> None:
    """An admin may have tuned what exists, so that is never touched."""
    for body in bodies:
        resource, name, namespace = (
            resource_of(body),
            body["metadata"]["name"],
            body["metadata"].get("namespace", ""),
        )
        what = f"{resource.kind} {f'{namespace}/{name}'.lstrip('/')} on {cluster}"
        if await client.find(resource, name, namespace):
            output.done(f"{what} exists, and is left as it is")
        else:
            await client.create(resource, body)
            output.done(f"{what} is created")


def print_objects(bodies: Iterable[Json]) -> None:
    for body in bodies:
        typer.echo(output.dump(body, Format.YAML))
