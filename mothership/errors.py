"""Every exception that the platform raises on purpose.

Each has a stable `code` and a message for a person. They become HTTP problems, WebSocket error
frames and `RUN_ERROR` events alike, so a message never holds a credential.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from pydantic_core import ValidationError

MAX_LISTED_FAULTS = 2000


class MothershipError(Exception):
    status = 500
    code = "internal"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class SetupError(MothershipError):
    """The machine, the settings or an agent's folder must be fixed before anything can start."""

    code = "setup"


class BadRequest(MothershipError):
    status, code = 400, "bad_request"


class Unauthorized(MothershipError):
    status, code = 401, "unauthorized"


class Forbidden(MothershipError):
    status, code = 403, "forbidden"


class NotFound(MothershipError):
    status, code = 404, "not_found"


class Conflict(MothershipError):
    status, code = 409, "conflict"


class Duplicate(Conflict):
    code = "duplicate"

    def __init__(self) -> None:
        super().__init__("A message with this id is already in the conversation.")


class FileExists(Conflict):
    status, code = 412, "file_exists"


class TooLarge(MothershipError):
    status, code = 413, "too_large"


class NoRoom(TooLarge):
    """An upload does not fit the limits on saved files. Its code names the limit."""


class TooManyRequests(MothershipError):
    status, code = 429, "too_many_requests"

    def __init__(
        self, message: str, *, code: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message, code=code)
        self.retry_after = retry_after


class BadGateway(MothershipError):
    """The model, an upstream or the package index failed."""

    status, code = 502, "bad_gateway"


class NotReached(BadGateway):
    """The request was never sent."""


class SandboxFailed(MothershipError):
    """The sandbox did not start, or its runtime broke the protocol."""

    status, code = 502, "sandbox_failed"


class RestoreFailed(SandboxFailed):
    """The saved files could not be put into a new sandbox. They are still saved."""

    code = "restore_failed"


class Unavailable(MothershipError):
    """Something that the platform depends on is down. The same call may work later."""

    status, code = 503, "unavailable"


class Unreachable(Unavailable):
    """A sandbox's runtime does not answer."""

    code = "sandbox_unreachable"


class Refused(MothershipError):
    """Raised by the client: the broker answered with this error."""

    def __init__(self, message: str, *, code: str, status: int) -> None:
        super().__init__(message, code=code)
        self.status = status


class Invalid(Protocol):
    """A validation error of pydantic's or of FastAPI's."""

    def errors(self) -> Sequence[Mapping[str, Any]]: ...


def describe(error: Invalid) -> str:
    """Name the first few fields that pydantic found wrong, without repeating their values."""
    # Listing them makes several objects for each, however few are then used.
    if isinstance(error, ValidationError) and error.error_count() > MAX_LISTED_FAULTS:
        return f"{error.error_count():,} fields are wrong or unknown"
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"]))[:100], problem["msg"][:200]]))
        for problem in error.errors()[:5]
    )


@contextlib.contextmanager
def explaining(failure: str, kind: Callable[[str], Exception] = SetupError) -> Iterator[None]:
    """Raise the system's error, or pydantic's, as one sentence: the failure, then its cause."""
    try:
        yield
    except OSError as error:
        raise kind(f"{failure}: {error.strerror}.") from None
    except ValidationError as error:
        raise kind(f"{failure}: {describe(error)}") from None
