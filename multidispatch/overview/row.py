"""The base of everything that is shown."""

from multidispatch.api.model import Model
from multidispatch.api.resources import Json


class Row(Model):
    def as_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True)
