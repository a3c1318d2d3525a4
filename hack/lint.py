"""Checks the shell scripts and the workflows. Part of `make lint`."""

import asyncio
import subprocess
import sys
from pathlib import Path

from hack.tools import LINTERS
from multidispatch.sandbox.conda import install_packages

ROOT = Path(__file__).parents[1]

programs = asyncio.run(install_packages(LINTERS))
shellcheck = programs / "shellcheck"
commands = (
    [shellcheck, "--external-sources", "--source-path=SCRIPTDIR", ".ci/run", *ROOT.glob("hack/**/*.sh")],
    [programs / "actionlint", f"-shellcheck={shellcheck}", *ROOT.glob(".github/workflows/*.yaml")],
)
sys.exit(max(subprocess.run(command, cwd=ROOT, check=False).returncode for command in commands))
