"""The pinned programs that check this repository. Each is installed on first use."""

import subprocess

import yaml

from multidispatch.sandbox.conda import install_packages

KUSTOMIZE = {"kustomize": "5.8.1"}
LINTERS = {"shellcheck": "0.11.0", "actionlint": "1.7.12"}


async def kustomize(folder):
    """The objects that a kustomization builds. A warning counts as a failure."""
    return _build(await install_packages(KUSTOMIZE) / "kustomize", folder)


def _build(program, folder):
    built = subprocess.run([program, "build", folder], capture_output=True, text=True, check=False)
    if built.returncode or built.stderr:
        raise RuntimeError(f"kustomize build {folder}: {built.stderr}")
    return list(yaml.load_all(built.stdout, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
