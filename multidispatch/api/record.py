"""The two annotations in which we keep all that must last."""

from enum import StrEnum
from functools import lru_cache
from typing import Self

from pydantic import AwareDatetime, ValidationError

from multidispatch.api.model import Model

KEPT_ATTEMPTS = 8


class Reason(StrEnum):
    """Why an attempt on a worker ended without a result."""

    MANAGER_EVICTED = "EvictedOnManager"
    WORKER_EVICTED = "EvictedOnWorker"
    DELETED = "DeletedOnWorker"
    REFUSED = "Refused"
    PASSED_OVER = "PassedOver"
    NOT_STARTED = "NotStarted"
    LOST = "WorkerLost"
    DRAINED = "Drained"


class Stored(Model):
    def encode(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_defaults=True)

    @classmethod
    @lru_cache(maxsize=1024)  # The same text comes with each of an object's events.
    def decode(cls, text: str | None) -> Self | None:
        try:
            return cls.model_validate_json(text) if text else None
        except ValidationError:
            return None

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Ending(Stored):
    reason: str
    message: str


class Run(Stored):
    """The one place where the job may be running."""

    cluster: str
    copy_uid: str
    """Empty for a run taken over from Kueue whose copy we have not seen yet."""
    check: str
    origin: str
    lost_since: AwareDatetime | None = None
    ending: Ending | None = None
    """Set once we have decided to stop the run, so that neither a restart nor a recovery undoes that."""


class Attempt(Stored):
    cluster: str
    copy_uid: str = ""
    """Empty if the cluster refused the offer itself, so that the job never got there."""
    ended: AwareDatetime
    reason: str
    message: str
    failures: int = 0
    """How many times in a row this cluster has failed this job."""


class Record(Stored):
    """On the manager's Workload. It outlives `clusterName`, which every eviction erases."""

    run: Run | None = None
    attempts: tuple[Attempt, ...] = ()
    waiting_since: AwareDatetime | None = None
    """Keeps a deadline running when a worker wins the job and then fails to start it."""
    offered_again: str | None = None
    """A former winner that may hold an offer, under which a late create could start the job."""

    def after(self, *attempts: Attempt) -> "Record":
        return self.but(attempts=(*self.attempts, *attempts)[-KEPT_ATTEMPTS:])

    def last_attempts(self) -> dict[str, Attempt]:
        return {one.cluster: one for one in self.attempts if one.reason != Reason.PASSED_OVER}


NO_RECORD = Record()


class Source(Stored):
    """On every object that we create on a worker: whose it is, and what it is a copy of."""

    manager: str
    cluster: str
    uid: str
    kind: str
    name: str
    """With `kind`, the job that the object belongs to."""
    spec: str = ""
    """A digest of those parts of the source that the copy must keep up with."""
