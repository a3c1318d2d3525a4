"""`cordon`, `uncordon`, `drain`, `pause`, `resume` and `release`."""

from typing import Annotated

import typer

from multidispatch.cli.options import ClusterArgument, Context, JobArgument, Kubeconfig, Namespace, Timeout

CheckArgument = Annotated[
    str | None, typer.Argument(metavar="[CHECK]", help="An AdmissionCheck. Without one, all that are ours.")
]


def cordon(cluster: ClusterArgument, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Send no new jobs to a cluster. Those that run there go on.

    \b
    Examples:
      multidispatch cordon east
    """
    from multidispatch.cli.admin import controls
    from multidispatch.cli.connect import on_manager

    on_manager(lambda caller: controls.cordon(caller, cluster), kubeconfig, context)


def uncordon(cluster: ClusterArgument, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Open a cordoned or drained cluster again.

    \b
    Examples:
      multidispatch uncordon east
    """
    from multidispatch.cli.admin import controls
    from multidispatch.cli.connect import on_manager

    on_manager(lambda caller: controls.uncordon(caller, cluster), kubeconfig, context)


def drain(
    cluster: ClusterArgument, timeout: Timeout = "10m", kubeconfig: Kubeconfig = None, context: Context = None
) -> None:
    """Stop a cluster's jobs, and queue them for other clusters.

    They start again from the beginning, or from their own checkpoints. The drain goes on if this command is
    interrupted, and the cluster stays closed until `uncordon`.

    \b
    Examples:
      multidispatch drain east
      multidispatch drain east --timeout 0
    """
    from multidispatch.cli.admin import controls
    from multidispatch.cli.connect import on_manager
    from multidispatch.cli.values import seconds

    limit = seconds(timeout, "--timeout")
    on_manager(lambda caller: controls.drain(caller, cluster, limit), kubeconfig, context)


def pause(check: CheckArgument = None, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Start no new jobs anywhere. Running jobs go on.

    \b
    Examples:
      multidispatch pause
      multidispatch pause gpu-fleet
    """
    from multidispatch.cli.admin import controls
    from multidispatch.cli.connect import on_manager

    on_manager(lambda caller: controls.set_paused(caller, check, paused=True), kubeconfig, context)


def resume(check: CheckArgument = None, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Dispatch again after a pause.

    \b
    Examples:
      multidispatch resume
    """
    from multidispatch.cli.admin import controls
    from multidispatch.cli.connect import on_manager

    on_manager(lambda caller: controls.set_paused(caller, check, paused=False), kubeconfig, context)


def release(
    job: JobArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Let a job that a lost worker holds run elsewhere.

    If the job is in fact still running there, it then runs twice.

    \b
    Examples:
      multidispatch release job/train -n research
    """
    from multidispatch.cli.admin import controls
    from multidispatch.cli.connect import on_manager
    from multidispatch.cli.targets import Target

    target = Target.parse(job)
    held = on_manager(lambda caller: controls.find_held(caller, target), kubeconfig, context, namespace)
    if not yes:
        controls.confirm_release(target, held)
    on_manager(lambda caller: controls.release(caller, held), kubeconfig, context, namespace)
