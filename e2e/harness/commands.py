"""Runs the command line in this process, which saves a second of start-up each time."""

import asyncio
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import structlog

from multidispatch.cli.main import main
from multidispatch.sandbox import kubeconfig


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def items(self):
        return json.loads(self.out)["items"]


def run_command(*words):
    out, err, logging = io.StringIO(), io.StringIO(), structlog.get_config()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            main(words=[*map(str, words)])
    except SystemExit as end:
        return Outcome(end.code, out.getvalue(), err.getvalue())
    finally:
        structlog.configure(**logging)


class Commands:
    """One person's terminal. An admin's has a context for each cluster; a user's has only their token."""

    def __init__(self, world, token=None):
        clusters = [world.manager] if token else [world.manager, *world.workers]
        self.kubeconfig = world.fleet.sandbox.folder / f"{world.name}-{'user' if token else 'admin'}.yaml"
        self.kubeconfig.write_text(kubeconfig.render(*(cluster.context(token) for cluster in clusters)))

    async def __call__(self, line, status=0):
        outcome = await asyncio.to_thread(run_command, "--kubeconfig", self.kubeconfig, *line.split())
        print(f"$ multidispatch {line}\n{outcome.err}{outcome.out}")
        assert outcome.status == status, outcome.err + outcome.out
        assert "eyJ" not in outcome.out + outcome.err, "a token was printed"
        return outcome
