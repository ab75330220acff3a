"""Compares what a citation shows with the figure that it cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mothership.figures.known import Known
from mothership.figures.markdown import Citation
from mothership.figures.moments import Moment
from mothership.figures.numbers import MIN_IDENTIFIER_DIGITS, Number
from mothership.figures.results import Piece
from mothership.figures.units import SHARE, contradicts, unit_of
from mothership.figures.verdicts import Reason
from mothership.figures.words import fold, stems, word_set, words_in
from mothership.receipts import Figure

_NONE = word_set("no none ningun ninguno ninguna")
_DIGIT = re.compile(r"\d")
_IDENTIFIER = re.compile(r"[A-Za-z]{1,4}[-:]?\d[\d-]*")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:[\d:.+-]+(?:Z| UTC)?)?)?|\d\d:\d\d(?::\d\d)?")
_WORD_WITH_DIGIT = re.compile(r"\b[^\W\d]*+\d\w*+")
_TOUCHES_BEFORE = re.compile(r"(?:\w|\d[.,])$")
_TOUCHES_AFTER = re.compile(r"\w|[.,]\d")

Outcome = tuple[int, int, Reason | None]
"""A stretch of the visible text, and what is wrong with it, if anything."""


@dataclass
class Cited:
    """A citation, with the numbers and dates that it holds or touches."""

    citation: Citation
    numbers: list[Number] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)

    def extent(self) -> tuple[int, int]:
        """Return the stretch of the link, with what its numbers and dates have outside it."""
        parts: list[Citation | Number | Moment] = [self.citation, *self.numbers, *self.moments]
        return min(part.start for part in parts), max(part.end for part in parts)


def is_name(figure: Figure | Reason) -> bool:
    """Whether it is free text. Anyone may have chosen that, so it verifies nothing."""
    if not isinstance(figure, Figure) or not isinstance(value := figure.value, str):
        return False
    return not (value.isdecimal() or _IDENTIFIER.fullmatch(value) or _DATE.fullmatch(value))


def compare(cited: Cited, text: str, figure: Figure | Reason) -> Iterator[Outcome]:
    """Judge each figure in a citation. `figure` is what it cites, or why that does not exist."""
    start, end = cited.citation.start, cited.citation.end
    shown = text[start:end]
    says_none = fold(shown).partition(" ")[0] in _NONE
    # In "[un total de 84]" only 84 is meant.
    numbers = [number for number in cited.numbers if not number.spelled] or cited.numbers[-1:]

    if isinstance(figure, Figure) and _is_text(figure.value):
        compare_text = _compare_name if is_name(figure) else _compare_text
        yield from compare_text(cited, text, str(figure.value))
    elif numbers:
        for number in numbers:
            reason = _fault(number, figure) if isinstance(figure, Figure) else figure
            yield number.start, number.end, reason
    elif says_none or _DIGIT.search(shown):
        if not isinstance(figure, Figure):
            yield start, end, figure
        elif says_none and not _DIGIT.search(shown):
            yield start, end, None if figure.value == 0 else "different"
        else:
            yield start, end, "unreadable"


def _is_text(value: int | float | str) -> bool:
    return isinstance(value, str) and not value.isdecimal()


def _fault(number: Number, figure: Figure) -> Reason | None:
    if not number.readable:
        return "unreadable"
    value, unit = figure.value, figure.unit
    if isinstance(value, str) and number.equals(value):
        # An identifier counts nothing, or an area named "480" would verify "480 events".
        labelled = stems(number.before[-2:]) & stems(words_in(fold(figure.label)))
        counts = len(value) < MIN_IDENTIFIER_DIGITS and number.noun and not labelled
        return "wrong_unit" if number.unit or counts else None
    if number.unit == "%" and not unit:
        if isinstance(value, float) and abs(value) <= 1:
            return None if as_share(number).equals(value) else "different"
        if not re.search("%|percent|share", figure.label.lower()) and number.equals(value):
            return "wrong_unit"
    if not number.equals(value):
        return "different"
    return "wrong_unit" if contradicts(number.unit, unit_of(figure)) else None


def as_share(percentage: Number) -> Number:
    """Turn 45% into 0.45."""
    value, step = percentage.value / 100, percentage.step / 100
    return replace(percentage, value=value, step=step, as_count=None, own_unit=SHARE)


def _compare_name(cited: Cited, text: str, name: str) -> Iterator[Outcome]:
    """Yield each word with a digit that the name does not have."""
    own = set(_WORD_WITH_DIGIT.findall(fold(name)))
    for word in _WORD_WITH_DIGIT.finditer(text, *cited.extent()):
        if fold(word[0]) not in own:
            yield word.start(), word.end(), "different"


def _compare_text(cited: Cited, text: str, value: str) -> Iterator[Outcome]:
    """Compare with a date, or with an identifier that has letters."""
    start, end = cited.extent()
    touches = _TOUCHES_BEFORE.search(text, max(0, start - 2), start) or _TOUCHES_AFTER.match(
        text, end
    )
    # The identifier may follow its label, as in "[order A-12]".
    label, _, last = fold(text[start:end]).rpartition(" ")
    month, day = value[5:7], value[8:10]
    spellings = [fold(value), *([f"{day}/{month}", f"{month}/{day}"] if _DATE.match(value) else [])]
    if not touches and fold(text[start:end]) in spellings:
        yield start, end, None
    elif not touches and last == fold(value) and not _DIGIT.search(label):
        yield end - len(last), end, None
    elif cited.moments and not cited.numbers:
        known = Known()
        known.add_pieces([Piece("data", value)])
        for moment in cited.moments:
            yield moment.start, moment.end, None if known.calendar.has(moment) else "different"
    elif _DIGIT.search(text, start, end) or cited.numbers:
        yield start, end, "different"
