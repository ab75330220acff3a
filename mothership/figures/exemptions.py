"""Tells which uncited numbers state no finding: dates, offers, "the top 3" and "two ways"."""

import re

from mothership.figures import words
from mothership.figures.known import Known
from mothership.figures.numbers import Number
from mothership.receipts import MAX_ROWS

_ENDS_AS_A_QUESTION = re.compile(r"(?:[^.!?\n]|\.\d){0,200}\?")
_OFFER = re.compile(
    r"""
    \b(?: would\ you\ like | do\ you\ want | (?:shall|should)\ i | (?:quiere|desea)s?
        | (?:i\ can|i\ could|puedo|podria) (?!\ (?:also\ |only\ )?
            (?:not|confirm|see|say|tell|report|find|count|ver\b|deci|inform|ser\b|haber))
    )\ (?:[^.!?:;|\n]|\.\d)*$
    """,
    re.VERBOSE,
)
_BEFORE_A_DAY = re.compile(
    r"\b(?:el|del|al|dia|[a-z]{3,6}day|lunes|martes|miercoles|jueves|viernes|sabado|domingo) $"
)
_DAY_AND_MONTH = re.compile(r"(?<![\d/.])(\d\d?)/(\d\d?)(?![\d/]|[.,]\d| (?:of|de) | [a-z]{3,}s\b)")
_SUPERLATIVE = re.compile(
    r" (?:most|least|[a-z]{3,}est|(?:[a-z]+ )?(?:con )?mas|\w+ with the most) "
)
_TIME_UNITS = ("hours", "days", "weeks", "months", "years")
_RELATIVE_TIME = words.word_set("last past previous next ultimos ultimas proximos proximas")
_ARTICLES = words.word_set("a an un una")
_SELECTING = words.word_set("top first primeros primeras")
_THE = words.word_set("the los las")
_EXACTLY = words.word_set("only just exactly solo solamente exactamente")
_BEFORE_A_PAIR = _THE | words.word_set("between is means when where entre cuando")
_EACH, _SAME = words.word_set("each every cada"), words.word_set("same mismo misma")
_TO_BE = words.word_set("is was are were es fue son fueron")
_PARTS_OF_AN_ANSWER = words.stems(
    words.word_set(
        "ways options choices alternatives things points notes caveats warnings limits reasons "
        "explanations possibilities steps kinds types questions examples columns formas maneras "
        "opciones cosas puntos notas salvedades advertencias razones motivos posibilidades pasos "
        "tipos preguntas ejemplos searches queries factors files busquedas consultas archivos"
    )
)


def is_offered(folded: str, position: int) -> bool:
    """Whether it is in a sentence such as "I can also compare with November 2026"."""
    return bool(_OFFER.search(folded, max(0, position - 120), position))


def describes_the_query(number: Number, known: Known) -> bool:
    """Whether it is a known year or day, the period's length, or a setting that is offered."""
    if number.text.isdecimal() and number.value in known.calendar.years:
        counts = number.unit or words.stem("".join(number.after[:1])) in known.counted
        return not counts or number.before[-1:] in (("in",), ("en",))
    if _is_a_known_day(number, known):
        return True
    if not number.unit:
        return False
    relative = bool(_RELATIVE_TIME.intersection(number.before[-1:]))
    is_setting = relative or _ARTICLES.intersection(number.before[-3:])
    if is_setting and is_offered(number.folded, number.start):
        return True
    if number.unit not in _TIME_UNITS:
        return False
    if relative and _ENDS_AS_A_QUESTION.match(number.folded, number.end):
        return True
    is_length = (number.value, number.unit) in known.calendar.lengths
    return is_length and (relative or number.unit != "hours")


def _is_a_known_day(number: Number, known: Known) -> bool:
    """Whether it is the 22 of "Tuesday 22", or a half of "22/12", which could be a fraction."""
    for found in _DAY_AND_MONTH.finditer(number.folded, max(0, number.start - 3), number.end + 24):
        first, second = int(found[1]), int(found[2])
        if found.start() <= number.start < found.end():
            return known.calendar.has_day(first, [second]) or known.calendar.has_day(
                second, [first]
            )
    counts = number.unit or any(map(words.is_plural, number.after[:1]))
    named = _BEFORE_A_DAY.search(number.folded, max(0, number.start - 11), number.start)
    return bool(named) and not counts and known.calendar.has_day(number.value)


def selects_rows(number: Number) -> bool:
    """Whether it says how many rows the agent shows: "the top 5", or "the three most active"."""
    before = number.before[-1:]
    ranked = _THE.intersection(before) and _SUPERLATIVE.match(number.folded, number.end)
    selects = ranked or _SELECTING.intersection(before)
    return bool(selects) and number.value <= MAX_ROWS and not number.unit


def states_a_count(number: Number, known: Known) -> bool:
    """Whether a reader takes a number in words for a figure: "four orders", not "two ways"."""
    before = number.before
    if number.value > 10:
        return True
    if number.value == 1:
        noun = number.noun or "".join(number.after[:1])
        return bool(_EXACTLY.intersection(before[-1:])) and words.stem(noun) in known.counted
    if number.value == 2 and _is_a_pair(number):
        return False
    if not number.noun:  # As in "the number of orders was seven".
        stated = _TO_BE.intersection(before[-1:]) and not number.after
        return bool(stated and words.stems(before) & known.counted)
    noun = words.stem(number.noun)
    # The answer may have another word than the data for what is counted.
    may_be_counted = number.value > 2 and known.counted and noun not in _PARTS_OF_AN_ANSWER
    return noun in known.counted or bool(may_be_counted)


def _is_a_pair(two: Number) -> bool:
    """Whether it is the two of "between two people", "each has two" or "two share the same"."""
    return bool(
        _BEFORE_A_PAIR.intersection(two.before[-1:])
        or _EACH.intersection(two.before)
        or _SAME.intersection(two.after[:4])
    )
