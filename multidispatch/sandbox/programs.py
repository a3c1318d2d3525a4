"""The versions of Kubernetes and Kueue that the sandbox runs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from multidispatch.sandbox import golang
from multidispatch.sandbox.cache import install_once, report
from multidispatch.sandbox.conda import install_packages
from multidispatch.sandbox.errors import SandboxError

KUBERNETES_VERSION = "1.34.3"
ETCD_VERSION = "3.4.16"
KUEUE_VERSION = "v0.19.2"
KUEUE_MODULE = "sigs.k8s.io/kueue"


@dataclass(frozen=True)
class Kueue:
    """A Kueue binary, and the source tree of the same version for its CRDs and webhooks."""

    binary: Path
    source: Path

    def __post_init__(self) -> None:
        if not self.binary.is_file() or not os.access(self.binary, os.X_OK):
            raise SandboxError(f"{self.binary} is not a program; build one with: go build ./cmd/kueue")
        if not (self.source / "config/components/crd/bases").is_dir():
            raise SandboxError(
                f"{self.source} has no config/components/crd/bases; name the root of Kueue's source tree"
            )

    def version_of(self, module: str) -> str:
        """The version of a Go module that this Kueue is built against."""
        go_mod = self.source / "go.mod"
        if found := re.search(rf"^\s*{re.escape(module)} (v\S+)", go_mod.read_text(), re.MULTILINE):
            return found[1]
        raise SandboxError(f"{go_mod} does not require {module}; use a Kueue that supports it")


async def install_kubernetes() -> Path:
    """The folder of etcd, kube-apiserver, kube-controller-manager and kubectl."""
    return await install_packages(
        {
            "kubernetes-server": KUBERNETES_VERSION,
            "kubernetes-client": KUBERNETES_VERSION,
            "etcd": ETCD_VERSION,
        }
    )


async def install_kueue(version: str = KUEUE_VERSION) -> Kueue:
    async def fill(folder: Path) -> None:
        report("  Kueue is built from source, once. On two cores that takes five to ten minutes.")
        files = ("go.mod", "go.sum", "config/components/**/*.yaml")
        await golang.copy_from_module(KUEUE_MODULE, version, files, folder)
        await golang.install(f"{KUEUE_MODULE}/cmd/kueue", version, folder)

    folder = await install_once(f"kueue-{version}", fill)
    return Kueue(binary=folder / "kueue", source=folder)


async def choose_kueue(binary: Path | None, source: Path | None) -> Kueue:
    """The user's own Kueue if they name one, else the pinned one."""
    if binary and source:
        return Kueue(binary, source)
    if binary or source:
        raise SandboxError("give --kueue-binary and --kueue-source together: the CRDs must match the binary")
    return await install_kueue()
