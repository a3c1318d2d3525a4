"""The options that commands share with kubectl."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from multidispatch.cli import completion


class Format(StrEnum):
    TABLE = "table"
    WIDE = "wide"
    JSON = "json"
    YAML = "yaml"


Kubeconfig = Annotated[
    Path | None,
    typer.Option(
        help="The manager's kubeconfig.", metavar="FILE", show_default="$KUBECONFIG, ~/.kube/config"
    ),
]
Context = Annotated[str | None, typer.Option(help="The manager's kubeconfig context.", metavar="NAME")]
Namespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="The namespace.", metavar="NAME", show_default="the context's"),
]
AllNamespaces = Annotated[bool, typer.Option("--all-namespaces", "-A", help="Look in every namespace.")]
Output = Annotated[Format, typer.Option("--output", "-o", help="How to print.")]
Watch = Annotated[bool, typer.Option("--watch", "-w", help="Then print each change, until interrupted.")]
JobArgument = Annotated[
    str,
    typer.Argument(
        metavar="KIND/NAME",
        help="Such as job/train, rayjob/tune, podgroup/mpi or deployment/serve.",
        autocompletion=completion.jobs,
    ),
]
ClusterArgument = Annotated[
    str, typer.Argument(metavar="CLUSTER", help="A MultiKueueCluster.", autocompletion=completion.clusters)
]
Timeout = Annotated[str, typer.Option(help="How long to wait; 0 is not at all.", metavar="DURATION")]
