"""The command line. Commands import what they need when they run, which keeps --help quick."""

import sys

import typer

from multidispatch.cli import demo, run, sandbox
from multidispatch.cli.errors import CommandError

app = typer.Typer(
    help="One Kueue job queue for a fleet of Kubernetes clusters.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(demo.demo)
app.add_typer(sandbox.app, name="sandbox")


def main() -> None:
    try:
        app(prog_name="multidispatch")
    except CommandError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
