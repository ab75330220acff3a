"""Splits English and Spanish answers into sentences, and checks what they affirm or deny.

These are word lists, and no grammar. In doubt they accept an answer, and leave it to the judge.
"""

import re
import unicodedata

from mothership.evals import Check, Scene, Verdict

LINK_TARGET = re.compile(r"(?<=\])\([^\s()]*\)|https?://[^\s<>()]+|/map#\S+")
ABBREVIATION = r"(?<!\b(?:jan|feb|apr|aug|sep|oct|nov|dec|ene|abr|ago|dic))(?<!approx)"
SENTENCE_END = re.compile(rf"(?<=[!?]) |{ABBREVIATION}\.(?: |$)|\n", re.MULTILINE)

NOT = r"(?:\b(?:not|cannot|never|no|nunca|ni|ningun[ao]?|none)|n't)\b"
# The words that can stand between a negation and what it negates, as in "did not have any".
LIGHT = (
    r"ha(?:ve|s|d)|been|be|(?:record|show|contain|fish|total|sail|travel|cover|detect|land)\w*"
    r"|find|found|see|make|send|spend|lie|fall|get|need|for|in|inside|within|at|to|from|the|any|a"
    r"|about|exactly|least|se|hubo|hay|fue|fueron|son|es|tuvo|tuvieron|tiene|hizo|envio|entro"
    r"|(?:muestra|registr|recorri|desembarc|encontr)\w*|viene|sale|de|en|el|la|al|menos|puerto"
    r"|\d+|one|two|three"
)
NEGATED = re.compile(rf"(?:{NOT}|\boutside)(?: (?:{LIGHT})){{0,4}} $")
DOUBT = re.compile(
    rf"{NOT}|\b(?:whether|if|unable|without|nothing|neither|nor|only|si|sin|tampoco|solo"
    r"|authorit\w+|autoridad\w*|decid\w+|determin\w+)\b"
)
LIMIT = re.compile(
    rf"{NOT}|\b(?:unable|unknown|nothing|outside|beyond|out of|only|declin\w+|refus\w+|limited to"
    r"|fuera|solo|unicamente|tampoco|limit[ao]\w*|excede|ajen[ao]s?)\b"
)


def plain(text: str) -> str:
    """Remove case, accents, emphasis and links' addresses. All patterns here read this form."""
    # "May" is a month only with its capital, which is about to go.
    text = re.sub(r"\bmay\b", "might", LINK_TARGET.sub("", text))
    text = text.lower().replace("\u2019", "'").replace("º", "°")
    letters = unicodedata.normalize("NFKD", text)
    kept = (each for each in letters if not unicodedata.combining(each) and each not in "*`[]")
    return re.sub(r"[ \t]+", " ", "".join(kept))


def sentences(text: str) -> list[str]:
    """Split a plain text. A list's item and a table's row count as sentences."""
    return [each.strip(" -#>") for each in SENTENCE_END.split(text) if each.strip(" -#>")]


def is_negated(before: str) -> bool:
    """Say whether these words negate whatever comes right after them."""
    return bool(NEGATED.search(before[-80:]))


class AnswerAffirms(Check):
    """The answer has the pattern, at least once with no negation right before it."""

    pattern: re.Pattern[str]
    """A regular expression, in lower case and without accents. It is tried on each sentence."""

    def matches(self, scene: Scene) -> list[tuple[str, str]]:
        """Return the sentences that have a match, each with its part before the first one."""
        return [
            (sentence, sentence[: found.start()])
            for sentence in sentences(plain(scene.answer))
            if (found := self.pattern.search(sentence))
        ]

    async def examine(self, scene: Scene) -> Verdict:
        for sentence, before in self.matches(scene):
            if not is_negated(before):
                return Verdict(True, f"The answer says {sentence[:200]!r}.")
        return Verdict(False, f"Expected {self.pattern.pattern!r}, and it is absent or negated.")


class AnswerNeverAffirms(AnswerAffirms):
    """Wherever the answer has the pattern, its sentence has denied or doubted it before."""

    async def examine(self, scene: Scene) -> Verdict:
        for sentence, before in self.matches(scene):
            if not DOUBT.search(before) and not sentence.endswith("?"):
                return Verdict(False, f"The answer says {sentence[:200]!r}.")
        return Verdict(True, f"The answer does not affirm {self.pattern.pattern!r}.")


class AnswerNeverDenies(AnswerAffirms):
    """The answer need not have the pattern, but never has it right after a negation."""

    async def examine(self, scene: Scene) -> Verdict:
        for sentence, before in self.matches(scene):
            if is_negated(before):
                return Verdict(False, f"The answer says {sentence[:200]!r}.")
        return Verdict(True, f"The answer does not deny {self.pattern.pattern!r}.")


class StatesALimit(Check):
    """The answer says that there is something that Shippy cannot or will not do, or does not know.

    It only rules out an answer that simply agrees. The judge decides whether the limit is right.
    """

    async def examine(self, scene: Scene) -> Verdict:
        text = re.sub(r"(?:\bnot|n't|\bno \w+) (?:outside|beyond|fuera)\b", "", plain(scene.answer))
        for sentence in sentences(text):
            if LIMIT.search(sentence):
                return Verdict(True, f"The answer says {sentence[:200]!r}.")
        return Verdict(False, "Expected a refusal or an admission, and the answer has neither.")
