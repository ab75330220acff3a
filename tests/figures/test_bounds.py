"""Past a bound the check says that it is incomplete, and no text breaks it."""

import re
from html import unescape

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mothership.figures import MAX_ANSWER_CHARS, MAX_CHECKED_FIGURES, MAX_EVIDENCE_CHARS, check
from mothership.receipts import StoredReceipt
from tests.figures.conversation import outcomes, with_receipt, with_result

PIECES = [
    *"0148.,-°'%ekWx:/()[]*_`\\|#{}\"²",
    *["84", "000", "**", "```", "~~"],
    *[" ", "\n", "\n\n", "\u200b", "\u202e", "&#52;", "&#0;", "İ", "ß", "\ud800"],
    *["](receipt:r1#count)", "](receipt:r1#name.1)", "](receipt:r1#last_seen)", "](x)"],
    *[" thousand", " mil", "four", " December ", "2026", "about ", '"warnings": ', "9" * 40],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def test_only_the_start_of_a_very_long_message_is_checked():
    answer = "480 events\n" + "word " * (MAX_ANSWER_CHARS // 5) + "481"
    result = check(answer, with_receipt())
    assert ([figure.text for figure in result.figures], result.complete) == (["480"], False)


def test_a_wrong_figure_cannot_hide_behind_many_right_ones():
    result = check("84; " * MAX_CHECKED_FIGURES + "480", with_receipt())
    assert (len(result.figures), result.complete) == (MAX_CHECKED_FIGURES, False)
    assert result.figures[-1].text == "480"


def test_the_oldest_results_are_dropped_but_no_receipt():
    evidence = with_receipt()
    evidence.add_result("250")
    assert outcomes("250", evidence) == [("250", "found")]
    evidence.add_result('{"warnings": "' + "x" * (MAX_EVIDENCE_CHARS - 17) + '"}')
    result = check("250", evidence)
    assert (result.figures[0].verdict, result.complete) == ("unsupported", False)
    assert check("84, or [84](receipt:r1#count)", evidence).complete


def test_an_old_receipt_can_be_cited_though_it_is_no_longer_searched():
    evidence = with_receipt()
    for number in range(2, 3 + MAX_EVIDENCE_CHARS // 15_000):
        large = StoredReceipt(id=f"r{number}", upstream="u", title="t", sources=["x" * 1000] * 15)
        evidence.add_receipt(large)
    result = check("84, or [84](receipt:r1#count)", evidence)
    assert [figure.verdict for figure in result.figures] == ["unsupported", "verified"]
    assert not result.complete


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(texts, texts)
def test_any_text_gives_figures_in_order_that_can_be_stored(answer, result):
    evidence = with_result(result)
    evidence.add_question(result)
    evidence.receipts = with_receipt().receipts
    checked = check(answer, evidence)
    places = [place for figure in checked.figures for place in (figure.start, figure.end)]
    assert places == sorted(places)
    assert all(0 <= figure.start < figure.end <= len(answer) for figure in checked.figures)
    assert checked.model_dump_json()


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*"4*_`[]\\ ", "**", "&#52;", "](x)"]), max_size=4), st.data())
def test_a_verified_figure_is_what_a_markdown_renderer_shows(before, data):
    after = data.draw(st.permutations(before))
    answer = f"So {''.join(before)}[84](receipt:r1#count){''.join(after)}"
    if ("84", "verified") in outcomes(answer):
        shown = unescape(re.sub("<[^>]*>", "", MarkdownIt("js-default").render(answer)))
        assert "84" in re.findall(r"\d+", shown)
