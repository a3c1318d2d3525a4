"""The Prometheus component's files, and Prometheus's own tool for checking them."""

import asyncio
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from multidispatch.sandbox.cache import install_once

ROOT = Path(__file__).parents[2]
COMPONENT = ROOT / "manifests/components/prometheus"
RULES = yaml.safe_load((COMPONENT / "rules.yaml").read_text())["spec"]
ALERTS = [rule for group in RULES["groups"] for rule in group["rules"]]
DASHBOARD = json.loads((COMPONENT / "dashboard.json").read_text())


async def promtool(*arguments):
    program = shutil.which("promtool") or await install_once("promtool", _unpack_from_apt) / "promtool"
    return await _run(program, *arguments)


async def _unpack_from_apt(folder):
    """conda-forge's Prometheus comes without promtool. This needs no root, and installs nothing."""
    assert shutil.which("apt-get"), "these tests need promtool on the PATH; it comes with Prometheus"
    with tempfile.TemporaryDirectory() as scratch:
        private = (f"-oDir::State::Lists={scratch}", f"-oDir::Cache={scratch}")
        await _run("apt-get", *private, "update")
        # Newer releases give it a package of its own.
        separate = await _run("apt-cache", *private, "search", "--names-only", "^promtool$")
        await _run("apt-get", *private, "download", "promtool" if separate else "prometheus", cwd=scratch)
        await _run("dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), Path(scratch, "root"))
        shutil.copy(Path(scratch, "root/usr/bin/promtool"), folder)


async def _run(*command, cwd=None):
    done = await asyncio.to_thread(subprocess.run, command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
