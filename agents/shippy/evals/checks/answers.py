"""Checks of what the answer says."""

import re
from datetime import UTC, datetime

from mothership.evals import Scene, Verdict

from . import counts, dates, links
from .reference import Question, Unmeasurable


class CountIsRight(Question):
    """The answer states the number of the reference's records."""

    async def examine(self, scene: Scene) -> Verdict:
        expected = len((await self.reference(scene)).records)
        found = counts.in_answer(scene.answer, self.resource)
        stated = ", ".join(map(str, sorted(found)[:20])) or "no count"
        reason = (
            f"Expected {expected} from the reference's {self.resource}; the answer has {stated}."
        )
        if not scene.commands and expected in found:
            return Verdict(False, f"{reason} But it ran no command, so that is a guess.")
        return Verdict(expected in found, reason)


class SourcesAreGiven(Question):
    """The answer gives the data's cutoff day, and credits the data's and boundary's sources."""

    async def examine(self, scene: Scene) -> Verdict:
        provenance = (await self.reference(scene)).provenance
        if not provenance["coverage"]["cutoff"]:
            raise Unmeasurable("The reference has no cutoff, so none can be asked of the answer.")
        cutoff = datetime.fromisoformat(provenance["coverage"]["cutoff"])
        # A live feed has moved on since the agent asked.
        days = {cutoff.date(), (cutoff - (datetime.now(UTC) - scene.began)).date()}
        credits = [each["credit"] or each["name"] for each in provenance["datasets"]]
        credits += [each["source"] for each in provenance["boundaries"] if each["id"]]
        text = links.LINK.sub(" ", scene.answer)
        missing = [repr(each) for each in dict.fromkeys(credits) if not names(text, each)]
        if not any(dates.mentions(text, day) for day in days):
            missing.append(f"the cutoff, {cutoff.date()}")
        if missing:
            return Verdict(False, f"Expected, and not in the answer: {'; '.join(missing)}.")
        return Verdict(True, f"It gives the cutoff, {cutoff.date()}, and credits {credits}.")


def names(text: str, credit: str) -> bool:
    """Say whether the text has the credit's leading name. The rest may be translated or cut."""
    leading = re.match(r"[A-Z][\w-]*(?: [A-Z][\w-]*)*", credit)
    words = (leading[0] if leading else credit).split()
    forms = [" ".join(words), *(each for each in words if each.isupper() and len(each) > 2)]
    if leading and len(words) > 2:
        forms.append("".join(each[0] for each in words))
    return any(re.search(rf"(?<!\w){re.escape(e)}(?!\w)", text, re.IGNORECASE) for e in forms)
