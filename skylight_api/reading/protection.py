"""What the World Database on Protected Areas (WDPA) says of a site, or of one of its parcels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Realm = Literal["marine", "coastal", "terrestrial"]
NoTake = Literal["all", "part", "none"]

NO_TAKE_ZONE = "no-take"
"""After a site's number, the id of all its no-take parcels together."""


@dataclass(frozen=True)
class Protection:
    """A value that the database does not report is None."""

    site: str
    """The site's number."""
    parcel: str | None = None
    """The parcel's id. It is the site's number for a whole site, and None if the file has none."""
    status: str | None = None
    realm: Realm | None = None
    no_take: NoTake | None = None
    site_type: str | None = None

    @property
    def is_part(self) -> bool:
        return self.parcel not in (None, self.site)

    @classmethod
    def of_all(cls, parts: Sequence["Protection"], parcel: str | None) -> "Protection":
        """Describe several parts of one site together, under the id `parcel`."""
        realms = {each.realm for each in parts} - {None}
        no_takes = {each.no_take for each in parts}
        no_take: NoTake | None = "part" if no_takes & {"all", "part"} else None
        return cls(
            site=parts[0].site,
            parcel=parcel,
            status=_listed([each.status for each in parts]),
            realm="coastal" if len(realms) > 1 else next(iter(realms), None),
            no_take=no_takes.pop() if len(no_takes) == 1 else no_take,
            site_type=_listed([each.site_type for each in parts]),
        )


def _listed(values: Sequence[str | None]) -> str | None:
    return ", ".join(sorted({word for each in values if each for word in each.split(", ")})) or None
