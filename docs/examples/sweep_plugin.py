"""A kind whose result is a field, which settings cannot express."""

from multidispatch.plugins import Kind, Resource, Result


class Sweep(Kind):
    def result(self, job: dict) -> Result | None:
        phase = job.get("status", {}).get("phase")
        return {"Done": Result.SUCCEEDED, "Broken": Result.FAILED}.get(phase)


SWEEP = Sweep(
    Resource("example.com/v1", "Sweep", "sweeps"),
    pod_templates={"trial": "spec.trialTemplate"},
    active_counts=("status.runningTrials",),
)
