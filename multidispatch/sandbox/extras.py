"""Job frameworks beyond those of Kubernetes itself, at the versions that Kueue is built against."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from multidispatch.api.resources import Json
from multidispatch.sandbox import golang, manifests
from multidispatch.sandbox.cache import install_once
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.operators import Operator
from multidispatch.sandbox.programs import Kueue


@dataclass(frozen=True, eq=False)
class Extra:
    name: str
    module: str
    crds: tuple[str, ...]
    """Glob patterns within the module."""
    frameworks: tuple[str, ...] = ()
    """The names of Kueue's integrations."""
    needs: tuple[str, ...] = ()
    operator: Operator | None = None

    def crds_in(self, tree: Path) -> list[Json]:
        return [crd for pattern in self.crds for path in tree.glob(pattern) for crd in manifests.read(path)]


_JOBSET_PODS_ONLY = {
    "objectSelector": {"matchExpressions": [{"key": "jobset.sigs.k8s.io/jobset-name", "operator": "Exists"}]}
}
# Not its MPIJob, whose CRD has the same name as the MPI operator's.
_TRAINING_OPERATOR_KINDS = ("jaxjob", "paddlejob", "pytorchjob", "tfjob", "xgboostjob")

_ALL = (
    Extra(
        "jobset",
        "sigs.k8s.io/jobset",
        crds=("config/components/crd/bases/*.yaml",),
        frameworks=("jobset.x-k8s.io/jobset",),
        operator=Operator(
            package="",
            webhooks="config/components/webhook/manifests.yaml",
            configuration={
                "apiVersion": "config.jobset.x-k8s.io/v1alpha1",
                "internalCertManagement": {"enable": False},
            },
            webhook_overrides={"mpod.kb.io": _JOBSET_PODS_ONLY, "vpod.kb.io": _JOBSET_PODS_ONLY},
        ),
    ),
    Extra(
        "trainer",
        "github.com/kubeflow/trainer/v2",
        crds=("manifests/base/crds/trainer.*.yaml",),
        frameworks=("trainer.kubeflow.org/trainjob",),
        needs=("jobset",),
        operator=Operator(
            package="/cmd/trainer-controller-manager",
            webhooks="manifests/base/webhook/manifests.yaml",
            configuration={
                "apiVersion": "config.trainer.kubeflow.org/v1alpha1",
                "certManagement": {"enable": False},
            },
        ),
    ),
    Extra(
        "training-operator",
        "github.com/kubeflow/training-operator",
        crds=tuple(f"manifests/base/crds/kubeflow.org_{kind}s.yaml" for kind in _TRAINING_OPERATOR_KINDS),
        frameworks=tuple(f"kubeflow.org/{kind}" for kind in _TRAINING_OPERATOR_KINDS),
    ),
    Extra(
        "mpi",
        "github.com/kubeflow/mpi-operator",
        crds=("manifests/base/kubeflow.org_mpijobs.yaml",),
        frameworks=("kubeflow.org/mpijob",),
    ),
    Extra(
        "ray",
        "github.com/ray-project/kuberay/ray-operator",
        crds=tuple(f"config/crd/bases/ray.io_ray{kind}s.yaml" for kind in ("job", "cluster", "service")),
        frameworks=("ray.io/rayjob", "ray.io/raycluster", "ray.io/rayservice"),
    ),
    Extra(
        "appwrapper",
        "github.com/project-codeflare/appwrapper",
        crds=("config/crd/bases/*.yaml",),
        frameworks=("workload.codeflare.dev/appwrapper",),
    ),
    Extra(
        "lws",
        "sigs.k8s.io/lws",
        crds=("config/crd/bases/leaderworkerset.*.yaml",),
        frameworks=("leaderworkerset.x-k8s.io/leaderworkerset",),
    ),
    Extra(
        "cluster-inventory",
        "sigs.k8s.io/cluster-inventory-api",
        crds=("config/crd/bases/*_clusterprofiles.yaml",),
    ),
)
EXTRAS = {extra.name: extra for extra in _ALL}


def resolve(names: Iterable[str]) -> list[Extra]:
    """The named extras and those they need, each once."""
    found: list[Extra] = []
    for name in names:
        if name not in EXTRAS:
            raise SandboxError(f"there is no extra named {name!r}; choose from {', '.join(EXTRAS)}")
        found += [*resolve(EXTRAS[name].needs), EXTRAS[name]]
    return list(dict.fromkeys(found))


async def install_extra(extra: Extra, kueue: Kueue) -> Path:
    """The folder with the extra's manifests and, if it has an operator, a binary of its name."""
    version = kueue.version_of(extra.module)

    async def fill(folder: Path) -> None:
        await golang.copy_from_module(extra.module, version, extra.crds, folder)
        if operator := extra.operator:
            await golang.copy_from_module(extra.module, version, [operator.webhooks], folder)
            package = extra.module + operator.package
            await golang.build_with_dependencies_of(kueue.source, package, folder / extra.name)

    return await install_once(f"{extra.name}-{version}", fill)
