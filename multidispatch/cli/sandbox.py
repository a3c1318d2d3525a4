"""`multidispatch sandbox`: a local fleet to try things on."""

import importlib.util
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

app = typer.Typer(help="Run a fleet of real control planes on this machine.", no_args_is_help=True)

Name = Annotated[str, typer.Option(help="Which sandbox, if you run several.")]
Workers = Annotated[int, typer.Option(min=1, max=20, help="Worker clusters. Each takes about 700 MB.")]
KueueBinary = Annotated[
    Path | None, typer.Option(resolve_path=True, help="Run this Kueue instead of the pinned one.")
]
KueueSource = Annotated[
    Path | None, typer.Option(resolve_path=True, help="The source tree of --kueue-binary, for its CRDs.")
]


@app.command()
def up(
    workers: Workers = 3,
    name: Name = "default",
    kueue_binary: KueueBinary = None,
    kueue_source: KueueSource = None,
) -> None:
    """Start a manager and its workers in the background, with one queue that spans them."""
    require_extra()
    import yaml

    from multidispatch.sandbox import detached, fleet, jobs, programs, queues
    from multidispatch.sandbox.files import write_private

    async def start() -> None:
        folder = detached.folder_of(name)
        kueue = await programs.choose_kueue(kueue_binary, kueue_source)
        tools = await programs.install_kubernetes()
        await detached.start(name, workers, kueue)
        sample = jobs.job("", queues.QUEUE, run_for="20s")
        sample["metadata"]["generateName"] = "sample-"
        del sample["metadata"]["name"]
        sample_file = write_private(folder / "job.yaml", yaml.safe_dump(sample))
        typer.echo(f"""\
The sandbox is up. Its logs are in {folder}.

Point kubectl at it. Each cluster is a context, and the manager is the current one:
  export KUBECONFIG={_quoted(folder / fleet.KUBECONFIG_FILE)}
  alias kubectl={_quoted(tools / "kubectl")}

Start the controller, in another terminal:
  multidispatch run --config {_quoted(folder / fleet.SETTINGS_FILE)}

Submit a Job, and see where it runs:
  kubectl create -f {_quoted(sample_file)}
  kubectl get workloads -o custom-columns=NAME:.metadata.name,CLUSTER:.status.clusterName
  kubectl --context worker-1 get jobs,pods
  multidispatch logs -f job/NAME
  multidispatch dashboard

Stop it:
  multidispatch sandbox down{"" if name == "default" else f" --name {name}"}""")

    run_to_end(start)


@app.command()
def down(name: Name = "default") -> None:
    """Stop a sandbox and delete its clusters."""
    from multidispatch.sandbox import detached

    async def stop() -> None:
        was_running = await detached.stop(name)
        typer.echo(f"The sandbox {name!r} {'is stopped' if was_running else 'was not running'}.")

    run_to_end(stop)


def require_extra() -> None:
    if importlib.util.find_spec("rattler") is None:
        from multidispatch.sandbox.conda import MISSING_EXTRA

        _fail(MISSING_EXTRA)


def run_to_end(work: Callable[[], Awaitable[None]]) -> None:
    """Runs a sandbox command: signals let it clean up, and an expected error is only its message."""
    import asyncio

    from multidispatch.kube.errors import KubeError
    from multidispatch.sandbox.errors import SandboxError
    from multidispatch.sandbox.signals import stop_on_signal

    try:
        status = asyncio.run(stop_on_signal(work()))
    except (SandboxError, KubeError, OSError) as error:
        _fail(str(error))
    raise typer.Exit(status)


def _fail(message: str) -> NoReturn:
    typer.echo(f"error: {message}", err=True)
    raise typer.Exit(1)


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))
