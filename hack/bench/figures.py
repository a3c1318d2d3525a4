"""Reading what processes use, and printing it."""

import statistics

import psutil
from rich import box
from rich.console import Console
from rich.table import Table

WORKER_REQUESTS = "Worker requests per job"
MANAGER_WRITES = "Our writes to the manager per job"


def cpu_seconds(*pids):
    """User and system time so far."""
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values):
    """The median, and the range if the runs differed."""
    median, low, high = map(number, (statistics.median(values), min(values), max(values)))
    return median if low == high else f"{median} ({low} to {high})"


def print_runs(title, runs, note=""):
    """`runs` maps the heading of each column to its runs, and each run maps a measure to its value."""
    table = Table("", *runs, box=box.MARKDOWN)
    for measure in dict.fromkeys(name for column in runs.values() for name in column[0]):
        cells = (
            spread([run[measure] for run in column]) if measure in column[0] else ""
            for column in runs.values()
        )
        table.add_row(measure, *cells)
    Console(width=200, markup=False, highlight=False).print(title, table, note, sep="\n")
