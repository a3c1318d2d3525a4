"""Connects a command to a cluster as the person who ran it, and words the ways in which that fails."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

import structlog

from multidispatch.api.names import DNS_LABEL
from multidispatch.api.objects import one_line
from multidispatch.api.resources import Json, Resource
from multidispatch.cli.errors import CommandError, UsageError
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import (
    ApiError,
    ForbiddenError,
    KubeError,
    NotFoundError,
    UnreachableError,
)
from multidispatch.kube.own_config import load_own_config

Result = TypeVar("Result")


@dataclass(frozen=True)
class Caller:
    """One cluster, with the credentials of the person at the keyboard."""

    client: Client
    endpoint: Endpoint
    namespace: str
    """From -n, or else from the context."""

    async def list_if_allowed(self, resource: Resource, namespace: str = "") -> list[Json] | None:
        """For what improves an answer but is not needed for one."""
        try:
            return await self.client.list_all(resource, namespace)
        except (ForbiddenError, NotFoundError):
            return None


def on_manager(
    work: Callable[[Caller], Awaitable[Result]],
    kubeconfig: Path | None,
    context: str | None,
    namespace: str | None = None,
) -> Result:
    """Runs a command's body. A request that fails becomes a CommandError."""

    async def connected() -> Result:
        async with connect(kubeconfig, context, namespace) as caller:
            return await work(caller)

    # Informers log their retries, which would only garble a command's output.
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))
    return asyncio.run(connected())


@asynccontextmanager
async def connect(
    kubeconfig: Path | None,
    context: str | None,
    namespace: str | None = None,
    *,
    role: str = "the manager",
    hint: str = "",
) -> AsyncIterator[Caller]:
    if namespace is not None and not re.fullmatch(DNS_LABEL, namespace):
        raise UsageError(f"{namespace[:80]!r} is not a namespace; use lower-case letters, digits and '-'")
    try:
        config = await load_own_config(kubeconfig, context)
    except KubeError as error:
        raise CommandError(f"{describe(error)}. {hint}".strip()) from None
    try:
        async with Client(config.endpoint) as client:
            yield Caller(client, config.endpoint, namespace or config.namespace)
    except KubeError as error:
        raise CommandError(describe(error, role)) from None


def describe(error: KubeError, role: str = "the manager") -> str:
    """The cause, and what to do about it."""
    cause = one_line(error.message if isinstance(error, ApiError) else error).rstrip(".")
    if isinstance(error, UnreachableError):
        return f"cannot reach {role}: {cause}. Check the network, and that the context is the right one."
    if isinstance(error, ForbiddenError):
        return f"{role} refused: {cause}. Check the namespace and the context, or ask an admin for access."
    if isinstance(error, ApiError) and error.status == HTTPStatus.UNAUTHORIZED:
        return f"{role} does not accept your credentials. Log in again, or choose another context."
    # A missing object is named in the message. A missing kind is not.
    if isinstance(error, NotFoundError) and '"' not in cause:
        return f"{role} lacks an API that this needs. Is it the right cluster, with Kueue v0.17 or later?"
    return f"{role} answered: {cause}." if isinstance(error, ApiError) else cause
