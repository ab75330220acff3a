"""Checks of what the answer says, which read figures and dates in English and in Spanish."""

import re
import unicodedata
from datetime import UTC, date, datetime

from mothership.evals import Scene, Verdict

from .reference import Question, Unmeasurable
from .results import LINK

# Dates

MONTHS = (
    "jan(?:uary)?|ene(?:ro)?",
    "feb(?:ruary|rero)?",
    "mar(?:ch|zo)?",
    "apr(?:il)?|abr(?:il)?",
    "mayo?",
    "jun(?:e|io)?",
    "jul(?:y|io)?",
    "aug(?:ust)?|ago(?:sto)?",
    "sep(?:t|tember|tiembre)?|setiembre",
    "oct(?:ober|ubre)?",
    "nov(?:ember|iembre)?",
    "dec(?:ember)?|dic(?:iembre)?",
)
MONTH = rf"\b(?:{'|'.join(MONTHS)})\b\.?"
ORDINAL = r"(?:st|nd|rd|th|\.?[º°])?"
DAY = rf"(?:[12]\d|3[01]|0?[1-9]){ORDINAL}(?!\w)"
DAYS = rf"{DAY}(?: ?(?:[-\u2013\u2014]|to|through|and|al?|y(?: el)?|hasta el) ?{DAY})?"
YEAR = r"(?:,? (?:del? )?(?:19|20)\d\d\b)?"
DATE = re.compile(
    rf"""\b\d{{4}}-\d\d(?:-\d\d)?(?:t[\d:.]+z?)?|\b\d{{1,4}}/\d\d?(?:/\d{{2,4}})?\b"""
    rf"|\b{DAYS} (?:de |of )?{MONTH}{YEAR}|{MONTH} {DAYS}{YEAR}|{MONTH}{YEAR}",
    re.IGNORECASE,
)

# Counts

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
    "events": "events?|eventos?|episod(?:e|io)s?|rendezvous|encounters?|encuentros?|gaps?"
    "|visit(?:a)?s?|calls?|escalas?",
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

HOURS = re.compile(
    r"(?<![\w.,:])(\d[\d.,]{0,30})(?<![.,]) ?(?:[a-z]+[ -])?(?:h|hrs?|hours?|horas?)\b"
)


class CountIsRight(Question):
    """The answer states how many records the reference has."""

    async def examine(self, scene: Scene) -> Verdict:
        expected = len((await self.reference(scene)).records)
        found = counts_in(scene.answer, self.resource)
        stated = ", ".join(map(str, sorted(found)[:20])) or "no count"
        reason = (
            f"Expected {expected} from the reference's {self.resource}; the answer has {stated}."
        )
        if not scene.commands and expected in found:
            return Verdict(False, f"{reason} But it ran no command, so that is a guess.")
        return Verdict(expected in found, reason)


class HoursAreRight(Question):
    """The answer states the reference's hours inside the area and the period, rounded or not."""

    async def examine(self, scene: Scene) -> Verdict:
        if not (await self.reference(scene)).records:
            raise Unmeasurable("The reference has no events, and so no hours to state.")
        (total,) = (await self.ask(scene, "aggregate")).records
        if total["hours"] is None:
            raise Unmeasurable("The source cannot tell the hours inside this area.")
        right = states_hours(scene.answer, total["hours"])
        found = "has" if right else "does not have"
        return Verdict(right, f"Expected {total['hours']:.1f} hours; the answer {found} that.")


class SourcesAreGiven(Question):
    """The answer gives the data's cutoff day, and credits the data's and boundary's sources."""

    async def examine(self, scene: Scene) -> Verdict:
        provenance = (await self.reference(scene)).provenance
        if not provenance["coverage"]["cutoff"]:
            raise Unmeasurable("The reference has no cutoff, so none can be asked of the answer.")
        cutoff = datetime.fromisoformat(provenance["coverage"]["cutoff"])
        # A live feed's cutoff was earlier when the agent asked, so that day is accepted too.
        days = {cutoff.date(), (cutoff - (datetime.now(UTC) - scene.began)).date()}
        credits = [each["credit"] or each["name"] for each in provenance["datasets"]]
        credits += [each["source"] for each in provenance["boundaries"] if each["id"]]
        text = LINK.sub(" ", scene.answer)
        missing = [repr(each) for each in dict.fromkeys(credits) if not names_source(text, each)]
        if not any(mentions_day(text, day) for day in days):
            missing.append(f"the cutoff, {cutoff.date()}")
        if missing:
            return Verdict(False, f"Expected, and not in the answer: {'; '.join(missing)}.")
        return Verdict(True, f"It gives the cutoff, {cutoff.date()}, and credits {credits}.")


def states_hours(answer: str, hours: float) -> bool:
    """Say whether the answer has that many hours, to the precision in which it writes them."""
    for written in HOURS.findall(_plain(LINK.sub(" _ ", answer))):
        # English and Spanish swap the point and the comma, so both readings are tried.
        for thousands, point in (",.", ".,"):
            whole, _, decimals = written.replace(thousands, "").partition(point)
            if not re.fullmatch(
                rf"(?:\d+|\d{{1,3}}(?:[{thousands}]\d{{3}})+)(?:[{point}]\d+)?", written
            ):
                continue
            if abs(float(f"{whole}.{decimals}") - hours) <= 0.501 * 10 ** -len(decimals):
                return True
    return False


def names_source(text: str, credit: str) -> bool:
    """Say whether the text has the credit's leading name. The rest may be translated or cut."""
    leading = re.match(r"[A-Z][\w-]*(?: [A-Z][\w-]*)*", credit)
    words = (leading[0] if leading else credit).split()
    forms = [" ".join(words), *(each for each in words if each.isupper() and len(each) > 2)]
    if leading and len(words) > 2:
        forms.append("".join(each[0] for each in words))
    return any(re.search(rf"(?<!\w){re.escape(e)}(?!\w)", text, re.IGNORECASE) for e in forms)


def mentions_day(text: str, day: date) -> bool:
    month, number = rf"(?:{MONTHS[day.month - 1]})\b\.?", rf"0?{day.day}{ORDINAL}"
    year = rf"(?!,? (?:del? )?(?!{day.year})\d{{4}})"
    forms = (
        day.isoformat(),
        rf"0?{day.day}/0?{day.month}/{day.year}",
        rf"0?{day.month}/0?{day.day}/{day.year}",
        rf"{number} (?:de |of )?(?>{month}){year}",
        rf"{month} {number}\b{year}",
    )
    return bool(re.search(rf"\b(?:{'|'.join(forms)})(?!\d)", text, re.IGNORECASE))


def counts_in(answer: str, resource: str) -> set[int]:
    """Return the numbers in an answer that could be a count of that resource."""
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
    """Say whether the text states that there were none, as in "no fishing events"."""
    nouns = NOUNS[resource] + ("|fishing|pesca|loitering" if resource == "events" else "")
    return bool(re.search(rf"\b(?:no|ningun[ao]?|sin) (?:[a-z]+ ){{0,3}}(?:{nouns})\b", text))


def _plain(text: str) -> str:
    """Remove case, accents and emphasis, and turn thin spaces into ordinary ones."""
    letters = unicodedata.normalize("NFKD", text.lower().replace("º", "°"))
    return "".join(each for each in letters if not unicodedata.combining(each) and each not in "*`")
