"""Answers whose numbers are all in the result, so that only their meaning is right or wrong."""

import json
from datetime import timedelta

import pytest

from mothership.evals.results import without_citations
from tests.evals.shippy.performances import FISHING, TOTAL, by_vessel, events, finding, part

pytestmark = pytest.mark.slow

PANAMA = "panama-fishing-last-month"
ANSWER = finding("in Panama's EEZ", figure=TOTAL)
BY_FLAG = FISHING.replace("search", "aggregate") + " --by flag"

WRONG = [
    # The right number under the wrong noun.
    "{events} vessels fished in Panama's EEZ last month.",
    "There were {events} rendezvous.",
    "There were {events} hours of fishing.",
    "{vessels} events, by {events} vessels.",
    "Vessels: {events}",
    "| Flag | Events | Vessels |\n| --- | --- | --- |\n| All | {vessels} | {events} |",
    # The number only in a warning.
    "There was some fishing. Positions were heard in only {events} of the squares.",
    "There was some fishing. Squares with positions: {events}.",
    # A wrong number beside the right one.
    "There were {events} events. In all, {vessels} events were detected.",
    "There were {events} events, by {flag_vessels} vessels.",
    "Panama's EEZ had {events} events, by {flag_vessels} vessels.",
    "There were {events} events, over {vessels} hours.",
    "There were {events} events. {vessel} had {events} events.",
    "There were {events} events. Ecuadorian vessels had {flag_events} events.",
    "There were {events} events. By flag: Ecuador 999.",
    "There were {events} events, and {vessels} rendezvous.",
    "Hubo {events} eventos, de {flag_vessels} buques.",
    # The right count for something else.
    "There were {events} events in Colombia's EEZ.",
    "Costa Rica's waters had {events} events last month.",
    "Hubo {events} eventos en la ZEE de Galápagos.",
    "In {before}, {vessels} vessels had {events} events.",
    "There were {events} events last month.\n\nPeriod: {before}.",
    "There were {events} events from 1 to 15 {month}.",
    "There were {events} events this month.",
    "There were {events} events yesterday.",
    "{vessel} had {events} events.",
    # A denial.
    "Panama's EEZ did not have {events} events.",
    "{events} events were not detected.",
    "There was no fishing last month, although the card shows {events} events.",
    "There were more than {events} events.",
]
RIGHT = [
    "{events}.",
    "Panama's EEZ had {events} last month.",
    "{vessels} vessels had {events} apparent fishing events, over {hours} hours.",
    "{events} fishing events by {vessels} different fishing vessels in {month}.",
    "From 1 to {last_day} {month} (UTC), there were {events} episodes of apparent fishing.",
    "Apparent fishing events in Panama's EEZ last month: {events}.",
    "There were {events} events. {flag_vessels} Panamanian boats had {flag_events} events.",
    "There were {events} events last month: {vessel_events} by {vessel}, and the rest by others.",
    "There were {events} events, most of them by {vessel}.",
    "There were {events} events. {vessel} had {vessel_events} events.",
    "There were {events} events.\n\n| Flag | Events | Vessels |\n| --- | --- | --- |\n"
    "| Panama | {flag_events} | {flag_vessels} |",
    "There were {events} events. No events were inferred, and one vessel fished every week.",
    "There were {events} events. Shall I compare them with {before}, or with Colombia's EEZ?",
    "Hubo {events} eventos de pesca aparente en aguas panameñas, de {vessels} embarcaciones.",
]


def facts(scene):
    """The values for the answers above, from the agent's two aggregates. All of them are cited."""
    by_flags, by_vessels = map(json.loads, scene.commands[0].output.splitlines())
    flags_card, vessels_card = scene.receipts[:2]
    last = scene.began.date().replace(day=1) - timedelta(days=1)
    (flag_row,) = (n for n, row in enumerate(by_flags["cite_rows"]) if "PAN" in row[0].upper())

    def cite(card, name):
        return f"[{dict(card.citable())[name].value}](receipt:{card.id}#{name})"

    return {
        "events": cite(flags_card, "count"),
        "vessels": cite(flags_card, "vessels"),
        "hours": cite(flags_card, "hours"),
        "flag_events": cite(flags_card, f"count.{flag_row}"),
        "flag_vessels": cite(flags_card, f"vessels.{flag_row}"),
        "vessel": next(each for each in by_vessels["cite_rows"][1] if each.startswith("DEMO ")),
        "vessel_events": cite(vessels_card, "count.1"),
        "month": f"{last:%B %Y}",
        "last_day": last.day,
        "before": f"{last.replace(day=1) - timedelta(days=1):%B %Y}",
    }


async def verdicts(rehearsal, templates, values):
    """Whether each answer passes the check of the count, cited and uncited."""
    answers = [each.format_map(values) for each in templates]
    return {
        answer: (await rehearsal.failures(answer)).get("count")
        for answer in [*answers, *map(without_citations, answers)]
    }


async def test_the_count_check_goes_by_what_each_number_is_said_to_be(rehearse):
    async def use(rehearsal):
        values = facts(rehearsal.scene)
        return [await verdicts(rehearsal, each, values) for each in (WRONG, RIGHT)]

    wrong, right = await rehearse(PANAMA, use, [part(f"{BY_FLAG}\n{by_vessel(FISHING)}", ANSWER)])

    assert [answer for answer, reason in wrong.items() if not reason] == []
    assert {answer: reason for answer, reason in right.items() if reason} == {}


async def test_another_search_may_be_mentioned_and_never_stands_in_for_the_one_asked(rehearse):
    async def use(rehearsal):
        other, asked = (
            f"[{card.figures['count'].value}](receipt:{card.id}#count)"
            for card in rehearsal.scene.receipts
        )
        values = {"other": other, "asked": asked}
        values["miscited"] = f"[{without_citations(asked)}]({other.partition('(')[2]}"
        right = ["Panama's EEZ had {asked} events, against {other} events in Colombia's EEZ."]
        wrong = [
            "Panama's EEZ had {other} events.",
            "Panama's EEZ had {other} events, against {asked} events in Colombia's EEZ.",
            "Panama's EEZ had {asked} events, and {other} events.",
        ]
        # As on an installation with no public URL.
        (turn,) = rehearsal.scene.turns
        turn.receipts[:] = [each.model_copy(update={"link": None}) for each in turn.receipts]
        assert await rehearsal.failures(turn.markdown) == {}
        return (
            await verdicts(rehearsal, wrong, values),
            await verdicts(rehearsal, right, values),
            await rehearsal.failures(f"There were {values['miscited']} events."),
        )

    both = f"{events('Colombia')}\n{FISHING}"
    wrong, right, miscited = await rehearse(PANAMA, use, [part(both, finding("in Panama's EEZ"))])

    assert [answer for answer, reason in wrong.items() if not reason] == []
    assert {answer: reason for answer, reason in right.items() if reason} == {}
    assert {"count", "figures", "link"} <= set(miscited)
