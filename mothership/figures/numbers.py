"""Reads the numbers of a text: their digits, sign, scale and hedge."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Literal

from mothership.figures import words
from mothership.figures.moments import BLANK
from mothership.figures.spelling import SCALES, spelled_numbers
from mothership.figures.units import unit_at
from mothership.figures.words import Language

Hedge = Literal["about", "above", "below"]

HEDGE_TOLERANCE = Decimal("0.1")
"""A hedged number is never further than this share from the value."""
MAX_DIGITS = 28
MIN_IDENTIFIER_DIGITS = 7
"""So many digits in a row are taken for an identifier."""

_ONE = Decimal(1)
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}

# A possessive repeat keeps a pattern linear. None follows a group, which Python 3.11.2 gets wrong.
_LINK = re.compile(r"\b(?:[a-z]{2,10}://|www\.|receipt:)[^\s|\"<>]++|(?<![^\s(])/[a-z][^\s|]*+")
_WORD_WITH_DIGIT = re.compile(
    r"(?<!\w)(?<!\w[-./@])(?=(?:[^\W\d]|\b[-./@]\b)*\d)\w++(?:[-./@]\w++)*"
)
_LETTERS = re.compile(r"[^\W\d]+")
_PREFIX_OF_A_FIGURE = re.compile(r"[a-z]+-?(?=\d{7,}$)|[nsewo]/(?=\d)|[nsewo](?=\d+\.\d)")
_WITH_SUFFIX = re.compile(
    r"[\d./-]++(?!(?:st|nd|rd|th|er|do|ro|to|[oa])$)[a-z]++(?:[-/][a-z]++)*2?"
)
_NUMBER = re.compile(
    r"""
      (?P<degrees>\d{1,3})\ ?°\ ?(?P<minutes>[0-5]?\d(?:[.,]\d{1,6})?)
      (?:\ ?'(?:\ ?(?P<seconds>[0-5]?\d(?:[.,]\d{1,6})?)\ ?(?:"|''))?|(?=\ ?[nsewo]\b))
    | (?P<hours>\d{1,6})\ ?(?:h|hours?|horas?),?\ ?(?:and\ |y\ )?
      (?P<and_minutes>[0-5]?\d)\ ?min(?:ut[eo]s?|s)?\b
    | (?P<digits>
          [1-9]\d{0,2}(?:\ \d{3}(?!\d))+(?:[.,]\d++)?
        | \d++(?:[.,']\d++)*
        | (?<![\w.)\0])\.\d++
      )
      (?:e(?P<exponent>[+-]?\d\d?)\b)?
      (?P<odd>[²³¹⁰⁴-⁹¼-¾⅐-⅞]++|\^\d++|\ ?[x\u00d7]\ ?10(?:\^-?\d++|[²³¹⁰⁴-⁹⁻]++))?
    | (?P<symbols>[²³¹⁰⁴-⁹₀-₉①-⒛⓪-⓿❶-➓]{2,}+)
    """,
    re.VERBOSE,
)
_SCALE = re.compile(rf"(?:[ \n-](?:{'|'.join(SCALES)})\b){{1,2}}")
_SUFFIX = re.compile(rf"(?:{'|'.join(_SUFFIXES)})\b")
_MINUS = re.compile(r"(?:(?<![\w%°'\")\0-])-[$€£]?|\bminus |\bnegative )$")
_HEMISPHERE = re.compile(
    r"(?P<mark> ?°| degrees?| grados?)? ?(?:de (?:latitud|longitud) )?"
    r"(?:(?P<letter>[nsewo])|(?P<word>north|south|east|west|norte|sur|este|oeste))\b(?! of| de)"
)
_HEMISPHERE_BEFORE = re.compile(
    r"(?P<taken>[\d°'\"\u2032\u2033] ?)?(?<![^\W\d])(?P<letter>[NSEWO]) ?$"
)
_PHRASE = re.compile(r"\+? [a-z][a-z -]{0,60}")
_RANGE = re.compile(r" ?- ?| (?:to|and|a|y) ")
_HEDGE_BEFORE = re.compile(
    r"""
    (?: (?P<about>[~≈]|\b(?:about|around|approximately|approx\.?|roughly|some|circa|close\ to
            |estimated|unos|unas|aproximadamente|aprox\.?|alrededor\ de|cerca\ de|en\ torno\ a
            |mas\ o\ menos))
      | (?P<above>≥|(?<=[^\n>])>|\b(?:more\ than|over|above|at\ least|upwards\ of|mas\ de
            |al\ menos|por\ lo\ menos|como\ minimo))
      | (?P<below>[<≤]|\b(?:nearly|almost|under|less\ than|fewer\ than|up\ to|at\ most|casi
            |menos\ de|como\ maximo))
    )\ ?[$€£]?$
    """,
    re.VERBOSE,
)
_HEDGE_AFTER = re.compile(r"(?P<above>\+)|(?: [a-z]+)?,? (?P<about>or so|aproximadamente)\b")
# In "84 events over 30 days", "over" is no hedge.
_SPREAD_OVER = re.compile(r"(?:\b(?:spread|split|distributed)|\d(?: [a-z]+){1,3}s) over $")
_STRICT_BOUND = re.compile(r"(?:[<>]|\b(?:more|less|fewer) than|\b(?:mas|menos) de) ?[$€£]?$")
_NEGATIONS = words.word_set("no not none never nunca ningun ninguno ninguna")
_EXACTLY = words.word_set("exactly exactamente")
_HEDGES: tuple[Hedge, ...] = ("about", "above", "below")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])\d++(?:\.\d{3})*,\d\d?(?![\d°]|[.,]\d)")
_DECIMAL_POINT = re.compile(r"(?<![\w.,])\d++(?:,\d{3})*\.\d\d?(?![\d°]|[.,]\d)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[., '])\d{3}(?:(?P=mark)\d{3})*")


@dataclass(frozen=True)
class Notation:
    """How a text writes numbers, which decides what "1,234" means."""

    language: Language | None = None
    decimal_mark: str = "."
    certain: bool = True
    """If not, "1,234" and "1.234" may both be the count 1234, since no count has decimals."""
    spaces_group: bool = True
    """Whether "1 234" with an ordinary space is one number. In a program's output it is two."""

    @classmethod
    def of(cls, folded: str, default: Language | None = None) -> "Notation":
        """Tell it from the text's other numbers, or else from its language."""
        language = words.language_of(folded) or default
        if language == "en":
            return cls(language)
        comma, point = bool(_DECIMAL_COMMA.search(folded)), bool(_DECIMAL_POINT.search(folded))
        if comma:
            return cls(language, ",")
        # Spain and most of South America write a decimal comma, but Mexico and Panama a point.
        return cls(language, "," if language == "es" and not point else ".", certain=False)


@dataclass(frozen=True)
class Number:
    """A number as it is written. `start` and `end` include its sign and a word like "thousand"."""

    text: str
    start: int
    end: int
    value: Decimal
    step: Decimal
    """What its last digit is worth: 0.1 for "3.2", and 100 for "3.2 thousand"."""
    folded: str = field(repr=False)
    """The whole text that it is part of."""
    scaled: bool = False
    spelled: bool = False
    readable: bool = True
    own_unit: str | None = None
    """Set where the unit is among the digits, as in "9 h 20 min"."""
    as_count: Decimal | None = None
    """Its other reading, where the notation is not certain."""
    column: str | None = None
    """In a table, what the heading of its column counts."""

    @cached_property
    def before(self) -> tuple[str, ...]:
        return words.words_before(self.folded, self.start)

    @cached_property
    def after(self) -> tuple[str, ...]:
        return words.words_after(self.folded, self.end)

    @cached_property
    def unit(self) -> str | None:
        return self.own_unit or unit_at(self.folded, self.end)

    @cached_property
    def noun(self) -> str | None:
        """The plural that it stands before: "events" in "4 fishing events"."""
        phrase = _PHRASE.match(self.folded, self.end)
        return words.leading_plural(phrase[0]) if phrase else self.column

    @cached_property
    def hedge(self) -> Hedge | None:
        if _SPREAD_OVER.search(self.folded, max(0, self.start - 50), self.start):
            return None
        found = _HEDGE_BEFORE.search(self.folded, max(0, self.start - 24), self.start)
        found = found or _HEDGE_AFTER.match(self.folded, self.end)
        return next((hedge for hedge in _HEDGES if found and found.lastgroup == hedge), None)

    @property
    def significant_digits(self) -> int:
        return len(self.value.normalize().as_tuple().digits)

    def equals(self, value: int | float | str) -> bool:
        """Whether it rightly states a count (an integer), a measure or an identifier (a string)."""
        if isinstance(value, str):
            return self.readable and self.text.replace(" ", "") == value
        if isinstance(value, int):
            return self.states_count(Decimal(value))
        return self.states_measure(Decimal(repr(value)))

    def states_count(self, count: Decimal) -> bool:
        if not self.readable or self._excludes(count):
            return False
        # "3.2 thousand" says how precise it is, as a hedge does.
        rounded = self.scaled and self.value >= 10 * self.step and self._rounds(count, self.step)
        return count in (self.value, self.as_count) or rounded or self._hedges(count)

    def states_measure(self, measure: Decimal, coarsely: bool = True) -> bool:
        """Whether it is a rounding of it. Unless `coarsely`, all its digits count, or its hedge."""
        if not self.readable or (measure != self.value and self._excludes(measure)):
            return False
        if self._rounds(measure, self.step) and (not self.scaled or self._is_near(measure)):
            return True
        if not (coarsely or self.hedge) or _EXACTLY & {*self.before[-1:], *self.after[:2]}:
            return False
        # Final zeros may be rounding too, as in 1,400 for 1,425.7, if two digits remain. But 120
        # for exactly 121 is more likely a slip.
        step = min(self._last_place, _ONE.scaleb(self.value.adjusted() - 1))
        slip = step <= 10 and measure == measure.to_integral_value()
        zeros = self.step >= 1 and not slip and self._rounds(measure, step)
        return zeros or self._hedges(measure)

    @property
    def _last_place(self) -> Decimal:
        """What its last digit other than a final zero is worth."""
        if self.step < 1:
            return self.step
        return _ONE.scaleb(self.value.adjusted() - self.significant_digits + 1)

    def _excludes(self, value: Decimal) -> bool:
        """Whether it is a bound that the value does not pass, as "more than 84" is for 84."""
        if not _STRICT_BOUND.search(self.folded, max(0, self.start - 14), self.start):
            return False
        beyond = value - self.value if self.hedge == "above" else self.value - value
        reads_two_ways = self.as_count is not None and value != self.value
        is_bound = self.hedge and not reads_two_ways and _NEGATIONS.isdisjoint(self.before)
        return bool(is_bound) and beyond <= 0

    def _rounds(self, value: Decimal, step: Decimal) -> bool:
        return abs(value - self.value) * 2 <= step

    def _is_near(self, value: Decimal) -> bool:
        return abs(value - self.value) <= abs(value) * HEDGE_TOLERANCE

    def _hedges(self, value: Decimal) -> bool:
        """Whether it is hedged, and the value is near, rounds to it, and is on the side it says."""
        if not self.hedge or not self._is_near(value):
            return False
        step = self._last_place
        if self.significant_digits > 1 and self.value / step % 5 == 0:
            step *= 5  # "About 250" is to the nearest 50.
        if self.hedge == "about":
            return self._rounds(value, step)
        beyond = value - self.value if self.hedge == "above" else self.value - value
        return 0 <= beyond < step


def without_links(folded: str) -> str:
    return _LINK.sub(lambda link: BLANK * len(link[0]), folded)


def read_numbers(text: str, folded: str, unread: str, notation: Notation) -> list[Number]:
    """Return the numbers in order. `unread` is `folded` with links and dates blanked."""
    unread = _WORD_WITH_DIGIT.sub(lambda word: _without_name(text, word), unread)
    numbers = [
        _with_sign(text, _with_scale(text, number))
        for found in _NUMBER.finditer(unread)
        for number in _bare_numbers(text, folded, found, notation)
    ]
    for position, (low, high) in enumerate(pairwise(numbers)):
        if high.scaled:
            numbers[position] = _scaled_like(low, high)
    # The "mil" of "3,2 mil" has been read already.
    taken = {position for n in numbers if n.scaled for position in range(n.start, n.end)}
    for start, end, value in spelled_numbers(unread, notation.language):
        if start not in taken:
            number = Number(text[start:end], start, end, value, _ONE, folded, spelled=True)
            numbers.append(number)
    return sorted(numbers, key=lambda number: number.start)


def _without_name(text: str, word: re.Match[str]) -> str:
    """Blank a word such as "A2", "R-101" or "3rd", but not "12nm" or the number in "ID9074729"."""
    letters = _LETTERS.findall(word[0])
    if not letters:
        return word[0]
    if prefix := _PREFIX_OF_A_FIGURE.match(word[0]):
        return BLANK * prefix.end() + word[0][prefix.end() :]
    if word[0][0].isdigit():
        written = text[word.start() : word.end()]
        known = all(
            unit_at(run, 0) or run in ("n", "s", "e", "w", "k", "x") or not run.isalpha()
            for run in letters
        )
        if known or _WITH_SUFFIX.fullmatch(written) or written[-1] in _SUFFIXES:
            return word[0]
    return BLANK * len(word[0])


def _bare_numbers(
    text: str, folded: str, found: re.Match[str], notation: Notation
) -> Iterator[Number]:
    """Read a run of digits and separators. It is several numbers if it is a list like "3,4,5"."""
    start, end = found.span()
    written, digits = text[start:end], found["digits"]
    if found["degrees"]:
        yield Number(written, start, end, *_sexagesimal(found), folded, own_unit="degrees")
    elif found["hours"]:
        value = int(found["hours"]) + Decimal(found["and_minutes"]) / 60
        yield Number(written, start, end, value, _ONE / 60, folded, own_unit="hours")
    elif not digits or found["odd"] or len(digits) > MAX_DIGITS:
        yield Number(written, start, end, Decimal(0), _ONE, folded, readable=False)
    elif (plain := _plain(digits, notation.decimal_mark)) and (
        notation.spaces_group or " " not in written
    ):
        as_count = None
        if _AMBIGUOUS.fullmatch(digits):
            if _is_angle(text, folded, end):
                plain = digits.replace(",", ".")
            elif not notation.certain:
                as_count = Decimal(re.sub("[.,]", "", digits))
        exact = Decimal(f"{plain}e{found['exponent'] or 0}")
        yield Number(written, start, end, exact, _step(exact), folded, as_count=as_count)
    else:
        separators = " " if " " in digits else ",'"
        for part in re.finditer(f"[^{separators}]+", digits):
            if plain := _plain(part[0], notation.decimal_mark):  # Else a version, like 1.2.3.
                first, last, exact = start + part.start(), start + part.end(), Decimal(plain)
                yield Number(text[first:last], first, last, exact, _step(exact), folded)


def _plain(digits: str, decimal_mark: str) -> str | None:
    """Rewrite it with no grouping and a decimal point. Return None if it is not one number."""
    if digits.isdecimal():
        return digits
    if _GROUPED.fullmatch(digits) and not (_AMBIGUOUS.fullmatch(digits) and decimal_mark in digits):
        return re.sub(r"\D", "", digits)
    point = max(digits.rfind("."), digits.rfind(","))
    whole, fraction = digits[:point], digits[point + 1 :]
    grouped = _GROUPED.fullmatch(whole) and digits[point] not in whole
    if point >= 0 and fraction.isdecimal() and (grouped or not whole or whole.isdecimal()):
        return re.sub(r"\D", "", whole) + "." + fraction
    return None


def _step(exact: Decimal) -> Decimal:
    return _ONE.scaleb(int(exact.as_tuple().exponent))


def _sexagesimal(found: re.Match[str]) -> tuple[Decimal, Decimal]:
    """Return the value and the step, in degrees, of an angle with minutes and perhaps seconds."""
    value, step = Decimal(found["degrees"]), _ONE
    for part, in_a_degree in (("minutes", 60), ("seconds", 3600)):
        if found[part]:
            written = Decimal(found[part].replace(",", "."))
            value, step = value + written / in_a_degree, _step(written) / in_a_degree
    return value, step


def _hemisphere(text: str, folded: str, end: int) -> str | None:
    """Return the first letter of the hemisphere that follows a number, if one does."""
    found = _HEMISPHERE.match(folded, end)
    if found and found["letter"] and text[found.start("letter")].isupper():
        return found["letter"]
    in_degrees = found and (found["mark"] or folded[end - 1] in "'\"")
    return found["word"][0] if found and found["word"] and in_degrees else None


def _hemisphere_of(text: str, number: Number) -> str | None:
    """Return the hemisphere on either side. The "S" of "7.9 S 85.7 E" belongs to the first."""
    after = _hemisphere(text, number.folded, number.end)
    before = _HEMISPHERE_BEFORE.search(text, max(0, number.start - 4), number.start)
    if not before or (before["taken"] and after):
        return after
    is_angle = number.unit == "degrees" or (number.step < 1 and not number.unit)
    return before["letter"].lower() if is_angle else after


def _is_angle(text: str, folded: str, end: int) -> bool:
    return unit_at(folded, end) == "degrees" or _hemisphere(text, folded, end) is not None


def _with_scale(text: str, number: Number) -> Number:
    """Take in a following "thousand", "mil millones" or "k"."""
    scale = 1
    if found := _SCALE.match(number.folded, number.end):
        for word in words.words_in(found[0]):
            scale *= SCALES[word]
    elif found := _SUFFIX.match(text, number.end):
        scale = _SUFFIXES[found[0]]
    else:
        return number
    scaled = _times(number, Decimal(scale))
    return replace(scaled, text=text[number.start : found.end()], end=found.end())


def _times(number: Number, scale: Decimal) -> Number:
    value, step = number.value * scale, number.step * scale
    return replace(number, value=value, step=step, scaled=True, as_count=None)


def _scaled_like(low: Number, high: Number) -> Number:
    """Give the 3 of "3 to 5 thousand" its scale."""
    if low.scaled or not _RANGE.fullmatch(low.folded, low.end, high.start):
        return low
    scale = Decimal(1000) ** (high.value.adjusted() // 3)
    return _times(low, scale) if 0 < low.value * scale < high.value else low


def _with_sign(text: str, number: Number) -> Number:
    """Make it negative after a minus sign, or beside "S" or "W"."""
    start = number.start
    if minus := _MINUS.search(number.folded, max(0, start - 9), start):
        start = minus.start()
    elif _hemisphere_of(text, number) not in ("s", "w", "o"):
        return number
    as_count = number.as_count and -number.as_count
    return replace(
        number, text=text[start : number.end], start=start, value=-number.value, as_count=as_count
    )
