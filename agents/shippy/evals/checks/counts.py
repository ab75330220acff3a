"""Finds the numbers in an answer that could be a count, in English or in Spanish."""

import re
import unicodedata

from .dates import DATE
from .links import LINK

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince"
    " dieciseis diecisiete dieciocho diecinueve veinte veintiuno veintidos veintitres veinticuatro"
    " veinticinco veintiseis veintisiete veintiocho veintinueve",
)
TENS = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa",
)
WORDS = {
    **{word: n for words in SMALL for n, word in enumerate(words.split())},
    **{word: 10 * n for words in TENS for n, word in enumerate(words.split(), 2)},
    **{"un": 1, "una": 1, "a single": 1, "veintiun": 21, "veintiuna": 21},
}
WORD = "|".join(sorted(WORDS, key=len, reverse=True))
SPELT = re.compile(
    rf"\b(?:({'|'.join(' '.join(TENS).split())})(?:-| y | ))?({WORD})\b(?! (?:hundred|mil)\b)"
)
NOUNS = {
    "events": "events?|eventos?|episod(?:e|io)s?|rendezvous|encounters?|encuentros?|gaps?",
    "vessels": "vessels?|ships?|boats?|buques?|barcos?|embarcacion(?:es)?",
    "tracks": "positions?|fix(?:es)?|posicion(?:es)?",
}
UNITS = (
    "%|°[nsewo]?|h|hrs?|hours?|horas?|min|minutes?|minutos?|days?|dias?|weeks?|semanas?|months?|mes(?:es)?"
    "|kn|knots?|nudos?|m|km2?|nm|mn|miles|millas|nautical|vertices|flags|banderas|utc|[ap]m"
)
# These are also articles, pronouns or adverbs, so they count only before a fitting noun.
DOUBTFUL = {"un", "una", "uno", "one", "once", "a single"}
DIGITS = re.compile(r"(?<![\w.,])(?:\d{1,3}(?:[,. ]\d{3})+|\d+)(?![.,]?\d|\w)")
NOT_COUNTS = re.compile(
    r"https?://\S+|\b\d\d?:\d\d(?::\d\d)?|\b[a-z]+:\d\S*|\b\d{9}\b|\b(?:mmsi|imo|mrgid):? ?\d+"
    r"|utc ?[-+\u2212]\d+|^ *\d+[.)] |\S+\.(?:json|csv|geojson|png)\b",
    re.MULTILINE,
)


def in_answer(answer: str, resource: str) -> set[int]:
    text = NOT_COUNTS.sub(" _ ", DATE.sub(" _ ", _plain(LINK.sub(" _ ", answer))))
    others = "|".join(nouns for each, nouns in NOUNS.items() if each != resource)
    own = re.compile(rf" (?:[a-z]+ ){{0,2}}(?:{NOUNS[resource]})\b")
    # "12 vessel encounters" counts encounters, and "12 vessels had encounters" does not.
    other = re.compile(
        rf"[ -]?(?:{UNITS})(?!\w)| (?:different |distinct |fishing |apparent )*(?:{others})\b"
        rf"(?! (?:{NOUNS[resource]})\b)"
    )
    found = {
        int(re.sub(r"\D", "", each[0]))
        for each in DIGITS.finditer(text)
        if not other.match(text, each.end())
    }
    found |= {
        WORDS.get(each[1], 0) + WORDS[each[2]]
        for each in SPELT.finditer(text)
        if not other.match(text, each.end())
        and (each[0] not in DOUBTFUL or own.match(text, each.end()))
    }
    return found | ({0} if _denies(text, resource) else set())


def _denies(text: str, resource: str) -> bool:
    nouns = NOUNS[resource] + ("|fishing|pesca|loitering" if resource == "events" else "")
    return bool(re.search(rf"\b(?:no|ningun[ao]?|sin) (?:[a-z]+ ){{0,3}}(?:{nouns})\b", text))


def _plain(text: str) -> str:
    """Remove case, accents and emphasis, and turn thin spaces into ordinary ones."""
    letters = unicodedata.normalize("NFKD", text.lower().replace("º", "°"))
    return "".join(each for each in letters if not unicodedata.combining(each) and each not in "*`")
