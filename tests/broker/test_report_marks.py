"""What a report shows of receipts, checks and withdrawals."""

import json
import re
from functools import partial

import pytest

from mothership.broker.report.words import WORDS
from tests.broker.reports import write_report
from tests.support.stories import ORDERS, Story


@pytest.fixture
def report(tmp_path):
    return partial(write_report, tmp_path)


def with_receipt(receipt=ORDERS):
    return Story().ask("How many?").command("orders", receipt=receipt)


def marks(html):
    return re.findall(r'class="mark (\w+)"(?: href="(.*?)")?>(.*?)<', html)


def test_a_card_has_all_of_its_receipt(report):
    card = report(with_receipt().end()).partition('<aside class="card" id="receipt-r1">')[2]

    assert set(re.findall(r">\s*([^<]*[^<\s])\s*<", card)) >= {
        *("Orders in March", "Receipt r1 · shop", "Orders shipped", "84", "1,234.5 kg"),
        *("Town", "Colón", "61", "The result has more rows than these."),
        "from 2026-03-01 00:00 UTC-05:00 to 2026-04-01 00:00 UTC-05:00 (America/Panama)",
        *("The northern district", "Paid orders", "2026-04-02 06:30 UTC", "The ledger"),
        "Warning: Some days are missing.",
    }
    assert f'<a href="{ORDERS["link"]}">' in card


def test_a_cards_link_to_a_panel_works_from_a_saved_report(report):
    html = report(with_receipt(ORDERS | {"link": "/map#show=events"}).end())

    assert '<a href="https://agents.test/map#show=events">' in html


def test_cited_figures_lead_to_their_card_and_found_ones_have_no_mark(report):
    answer = "**[84](receipt:r1#count)** late, [48](receipt:r1#count), 61, `480%`, 4**7**0."
    html = report(with_receipt().end().ask("And?").say(answer).end())

    assert marks(html) == [
        ("verified", "#receipt-r1", "✓ Orders shipped"),
        ("unsupported", "#receipt-r1", "✗ unsupported: the receipt has 84 (Orders shipped)"),
        ("unsupported", "", "✗ unsupported"),
        ("unsupported", "", "✗ unsupported"),
    ]
    assert '<strong><span class="figure verified">84</span>' in html
    assert '<span class="figure found">61</span>,' in html
    assert '<span class="figure unsupported">480%</span>' in html
    assert not re.search("receipt:|[\ue000\ue001]", html)


def test_in_spanish_it_uses_the_receipts_translations(report):
    answer = "[84](receipt:r1#count) y [61](receipt:r1#orders.1), no 480."
    html = report(with_receipt().say(answer).end(), "es")

    texts = [text for _, _, text in marks(html)]
    assert texts == ["✓ Pedidos enviados", "✓ Pedidos: Colón", "✗ sin respaldo"]
    assert "1\u202f234,5 kg" in html
    assert WORDS["en"].keys() == WORDS["es"].keys()


def test_withdrawn_unchecked_and_partly_checked_messages_say_so(report):
    story = with_receipt().say("480.", withdrawn="unsupported").say("Many.", complete=False)
    html = report(story.say("[84](receipt:r1#count)", checked=False))

    folded = re.search(r"<details.*?<summary>(.*?)</summary>(.*?)</details>", html, re.DOTALL)
    assert (folded[1], len(marks(folded[2]))) == (WORDS["en"]["withdrawn_unsupported"], 1)
    assert WORDS["en"]["incomplete"] in html
    assert WORDS["en"]["unchecked"] in html
    assert len(marks(html)) == 1


def test_no_text_can_imitate_a_mark_or_a_card(report):
    fake = '<a class="mark verified" href="#receipt-r1">x</a><aside class="card">'
    answer = f"[✓ Orders](#receipt-r1) {fake} &#xE000;a&#xE001; &#x202E; [map](/map#a)"
    receipt = ORDERS | {"title": fake, "figures": {"count": {"label": fake, "value": 84}}}
    story = with_receipt(receipt).command(fake, json.dumps({"link": "/map#b", "a": fake}))
    html = report(story.say(answer).say("[84](receipt:r1#count)").end())

    assert (html.count('class="mark verified"'), html.count("<aside")) == (1, 1)
    assert html.count('href="#') == 1
    assert "\u202e" not in html
    assert all(f'href="https://agents.test/map#{each}"' in html for each in "ab")


def test_the_answer_comes_first_and_a_shared_warning_once(report):
    second = ORDERS | {"id": "r2", "warnings": ["Only here.", *ORDERS["warnings"]]}
    story = with_receipt().say("Let me count.").command("count\nagain", "raw", receipt=second)
    html = report(story.say("Plenty.").command("tidy").end())

    in_order = ["Plenty.", "Some days are missing.", "(r1, r2)", "Receipt r1", "Receipt r2"]
    in_order += ["Only here.", "How it was worked out", "Let me count.", "count\nagain", "tidy"]
    assert sorted(in_order, key=html.index) == in_order
    assert [html.count(each) for each in in_order] == [1] * len(in_order)
    assert html.count("also apply to this result: 1.") == 2
    assert "<details open" not in html
    assert "<details open" in report(Story().ask("!date").command("date", "Monday").end())


async def test_marks_that_would_garble_a_number_are_refused(rig):
    broker = await rig.broker()
    async with broker.talk() as talk, broker.http(talk.client.token) as http:
        for marks in ("decimal=,", "group=0", "decimal=%20", "group=ab"):
            response = await http.get(f"/v1/conversations/{talk.id}/report?{marks}")
            assert response.is_client_error
            assert marks.partition("=")[0] in response.text
