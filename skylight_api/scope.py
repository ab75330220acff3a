"""Who owns data, and whose data a user may see."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from skylight_api.errors import BadRequest, Forbidden
from skylight_api.wording import Text


@dataclass(frozen=True)
class Owner:
    kind: Literal["public", "org", "user"]
    id: str = ""

    @classmethod
    def parse(cls, text: str) -> "Owner":
        match text.partition(":"):
            case ("public", "", ""):
                return PUBLIC
            case ("user", ":", name) if name:
                return cls("user", name)
            case ("org", ":", name) if name:
                return cls("org", name)
        raise BadRequest(
            Text(
                "An owner is user:ID or org:ID, and {!r} is neither.",
                "Un propietario es user:ID u org:ID, y {!r} no es ninguno de los dos.",
            ).format(text[:100])
        )

    @property
    def digest(self) -> str:
        """A hash of the id, which is safe as a folder's name and differs for similar ids."""
        return hashlib.sha256(str(self).encode(errors="surrogatepass")).hexdigest()

    def __str__(self) -> str:
        return f"{self.kind}:{self.id}" if self.id else self.kind


PUBLIC = Owner("public")


@dataclass(frozen=True)
class Viewer:
    user: Owner
    organisations: tuple[Owner, ...] = ()

    @classmethod
    def of(cls, subject: str, claims: Mapping[str, object], org_claim: str) -> "Viewer":
        organisations = sorted(claimed(claims, org_claim))
        return cls(Owner("user", subject), tuple(Owner("org", each) for each in organisations))

    @property
    def owners(self) -> tuple[Owner, ...]:
        """The owners whose data this user may see, from the most public to the most private."""
        return (PUBLIC, *self.organisations, self.user)

    def acting_for(self, text: str) -> Owner:
        """Resolve an owner that the viewer may act for.

        `user` is the viewer, and `org` their only organisation.
        """
        if text == "user":
            return self.user
        if text == "org" and len(self.organisations) == 1:
            return self.organisations[0]
        if text != "org" and (owner := Owner.parse(text)) in self.owners[1:]:
            return owner
        choices = ", ".join(["user", *map(str, self.organisations)])
        raise Forbidden(
            Text(
                "You cannot act for {!r}. The owner can be: {}.",
                "No puede actuar por {!r}. El propietario puede ser: {}.",
            ).format(text[:100], choices)
        )


def claimed(claims: Mapping[str, object], name: str) -> set[str]:
    """Return a claim's values. Providers send text, a list, or an object that is keyed by name."""
    value = claims.get(name)
    values = value if isinstance(value, list | dict) else [value]
    return {str(each) for each in values if type(each) in (str, int) and each != ""}
