"""`multidispatch dashboard`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from multidispatch.cli.errors import CommandError
from multidispatch.cli.options import AllNamespaces, Context, Kubeconfig, Namespace

if TYPE_CHECKING:
    from multidispatch.kube.client import Client


def dashboard(
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="NUMBER", help="The port on loopback.", show_default="any free one"
        ),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    namespace: Namespace = None,
    all_namespaces: AllNamespaces = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Show clusters and jobs on a live, read-only page.

    It is served on this machine only, and reads the manager with your credentials. For example:

    \b
        multidispatch dashboard -A
        multidispatch dashboard -n research --port 8080 --no-browser
    """
    import asyncio

    from multidispatch.api.resources import WORKLOADS
    from multidispatch.cli.connect import Caller, on_manager
    from multidispatch.kube.client import path_of

    async def serve(caller: Caller) -> None:
        scope = "" if all_namespaces else caller.namespace
        # A wrong context or a missing permission is better said here than on an empty page.
        await caller.client.transport.request("GET", path_of(WORKLOADS, scope), query={"limit": "1"})
        async with showing(caller.client, scope, port, browser=browser):
            await asyncio.Event().wait()

    on_manager(serve, kubeconfig, context, namespace)


@asynccontextmanager
async def showing(manager: "Client", namespace: str, port: int, *, browser: bool) -> AsyncIterator[None]:
    import threading
    import webbrowser

    from multidispatch.server.dashboard.app import serving_dashboard
    from multidispatch.server.listen import ServerError

    try:
        async with serving_dashboard(manager, namespace, port) as url:
            typer.echo(f"The dashboard is at {url}")
            if browser:  # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            yield
    except ServerError as error:
        raise CommandError(str(error)) from None
