"""`multidispatch run`."""

import os
from pathlib import Path
from typing import Annotated

import typer


def _option(description: str, metavar: str = "TEXT", default: str = "") -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        help=description, metavar=metavar, show_default=default or False
    )
    return option


def run(
    command: typer.Context,
    config: Annotated[Path | None, _option("A YAML or JSON file of settings.", "FILE")] = None,
    kubeconfig: Annotated[
        str | None, _option("The manager's kubeconfig.", "FILE", "$KUBECONFIG, then in-cluster")
    ] = None,
    context: Annotated[str | None, _option("The kubeconfig context to use.", "NAME")] = None,
    namespace: Annotated[
        str | None, _option("Where the workers' Secrets are.", "NAME", "kueue-system")
    ] = None,
    controller_name: Annotated[
        str | None,
        _option("Answer the AdmissionChecks of this controller.", "NAME", "kueue.x-k8s.io/multikueue"),
    ] = None,
    origin: Annotated[
        str | None, _option("Marks our objects on workers.", "NAME", "multikueue; multidispatch side by side")
    ] = None,
    worker_lost_timeout: Annotated[
        str | None, _option("How long a worker may be unreachable before it is lost.", "DURATION", "15m")
    ] = None,
    on_worker_lost: Annotated[
        str | None, _option("What a lost worker's jobs do.", "Retry|Wait", "Retry")
    ] = None,
    gc_interval: Annotated[
        str | None, _option("How often to look for orphans; 0 is never.", "DURATION", "1m")
    ] = None,
    pod_kinds: Annotated[
        bool | None, typer.Option(help="Dispatch Pods, and the kinds that make them.", show_default="off")
    ] = None,
    leader_elect: Annotated[
        bool | None, typer.Option(help="Dispatch only while holding a Lease.", show_default="off")
    ] = None,
    webhook: Annotated[
        bool | None, typer.Option(help="Serve the admission webhooks.", show_default="on")
    ] = None,
    webhook_address: Annotated[
        str | None, _option("Where to serve the webhooks.", "HOST:PORT", ":9443")
    ] = None,
    webhook_cert_dir: Annotated[str | None, _option("A folder with tls.crt and tls.key.", "FOLDER")] = None,
    webhook_service: Annotated[
        str | None, _option("Without that folder, make a certificate for this Service.", "NAME")
    ] = None,
    logs_api: Annotated[
        bool | None, typer.Option(help="Serve the aggregated API for logs.", show_default="off")
    ] = None,
    logs_address: Annotated[str | None, _option("Where to serve that API.", "HOST:PORT", ":9444")] = None,
    health_address: Annotated[
        str | None, _option("Where to serve probes and metrics.", "HOST:PORT", ":8081")
    ] = None,
    log_level: Annotated[str | None, _option("How much to log.", "debug|info|warning|error", "info")] = None,
    log_format: Annotated[str | None, _option("How to write the log.", "text|json", "text")] = None,
) -> None:
    """Run the controller.

    Each option can also be a key in the file (workerLostTimeout) or a variable
    (MULTIDISPATCH_WORKER_LOST_TIMEOUT). For example:

        multidispatch run --kubeconfig manager.yaml --no-webhook
    """
    import uvloop

    from multidispatch.cli.logging_setup import configure_logging
    from multidispatch.cli.memory import tune_memory
    from multidispatch.cli.replica import Replica
    from multidispatch.cli.settings import load_settings

    flags = {name: value for name, value in command.params.items() if name != "config"}
    settings = load_settings(config, flags, os.environ)
    configure_logging(settings.log_level, settings.log_format)
    replica = Replica(settings)
    tune_memory()
    uvloop.run(replica.run_until_signalled())
