"""`multidispatch demo`: the whole product, on this machine, checking its own promises."""

import shutil
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated

import typer

from multidispatch.cli.sandbox import KueueBinary, KueueSource, Workers, require_extra, run_to_end


def demo(
    workers: Workers = 3,
    jobs: Annotated[int, typer.Option(min=1, max=99, help="How many Jobs to submit.")] = 12,
    dashboard: Annotated[
        bool, typer.Option("--dashboard", help="Open the dashboard, and keep Jobs coming until interrupted.")
    ] = False,
    kueue_binary: KueueBinary = None,
    kueue_source: KueueSource = None,
) -> None:
    """Start a local fleet, send Jobs through one queue, and verify where they ran."""
    require_extra()
    from multidispatch.cli.user.dashboard import showing
    from multidispatch.kube.tasks import running
    from multidispatch.sandbox import programs
    from multidispatch.sandbox.demo import Demo, plan
    from multidispatch.sandbox.demo_view import DemoView
    from multidispatch.sandbox.errors import SandboxError
    from multidispatch.sandbox.fleet import Sandbox
    from multidispatch.sandbox.logs_api import keep_registered
    from multidispatch.sandbox.traffic import keep_busy

    async def show() -> None:
        kueue = await programs.choose_kueue(kueue_binary, kueue_source)
        await programs.install_kubernetes()
        runs = plan(jobs)
        view = DemoView(runs)
        folder = Path(tempfile.mkdtemp(prefix="multidispatch-demo-"))
        keep_logs = False
        try:
            view.starting(workers)
            async with Sandbox(folder, workers, kueue=kueue) as sandbox, AsyncExitStack() as stack:
                await stack.enter_async_context(running(keep_registered(sandbox.manager, sandbox.logs_port)))
                if dashboard:
                    await stack.enter_async_context(showing(sandbox.manager.client, "", 0, browser=True))
                with view.following():
                    checks = await Demo(sandbox, runs, view.changed).run()
                view.verdict(checks)
                if any(check.violations for check in checks):
                    raise SandboxError(f"the demo failed; start with {folder / 'multidispatch.log'}")
                if dashboard:
                    typer.echo("\nMore Jobs are coming, for the dashboard. Stop with Ctrl-C.")
                    await keep_busy(sandbox)
        except Exception:
            keep_logs = True
            raise
        finally:
            if not keep_logs:
                shutil.rmtree(folder)

    run_to_end(show)
