"""Completes names from the manager. A shell must never hang or see an error, so failure means no names."""

from collections.abc import Callable
from pathlib import Path

import typer

from multidispatch.api.resources import MULTIKUEUE_CLUSTERS, WORKLOADS, Json, Resource
from multidispatch.cli.errors import CommandError

PATIENCE = 2.0


def clusters(command: typer.Context, incomplete: str) -> list[str]:
    return _names(
        command, incomplete, MULTIKUEUE_CLUSTERS, lambda raw: raw["metadata"]["name"], namespaced=False
    )


def jobs(command: typer.Context, incomplete: str) -> list[str]:
    from multidispatch.overview.jobs import job_row

    return _names(command, incomplete, WORKLOADS, lambda raw: job_row(raw).reference, namespaced=True)


def _names(
    command: typer.Context,
    incomplete: str,
    resource: Resource,
    name_of: Callable[[Json], str],
    *,
    namespaced: bool,
) -> list[str]:
    import asyncio

    from multidispatch.cli.connect import Caller, on_manager

    async def read(caller: Caller) -> set[str]:
        async with asyncio.timeout(PATIENCE):
            return set(
                map(name_of, await caller.client.list_all(resource, caller.namespace if namespaced else ""))
            )

    file, context, namespace = map(command.params.get, ("kubeconfig", "context", "namespace"))
    try:
        found = on_manager(read, Path(file).expanduser() if file else None, context, namespace)
    except (CommandError, TimeoutError):
        return []
    return sorted(name for name in found if name.startswith(incomplete))
