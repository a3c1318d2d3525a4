"""What the demo shows: a live table on a terminal, and a line for each change anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.live import Live
from rich.table import Table

from multidispatch.sandbox.demo import CPUS_PER_JOB, Check, Run
from multidispatch.sandbox.programs import KUBERNETES_VERSION
from multidispatch.sandbox.queues import WORKER_CPUS

COLOURS = {"Queued": "dim", "Running": "cyan", "Complete": "green", "Failed": "red"}


class DemoView:
    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs
        self._console = Console(highlight=False, soft_wrap=True)

    def starting(self, workers: int) -> None:
        self._console.print(
            f"Starting {workers + 1} clusters, each real Kubernetes {KUBERNETES_VERSION} with real Kueue."
            " Only the nodes are simulated."
        )

    @contextmanager
    def following(self) -> Iterator[None]:
        self._console.print(
            f"Starting multidispatch, and submitting {len(self._runs)} Jobs of {CPUS_PER_JOB} CPUs"
            f" to one queue on the manager. Each worker has {WORKER_CPUS} CPUs.\n"
        )
        on_terminal = self._console.is_terminal
        with Live(console=self._console, get_renderable=self._table) if on_terminal else nullcontext():
            yield

    def changed(self, run: Run) -> None:
        if not self._console.is_terminal and run.state != "Queued":
            self._console.print(f"{run.name}  {run.cluster:9}  {_state(run)}")

    def verdict(self, checks: list[Check]) -> None:
        self._console.print("\nChecked on the clusters themselves:")
        for check in checks:
            mark = "[red]FAIL[/]" if check.violations else "[green]ok[/]  "
            self._console.print(f"  {mark}  {check.claim}")
            for violation in check.violations:
                self._console.print(f"          {violation}")

    def _table(self) -> Table:
        table = Table("JOB", "TAKES", "CLUSTER", "STATE ON THE MANAGER", box=None, pad_edge=False)
        for run in self._runs:
            table.add_row(run.name, f"{run.seconds}s", f"{run.cluster or '-':9}", _state(run))
        return table


def _state(run: Run) -> str:
    note = " (on purpose)" if run.state == "Failed" and run.exit_code else ""
    return f"[{COLOURS[run.state]}]{run.state}[/]{note}"
