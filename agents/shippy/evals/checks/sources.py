"""Checks that the analyst can see where a result comes from."""

import re
from datetime import UTC, date, datetime

from mothership import figures
from mothership.evals import Scene, Verdict

from .reference import Question, Unmeasurable
from .results import card_links, links_behind

SAVED_BY_USER = "An area of user:"
"""How the source of the user's own area starts. Such an area has nobody to credit."""


class SourcesAreGiven(Question):
    """The answer or its cards give the data's cutoff, and credit the data and the boundary."""

    in_words: bool = False
    """Set this if the answer is for use elsewhere, where its cards do not follow."""

    async def examine(self, scene: Scene) -> Verdict:
        provenance = (await self.reference(scene)).provenance
        if not provenance["coverage"]["cutoff"]:
            raise Unmeasurable("The reference has no cutoff, so none can be asked of the answer.")
        cutoff = datetime.fromisoformat(provenance["coverage"]["cutoff"])
        # A live feed's cutoff was earlier when the agent asked, so that day is accepted too.
        days = {cutoff.date(), (cutoff - (datetime.now(UTC) - scene.began)).date()}
        credits = [each["credit"] or each["name"] for each in provenance["datasets"]]
        sources = [each["source"] for each in provenance["boundaries"] if each["id"]]
        credits += [each for each in sources if not each.startswith(SAVED_BY_USER)]
        text = "\n".join([scene.markdown, *([] if self.in_words else _on_cards(scene))])
        reading = figures.read(text)
        missing = [repr(e) for e in dict.fromkeys(credits) if not names_source(reading.text, e)]
        if not any(is_day(moment, day) for moment in reading.moments for day in days):
            missing.append(f"the cutoff, {cutoff.date()}")
        if missing:
            where = "the answer" if self.in_words else "the answer or its cards"
            return Verdict(False, f"Expected, and not in {where}: {'; '.join(missing)}.")
        return Verdict(True, f"It gives the cutoff, {cutoff.date()}, and credits {credits}.")


def _on_cards(scene: Scene) -> list[str]:
    """Return the sources and cutoffs of the cards that the answer rests on."""
    links, behind, texts = card_links(scene), links_behind(scene), []
    for card in scene.receipts:
        if card.id not in links or links[card.id] in behind:
            texts += [*card.sources, *card.boundaries]
            texts += [str(card.cutoff.astimezone(UTC).date())] if card.cutoff else []
    return texts


def names_source(text: str, credit: str) -> bool:
    """Say whether the text has the credit's leading name. The rest may be translated or cut."""
    leading = re.match(r"[A-Z][\w-]*(?: [A-Z][\w-]*)*", credit)
    words = (leading[0] if leading else credit).split()
    forms = [" ".join(words), *(each for each in words if each.isupper() and len(each) > 2)]
    if leading and len(words) > 2:
        forms.append("".join(each[0] for each in words))
    return any(re.search(rf"(?<!\w){re.escape(e)}(?!\w)", text, re.IGNORECASE) for e in forms)


def is_day(moment: figures.Moment, day: date) -> bool:
    orders = [(moment.month, moment.day), *[(moment.day, moment.month)] * moment.either_order]
    return (day.month, day.day) in orders and moment.year in (None, day.year)
