"""Recognises an answer that repeats a warning or a note, whose numbers are no values."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise

from mothership.figures import words
from mothership.figures.numbers import MIN_IDENTIFIER_DIGITS, Number

_MAX_PAIR_GAP = 40


class Sentences:
    """The numbers of warnings or notes, each with its words, so that a repetition is recognised."""

    def __init__(self, strict: bool) -> None:
        self._strict = strict
        """Whether "fishing in 6 squares" is a finding, though a sentence has "6 squares"."""
        self.values: set[Decimal] = set()
        self._contexts: defaultdict[tuple[Decimal, str], set[str]] = defaultdict(set)
        self._pairs: set[tuple[Decimal, Decimal]] = set()

    def add(self, numbers: list[Number]) -> None:
        for number in numbers:
            if not number.spelled:
                self.values.add(number.value)
            self._contexts[number.value, _noun(number)] |= _context(number)
        self._pairs |= {(a.value, b.value) for a, b in pairwise(numbers) if _are_close(a, b)}

    def are_repeated_by(
        self, number: Number, neighbours: Iterable[Number], subjects: set[str]
    ) -> bool:
        """Whether the number is used as one of the sentences uses it.

        `subjects` are the words for what the conversation counts. A number with such a word reads
        as a finding, so it must share a further word or number with the sentence.
        """
        if number.value in self.values and _is_distinctive(number):
            return True
        noun, own = _noun(number), _context(number)
        context = self._contexts.get((number.value, noun), set())
        # Even a translation keeps the two numbers of "4 of the 197 squares" together.
        pairs = (sorted((number, other), key=lambda each: each.start) for other in neighbours)
        paired = any((a.value, b.value) in self._pairs and _are_close(a, b) for a, b in pairs)
        shared = (context & own) - subjects - {noun}
        if noun not in subjects:
            is_finding = self._strict and not shared and subjects & own
            return paired or bool(noun and context and not is_finding)
        return bool(context and (paired or shared))


def _is_distinctive(number: Number) -> bool:
    """Whether it means the same in any sentence, as an identifier, a coordinate or a score does."""
    if number.value != number.value.to_integral_value():
        # With no word around it, its heading or label may say that it is anything.
        label = number.folded.endswith(": ", 0, number.start)
        in_prose = (number.before or number.after) and not label
        return number.unit == "degrees" or bool(in_prose and not (number.unit or number.noun))
    return number.text.isdecimal() and len(number.text) >= MIN_IDENTIFIER_DIGITS and not number.unit


def _noun(number: Number) -> str:
    """Return the stem of what it counts: its unit, or the first plural after it."""
    if number.unit == "miles":
        return "nm"
    plurals = filter(words.is_plural, number.after)
    return words.stem(
        number.unit or next(plurals, next(filter(words.is_content, number.after), ""))
    )


def _context(number: Number) -> set[str]:
    return words.stems((*number.before, *number.after))


def _are_close(first: Number, second: Number) -> bool:
    if second.start - first.end > _MAX_PAIR_GAP:
        return False
    return not set("|\n").intersection(first.folded[first.end : second.start])
