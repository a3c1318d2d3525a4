"""`multidispatch logs`."""

from typing import Annotated

import typer

from multidispatch.cli.options import Context, JobArgument, Kubeconfig, Namespace


def logs(
    job: JobArgument,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for the job, and keep printing until it ends.")
    ] = False,
    tail: Annotated[
        int,
        typer.Option(
            min=-1, max=2**31, metavar="LINES", help="Only each container's last lines.", show_default="all"
        ),
    ] = -1,
    since: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Only lines newer than this, like 5m.")
    ] = None,
    container: Annotated[
        str | None, typer.Option("--container", "-c", metavar="NAME", help="Only containers of this name.")
    ] = None,
    pod: Annotated[str | None, typer.Option(metavar="NAME", help="Only this Pod.")] = None,
    timestamps: Annotated[bool, typer.Option("--timestamps", help="Give each line its time.")] = False,
    prefix: Annotated[bool, typer.Option(help="Give each line its Pod and container.")] = True,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Print the logs of a job's Pods, whichever worker they are on.

    You need only the rights to list Workloads and read Pod logs on the manager. For example:

    \b
        multidispatch logs job/train
        multidispatch logs -f --tail 20 -c trainer jobset/llama -n research
    """
    from multidispatch.api.logs import LogOptions
    from multidispatch.cli.connect import on_manager
    from multidispatch.cli.targets import Target
    from multidispatch.cli.user.log_printer import print_logs, seconds_in

    target = Target.parse(job)
    options = LogOptions(
        pod=pod,
        container=container,
        prefix=prefix,
        follow=follow,
        timestamps=timestamps,
        tail_lines=None if tail < 0 else tail,
        since_seconds=None if since is None else seconds_in(since),
    )
    on_manager(lambda caller: print_logs(caller, target, options), kubeconfig, context, namespace)
