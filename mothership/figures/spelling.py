"""Reads numbers that are written in words, such as "eighty-four" and "treinta y dos"."""

import re
from collections.abc import Iterator
from decimal import Decimal

from mothership.figures.words import Language


def _counted(words: str, first: int, step: int) -> dict[str, int]:
    """Number the words. Spellings of the same number are separated by a slash."""
    return {
        spelling: first + step * position
        for position, word in enumerate(words.split())
        for spelling in word.split("/")
    }


_VALUES = {
    **_counted(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen",
        0,
        1,
    ),
    **_counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
    **_counted(
        "cero un/uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce "
        "quince dieciseis diecisiete dieciocho diecinueve veinte veintiun/veintiuno/veintiuna "
        "veintidos veintitres veinticuatro veinticinco veintiseis veintisiete veintiocho "
        "veintinueve",
        0,
        1,
    ),
    **_counted("treinta cuarenta cincuenta sesenta setenta ochenta noventa", 30, 10),
    **_counted("cien/ciento", 100, 0),
    **{
        start + ending: value
        for start, value in _counted(
            "doscient trescient cuatrocient quinient seiscient setecient ochocient novecient",
            200,
            100,
        ).items()
        for ending in ("os", "as")
    },
}
SCALES = {
    "dozen": 12,
    "docena": 12,
    "docenas": 12,
    "hundred": 100,
    "thousand": 10**3,
    "mil": 10**3,
    "million": 10**6,
    "millon": 10**6,
    "millones": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
    "billon": 10**12,
    "billones": 10**12,
}
NUMBER_WORDS = frozenset({*_VALUES, *SCALES})
_FIRST = re.compile(
    rf"\b(?:{'|'.join(_VALUES)}|mil|(?:half a|medio|media|a)(?= (?:{'|'.join(SCALES)})\b))\b"
)
_NEXT = re.compile(r"(?: (?P<joint>and|y))?[ -](?P<word>[a-z]+)\b")
_MAX_WORDS = 20


def spelled_numbers(folded: str, language: Language | None) -> Iterator[tuple[int, int, Decimal]]:
    """Yield the start, end and value of each."""
    position = 0
    while first := _FIRST.search(folded, position):
        position = first.end()
        other_meaning = first[0] == ("ten" if language == "es" else "once")
        if not other_meaning and not folded.endswith("por ", 0, first.start()):
            position, value = _read_on(folded, first)
            yield first.start(), position, value


def _read_on(folded: str, first: re.Match[str]) -> tuple[int, Decimal]:
    """Add the following words for as long as they continue the number. Return its end too."""
    previous = _VALUES.get(first[0]) or SCALES.get(first[0], 0)
    # `total` has the thousands and above, and `group` what has followed them.
    total, group = Decimal(0), Decimal(previous)
    if first[0] == "mil":
        total, group = group, total
    elif first[0] not in _VALUES:
        group = Decimal(1) if first[0] == "a" else Decimal("0.5")
    end, largest = first.end(), int(total)
    for _ in range(_MAX_WORDS):
        following = _NEXT.match(folded, end)
        if not following:
            break
        word, joint = following["word"], following["joint"]
        if word in SCALES and not joint and SCALES[word] > previous:
            previous = SCALES[word]
            if previous < 1000:
                group *= previous
            elif previous > largest:
                total, group, largest = (total + group) * previous, Decimal(0), previous
            else:
                total, group = total + group * previous, Decimal(0)
        elif word in _VALUES and _continues(previous, joint, _VALUES[word]):
            previous = _VALUES[word]
            group += previous
        else:
            break
        end = following.end()
    return end, total + group


def _continues(previous: int, joint: str | None, value: int) -> bool:
    """Whether it fills a lower place, as in "forty-two" but not in "forty and two"."""
    if previous >= 100:
        return 0 < value < (100 if previous < 1000 else 1000) and joint != "y"
    return previous >= 20 and previous % 10 == 0 and 0 < value < 10 and joint != "and"
