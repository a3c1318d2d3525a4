"""Prints the logs behind a `job/NAME` argument."""

import asyncio
import math
import sys
from contextlib import aclosing

from multidispatch.api.logs import LogOptions
from multidispatch.api.resources import Json
from multidispatch.api.workload import Workload
from multidispatch.cli import values
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError
from multidispatch.cli.targets import Target, find_workloads
from multidispatch.server.logs.reader import LogError, read_log

LONGEST_SINCE = 2**31 - 1


def seconds_in(duration: str) -> int:
    return min(max(math.ceil(values.seconds(duration, "--since")), 1), LONGEST_SINCE)


async def print_logs(caller: Caller, target: Target, options: LogOptions) -> None:
    problems: list[str] = []

    async def say(message: str) -> None:
        print(message, file=sys.stderr)

    async def copy(workload: Workload) -> None:
        try:
            async with aclosing(
                read_log(caller.client, workload.name, workload.namespace, options, say)
            ) as log:
                async for lines in log:
                    # This blocks while a pager is full, which is what slows the sender down.
                    sys.stdout.buffer.write(lines)
                    sys.stdout.buffer.flush()
        except LogError as error:
            problems.append(str(error))

    workloads = _one_for_each_job(await find_workloads(caller, target), options.pod)
    if options.follow:
        await asyncio.gather(*map(copy, workloads))
    else:
        for workload in workloads:
            await copy(workload)
    if problems:
        raise CommandError("\n".join(dict.fromkeys(problems)))


def _one_for_each_job(oldest_first: list[Json], pod: str | None) -> list[Workload]:
    """Any of a job's Workloads leads to all of its Pods. But each Pod of a Deployment is a job of its own."""
    workloads = [Workload.of(raw) for raw in oldest_first]
    placed = [one for one in workloads if one.record.run] or workloads
    latest = list({one.job: one for one in placed}.values())
    return [one for one in latest if one.job.name == pod] or latest
