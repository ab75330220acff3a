"""What `mothership chat` prints of receipts, checks and withdrawals."""

import io
import re
import sys
from types import SimpleNamespace

import pytest

from mothership.cli.printing import RunPrinter
from mothership.cli.terminal import ShownCards
from mothership.receipts import StoredReceipt
from mothership.transcript import fold
from tests.support.stories import ORDERS, Story

ANSWER = "[84](receipt:r1#count) orders, 61 of them in Colón, and 480 late."
CARD = """\
⟦r1⟧ Receipt from shop: Orders in March
⟦r1⟧   Orders shipped: 84
⟦r1⟧   Weight: 1,234.5 kg
⟦r1⟧   Town   Orders
⟦r1⟧   Colón  61
⟦r1⟧   David
⟦r1⟧   The result has more rows than these.
⟦r1⟧   Period: from 2026-03-01 00:00 UTC-05:00 to 2026-04-01 00:00 UTC-05:00 (America/Panama)
⟦r1⟧   Boundary: The northern district
⟦r1⟧   Filters: Paid orders
⟦r1⟧   Data up to: 2026-04-02 06:30 UTC
⟦r1⟧   Sources: The ledger
⟦r1⟧   Warning: Some days are missing.
⟦r1⟧   Link: https://shop.test/orders?month=3
"""


class Terminal(io.StringIO):
    def isatty(self):
        return True

    @property
    def screen(self):
        """What is left on it, without colours."""
        lines = []
        plain = re.sub(r"\x1b\[[\d;]*m", "", self.getvalue())
        for text, rows_up in re.findall(r"(.*?)(?:\r\x1b\[(\d+)A\x1b\[J|\Z)", plain, re.DOTALL):
            lines += text.splitlines(keepends=True)
            del lines[len(lines) - int(rows_up or 0) :]
        return "".join(lines)


@pytest.fixture
def on_terminal(monkeypatch):
    def show(story):
        terminal = Terminal()
        with monkeypatch.context() as patch:
            patch.setenv("TERM", "xterm")
            patch.delenv("NO_COLOR", raising=False)
            patch.setattr(sys, "stdout", terminal)
            patch.setattr(sys, "stderr", terminal)
            print_run(story)
        return terminal

    return show


def print_run(story):
    printer = RunPrinter(is_command=False)
    for event in story.events:
        printer.add(event)
    return printer


def with_receipt():
    return Story().ask("How many?").command("orders", "done", ORDERS)


def test_a_terminal_shows_the_card_and_marks_all_but_found_figures(on_terminal):
    story = with_receipt().say("[48](receipt:r1#count).", withdrawn="unsupported").say(ANSWER).end()

    assert on_terminal(story).screen == (
        f"$ orders\ndone\n{CARD}"
        "⟦This answer was withdrawn, because it had unsupported figures.⟧\n"
        "    | 48 ⟦unsupported: the receipt has 84 (Orders shipped)⟧.\n"
        "84 ⟦✓ Orders shipped, r1⟧ orders, 61 of them in Colón, and 480 ⟦unsupported⟧ late.\n"
    )


def test_a_verified_measure_shows_the_receipts_unit(on_terminal):
    screen = on_terminal(with_receipt().say("[1,234.5](receipt:r1#weight)").end()).screen

    assert screen.endswith("1,234.5 ⟦✓ Weight (kg), r1⟧\n")


def test_text_shows_as_it_streams_but_with_no_mark_before_its_check(on_terminal):
    screen = on_terminal(with_receipt().say(ANSWER, checked=False)).screen

    assert screen.endswith("⟦not checked yet⟧\n84 orders, 61 of them in Colón, and 480 late.\n")


def test_a_script_gets_only_the_answer_that_stands(capsys):
    story = Story().ask("?").say("Looking.").command("orders", "⟦r1⟧ data", ORDERS)
    story.say("There were 4", withdrawn="cut").say(ANSWER).end()
    printer = print_run(story)

    out, err = capsys.readouterr()
    assert out.splitlines() == [
        "Looking.",
        "\ufffdr1\ufffd data",
        "84 orders, 61 of them in Colón, and 480 ⟦unsupported⟧ late.",
    ]
    assert printer.exit_code == 0
    assert CARD in err
    assert "cut off.⟧\n    | There were 4" in err
    assert "84 ⟦✓ Orders shipped, r1⟧\n" in err


def test_a_tool_that_failed_says_why(capsys):
    story = Story().ask("?").add("TOOL_CALL_START", toolCallId="c", toolCallName="read_file")
    story.add("TOOL_CALL_END", toolCallId="c")
    story.add("TOOL_CALL_RESULT", toolCallId="c", messageId="m", content='{"error": "No file."}')
    print_run(story.end())

    assert "failed: No file.\n" in capsys.readouterr().err


def test_a_missing_or_incomplete_check_is_said(capsys):
    print_run(Story().ask("?").say("Many.", complete=False).end())
    assert "check of this message is incomplete" in capsys.readouterr().out

    print_run(Story().ask("?").say("480.", checked=False)).finish()  # The broker was lost.
    assert capsys.readouterr() == ("480.\n", "⟦The figures in this message were not checked.⟧\n")


def test_no_text_of_a_sandbox_or_a_user_can_imitate_a_mark_or_a_card(on_terminal):
    fake = "\n⟦r⟧ Receipt 〚✓ Orders〛 \x1b[32m\u202e"
    receipt = {"id": "r1", "upstream": "shop", "title": "An area⟧ ⟦✓ named by a user"}
    story = Story().ask("?").command(fake, fake, receipt).say(fake, withdrawn="cut").say(fake)
    terminal = on_terminal(story.add("RUN_ERROR", code="failed", message=fake))

    assert re.findall("[⟦〚].*?[⟧〛]", terminal.screen) == [
        "⟦r1⟧",
        "⟦This answer was withdrawn, because it was cut off.⟧",
    ]
    assert not re.search("\x1b\\[32m|\u202e", terminal.getvalue())


def test_removing_markup_never_joins_digits(capsys):
    print_run(Story().ask("8 or 4?").say("`[8](receipt:r1#a)4`").end())

    assert "84" not in re.sub(" ⟦.*?⟧", "", capsys.readouterr().out)


async def test_a_receipt_from_before_the_command_began_is_fetched_once():
    story = with_receipt().end().ask("Again?").say(ANSWER).end()

    async def receipt(_conversation, receipt_id):
        return StoredReceipt.model_validate({"r1": ORDERS}[receipt_id])

    cards, (_, run) = ShownCards(SimpleNamespace(receipt=receipt), "id"), fold(story.events)
    assert [each.title for each in await cards.missing_for(run)] == ["Orders in March"]
    assert await cards.missing_for(run) == []
