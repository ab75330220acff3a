"""Recognises an answer that repeats a warning or a note, whose numbers are no values."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise

from mothership.figures import words
from mothership.figures.numbers import Number

_MAX_PAIR_GAP = 40


class Sentences:
    """The numbers of warnings or notes, each with its words, so that a repetition is recognised."""

    def __init__(self) -> None:
        self.values: set[Decimal] = set()
        self._contexts: defaultdict[tuple[Decimal, str], set[str]] = defaultdict(set)
        self._pairs: set[tuple[Decimal, Decimal]] = set()

    def add(self, numbers: list[Number]) -> None:
        for number in numbers:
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
        noun = _noun(number)
        context = self._contexts.get((number.value, noun))
        # Even a translation keeps the two numbers of "4 of the 197 squares" together.
        pairs = (sorted((number, other), key=lambda each: each.start) for other in neighbours)
        paired = any((a.value, b.value) in self._pairs and _are_close(a, b) for a, b in pairs)
        if noun not in subjects:
            return paired or bool(noun and context)
        return bool(context and (paired or (context & _context(number)) - subjects - {noun}))


def _noun(number: Number) -> str:
    """Return the stem of what it counts: its unit, or the first plural after it."""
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
