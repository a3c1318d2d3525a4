"""Whether we can see what a worker holds."""

import time
from enum import Enum, auto
from typing import NamedTuple


class Reach(Enum):
    CONNECTING = auto()
    """We do not know yet, so nothing may be concluded."""
    UP = auto()
    DOWN = auto()


class Health(NamedTuple):
    reach: Reach
    since: float
    message: str = ""
    down_since: float | None = None
    """The first failure since it was last up. Reconnecting with new credentials does not reset it."""

    def then(self, reach: Reach, message: str = "") -> "Health":
        now = time.time()
        down_since = None if reach is Reach.UP else self.down_since or (now if reach is Reach.DOWN else None)
        return Health(reach, self.since if reach is self.reach else now, message, down_since)


UNKNOWN = Health(Reach.CONNECTING, 0.0, "connecting")
