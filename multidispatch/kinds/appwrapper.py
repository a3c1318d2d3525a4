"""AppWrapper."""

from multidispatch.api.objects import dig, true_conditions
from multidispatch.api.resources import Json, Resource
from multidispatch.kinds.base import Kind, Result


class AppWrapper(Kind):
    def copy(self, job: Json, workload: Json) -> Json:
        copy = super().copy(job, workload)
        for component in copy["spec"]["components"]:
            component.pop("podSetInfos", None)  # Where Kueue puts the manager's flavors.
        return copy

    def result(self, job: Json) -> Result | None:
        phase = dig(job, "status.phase")
        if phase == "Failed" and "ResourcesDeployed" not in true_conditions(job):
            return Result.FAILED
        return Result.SUCCEEDED if phase == "Succeeded" else None


APPWRAPPER = AppWrapper(
    Resource("workload.codeflare.dev/v1beta2", "AppWrapper", "appwrappers"),
    operator="workload.codeflare.dev/appwrapper-controller",
    active_condition="QuotaReserved",
    pod_label="workload.codeflare.dev/appwrapper",
)
