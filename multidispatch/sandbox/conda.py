"""Pinned programs from conda-forge, installed without conda."""

import sys
from pathlib import Path

from multidispatch.sandbox.cache import cache_folder, install_once
from multidispatch.sandbox.errors import SandboxError

MISSING_EXTRA = "the sandbox needs its extra; run: pip install 'multidispatch-controller[sandbox]'"


async def install_packages(pins: dict[str, str]) -> Path:
    """Installs packages, given as {name: version}, side by side. Returns the folder of their programs."""
    specs = [f"{package}=={version}" for package, version in pins.items()]

    async def fill(folder: Path) -> None:
        try:
            import rattler
        except ImportError:
            raise SandboxError(MISSING_EXTRA) from None
        downloads = cache_folder() / "conda"
        try:
            records = await rattler.solve(
                ["conda-forge"],
                specs,
                gateway=rattler.Gateway(cache_dir=downloads / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(
                records, folder, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
            )
        except Exception as error:  # rattler's errors have no common base.
            raise SandboxError(
                f"cannot install {', '.join(specs)} from conda-forge: {error}\n"
                "Check the network and the free disk space, then run the command again."
            ) from error

    name = "+".join(f"{package}-{version}" for package, version in pins.items())
    return await install_once(name, fill) / "bin"
