"""Everything that can go wrong with a request, as our own errors."""

from http import HTTPStatus

NO_MESSAGE = "the request failed"
"""Stands in for the message of an answer that is not a Status."""


class KubeError(Exception):
    """A request failed."""


class UnreachableError(KubeError):
    """No usable answer came. A write that ends this way may still have happened."""


class CredentialError(KubeError):
    """Credentials could not be read or produced. The message never quotes them."""


class ApiError(KubeError):
    """The server answered with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{message} (HTTP {status})")
        self.status = status
        self.message = message

    @property
    def is_refusal(self) -> bool:
        """Whether the server judged the request itself, so that repeating it will not help."""
        return self.status in (
            HTTPStatus.BAD_REQUEST,
            HTTPStatus.FORBIDDEN,
            HTTPStatus.NOT_FOUND,
            HTTPStatus.METHOD_NOT_ALLOWED,
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            HTTPStatus.UNPROCESSABLE_ENTITY,
        )


class ForbiddenError(ApiError):
    """RBAC, a quota or an admission policy said no."""


class NotFoundError(ApiError):
    """The object, its namespace or its whole kind does not exist."""


class ConflictError(ApiError):
    """A precondition failed, or the name is taken."""


class ExpiredError(ApiError):
    """The resourceVersion or page token is too old."""


def error_for(status: int, message: str) -> ApiError:
    by_status = {403: ForbiddenError, 404: NotFoundError, 409: ConflictError, 410: ExpiredError}
    return by_status.get(status, ApiError)(status, message)
