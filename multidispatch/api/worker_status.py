"""WorkerStatus, which shows the fleet to people who can reach only the manager."""

from pydantic import Field

from multidispatch.api.model import Model


class QuotaReport(Model):
    cluster_queue: str = Field(description="The worker's ClusterQueue.")
    flavor: str = Field(description="The worker's ResourceFlavor.")
    resource: str = Field(description="Such as cpu or nvidia.com/gpu.")
    nominal: str = Field(description="The queue's own quota.")
    used: str = Field(description="What is reserved, by anyone.")
    free: str = Field(description="What is left of the queue's own quota.")


class WorkerReport(Model):
    """What multidispatch knows about the MultiKueueCluster of the same name. Only it writes this."""

    health: str = Field(description="Ready, Cordoned, Draining or Unreachable.")
    message: str = Field("", description="What is wrong, if anything.")
    running: int = Field(0, description="Our Workloads that it has admitted.")
    waiting: int = Field(0, description="Our Workloads that wait in its queues.")
    kinds: tuple[str, ...] = Field((), description="The kinds of job that can be sent to it.")
    free: str = Field("", description="Free and total quota by resource, for the table.")
    quotas: tuple[QuotaReport, ...] = Field((), description="Empty if we may not read its queues.")
