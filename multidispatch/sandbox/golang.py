"""Fetching and building Go modules, for programs that conda-forge does not have."""

import asyncio
import json
import re
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from multidispatch.sandbox.cache import report
from multidispatch.sandbox.conda import install_packages
from multidispatch.sandbox.processes import POLL_SECONDS, ProcessGroup

OLDEST_GO = (1, 26)
PINNED_GO = {"go-nocgo": "1.26.3"}
PROGRESS_SECONDS = 15
# Every build has the same flags, so that all share compiled packages in Go's cache.
# They leave out debugging information only: the code is optimized as in a release.
BUILD_FLAGS = ("-v", "-gcflags=all=-dwarf=false", "-ldflags=-s -w")
# Collecting garbage less often makes the compiler faster, for some more memory.
ENVIRONMENT = {"CGO_ENABLED": "0", "GOGC": "400", "GOWORK": "off"}


async def install(package: str, version: str, folder: Path) -> None:
    await _go(folder, "install", *BUILD_FLAGS, f"{package}@{version}")


async def build_with_dependencies_of(tree: Path, package: str, binary: Path) -> None:
    """Builds against the versions that another module pins, most of which are compiled already."""
    for name in ("go.mod", "go.sum"):
        shutil.copyfile(tree / name, binary.parent / name)
    await _go(binary.parent, "build", *BUILD_FLAGS, "-mod=mod", "-o", str(binary), package)


async def copy_from_module(module: str, version: str, patterns: Iterable[str], folder: Path) -> None:
    """Copies files out of Go's module cache, which the user may clear at any time."""
    output = await _go(folder, "mod", "download", "-json", f"{module}@{version}")
    tree = Path(json.loads(output[output.index("{") :])["Dir"])
    for source in (path for pattern in patterns for path in tree.glob(pattern)):
        target = folder / source.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def is_new_enough(version_output: str) -> bool:
    found = re.search(r"\bgo(\d+)\.(\d+)", version_output)
    return found is not None and (int(found[1]), int(found[2])) >= OLDEST_GO


async def _toolchain() -> tuple[Path, dict[str, str]]:
    """The user's Go if it will do, else our own; and the environment that it needs."""
    if found := shutil.which("go"):
        probe = await asyncio.create_subprocess_exec(found, "version", stdout=asyncio.subprocess.PIPE)
        if is_new_enough((await probe.communicate())[0].decode()):
            return Path(found), ENVIRONMENT
    return await install_packages(PINNED_GO) / "go", ENVIRONMENT | {"GOROOT": ""}


async def _go(folder: Path, *arguments: str) -> str:
    go, env = await _toolchain()
    log = folder / "go.log"
    log.unlink(missing_ok=True)
    with ProcessGroup() as group:
        command = [str(go), "-C", str(folder), *arguments]
        process = group.start(f"go {arguments[0]}", command, log, env | {"GOBIN": str(folder)})
        started = reported = time.monotonic()
        while process.running:
            await asyncio.sleep(POLL_SECONDS)
            if time.monotonic() - reported > PROGRESS_SECONDS:
                reported = time.monotonic()
                lines = log.read_text().splitlines()
                fetched = sum(line.startswith("go: ") for line in lines)
                report(
                    f"  {folder.name}: {fetched} modules fetched, {len(lines) - fetched} packages compiled"
                    f" after {reported - started:.0f}s"
                )
    if process.child.returncode:
        raise process.failure("failed; check the network and the free disk space, then try again")
    return log.read_text()
