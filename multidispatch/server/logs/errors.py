"""A request that gets no logs."""

from http import HTTPStatus

from aiohttp import web

NOT_YET = HTTPStatus.CONFLICT
"""The job has no log now, but may have one soon."""


class RefusedError(Exception):
    """The message is for the caller, and says what to do."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self) -> web.Response:
        status = {
            "apiVersion": "v1",
            "kind": "Status",
            "status": "Failure",
            "code": self.status.value,
            "reason": self.status.phrase.replace(" ", ""),
            "message": str(self),
        }
        return web.json_response(status, status=self.status)
