"""`status`, `jobs` and `explain`."""

from typing import Annotated

import typer

from multidispatch.cli.options import (
    AllNamespaces,
    Context,
    Format,
    JobArgument,
    Kubeconfig,
    Namespace,
    Output,
    Watch,
)


def status(
    output: Output = Format.TABLE,
    watch: Watch = False,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Show each cluster's health, quota and jobs.

    Without the right to read WorkerStatus, it shows what the namespace's own jobs reveal.

    \b
    Examples:
      multidispatch status
      multidispatch status -o wide --watch
    """
    from multidispatch.cli.connect import on_manager
    from multidispatch.cli.user.reading import show_clusters

    on_manager(lambda caller: show_clusters(caller, output, watch=watch), kubeconfig, context, namespace)


def jobs(
    cluster: Annotated[
        str | None, typer.Option(help="Only the jobs on this cluster.", metavar="NAME")
    ] = None,
    all_namespaces: AllNamespaces = False,
    output: Output = Format.TABLE,
    watch: Watch = False,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """List jobs, with their state, cluster and age.

    \b
    Examples:
      multidispatch jobs -n research --watch
      multidispatch jobs -A --cluster east -o json
    """
    from multidispatch.cli.connect import on_manager
    from multidispatch.cli.user.reading import show_jobs

    on_manager(
        lambda caller: show_jobs(caller, output, everywhere=all_namespaces, cluster=cluster, watch=watch),
        kubeconfig,
        context,
        namespace,
    )


def explain(
    job: JobArgument,
    output: Output = Format.TABLE,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Say where a job is and why, or what it is waiting for.

    \b
    Examples:
      multidispatch explain job/train
      multidispatch explain rayjob/tune -n research -o json
    """
    from multidispatch.cli.connect import on_manager
    from multidispatch.cli.targets import Target
    from multidispatch.cli.user.reading import show_explanation

    target = Target.parse(job)
    on_manager(lambda caller: show_explanation(caller, target, output), kubeconfig, context, namespace)
