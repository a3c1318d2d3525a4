"""How the admin reaches a worker, with their own credentials."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

from multidispatch.cli.connect import Caller, connect


@dataclass(frozen=True)
class WorkerAccess:
    kubeconfig: Path | None
    context: str | None

    @classmethod
    def of(
        cls, cluster: str, file: Path | None, context: str | None, managers_file: Path | None
    ) -> "WorkerAccess":
        return cls(file or managers_file, context or (None if file else cluster))

    def connect(self) -> AbstractAsyncContextManager[Caller]:
        hint = "Name the worker with --worker-context or --worker-kubeconfig."
        return connect(self.kubeconfig, self.context, role="the worker", hint=hint)
