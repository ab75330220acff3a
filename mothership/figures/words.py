"""Handles the English and Spanish words around a number. All are compared in `fold`'s form."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import takewhile
from typing import Literal

Language = Literal["en", "es"]

NEARBY_WORDS = 6
_NEARBY_CHARS = 100
_WORD = re.compile(r"(?<![a-z]')\b[a-z]+\b")
_CLAUSE_END = re.compile(r"[.!?;](?!\S)|[\n|]")
_LOOKALIKES = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\u02d7\u2796", "-"),
    **dict.fromkeys("\u2019\u2032", "'"),
    **dict.fromkeys("\u201d\u2033", '"'),
    **dict.fromkeys("\u00ba\u02da", "\u00b0"),
    "\u066b": ".",
    "\u066c": ",",
}


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ENGLISH = word_set(
    "the of and in is are was were there to for with by that this these those it its from at on "
    "not be been has have had how many what which about only as or an than but their they you"
)
_SPANISH = word_set(
    "el la los las de del y en es hubo hay fue fueron que con por para un una unos unas se al su "
    "sus cuantos cuantas cuanto cuanta como mas pero este esta estos estas segun entre sin solo "
    "eventos horas dias mil millones"
)
_LINKING = word_set("a o no across less plus does while ambos menos tras mientras")
_NO_NOUNS = (_ENGLISH | _SPANISH | _LINKING) - word_set("eventos horas dias")


def fold(text: str) -> str:
    """Return it in lower case, with no accents and with plain spaces, dashes and quotes.

    The length stays the same, so a position in one is a position in the other.
    """
    if text.isascii():
        return text.lower()
    return text.translate({ord(character): _folded(character) for character in set(text)})


def _folded(character: str) -> str:
    if unicodedata.category(character) == "Zs":
        return " "
    return _LOOKALIKES.get(character) or unicodedata.normalize("NFD", character.lower())[0]


def words_in(folded: str) -> list[str]:
    return _WORD.findall(folded)


def language_of(folded: str) -> Language | None:
    """Tell the language by its most common words. Return None if they do not decide."""
    lead = sum((word in _SPANISH) - (word in _ENGLISH) for word in words_in(folded))
    if lead == 0:
        return None
    return "es" if lead > 0 else "en"


def words_before(folded: str, position: int) -> tuple[str, ...]:
    """Return the nearest words of the same sentence or table cell, in reading order."""
    clause = _CLAUSE_END.split(folded[max(0, position - _NEARBY_CHARS) : position] + "0")[-1]
    return tuple(words_in(clause[:-1])[-NEARBY_WORDS:])


def words_after(folded: str, position: int) -> tuple[str, ...]:
    """Return the next words of the same sentence or table cell, up to a colon."""
    clause = _CLAUSE_END.split(folded[position : position + _NEARBY_CHARS], maxsplit=1)[0]
    return tuple(words_in(clause.partition(": ")[0])[:NEARBY_WORDS])


def is_content(word: str) -> bool:
    """Whether it says something, unlike "the" or "de"."""
    return word not in _NO_NOUNS


def is_plural(word: str) -> bool:
    return len(word) > 2 and word.endswith("s") and is_content(word)


def leading_plural(folded: str) -> str | None:
    """Return the plural that a phrase is about: "events" in "fishing events by flag"."""
    return next(filter(is_plural, takewhile(is_content, words_in(folded)[:3])), None)


def stem(word: str) -> str:
    """Shorten it so that singular and plural agree, and often "events" and "eventos" too."""
    return word.removesuffix("s")[:5]


def stems(words: Iterable[str]) -> set[str]:
    return {stem(word) for word in words if is_content(word)}
