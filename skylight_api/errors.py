"""Every error that this service raises on purpose: the platform's general ones, and its own."""

from collections.abc import Mapping, Sequence

from mothership.errors import BadGateway as BadGateway
from mothership.errors import BadRequest as BadRequest
from mothership.errors import Conflict as Conflict
from mothership.errors import Forbidden as Forbidden
from mothership.errors import MothershipError as MothershipError
from mothership.errors import NotFound as NotFound
from mothership.errors import Refused as Refused
from mothership.errors import SetupError as SetupError
from mothership.errors import TooLarge as TooLarge
from mothership.errors import Unavailable as Unavailable
from mothership.errors import describe as describe


class BadGeometry(BadRequest):
    code = "bad_geometry"


class TangledGeometry(BadGeometry):
    """An outline is too tangled to repair. The argument is the cause, without a full stop."""

    def __str__(self) -> str:
        return f"The outline is too tangled: {self.args[0]}. Redraw it, or split it."


class BadFile(BadRequest):
    """A file cannot be loaded. The message names it, the cause, and any flag that settles it."""

    code = "bad_file"


class Unresolved(MothershipError):
    """A name stands for nothing, or for several things. The search is not made."""

    status = 422

    def __init__(
        self, message: str, *, code: str, candidates: Sequence[Mapping[str, str]] = ()
    ) -> None:
        super().__init__(message, code=code)
        self.candidates = candidates


class TooManyResults(MothershipError):
    status, code = 422, "too_many_results"


class Unanswerable(MothershipError):
    """The source has no way to answer this, which is not the same as finding nothing."""

    status, code = 422, "unanswerable"


class ResultsChanged(Conflict):
    code = "results_changed"


class NotLinked(MothershipError):
    """The user has no usable Skylight account here. The message says how to link one."""

    status, code = 409, "not_linked"


class BadStore(MothershipError):
    code = "bad_store"
