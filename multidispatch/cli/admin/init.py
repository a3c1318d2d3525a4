"""What `init` makes on the manager."""

from collections.abc import Mapping
from dataclasses import dataclass

from multidispatch.api import names
from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.resources import ADMISSION_CHECKS, MULTIKUEUE_CONFIGS, Json
from multidispatch.cli import output
from multidispatch.cli.admin.objects import create_missing, print_objects, starter_queues
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError
from multidispatch.overview.checks import SIDE_BY_SIDE


@dataclass(frozen=True)
class Start:
    name: str
    side_by_side: bool
    queue: str | None
    quota: Mapping[str, str]

    @property
    def controller_name(self) -> str:
        return SIDE_BY_SIDE if self.side_by_side else names.MULTIKUEUE

    def export(self, namespace: str) -> None:
        print_objects(self._objects(namespace))

    async def apply(self, caller: Caller) -> None:
        if raw := await caller.client.find(ADMISSION_CHECKS, self.name):
            found = AdmissionCheck.model_validate(raw)
            if (found.controller_name, found.config_name) != (self.controller_name, self.name):
                raise CommandError(
                    f"AdmissionCheck {self.name} has another controller or config. Choose another --name."
                )
        await create_missing(caller.client, self._objects(caller.namespace), "the manager")
        if self.side_by_side:
            output.warn(f"the controller must run with --controller-name {SIDE_BY_SIDE}")
        output.done("next, add a worker with `multidispatch join`")

    def _objects(self, namespace: str) -> list[Json]:
        parameters = {
            "apiGroup": MULTIKUEUE_CONFIGS.group,
            "kind": MULTIKUEUE_CONFIGS.kind,
            "name": self.name,
        }
        return [
            # Kueue refuses an empty list of clusters, but accepts a config with no spec.
            MULTIKUEUE_CONFIGS.new(self.name),
            ADMISSION_CHECKS.new(
                self.name, spec={"controllerName": self.controller_name, "parameters": parameters}
            ),
            *(
                starter_queues(self.name, self.quota, [(namespace, self.queue)], self.name)
                if self.queue
                else ()
            ),
        ]
