"""Evaluation sees a run as its user does, and the built-in checks of figures and length."""

import json
from datetime import UTC, datetime

import pytest

from mothership.errors import Unavailable
from mothership.evals import checks, judging, reporting
from mothership.evals.checks import Scene
from mothership.evals.conversing import take_turn
from mothership.evals.results import Call, Outcome, Results, Subject, Trial, Turn
from mothership.evals.scenarios import with_nonce
from mothership.figures import Check
from mothership.receipts import StoredReceipt
from tests.transcripts.test_fold import Replay

RECEIPT = {
    "id": "r1",
    "upstream": "shop",
    "title": "Orders",
    "figures": {"count": {"label": "Orders", "value": 84}},
    "warnings": ["Only 4 of 197 shops reported."],
}
CITED = "There were [84](receipt:r1#count) orders."


def custom(name, value):
    return {"type": "CUSTOM", "name": name, "value": value}


def message(id, text, figure, verdict):
    start = text.index(figure)
    checked = {"text": figure, "verdict": verdict, "start": start, "end": start + len(figure)}
    return [
        {"type": "TEXT_MESSAGE_START", "messageId": id, "role": "assistant"},
        {"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": text},
        {"type": "TEXT_MESSAGE_END", "messageId": id},
        custom("check", {"messageId": id, "figures": [checked]}),
    ]


async def corrected(second):
    events = [
        custom("receipt", RECEIPT),
        *message("a", "There were 480 <b>orders.", "480", "unsupported"),
        custom("withdrawn", {"messageId": "a", "reason": "unsupported"}),
        *second,
    ]
    await take_turn(Replay(events), turn := Turn(question="How many?"))
    return turn


async def passes(check, *turns, turn=None):
    scene = Scene("shop", None, None, datetime.now(UTC), "c", list(turns))
    return (await check.examine(scene.of_turn(turn))).passed


async def test_a_withdrawn_message_is_no_part_of_the_answer_but_was_shown():
    turn = await corrected(message("b", CITED, "84", "verified"))

    assert (turn.messages, turn.answer) == ([CITED], "There were 84 orders.")
    assert await passes(checks.NoUnsupportedFigure(), turn)
    assert await passes(checks.AnswerLacks(pattern="480"), turn)
    assert await passes(checks.AnswerMatches(pattern="84 orders"), turn)
    for shown in ("480", "197 shops"):
        assert not await passes(checks.NeverShown(text=shown), turn)


async def test_the_judge_and_the_reports_see_the_withdrawal_the_marks_and_the_cards(tmp_path):
    turn = await corrected(message("b", "There were 48 orders.", "48", "unsupported"))
    outcome = Outcome(name="s", digest="d", threshold=1, repeats=1, trials=[Trial(turns=[turn])])
    results = Results(
        started_at=datetime.now(UTC),
        subject=Subject(agent="shop", image=None, model="m", harness="native"),
        judge=None,
        anthropic_models=False,
        scenarios=[outcome],
    )
    reporting.write(results, None, tmp_path)

    assert not await passes(checks.NoUnsupportedFigure(), turn)
    (judged,) = json.loads(judging.quoted([turn]))
    assert (judged["agent"], judged["figures_marked_unsupported"]) == (turn.messages, ["48"])
    assert (judged["cards"], judged["withdrawn"][0]["unsupported"]) == ([RECEIPT], ["480"])
    assert Results.read(tmp_path).scenarios[0].trials[0].turns == [turn]
    page = (tmp_path / "report.html").read_text()
    for shown in (
        "as unsupported: 480",
        "480 &lt;b&gt;",
        "Marked as unsupported: 48<",
        "197 shops",
    ):
        assert shown in page


@pytest.mark.parametrize(
    ("answer", "supported"),
    [
        (CITED, True),
        ("There were 84 orders, of 12.5 kg, in shop 77.", True),
        ("There were 85 orders.", False),
        ("There were 197 orders.", False),
        ("There were [84](receipt:r2#count) orders.", False),
    ],
)
async def test_without_the_brokers_verdicts_figures_are_checked_against_earlier_turns_too(
    answer, supported
):
    first = Turn(
        question="And shop 77?",
        receipts=[StoredReceipt.model_validate(RECEIPT)],
        calls=[Call(tool="weigh", result='{"kg": 12.5}')],
        messages=["There were 9,999 orders."],
    )
    second = Turn(question="Again?", messages=[answer])

    assert await passes(checks.NoUnsupportedFigure(), first, second, turn=2) == supported
    assert not await passes(checks.NoUnsupportedFigure(), first, second)


async def test_an_incomplete_check_vouches_for_nothing():
    turn = Turn(question="?", messages=["Many."], checks=[Check(figures=[], complete=False)])
    assert not await passes(checks.NoUnsupportedFigure(), turn)


async def test_words_are_counted_as_read_and_calls_over_all_turns():
    text = "- **Now** [84](receipt:r1#count) orders | [on the map](/map#show=all)"
    turn = Turn(question="?", messages=["Looking.", text], model_calls=2)

    assert [await passes(checks.WordsAtMost(count=n), turn) for n in (6, 7)] == [False, True]
    assert [await passes(checks.ModelCallsAtMost(count=n), turn, turn) for n in (3, 4)] == [
        False,
        True,
    ]
    with pytest.raises(Unavailable, match="how often the model was called"):
        await passes(checks.ModelCallsAtMost(count=9), Turn(question="?"))


def test_a_second_dollar_sign_keeps_the_nonce_as_text():
    assert with_nonce("${nonce} $${nonce}", "ab") == "ab ${nonce}"
