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
from mothership.errors import TooManyRequests as TooManyRequests
from mothership.errors import Unavailable as Unavailable
from mothership.errors import describe as describe
from skylight_api.wording import Text


class BadGeometry(BadRequest):
    code = "bad_geometry"


class TangledGeometry(BadGeometry):
    """An outline is too tangled to repair."""

    @classmethod
    def because(cls, cause: Text) -> "TangledGeometry":
        problem = Text(
            "The outline is too tangled: {}. Redraw it, or split it.",
            "El contorno está demasiado enredado: {}. Dibújelo de nuevo o divídalo.",
        )
        return cls(problem.format(cause))


class BadFile(BadRequest):
    """A file cannot be loaded. The message names it, the cause, and any flag that settles it."""

    code = "bad_file"


class Unresolved(MothershipError):
    """A name stands for nothing, or for several things. The search is not made."""

    status = 422

    def __init__(
        self,
        message: Text,
        *,
        code: str,
        field: str,
        given: str,
        candidates: Sequence[Mapping[str, str]] = (),
    ) -> None:
        """`given` is the name, and `field` the query's field that had it."""
        super().__init__(message, code=code)
        self.field, self.given, self.candidates = field, given, candidates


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


class BucketFailed(BadStore):
    """The store's bucket did not answer, or refused."""

    status, code = 503, "bucket_failed"
