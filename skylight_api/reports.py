"""The report that a load gives for each file."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import with_config

from skylight_api.reading.contents import Contents, Finding
from skylight_api.store.manifest import Load, PositionTime

Kind = Literal["positions", "detections", "boundaries"]


@with_config(use_attribute_docstrings=True)
@dataclass(frozen=True)
class FileReport:
    name: str
    """The file's name, with the member's if it came from an archive."""
    same_as: int | None = None
    """The load that was made from this very file. It was not read again."""
    number: int | None = None
    """The new load."""
    kind: Kind | None = None
    """What it holds."""
    layout: str | None = None
    """The kind of file."""
    rows: int = 0
    """Those that were read: the added, the repeated, the details and the unusable."""
    added: int = 0
    """Positions, detections or boundaries that the owner did not have."""
    repeated: int = 0
    """Those that it had, or that the file has twice."""
    details: int = 0
    """Rows that describe a vessel and have no position."""
    replaces: list[int] = field(default_factory=list)
    """Earlier loads of a file of this name, whose positions it all has."""
    outranked: int = 0
    """Added boundaries that are not used, since they are coarse and a detailed one is there."""
    coarse: int = 0
    """Added boundaries that are coarse."""
    first: PositionTime | None = None
    """Its first position, in UTC."""
    last: PositionTime | None = None
    """Its last position, in UTC."""
    unusable: list[Finding] = field(default_factory=list)
    """Rows that were left out."""
    adjusted: list[Finding] = field(default_factory=list)
    """Rows that were changed."""
    notes: list[str] = field(default_factory=list)
    """What was assumed about the whole file, such as the zone of its times."""

    @classmethod
    def of(cls, contents: Contents, load: Load, kind: Kind, *, added: int) -> "FileReport":
        return cls(
            name=contents.name,
            number=load.number,
            kind=kind,
            layout=contents.layout,
            rows=contents.rows,
            added=added,
            repeated=contents.usable - added,
            details=contents.details,
            first=load.first,
            last=load.last,
            unusable=contents.unusable,
            adjusted=contents.adjusted,
            notes=contents.notes,
        )

    def lines(self) -> list[str]:
        if self.same_as:
            return [f"{self.name}: already loaded, as load {self.same_as}. Nothing changed."]
        outcome = f"load {self.number}" + "".join(f", in place of load {n}" for n in self.replaces)
        figures = {
            "rows read": self.rows,
            f"{self.kind} added": self.added,
            "of them are not used, since a more detailed outline is loaded": self.outranked,
            "are coarse outlines, and results that use them will say so": self.coarse,
            "repeated what is already there": self.repeated,
            "kept as details of a vessel, with no position": self.details,
        }
        span = (
            f", {self.first:%Y-%m-%d %H:%M} to {self.last:%Y-%m-%d %H:%M} UTC" if self.first else ""
        )
        return [
            f"{self.name}: {outcome} ({self.layout}{span})",
            *(f"{count:>12,} {what}" for what, count in figures.items() if count),
            *(line for each in self.unusable for line in _finding("left out", each)),
            *(line for each in self.adjusted for line in _finding("adjusted", each)),
            *(f"{'note:':>12} {note}" for note in self.notes),
        ]


def _finding(fate: str, finding: Finding) -> list[str]:
    examples = [f"{'':15}{example}" for example in finding.examples]
    return [f"{finding.count:>12,} {fate}: {finding.reason}", *examples]
