"""`init`, `join`, `leave` and `check`."""

from pathlib import Path
from typing import Annotated

import typer

from multidispatch.api.permissions import Feature
from multidispatch.cli.errors import UsageError
from multidispatch.cli.options import ClusterArgument, Context, Format, Kubeconfig, Namespace, Output, Timeout

_FEATURES = ", ".join(feature.value for feature in Feature if feature is not Feature.CORE)

Export = Annotated[bool, typer.Option("--export", help="Print the objects instead of applying them.")]
OwnNamespace = Annotated[
    str | None,
    typer.Option(
        "--namespace",
        "-n",
        help="Where the workers' Secrets are.",
        metavar="NAME",
        show_default="that of the controller's Deployment, or kueue-system",
    ),
]
WorkerKubeconfig = Annotated[
    Path | None,
    typer.Option(
        help="An admin's kubeconfig for the worker.", metavar="FILE", show_default="as --kubeconfig"
    ),
]
WorkerContext = Annotated[
    str | None,
    typer.Option(
        help="The worker's context.",
        metavar="NAME",
        show_default="CLUSTER, or that file's current one",
    ),
]


def init(
    name: Annotated[
        str, typer.Option("--name", help="For the AdmissionCheck and its config.", metavar="NAME")
    ] = "multidispatch",
    side_by_side: Annotated[
        bool, typer.Option("--side-by-side", help="Work beside Kueue's own MultiKueue, not in its place.")
    ] = False,
    queue: Annotated[
        str | None, typer.Option(help="Also create this LocalQueue, and what it needs.", metavar="NAME")
    ] = None,
    quota: Annotated[
        str | None,
        typer.Option(help="The queue's quota, for the whole fleet.", metavar="RESOURCE=AMOUNT,..."),
    ] = None,
    export: Export = False,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Prepare the manager: an AdmissionCheck and its config.

    Objects that exist already are left as they are.

    \b
    Examples:
      multidispatch init
      multidispatch init --queue batch --quota cpu=200,memory=800Gi -n research
      multidispatch init --side-by-side --export > check.yaml
    """
    from multidispatch.cli import values
    from multidispatch.cli.admin.init import Start
    from multidispatch.cli.connect import on_manager

    if bool(queue) != bool(quota):
        raise UsageError("--queue and --quota go together, like --queue batch --quota cpu=200,memory=800Gi")
    start = Start(
        name=values.name(name, "--name"),
        side_by_side=side_by_side,
        queue=values.name(queue, "--queue") if queue else None,
        quota=values.quota(quota) if quota else {},
    )
    if export:
        start.export(values.name(namespace or "default", "--namespace"))
    else:
        on_manager(start.apply, kubeconfig, context, namespace)


def join(
    cluster: Annotated[str, typer.Argument(metavar="CLUSTER", help="What to call the worker.")],
    worker_kubeconfig: WorkerKubeconfig = None,
    worker_context: WorkerContext = None,
    server: Annotated[
        str | None,
        typer.Option(help="The worker's address, if the controller needs another than yours.", metavar="URL"),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(help="The MultiKueueConfig to list it in, if there are several.", metavar="NAME"),
    ] = None,
    job_namespace: Annotated[
        list[str] | None, typer.Option(help="Let the account write only here. Repeatable.", metavar="NAME")
    ] = None,
    all_namespaces: Annotated[
        bool, typer.Option("--all-namespaces", "-A", help="Lift an earlier --job-namespace.")
    ] = False,
    feature: Annotated[
        list[Feature] | None,
        typer.Option(help=f"Also grant what this needs: {_FEATURES}. Repeatable.", metavar="NAME"),
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            help="Also grant this external kind. Append /PLURAL if that is irregular. Repeatable.",
            metavar="KIND.VERSION.GROUP",
        ),
    ] = None,
    quota: Annotated[
        str | None,
        typer.Option(
            help="Create the manager's queues on the worker, with this quota.", metavar="RESOURCE=AMOUNT,..."
        ),
    ] = None,
    token_life: Annotated[str, typer.Option(help="How long each token lasts.", metavar="DURATION")] = "720h",
    timeout: Timeout = "1m",
    export: Export = False,
    namespace: OwnNamespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Add a worker, with a least-privilege account.

    Running it again issues a new token and updates the permissions. It keeps the earlier server,
    namespaces and kinds unless you give them anew. Features add up; --feature core drops the
    earlier ones. --export prints no credentials.

    \b
    Examples:
      multidispatch join east
      multidispatch join west --worker-kubeconfig west.yaml --quota cpu=64,memory=256Gi
      multidispatch join lab --job-namespace research --feature pod-kinds
    """
    from multidispatch.cli import values
    from multidispatch.cli.admin.account import external_kinds
    from multidispatch.cli.admin.join import Join
    from multidispatch.cli.admin.lookup import beside_controller
    from multidispatch.cli.admin.worker_access import WorkerAccess
    from multidispatch.kube.tokens import SHORTEST_LIFE

    if job_namespace and all_namespaces:
        raise UsageError("give --job-namespace or --all-namespaces, not both")
    if (life := values.seconds(token_life, "--token-life")) < SHORTEST_LIFE:
        raise UsageError("--token-life: Kubernetes issues no token for less than 10m")
    external_kinds(kind or ())
    confined = tuple(sorted({values.name(one, "--job-namespace") for one in job_namespace or ()}))
    given = {
        "server": server,
        "namespaces": () if all_namespaces else confined or None,
        "features": tuple(feature) if feature else None,
        "kinds": tuple(kind) if kind else None,
    }
    joining = Join(
        name=values.name(cluster, "CLUSTER"),
        access=WorkerAccess.of(cluster, worker_kubeconfig, worker_context, kubeconfig),
        changes={key: value for key, value in given.items() if value is not None},
        config=config,
        quota=values.quota(quota) if quota else {},
        token_life=int(life),
        timeout=values.seconds(timeout, "--timeout"),
    )
    beside_controller(joining.export if export else joining.apply, kubeconfig, context, namespace)


def leave(
    cluster: ClusterArgument,
    drain: Annotated[bool, typer.Option("--drain", help="First move its jobs to other clusters.")] = False,
    keep_account: Annotated[
        bool, typer.Option("--keep-account", help="Do not contact the worker, as when it is gone.")
    ] = False,
    worker_kubeconfig: WorkerKubeconfig = None,
    worker_context: WorkerContext = None,
    timeout: Annotated[str, typer.Option(help="How long to wait for its jobs.", metavar="DURATION")] = "10m",
    namespace: OwnNamespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Remove a worker, and revoke its account.

    The worker's namespaces and queues stay.

    \b
    Examples:
      multidispatch leave east
      multidispatch leave west --drain --worker-kubeconfig west.yaml
    """
    from multidispatch.cli import values
    from multidispatch.cli.admin.leave import Leave
    from multidispatch.cli.admin.lookup import beside_controller
    from multidispatch.cli.admin.worker_access import WorkerAccess

    if not (limit := values.seconds(timeout, "--timeout")):
        raise UsageError("--timeout must be more than 0: a worker cannot leave before its jobs have")
    access = None if keep_account else WorkerAccess.of(cluster, worker_kubeconfig, worker_context, kubeconfig)
    beside_controller(Leave(cluster, access, drain, limit).apply, kubeconfig, context, namespace)


def check(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[CHECK]", help="An AdmissionCheck. Without one, all that are ours."),
    ] = None,
    output: Output = Format.TABLE,
    namespace: OwnNamespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Test the whole set-up, and say how to fix each fault.

    It changes nothing, and tests each worker with the controller's credentials. It exits with 1 if anything
    failed; warnings do not count.

    \b
    Examples:
      multidispatch check
      multidispatch check gpu-fleet -o json
    """
    from multidispatch.cli.admin.check.findings import show
    from multidispatch.cli.admin.check.fleet import check_fleet
    from multidispatch.cli.admin.lookup import beside_controller

    show(beside_controller(lambda caller: check_fleet(caller, name), kubeconfig, context, namespace), output)
