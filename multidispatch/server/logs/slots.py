"""A budget of connections to workers. Each buffers a bounded amount, so this bounds our memory."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from multidispatch.server.logs.errors import RefusedError

PER_REPLICA = 128
PER_USER = 48


class Slots:
    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()

    @contextmanager
    def take(self, user: str) -> Iterator[None]:
        if self._taken[user] >= PER_USER:
            message = (
                f"you have {PER_USER} log streams open, which is the limit; close some, or choose one Pod"
            )
            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, message)
        if self._taken.total() >= PER_REPLICA:
            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, "too many log streams are open; try again later")
        self._taken += {user: 1}
        try:
            yield
        finally:
            self._taken -= {user: 1}
