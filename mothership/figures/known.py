"""Indexes the values, dates, names and sentences that a conversation holds."""

import contextlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from mothership.figures import words
from mothership.figures.dates import Calendar
from mothership.figures.moments import read_moments
from mothership.figures.numbers import MAX_DIGITS, Notation, Number, read_numbers, without_links
from mothership.figures.results import Piece
from mothership.figures.sentences import Sentences
from mothership.figures.units import THINGS, contradicts, unit_at, unit_named, unit_of
from mothership.receipts import Receipt

MAX_SENTENCE_CHARS = 200_000
"""Of different names, notes and warnings with digits. Later ones cannot be repeated."""

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d)?")
_WORD_JUST_BEFORE = re.compile(r"\b([^\W\d]+)(?:[.°]{0,2} ?#?|:)$")
_ASKS_FOR_A_COUNT = re.compile(r"\b(?:how many|number of|count|cuant[oa]s|numero de|cuenta)\b")
_CITED_NAME = re.compile(r"\]\(receipt:\w+#(\w{1,64})")
_PREFIXED_ID = re.compile(r"\b([a-z]++)(?::|%3a)(\d{1,28})\b")
_DIGIT = re.compile(r"\d")


class Values:
    """The counts and measures of one unit, searched by bisection."""

    def __init__(self) -> None:
        self._counts: set[Decimal] = set()
        self._measures: set[Decimal] = set()
        self._sorted: tuple[list[Decimal], list[Decimal]] | None = None

    def add(self, value: Decimal, is_count: bool) -> None:
        (self._counts if is_count else self._measures).add(value)
        self._sorted = None

    def has(self, number: Number) -> bool:
        if not number.readable:
            return False
        exact = number.value in self._counts or number.value in self._measures
        if exact or number.as_count in self._counts:
            return True
        if self._sorted is None:
            self._sorted = sorted(self._counts), sorted(self._measures)
        counts, measures = self._sorted
        if any(map(number.states_count, _nearest(counts, number.value))):
            return True
        nearest = _nearest(measures, number.value)
        if number.unit or number.hedge or number.step != 1:
            return any(number.states_measure(measure, coarsely=False) for measure in nearest)
        # Some measure rounds to almost any whole number, so "6 orders" must not rest on 6.38.
        counts_things = number.noun and not unit_at(number.noun, 0)
        if counts_things or abs(number.value) < 10:
            return False
        return any(abs(measure - number.value) * 2 <= 1 for measure in nearest)


def _nearest(values: list[Decimal], value: Decimal) -> list[Decimal]:
    index = bisect_left(values, value)
    return values[max(0, index - 1) : index + 1]


class Known:
    """All that an uncited figure can rest on."""

    def __init__(self) -> None:
        self.calendar = Calendar()
        self.warnings = Sentences(strict=True)
        self.notes = Sentences(strict=False)
        self.counted: set[str] = set()
        """The stems of what the data counts, and of what the user asked to be counted."""
        self.subjects: set[str] = set()
        """Those, and the stems of the user's other words."""
        self._values: defaultdict[str | None, Values] = defaultdict(Values)
        """By unit, where that is known."""
        self._already_read: set[Piece] = set()
        self._sentence_chars = 0
        self._names: set[tuple[str, Decimal]] = set()

    def has_value(self, number: Number) -> bool:
        """Whether it states a value whose unit it does not contradict."""
        unit = number.unit
        if not unit and number.step >= 1 and words.stem(number.noun or "") in self.counted:
            unit = unit_at(number.noun or "", 0) or THINGS
        return any(
            values.has(number)
            for known, values in self._values.items()
            if not contradicts(unit, known)
        )

    def is_part_of_a_name(self, number: Number, text: str) -> bool:
        return (_word_of_name(number, text), number.value) in self._names

    def add_question(self, text: str) -> None:
        folded = words.fold(text)
        self._add_values(self._read(text, Notation.of(folded)))
        self.subjects |= words.stems(words.words_in(folded))
        for asked in _ASKS_FOR_A_COUNT.finditer(folded):
            plurals = filter(words.is_plural, words.words_after(folded, asked.end()))
            self._add_counted(next(plurals, ""))

    def add_pieces(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            kind, content = piece
            if kind != "number":
                # Results repeat their keys, their warnings and many of their values.
                if piece in self._already_read:
                    continue
                self._already_read.add(piece)
            if kind == "number":
                self._add_json_number(*content)
            elif kind == "field":
                self._add_counted(content.replace("_", " "))
            elif kind == "period":
                with contextlib.suppress(ValueError):
                    self.calendar.add_period(*map(datetime.fromisoformat, content))
            elif kind == "data":
                self._add_values(self._read(content))
            else:
                self._add_sentence(kind, content)

    def add_receipt(self, receipt: Receipt) -> None:
        pieces = []
        labels = [receipt.title]
        for _, figure in receipt.citable():
            labels += [figure.label.partition(":")[0], figure.unit or ""]
            if not isinstance(figure.value, str):
                pieces.append(Piece("number", (figure.value, unit_of(figure))))
            else:
                is_name = any(map(str.isalpha, _TIMESTAMP.sub("", figure.value)))
                pieces.append(Piece("name" if is_name else "data", figure.value))
        caption = [receipt.table.caption] if receipt.table and receipt.table.caption else []

        def translated(texts: Iterable[str]) -> list[str]:
            tables = receipt.translations.values()
            return [*texts, *(table[text] for text in texts for table in tables if text in table)]

        notes = translated([*receipt.boundaries, *receipt.sources, *labels])
        pieces += [Piece("note", text) for text in notes]
        pieces += [Piece("warning", text) for text in translated(receipt.warnings)]
        pieces += [Piece("data", text) for text in (*receipt.filters, *caption, receipt.link or "")]
        pieces += [Piece("field", label) for label in translated(labels)]
        self.add_pieces(pieces)

        start, end = (receipt.period.start, receipt.period.end) if receipt.period else (None, None)
        for instant in filter(None, (start, end, receipt.cutoff)):
            self.calendar.add_instant(instant)
        if start and end:
            self.calendar.add_period(start, end)

    def _read(self, text: str, notation: Notation | None = None) -> list[Number]:
        """Add the text's dates and times, and return its numbers."""

        def take_instant(found: re.Match[str]) -> str:
            with contextlib.suppress(ValueError):
                self.calendar.add_instant(datetime.fromisoformat(found[0]))
            return "|" * len(found[0])

        text = _TIMESTAMP.sub(take_instant, text)
        if not text.strip("|"):
            return []
        folded = words.fold(text)
        if "://" in folded:
            self._names |= {(word, Decimal(id)) for word, id in _PREFIXED_ID.findall(folded)}
        moments, unread = read_moments(text, without_links(folded))
        for moment in moments:
            self.calendar.add(moment)
        return read_numbers(text, folded, unread, notation or _notation_of_output(folded))

    def _add_values(self, numbers: list[Number]) -> None:
        for number in numbers:
            if number.readable and not _is_an_article(number):
                # Other text does not show a unit for sure: "events 12 hours 53.5".
                cited = _CITED_NAME.match(number.folded, number.end)
                values = self._values[cited and unit_named(cited[1], number.step >= 1)]
                values.add(number.value, is_count=number.step >= 1)
                if number.as_count:
                    values.add(number.as_count, is_count=True)
                if number.text.isdecimal() and 1900 <= number.value < 2100:
                    self.calendar.years.add(int(number.value))

    def _add_json_number(self, value: int | float, unit: str | None) -> None:
        if abs(value) < 10**MAX_DIGITS:  # Nor is it infinite, or not a number.
            self._values[unit].add(Decimal(repr(value)), is_count=isinstance(value, int))

    def _add_counted(self, text: str) -> None:
        stems = words.stems(words.words_in(words.fold(text)))
        self.counted |= stems
        self.subjects |= stems

    def _add_sentence(self, kind: str, text: str) -> None:
        if not _DIGIT.search(text) or self._sentence_chars + len(text) > MAX_SENTENCE_CHARS:
            return
        self._sentence_chars += len(text)
        numbers = [number for number in self._read(text) if number.unit or not number.spelled]
        (self.warnings if kind == "warning" else self.notes).add(numbers)
        if kind != "warning":
            named = ((_word_of_name(number, text), number.value) for number in numbers)
            self._names |= {(word, value) for word, value in named if word}


def _is_an_article(number: Number) -> bool:
    """Whether it is "un", or the "one" of "one of them". That of "one raft" is a number."""
    if not number.spelled or number.value != 1:
        return False
    return number.text.lower() != "one" or not any(map(words.is_content, number.after[:1]))


def _notation_of_output(folded: str) -> Notation:
    """Return a program's notation, unless the text is Spanish prose with no decimal point."""
    prose = Notation.of(folded) if words.language_of(folded) == "es" else Notation()
    return Notation(prose.language, ".", prose.certain and prose.decimal_mark == ".", False)


def _word_of_name(number: Number, text: str) -> str | None:
    """Return the word just before it, if they look like one name: "Route 718" or "zone:8424"."""
    found = _WORD_JUST_BEFORE.search(text, max(0, number.start - 30), number.start)
    is_name = found and (found[1][0].isupper() or found[0].endswith(":"))
    return words.fold(found[1]) if found and is_name else None
