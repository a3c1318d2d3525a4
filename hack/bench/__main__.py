"""Measures multidispatch: `real` on real clusters beside Kueue's MultiKueue, the rest on simulated ones."""

import argparse
import gc

import uvloop

from hack.bench import chart, real
from hack.bench.figures import WORKER_REQUESTS, print_runs
from hack.bench.simulation import backlog, flow

MIXES = {
    "one size of job": {},
    "every job another size": {"shapes": 1000},
    "one size, the workers full": {"room": 0.5},
}


async def compare(options):
    results = await real.compare(options.workers, options.jobs, options.repeats)
    if options.chart:
        chart.draw(options.chart, "Real clusters", results, (WORKER_REQUESTS, real.FLEET_CPU))


async def rate(options):
    results = {size: {mix: [] for mix in MIXES} for size in options.workers}
    # Sizes take turns, so that a slow spell of the machine does not fall on one of them.
    for mix in [*MIXES] * options.repeats:
        for size in options.workers:
            results[size][mix].append(await flow.sustained(size, options.latency, options.jobs, **MIXES[mix]))
    for mix in MIXES:
        print_runs(f"Simulated: {mix}", {f"{size} workers": results[size][mix] for size in results})
    if options.chart:
        chart.draw(options.chart, "Simulated clusters", results, (WORKER_REQUESTS, flow.OUR_CPU))


async def frozen(options):
    for size in options.workers:
        runs = [await flow.one_frozen(size, options.latency) for _ in range(options.repeats)]
        print_runs("Simulated", {f"{size} workers": runs})


async def queued(options, with_quota=False):
    for size in options.workers:
        columns = {}
        for jobs in (options.jobs // 10, options.jobs):
            running, waiting = jobs // 6, jobs - jobs // 6
            measures = await backlog.backlog(size, options.latency, running, waiting, with_quota=with_quota)
            columns[f"{running:,} running, {waiting:,} queued"] = [measures]
        print_runs(f"Simulated, {size} workers", columns)


async def waiting(options):
    await queued(options, with_quota=True)


async def soak(options):
    for size in options.workers:
        levels = await flow.soak(size, options.latency, options.jobs)
        print_runs(f"Simulated, {size} workers, at rest", {when: [level] for when, level in levels.items()})


BENCHMARKS = {
    "real": (
        compare,
        "the same Jobs through both dispatchers",
        {"workers": [2, 8], "jobs": 24, "repeats": 3},
    ),
    "rate": (rate, "a steady flow of short jobs", {"workers": [2, 100], "jobs": 1000, "repeats": 3}),
    "frozen": (frozen, "the same while one worker hangs", {"workers": [100], "repeats": 3}),
    "queued": (queued, "jobs that wait for the manager's quota", {"workers": [100], "jobs": 60_000}),
    "waiting": (waiting, "jobs that wait in the workers' queues", {"workers": [100], "jobs": 6000}),
    "soak": (soak, "what is left after many jobs", {"workers": [100], "jobs": 100_000}),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m hack.bench", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, (run, description, defaults) in BENCHMARKS.items():
        command = commands.add_parser(name, help=description, description=description)
        command.set_defaults(run=run)
        for option, default in defaults.items():
            many = "+" if isinstance(default, list) else None
            command.add_argument(
                f"--{option}", type=int, nargs=many, default=default, help=f"default: {default}"
            )
        if run is not compare:
            command.add_argument("--latency", type=float, default=0.05, help="seconds for a round trip")
        if run in (compare, rate):
            command.add_argument("--chart", metavar="FILE.svg")
    options = parser.parse_args()
    gc.set_threshold(50_000, 20, 100)  # A pause of the simulated servers would pass for the controller's.
    uvloop.run(options.run(options))


main()
