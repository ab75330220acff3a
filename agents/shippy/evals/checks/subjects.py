"""Tells whether an answer speaks of the period, area, flags and vessels that were asked about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime

from mothership.evals import Scene

from . import mentions
from .arguments import period_days
from .mentions import Days, has
from .reference import Json, Question, Reference, first_page
from .wording import plain

AREA_TYPES = (["eez"], ["mpa", "area"])
"""Each is looked up on its own, so that a long list of reserves cannot crowd out the zones."""


@dataclass(frozen=True)
class Naming:
    """What a text names in one respect, such as its period."""

    right: bool = False
    other: str | None = None
    """Something else that it names, if anything."""

    @property
    def wrong(self) -> str | None:
        """What it names in place of the right thing."""
        return None if self.right else self.other


@dataclass(frozen=True)
class Subject:
    """What a question is about, as patterns for plain texts."""

    days: Days | None
    today: date
    incidental_days: set[date]
    """Those that an answer may name for other reasons: the period's ends, the cutoff and today."""
    areas: dict[str, str]
    """By id."""
    other_areas: re.Pattern[str] | None
    flags: list[str]

    @classmethod
    async def of(cls, question: Question, reference: Reference, scene: Scene) -> "Subject":
        today = scene.began.astimezone(question.tz).date()
        days = period_days(question.period, today) if question.period else None
        moments = [reference.query.get("from"), reference.query.get("to")]
        moments.append((reference.provenance["coverage"] or {}).get("cutoff"))
        incidental = {datetime.fromisoformat(each).date() for each in moments if each}
        own, others = await _regions(question, reference, scene)
        elsewhere = "|".join(mentions.area_pattern(each, loosely=False) for each in others)
        return cls(
            days=days,
            today=today,
            incidental_days={today, scene.began.date(), *(days or ()), *incidental},
            areas={each["id"]: mentions.area_pattern(each, loosely=True) for each in own},
            other_areas=re.compile(rf"(?<!\w)(?:{elsewhere})") if elsewhere else None,
            flags=[mentions.country_pattern(each) for each in question.flags],
        )

    @property
    def respects(self) -> list[Callable[[str], Naming]]:
        return [self.period, self.area, self.flag]

    def period(self, text: str) -> Naming:
        if not self.days:
            return Naming()
        named = mentions.dates_in(text) + mentions.relative_periods_in(text, self.today)
        right = self.days in named or {(day, day) for day in self.days} <= set(named)
        others = self._other_periods(text)
        return Naming(right, "the period from {} to {}".format(*others[0]) if others else None)

    def lies_inside(self, text: str) -> bool:
        """Say whether the text names only days of the period, though perhaps not all of them."""
        first, last = self.days or (date.min, date.max)
        return all(first <= start <= end <= last for start, end in self._other_periods(text))

    def _other_periods(self, text: str) -> list[Days]:
        incidental = {(day, day) for day in self.incidental_days}
        named = [each for each in mentions.dates_in(text) if each not in incidental]
        named += mentions.relative_periods_in(text, self.today)
        return [each for each in named if each != self.days]

    def area(self, text: str) -> Naming:
        other = self.other_areas.search(text) if self.other_areas else None
        right = any(has(words, text) for words in self.areas.values())
        return Naming(right, f"the area {other[0]!r}" if other else None)

    def without_areas(self, text: str) -> str:
        for words in self.areas.values():
            text = re.sub(rf"(?<!\w)(?:{words})", "", text)
        return text

    def flag(self, text: str) -> Naming:
        if not self.flags:
            return Naming()
        named = mentions.flags_in(text)
        others = [each for each in named if not re.match("|".join(self.flags), each)]
        return Naming(len(others) < len(named), f"the flag {others[0]!r}" if others else None)


async def _regions(
    question: Question, reference: Reference, scene: Scene
) -> tuple[list[Json], list[Json]]:
    """Return the regions that the question names, and those that an answer must not put there.

    An outline or a circle has no name, so an answer may describe it by any region that it touches.
    """
    ids = set(reference.query.get("regions", []))
    drawn = question.model_dump(
        mode="json", include={"geometry", "near", "radius"}, exclude_none=True
    )
    if not ids and not drawn:
        return [], []
    place = {"regions": sorted(ids)} if ids else drawn
    own = await first_page(scene, "regions/search", place)
    known = [e for t in AREA_TYPES for e in await first_page(scene, "regions/search", {"types": t})]
    # A name of one word, such as "Bank", is too easily part of something else.
    others = [each for each in known if each not in own and " " in plain(each["name"])]
    return own, others
