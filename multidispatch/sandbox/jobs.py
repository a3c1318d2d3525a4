"""A plain Job, as a user would submit it, with instructions for the simulated node."""

from multidispatch.api import names
from multidispatch.api.resources import JOBS, Json
from multidispatch.sandbox.pods import EXIT_CODE, RUN_FOR


def job(
    name: str,
    queue: str,
    namespace: str = "default",
    *,
    cpu: int = 1,
    run_for: str = "5s",
    exit_code: int = 0,
) -> Json:
    container = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": str(cpu)}}}
    template = {
        "metadata": {"annotations": {RUN_FOR: run_for, EXIT_CODE: str(exit_code)}},
        "spec": {"restartPolicy": "Never", "containers": [container]},
    }
    body = JOBS.new(name, namespace, spec={"backoffLimit": 0, "template": template})
    body["metadata"]["labels"] = {names.QUEUE_NAME: queue}
    return body
