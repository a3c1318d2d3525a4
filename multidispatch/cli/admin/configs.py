"""A MultiKueueConfig's list of clusters."""

from collections.abc import Callable

from multidispatch.api.multikueue import MultiKueueConfig
from multidispatch.api.policy import QuotaManagement
from multidispatch.api.resources import MULTIKUEUE_CONFIGS
from multidispatch.cli import output
from multidispatch.cli.admin.lookup import find_checks
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.kube.errors import ConflictError

MOST_CLUSTERS = 20
"""Kueue's limit."""


async def choose_config(caller: Caller, name: str | None) -> str:
    existing = {config.name for config in await _list(caller)}
    wanted = {name} if name else {check.config_name for check in await find_checks(caller, None)}
    choices = existing.intersection(wanted)
    if len(choices) > 1:
        raise UsageError(f"choose a MultiKueueConfig with --config: {output.some(choices, 20)}")
    if not choices:
        fix = (
            f"Choose from {output.some(existing, 20)} with --config"
            if existing
            else "Run `multidispatch init`"
        )
        raise CommandError(f"the manager lacks that MultiKueueConfig. {fix}.")
    return choices.pop()


async def enlist(caller: Caller, config: str, cluster: str) -> None:
    def add(listed: list[str]) -> list[str]:
        return listed if cluster in listed or len(listed) >= MOST_CLUSTERS else [*listed, cluster]

    if cluster in await _edit(caller, config, add):
        output.done(f"{cluster} is listed in MultiKueueConfig {config}")
    else:
        output.warn(
            f"MultiKueueConfig {config} is full, at {MOST_CLUSTERS} clusters. To use {cluster}, label it and "
            f"give DispatchPolicy {config} a clusterSelector"
        )


async def delist(caller: Caller, cluster: str) -> None:
    for config in await _list(caller):
        if cluster in config.clusters:
            await _edit(caller, config.name, lambda listed: [one for one in listed if one != cluster])
            output.done(f"{cluster} is no longer in MultiKueueConfig {config.name}")
            if config.clusters == (cluster,) and config.quota_management != QuotaManagement.MANUAL:
                output.warn(
                    f"a config without clusters cannot keep quotaManagement: {config.quota_management}. "
                    f"Set it again after the next join, or set it in DispatchPolicy {config.name}"
                )


async def _list(caller: Caller) -> list[MultiKueueConfig]:
    return [MultiKueueConfig.model_validate(raw) for raw in await caller.client.list_all(MULTIKUEUE_CONFIGS)]


async def _edit(caller: Caller, name: str, change: Callable[[list[str]], list[str]]) -> list[str]:
    """The list is replaced as a whole, so two joins at once must not overwrite each other."""
    while True:
        config = MultiKueueConfig.model_validate(await caller.client.get(MULTIKUEUE_CONFIGS, name))
        if (listed := change(list(config.clusters))) == list(config.clusters):
            return listed
        # Kueue refuses an empty list, but accepts a config with no spec.
        spec = {"clusters": listed} if listed else None
        try:
            patch = {"metadata": {"resourceVersion": config.metadata.resource_version}, "spec": spec}
            await caller.client.patch(MULTIKUEUE_CONFIGS, name, "", patch)
        except ConflictError:
            continue
        return listed
