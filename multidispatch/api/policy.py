"""DispatchPolicy. Its CRD is generated from these models, so the descriptions here are what users read."""

from enum import StrEnum
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, ValidationError, model_validator

from multidispatch.api.model import Duration, Model, Rule, StrictModel
from multidispatch.api.multikueue import Object
from multidispatch.api.objects import one_line
from multidispatch.api.selectors import LabelSelector, Match


class Strategy(StrEnum):
    BEST_FIT = "BestFit"
    ALL_AT_ONCE = "AllAtOnce"
    INCREMENTAL = "Incremental"
    EXTERNAL = "External"


class Scoring(StrEnum):
    CONFIG_ORDER = "ConfigOrder"
    SPREAD = "Spread"
    PACK = "Pack"


class OnWorkerLost(StrEnum):
    RETRY = "Retry"
    WAIT = "Wait"


class QuotaManagement(StrEnum):
    MANUAL = "Manual"
    AUTOMATED = "Automated"


Interval = Annotated[Duration, Field(ge=1)]


class BestFit(StrictModel):
    scoring: Scoring = Field(Scoring.CONFIG_ORDER, description="How to choose among clusters that have room.")
    widen_after: Interval = Field(10.0, description="How long an offer may go unanswered before the next.")
    queues: int = Field(
        3, ge=1, le=19, description="In how many queues a job waits when no cluster has room."
    )


class Incremental(StrictModel):
    step: int = Field(3, ge=1, le=20, description="How many more clusters get an offer each time.")
    interval: Interval = Field(300.0, description="The time between two steps.")


class OrchestratedPreemption(StrictModel):
    interval: Interval = Field(300.0, description="The time before the next cluster may preempt as well.")


class WorkerLost(StrictModel):
    policy: OnWorkerLost | None = Field(None, description="Retry moves the job, and Wait never does.")
    timeout: Interval | None = Field(None, description="How long a worker may be unreachable under Retry.")


class Tier(StrictModel):
    name: str = Field(min_length=1, max_length=63, description="Shown to users who wait for this tier.")
    clusters: Match = Field(default_factory=Match, description="A cluster is in the first tier that matches.")
    after: Duration = Field(0.0, description="How long a job waits before it may use this tier.")


class Access(StrictModel):
    namespaces: Match = Field(description="These namespaces of the manager...")
    clusters: Match = Field(description="...may use these clusters.")


class NamespaceTemplate(StrictModel):
    cluster_queue: str = Field(
        min_length=1,
        max_length=253,
        description="The ClusterQueue behind a new LocalQueue. {cluster} stands for the worker's name.",
    )
    labels: dict[str, str] = Field(default_factory=dict, description="Labels for a new namespace.")
    annotations: dict[str, str] = Field(default_factory=dict, description="Annotations for a new namespace.")

    def cluster_queue_on(self, cluster: str) -> str:
        return self.cluster_queue.replace("{cluster}", cluster)


class Follow(StrictModel):
    namespace: NamespaceTemplate | None = Field(
        None,
        description="Creates a missing namespace and LocalQueue before the offer. Neither is ever deleted.",
    )
    config_maps: bool = Field(False, description="Sends the ConfigMaps that a job's Pods refer to.")
    secrets: bool = Field(
        False,
        description="Sends the Secrets that they refer to, if labelled multidispatch.dev/propagate=true.",
    )


class PolicySpec(StrictModel):
    rules: ClassVar = [
        Rule(
            "!has(self.tiers) || size(self.tiers) == 0 || self.strategy != 'External'",
            "tiers have no effect with the External strategy; remove one of the two",
        ),
        Rule(
            "!has(self.tiers) || self.tiers.all(t, self.tiers.exists_one(u, u.name == t.name))",
            "each tier needs a name of its own",
        ),
        Rule(
            "!has(self.deadline) || !has(self.tiers)"
            " || self.tiers.all(t, duration(t.after) < duration(self.deadline))",
            "deadline must be longer than every tier's wait, or that tier is never used",
        ),
    ]

    strategy: Strategy = Field(Strategy.BEST_FIT, description="Which clusters are offered a job, and when.")
    best_fit: BestFit = Field(default_factory=BestFit, description="Tunes the BestFit strategy.")
    incremental: Incremental = Field(
        default_factory=Incremental, description="Tunes the Incremental strategy."
    )
    orchestrated_preemption: OrchestratedPreemption | None = Field(
        None,
        description="If present, offers carry a preemption gate that is opened on one cluster at a time. "
        "Workers need Kueue's MultiKueueOrchestratedPreemption feature.",
    )
    worker_lost: WorkerLost = Field(
        default_factory=WorkerLost,
        description="Overrides the controller's settings for an unreachable worker.",
    )
    cluster_selector: LabelSelector | None = Field(
        None, description="MultiKueueClusters to use after those that the MultiKueueConfig lists."
    )
    tiers: tuple[Tier, ...] = Field(
        (),
        max_length=10,
        description="Earlier tiers are preferred. With tiers, a cluster in none is not used.",
    )
    access: tuple[Access, ...] = Field(
        (), max_length=100, description="With any rule here, a namespace may use only what its rules allow."
    )
    deadline: Interval | None = Field(
        None, description="Rejects a job that no cluster takes within this time."
    )
    retain_finished: Duration = Field(0.0, description="How long a finished job stays on its worker.")
    follow: Follow = Field(default_factory=Follow, description="What is created on a worker for a job.")
    quota_management: QuotaManagement = Field(
        QuotaManagement.MANUAL, description="Automated keeps the manager's quota at the sum of the workers'."
    )

    @model_validator(mode="after")
    def _same_rules_for_settings(self) -> Self:
        holds = (
            not self.tiers or self.strategy is not Strategy.EXTERNAL,
            len({tier.name for tier in self.tiers}) == len(self.tiers),
            self.deadline is None or all(tier.after < self.deadline for tier in self.tiers),
        )
        for rule, held in zip(self.rules, holds, strict=True):
            if not held:
                raise ValueError(rule.message)
        return self


class Condition(Model):
    type: str = Field(description="What the condition is about.")
    status: str = Field(description="True or False.")
    reason: str = Field(description="The cause, in one word.")
    message: str = Field(description="The cause, for people.")
    last_transition_time: str = Field(description="When the status last changed.")
    observed_generation: int | None = Field(None, description="The generation that this describes.")


class PolicyStatus(Model):
    clusters: int | None = Field(None, description="How many clusters are listed or selected.")
    conditions: tuple[Condition, ...] = Field((), description="Active says whether the policy is in force.")


class DispatchPolicy(Object):
    """Says how jobs are placed for the MultiKueueConfig of the same name."""

    spec: PolicySpec
    problem: str | None = None
    """Why the stored spec cannot be used, as when the CRD is newer than we are."""
    cluster_count: int | None = None

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "DispatchPolicy":
        known = {"spec": {}, **raw, "clusterCount": raw.get("status", {}).get("clusters")}
        try:
            return cls.model_validate(known)
        except ValidationError as invalid:
            faults = (f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in invalid.errors())
            return cls.model_validate(known | {"spec": {}, "problem": one_line("; ".join(faults))})
