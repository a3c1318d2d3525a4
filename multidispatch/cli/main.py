"""The command line. Commands import what they need when they run, which keeps --help quick."""

import sys

import typer

from multidispatch.cli import demo, run, sandbox
from multidispatch.cli.admin import control_commands, setup_commands
from multidispatch.cli.errors import CommandError
from multidispatch.cli.user import commands as user_commands
from multidispatch.cli.user import dashboard, logs

_MAY_LEAD = ("--kubeconfig", "--context", "--namespace", "-n")

app = typer.Typer(
    help="One Kueue job queue for a fleet of Kubernetes clusters.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    user_commands.status,
    user_commands.jobs,
    user_commands.explain,
    logs.logs,
    dashboard.dashboard,
    setup_commands.init,
    setup_commands.join,
    setup_commands.leave,
    setup_commands.check,
    control_commands.cordon,
    control_commands.uncordon,
    control_commands.drain,
    control_commands.pause,
    control_commands.resume,
    control_commands.release,
):
    app.command()(command)
app.command()(run.run)
app.command()(demo.demo)
app.add_typer(sandbox.app, name="sandbox")


def main(program: str = "multidispatch", words: list[str] | None = None) -> None:
    try:
        app(command_first(sys.argv[1:] if words is None else words), prog_name=program)
    except CommandError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


def command_first(words: list[str]) -> list[str]:
    """kubectl takes its connection options before the command too, and habit puts them there."""
    position = 0
    while position < len(words) and words[position].partition("=")[0] in _MAY_LEAD:
        position += 1 if "=" in words[position] else 2
    return [*words[position : position + 1], *words[:position], *words[position + 1 :]]
