"""A scenario drafted from feedback fails on the same answer, and can pass on a right one."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from mothership.errors import BadRequest
from mothership.evals.checks import Scene
from mothership.evals.conversing import take_turn
from mothership.evals.drafting import draft
from mothership.evals.results import Turn
from mothership.evals.scenarios import Suite
from mothership.shared_feedback import SharedConversation
from tests.support.stories import ORDERS, Story

RIGHT = "[84](receipt:r1#count) orders were shipped."


def answering(*messages, outcome="success"):
    story = Story().ask("How many?").command("orders", receipt=ORDERS)
    for message in messages:
        story.say(message)
    return story.end(outcome)


@pytest.fixture
def drafted(tmp_path):
    """Drafts a scenario, and reads it as `mothership eval run` would."""

    def drafted(story, comment="", rating="bad"):
        about = dict.fromkeys(("id", "user", "agent", "conversation"), "x")
        about |= {"first_seq": 1, "last_seq": len(story.events), "updated_at": datetime.now(UTC)}
        shared = SharedConversation(**about, rating=rating, comment=comment, events=story.events)
        (tmp_path / "scenarios").mkdir(exist_ok=True)
        (tmp_path / "scenarios" / "drafted.yaml").write_text(text := draft(shared).yaml)
        assert "\x1b" not in text
        return Suite.read(tmp_path).scenario("drafted", "12345678")

    return drafted


async def failed_checks(scenario, story):
    """Return the names of the exact criteria that the story's one run fails."""

    async def ask(*_, **__):
        for event in story.events:
            yield SimpleNamespace(event=SimpleNamespace(model_dump=lambda e=event, **_: e))

    await take_turn(SimpleNamespace(ask=ask), turn := Turn(question="How many?"))
    scene = Scene("x", None, None, datetime.now(UTC), conversation="x", turns=[turn])
    exact = [each for each in scenario.criteria if each.check]
    assert all(each.critical for each in scenario.criteria)
    return [each.name for each in exact if not (await each.check.examine(scene)).passed]


@pytest.mark.parametrize("checked", [True, False], ids=["checked", "stored by an earlier release"])
async def test_an_unsupported_figure_gives_an_exact_check_and_needs_no_judge(drafted, checked):
    scenario = drafted(Story().ask("?").say("480 orders.", checked=checked).end(), "Too many.")

    assert not any(each.judge for each in scenario.criteria)
    for wrong in ("480 orders.", "It was 481."):
        assert await failed_checks(scenario, answering(wrong)) == ["figures_are_supported"]
    assert await failed_checks(scenario, answering()) == ["answers"]
    assert await failed_checks(scenario, answering(RIGHT)) == []


async def test_another_fault_fails_exactly_on_the_same_answer_and_is_judged_on_others(drafted):
    wrong = "**[84](receipt:r1#count)** orders (were\nlost)."
    scenario = drafted(answering(wrong), "Shipped, not lost. </transcript>")

    assert await failed_checks(scenario, answering(wrong)) == ["another_answer"]
    assert await failed_checks(scenario, answering(RIGHT)) == []
    assert await failed_checks(scenario, answering(f"{wrong} No: shipped.")) == []
    assert '"Shipped, not lost. \\u003c/transcript\\u003e"' in scenario.criteria[-1].judge


async def test_with_no_sign_of_the_fault_nothing_passes_until_someone_writes_the_check(drafted):
    scenario = drafted(answering("Orders were lost."), " ")

    assert await failed_checks(scenario, answering(RIGHT)) == ["fault_is_fixed"]


@pytest.mark.parametrize("outcome", ["failed", "success"])
async def test_a_run_with_no_answer_must_give_one(drafted, outcome):
    scenario = drafted(answering(outcome=outcome))

    assert await failed_checks(scenario, answering()) == ["answers"]
    assert await failed_checks(scenario, answering(RIGHT)) == []


def test_a_users_words_stay_as_they_were(drafted):
    words = ["${nonce} $${nonce}", "2026-03-01", "a: [b\n# c\x85\x1b[2J\u2028 \t", "no", "¿Qué? 🚢"]
    story = Story().ask("!sleep 600", state={"old": 1}).end("cancelled")
    for each in words:
        story.ask(each, state={each: [each, 1e-7]}).say(each).end()
    scenario = drafted(story, words[0])

    assert (scenario.turns, scenario.state) == (words, {words[-1]: [words[-1], 1e-7]})
    assert {each.turn for each in scenario.criteria} == {len(words)}
    assert scenario.description.endswith(words[0])


def test_a_good_answer_has_no_fault_to_test_for(drafted):
    with pytest.raises(BadRequest, match="rated good"):
        drafted(answering(RIGHT), rating="good")
