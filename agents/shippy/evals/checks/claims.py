"""Reads what each number of an answer is said to be: "84 fishing events", "by 8 vessels".

The numbers and dates themselves are read by `mothership.figures`, as for the broker's check. Each
number is then replaced by a single private-use character, so that patterns can read around it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from mothership import figures

from . import mentions
from .wording import DOUBT, is_negated, plain, sentences

Quantity = Literal["events", "vessels", "positions", "hours", "distance"]

FIRST_NUMBER = 0xF0000
NONE = "\ue000"
"""Stands for the "no" of "there were no events"."""
NUMBER = f"[{NONE}\U000f0000-\U000ffffd]"

EVENT_TYPES = {
    "fishing": r"fishing|pesca|pesquer[ao]s?",
    "rendezvous": r"rendezvous|encounters?|meetings?|encuentros?",
    "loitering": r"loitering|merodeos?",
    "gap": r"gaps?|silences?|silencios?|interrupcion(?:es)?",
    "port_visit": r"port (?:calls?|visits?)|stops?|escalas?|paradas?|recaladas?",
    "area_visit": r"(?<!port )visits?|visitas?|entries|entradas?|ingresos?|crossings?|cruces?",
}
NOUNS: dict[Quantity, str] = {
    "events": r"events?|eventos?|episod(?:e|io)s?|spells?|instances?|cases?|casos?|detections?"
    r"|detecciones|times?|vez|veces|occasions?|ocasion(?:es)?|calls?|"
    + "|".join(EVENT_TYPES[each] for each in EVENT_TYPES if each not in ("fishing", "loitering")),
    "vessels": r"vessels?|ships?|boats?|buques?|barcos?|embarcacion(?:es)?|naves?",
    "positions": r"positions?|fix(?:es)?|posicion(?:es)?",
    "hours": r"h|hrs?|hours?|horas?",
    "distance": r"nmi?|mn|miles?|millas?",
}
NOUN = "|".join(NOUNS.values())
VISITS_TO_PORT = re.compile(r"(?:visit(?:a)?s?|entradas?) (?:al?|to|en) (?:port|puerto)")
NO_MODIFIER = (
    r"of|in|on|at|by|to|for|from|with|and|or|the|had|have|was|were|last|per|that|which"
    r"|de|del|en|con|por|y|o|el|la|que|(?!ais )[a-z-]*[^u ]s"
)
# Of "vessel encounters" and "rendezvous events", the second noun counts.
NOUN_PHRASE = re.compile(
    rf"[ -]?(?:(?!(?:{NO_MODIFIER}) )[a-z-]+ ){{0,3}}?(?:(?:{NOUN})[ -](?=(?:{NOUN})\b))?"
    rf"(?P<noun>{NOUN})(?![\w-])(?: de (?:\w+ )?(?:{'|'.join(EVENT_TYPES.values())})\b)?"
)
LABEL = re.compile(rf"\b(?P<noun>{NOUN})\b[^,:{NUMBER[1:-1]}]{{0,80}}?(?::| was| is| fue| es) ?$")
NO_NOUN = re.compile(r" ?(?:$|(?:in|inside|last|during|overall|en|durante|el|la)\b)")
ANNOUNCED = re.compile(
    r"(?:^|\b(?:had|has|shows?|gives?|there were|that is|that's|hubo|fueron|son|tuvo"
    r"|(?:total|count|figure|cifra)(?: is| was| es| fue| of| de|:)?) )$"
)
DENIED_AFTER = re.compile(
    r" (?:(?:were|was|did)(?: not|n't)|no (?:se|fueron)) (?:detect|found|record|happen|occur|regis)"
)

HAPPENED = rf"(?:(?:apparent|ais) )*(?:fishing(?: activity| events?)?|pesca(?: aparente)?|{NOUN})"
BY_WHOM = r"by|del|de buques"
UNRESTRICTED = (
    rf"(?= ?(?:$|[,;]|(?:in|inside|within|last|during|at all|en|durante|el|la|{BY_WHOM})\b))"
)
# Only a denial that anything happened. "No events were inferred" and "no other vessels" are none.
DENIAL = re.compile(
    rf"\b(?:(?:there (?:was|were)|had|found|shows?|detected) no|(?:did not|didn't) (?:have|find)"
    rf"(?: any)?|no (?:hubo|hay|tuvo|hizo|muestran?|se (?:detect|registr|encontr)\w+)"
    rf"(?: ningun[ao]?)?) (?P<what>{HAPPENED}(?: de pesca(?: aparente)?)?){UNRESTRICTED}"
    rf"|^no (?P<subject>{HAPPENED}) (?:was|were) (?:detected|found|recorded|seen){UNRESTRICTED}"
)

COMPARISON = re.compile(
    r";|\b(?:but|while|whereas|against|versus|compared|(?:up|down) from|pero|mientras|frente a)\b"
)
CLAUSE_END = re.compile(rf"[,():\u2014]|\b(?:and|y)(?= {NUMBER})")
TABLE_RULE = re.compile(r"[ |:-]+")


@dataclass(frozen=True)
class Claim:
    """A number, with what the answer says about it. All texts here are plain."""

    number: figures.Number | None
    """None for a denial in words, as in "there were no events"."""
    citation: figures.Citation | None
    quantity: Quantity | None
    """What its noun says that it is."""
    event_type: str | None
    """The type of event that its noun phrase names."""
    is_bare: bool
    """Whether it is given as the answer with no noun, as in "that is 84"."""
    is_negated: bool
    clause: str
    statement: str
    """Its sentence, up to a word such as "but" that starts on something else."""
    before: str
    """The part of the statement that comes before it."""

    def equals(self, value: float | None) -> bool:
        return value is not None and (self.number.equals(value) if self.number else value == 0)

    @property
    def denies_of_some(self) -> bool:
        """Whether it is a denial for certain vessels, as in "no events by foreign ships"."""
        return bool(re.search(rf"{NONE} (?:(?!in |en )\w+ )+?(?:{BY_WHOM}) ", self.clause))

    def __str__(self) -> str:
        return f"{self.number.text if self.number else 'no'} {self.quantity or ''}".strip()


class Answer:
    """An answer, as sentences and claims."""

    def __init__(self, markdown: str, near: date) -> None:
        """`near` is a day of the period that was asked about."""
        self.reading = figures.read(markdown[: figures.MAX_ANSWER_CHARS])
        self.sentences = sentences(_rows_as_sentences(plain(self._with_placeholders(near))))
        self.claims = [
            claim
            for sentence in self.sentences
            for statement in COMPARISON.split(sentence)
            for claim in self._claims(_with_denials(statement.strip(), sentence))
        ]

    def _with_placeholders(self, near: date) -> str:
        text, reading = list(self.reading.text), self.reading
        parts = [(e.start, e.end, mentions.write_date(e, near)) for e in reading.moments]
        parts += [
            (number.start, number.end, chr(FIRST_NUMBER + index))
            for index, number in enumerate(reading.numbers)
            if not mentions.MMSI.fullmatch(number.text)
        ]
        for start, end, placeholder in parts:
            text[start:end] = [placeholder, *[""] * (end - start - 1)]
        return "".join(text)

    def _claims(self, statement: str) -> Iterator[Claim]:
        start = 0
        for end in [*CLAUSE_END.finditer(statement), None]:
            clause = statement[start : end.start() if end else None]
            if end and end[0] == ":" and not re.search(NUMBER, clause):
                continue  # A label stays with its number, as in "Events: 84".
            for found in re.finditer(NUMBER, clause):
                yield self._claim(found, statement, statement[: start + found.start()])
            start = end.end() if end else start

    def _claim(self, found: re.Match[str], statement: str, before: str) -> Claim:
        clause = found.string
        leading = clause[: found.start()].lstrip()
        trailing = VISITS_TO_PORT.sub("escalas", clause[found.end() :])
        number = None if found[0] == NONE else self.reading.numbers[ord(found[0]) - FIRST_NUMBER]
        phrase = NOUN_PHRASE.match(trailing)
        has_no_noun = not phrase and bool(NO_NOUN.match(trailing))
        denied = phrase and DENIED_AFTER.match(trailing, phrase.end())
        if has_no_noun:
            phrase = LABEL.search(leading)
        is_announced = bool(ANNOUNCED.search(leading)) and not before.endswith("(")
        types = [name for name, words in EVENT_TYPES.items() if mentions.has(words, _text(phrase))]
        return Claim(
            number=number,
            citation=self.reading.citation(number) if number else None,
            quantity=quantity_of(phrase["noun"]) if phrase else None,
            # "Fishing" may describe the vessels, as in "3 fishing vessel encounters".
            event_type=types[-1] if types else None,
            is_bare=has_no_noun and not phrase and is_announced,
            is_negated=is_negated(leading) or bool(denied),
            clause=clause.strip(),
            statement=statement,
            before=before,
        )


def quantity_of(noun: str) -> Quantity | None:
    return next((name for name, words in NOUNS.items() if re.fullmatch(words, noun)), None)


def _text(found: re.Match[str] | None) -> str:
    return found[0] if found else ""


def _with_denials(statement: str, sentence: str) -> str:
    """Write "there were no events" as a count, unless the sentence has doubted it before."""

    def as_count(found: re.Match[str]) -> str:
        if DOUBT.search(sentence.partition(found[0])[0]):
            return found[0]
        what = found["what"] or found["subject"]
        return f"{NONE} {what}" if re.search(rf"\b(?:{NOUN})\b", what) else f"{NONE} fishing events"

    return DENIAL.sub(as_count, statement)


def _rows_as_sentences(text: str) -> str:
    """Rewrite each row of a table as "first cell: 29 events, 3 vessels", by its headings."""
    lines: list[str] = []
    headings: list[str] = []
    for line in text.split("\n"):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if len(cells) == 1:
            headings = []
            lines.append(line)
        elif not headings:
            headings = cells
        elif not TABLE_RULE.fullmatch(line):
            first, *others = map(_with_heading, cells, [*headings, *[""] * len(cells)])
            lines.append(f"{first}: {', '.join(others)}")
    return "\n".join(lines)


def _with_heading(cell: str, heading: str) -> str:
    is_neutral = heading in ("", "count", "total", "number", "value", "cantidad", "numero", "valor")
    return f"{cell} {heading}" if re.fullmatch(NUMBER, cell) and not is_neutral else cell
