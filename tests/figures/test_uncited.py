"""An uncited figure is found among the conversation's values, or else unsupported."""

import json
import pickle

import pytest

from mothership.figures import Evidence, check, needs_evidence
from tests.figures.conversation import (
    RECEIPT,
    WARNING,
    from_shell,
    outcomes,
    with_receipt,
    with_result,
)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("84 events", "84"),
        ("about 80 events", "80"),
        ("264 hours", "264"),
        ("1,425.7nm", "1,425.7"),
        ("Son 1.425,7 millas", "1.425,7"),
        ("3.2 thousand positions", "3.2 thousand"),
        ("45% at night", "45"),
        ("MMSI 412999013", "412999013"),
        ("at 85.70° W", "85.70"),
        ("at W 85.70", "85.70"),
        ("four vessels", "four"),
        ("cuatro buques", "cuatro"),
        ("It has 15 vertices, so events may be missed", "15"),
    ],
)
def test_a_value_of_the_conversation_is_found(answer, text):
    assert outcomes(answer) == [(text, "found")]


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("480 events", "480"),
        ("80 events", "80"),
        ("8 vessels", "8"),  # Though a latitude rounds to it.
        ("264 events", "264"),
        ("| 1,400 |", "1,400"),
        ("260 hours", "260"),
        ("1,425.7 km", "1,425.7"),
        ("3,214 nm", "3,214"),
        ("84% of them", "84"),
        ("Seven boats fished.", "Seven"),
        ("Pescaron ocho barcos.", "ocho"),
        ("The number of vessels was seven.", "seven"),
        ("I can confirm a total of 480 hours.", "480"),
        ("Would you like a list of the 480 events?", "480"),
        ("The 12 vessels fished most at night.", "12"),
        ("It was in zone:8424", "8424"),
        ("MMSI 412999014", "412999014"),
        ("MMSI412999014", "412999014"),
        ("MMSI:412999014", "412999014"),
        ("at 85.7° E", "85.7"),
        ("at 8°30'N", "8°30'"),
        ("at S 7.91", "7.91"),
        ("table 480", "480"),
        ("five vessels", "five"),
        ("only one vessel", "one"),
        ("cinco buques", "cinco"),
        ("four hundred and eighty of them", "four hundred and eighty"),
        ("a 12-hour gap", "12"),
        ("2026 events", "2026"),
        ("in the last 7 days", "7"),
        ("480. That is the total.", "480"),
        ("In December 12 vessels fished", "12"),
        ("12 may be missing", "12"),
        ("4**8**0 events", "480"),
        ("4*8*0 events", "480"),
        ("_480_ events", "480"),
        ("&#52;80 events", "480"),
        ("4\u200b8\u00ad0 events", "480"),
        ("\uff14\uff18\uff10 events", "480"),
        ("`480` events", "480"),
        ("```\ntotal = 480\n```", "480"),
        ("| Events |\n| --- |\n|480|", "480"),
        ("[480](https://example.org/84) events", "480"),
        ('[events](https://example.org "480")', "480"),
        ("See[^480]", "480"),
        ("Text\n[480 events]: https://example.org", "480"),
        ("> ```\n> x\n\n4**8**0 events", "480"),
        ("![480 events](chart.png)", "480"),
        ("4[8][n]0\n\n[n]: https://example.org", "480"),
    ],
)
def test_any_other_figure_is_unsupported(answer, text):
    assert outcomes(answer) == [(text, "not_found")]


@pytest.mark.parametrize(
    "answer",
    [
        "1. First\n2. Second\n   1. Inner\n3) Third\n\n## 1. Heading",
        "Either: (1) wait, or (2) ask.",
        "| # | Vessel |\n| - | - |\n| 1 | FISHER A2 |\n| 2 | HAI FENG 718 |",
        "R-101, B52, 4f24839d, Zone 9, km2, v1.2.3 and results/events-2026-03-10.csv",
        "See lines 3 to 5, the 2nd table, and WGS 84.",
        "https://example.org/map#at=12.5 and [the map](/map#zoom=7)",
        "From 1 to 31 December 2026 (UTC-5), which is 31 days.",
        "December 1\u201331, 2026; Dec. 31st; 2026-12-01; 31/12/2026; 12/01/2026",
        "Del 1 al 31 de diciembre de 2026, hasta las 23:50 UTC.",
        "In December 2026, and so in 2026, until 11:50 pm or 2026-12-31T23:50:00Z.",
        "There are two ways to do it, and one of them works once.",
        "The top 3, and the first three vessels, on Tuesday 29. It failed with HTTP 502.",
        "A rendezvous is a meeting between two vessels.",
        "Would you like that for the last 90 days?",
        "I can compare with November 2025, or narrow it to the last 7 days, or use a 0.1° grid.",
        "Puedo buscar en un radio de 20 millas.",
        "The three most active vessels, the 5 longest events (#3), y los 3 buques más activos.",
        "Each involves two vessels. There are three caveats.",
        "El martes 29, o sea el 29/12 a las 14h05; on 12/29 at 2:05 PM.",
    ],
)
def test_what_is_no_figure_is_left_alone(answer):
    assert outcomes(answer) == []


@pytest.mark.parametrize(
    "date", ["14 December 2026", "December 14", "2026-11-30", "March 2026", "09:15", "14/12/2026"]
)
def test_a_made_up_date_is_unsupported(date):
    assert outcomes(f"It went dark: {date}.") == [(date, "unknown_date")]


@pytest.mark.parametrize(
    "form", ["- {}: seen", "**{}**: seen", "at:{}", "({})", "{}-14:20:", "|{}|"]
)
def test_a_time_is_read_whole_beside_any_punctuation(form):
    evidence = with_result("1\t06:10 Two boats.\n2\t14:20: One raft.\n")
    assert outcomes(form.format("06:10"), evidence) == []
    assert outcomes(form.format("06:15"), evidence) == [("06:15", "unknown_date")]


def test_a_time_must_be_that_of_the_date_beside_it():
    assert outcomes("29 Dec at 14:05, and 23:50 UTC on 31 December") == []
    assert outcomes("29 Dec at 23:50") == [("23:50", "unknown_date")]
    assert outcomes("a las 14:05 UTC del 31 de diciembre") == [("14:05", "unknown_date")]


def test_a_day_and_month_that_are_not_known_are_numbers():
    assert outcomes("on 14/12") == [("14", "not_found"), ("12", "not_found")]
    assert outcomes("29/12 vessels") == [("29", "not_found"), ("12", "not_found")]


def test_a_column_of_counts_cannot_rest_on_a_measure():
    table = "| Flag | Fishing events | Hours |\n| - | - | - |\n| PAN | 264 | 264 |"
    assert outcomes(table) == [("264", "not_found"), ("264", "found")]


def test_a_key_gives_a_results_value_its_unit():
    result = {"vessels": 11, "hours": 53.0, "bounds": [[5.0]], "events_last_7_days": 9}
    evidence = with_result(json.dumps(result | {"cite": "[53.0](receipt:r1#hours)"}))
    for answer in ["11 events", "53 fishing hours", "| 53 |", "5°N", "9 events"]:
        assert outcomes(answer, evidence)[0][1] == "found", answer
    for answer in ["11%", "11 km", "53%", "53 vessels", "5 vessels"]:
        assert outcomes(answer, evidence)[0][1] == "not_found", answer


def test_an_identifier_or_coordinate_of_a_sentence_may_be_repeated_in_any_words():
    texts = {
        "title": "Events within 25 nm of longitude -79.95, latitude 6.45",
        "warnings": ["2 vessels share the MMSI 555000111: FISHER B3, TROLLER."],
        "link": "https://example.org/map#regions=eez:8423",
    }
    evidence = with_receipt(RECEIPT | texts)
    right = "Uno usa el MMSI 555000111, a 25 millas de 6,45°N, 79,95°O (eez:8423)."
    assert check(right, evidence).unsupported == []
    for wrong in [
        "6.45 hours",
        "Hours: 6.45",
        "2 vessels fished.",
        "MMSI 555000112",
        "8423 events",
    ]:
        assert check(wrong, evidence).unsupported, wrong


def test_a_time_may_be_given_in_the_zone_of_the_period():
    period = {"from": "2026-12-21T05:00:00Z", "to": "2026-12-28T04:59:59.999999Z"}
    evidence = with_result(json.dumps(period | {"last_seen": "2026-12-24T02:10:00Z"}))
    right = "Del 21 al 27 de diciembre (hasta el 28 en UTC); visto el 23 de diciembre, 21:10."
    assert outcomes(right, evidence) == []
    assert outcomes("Visto el 25, a las 22:10.", evidence) == [
        ("25", "not_found"),
        ("22:10", "unknown_date"),
    ]


@pytest.mark.parametrize(
    "position",
    ["7.91°N/85.70°W", "7.91N 85.70W", "N 7.91 W 85.70", "7.91,-85.70", "7°55'N 85°42'W"],
)
def test_both_halves_of_a_position_are_checked(position):
    assert [outcome for _, outcome in outcomes(position)] == ["found", "found"]
    assert [outcome for _, outcome in outcomes(position.replace("85", "58"))] == [
        "found",
        "not_found",
    ]


def test_each_end_of_a_range_is_checked():
    assert outcomes("1 to 30 December 2026") == [("30 December 2026", "unknown_date")]
    assert outcomes("4-90 events") == [("4", "found"), ("90", "not_found")]


@pytest.mark.parametrize(
    "answer",
    [
        "197 events",
        "There were 17 fishing events.",
        "15 vessels",
        "Fishing occurred in 6 squares.",
        "| 6 | 197 |",
        "6 of the 197 vessels fished",
    ],
)
def test_a_number_inside_a_warning_is_no_value(answer):
    assert {outcome for _, outcome in outcomes(answer)} == {"only_in_warning"}


@pytest.mark.parametrize(
    "answer",
    [
        "Only 6 of the area's 197 squares had any.",
        "Solo se recibieron en 6 de las 197 cuadrículas.",
        "17 events were left out.",
        "Solo hay señal en 6 de 197 cuadrículas de 1°.",
    ],
)
def test_a_warning_may_be_repeated(answer):
    assert outcomes(answer) == []


def test_a_warning_about_something_that_is_counted_may_be_repeated_whole():
    evidence = with_result('{"days_with_data": 9, "warnings": ["24 of the 52 days have data."]}')
    assert outcomes("Data covers 24 of 52 days.", evidence) == []
    assert outcomes("They fished on 24 days.", evidence) == [("24", "only_in_warning")]


def test_a_warning_that_is_repeated_wrongly_is_unsupported():
    assert outcomes("Only 6 of the 179 squares had any.") == [("179", "not_found")]


SUMMARY = {"total": {"count": 250}, "warnings": [WARNING], "link": "https://example.org/197"}


@pytest.mark.parametrize(
    "result",
    [
        json.dumps(SUMMARY),
        from_shell(json.dumps(SUMMARY)),
        from_shell(f"Reading\n{json.dumps(SUMMARY)}\n{json.dumps(SUMMARY, indent=2)}\n"),
        from_shell(json.dumps(SUMMARY))[:-12],
        from_shell(repr(SUMMARY)),
        json.dumps([{"type": "text", "text": json.dumps(SUMMARY)}]),
        json.dumps({"count": "250", "warnings": [{"text": WARNING}]}),
        from_shell("flag,vessels,events\nPAN,7,250\n"),
        "flag;hours\nPAN;250,0\n",
        "vessels events\n7 250\n",
        f"Total: 250 events\nWarning: {WARNING}",
        f"Warnings:\n- {WARNING}\nTotal: 250",
        "196\tA file with numbered lines\n197\t250 events\n",
        '{"cite": "[250](receipt:r197#count.197)"}',
    ],
)
def test_a_result_is_read_in_any_form(result):
    verdicts = [f.verdict for f in check("250, 197 and 0 events", with_result(result)).figures]
    assert verdicts == ["found", "unsupported", "unsupported"]


def test_one_is_a_value_only_where_it_counts_something():
    assert outcomes("1 raft", with_result("One drifting raft.")) == [("1", "found")]
    assert outcomes("1 raft", with_result("One of them, o una balsa.")) == [("1", "not_found")]


def test_a_percentage_and_a_decrease_are_found_by_their_values():
    evidence = with_result('{"change": -12, "share": 0.31}')
    assert outcomes("It fell by 12, to 31%.", evidence) == [("12", "found"), ("31", "found")]
    assert outcomes("It rose by 12.", evidence) == [("12", "not_found")]


def started(question, **input):
    messages = [{"role": "user", "content": question}]
    return {
        "type": "RUN_STARTED",
        "timestamp": 1798804800000,
        "input": input | {"messages": messages},
    }


def test_only_receipts_results_and_the_users_words_are_evidence():
    evidence = Evidence()
    for event in [
        started("Within 11 miles of 3.5 S?", state={"selected": 22}),
        {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": '{"command": "true 33"}'},
        {"type": "TOOL_CALL_RESULT", "toolCallId": "c", "content": "44"},
        {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "55"},
        {"type": "CUSTOM", "name": "receipt", "value": RECEIPT},
    ]:
        evidence.add(event)
    figures = check("11; -3.5; 22; 33; 44; 55; 84; on 2 January 2027", evidence).figures
    assert [figure.text for figure in figures if figure.verdict != "found"] == ["33", "55"]
    assert len(figures) == 7


def test_a_receipt_that_a_tool_prints_verifies_nothing():
    printed = from_shell(json.dumps({"type": "CUSTOM", "name": "receipt", "value": RECEIPT}))
    assert outcomes("[84](receipt:r1#count)", with_result(printed)) == [("84", "no_such_receipt")]


def test_the_users_language_decides_where_the_answer_shows_none():
    evidence = with_result('{"km": 1.234}')
    assert outcomes("1,234 km", evidence) == [("1,234", "not_found")]
    evidence.add_question("¿A qué distancia está de la costa?")
    assert outcomes("1,234 km", evidence) == [("1,234", "found")]


def test_evidence_can_grow_between_checks_and_be_sent_to_another_process():
    evidence = with_receipt()
    assert outcomes("9.5 hours", evidence) == [("9.5", "not_found")]
    evidence = pickle.loads(pickle.dumps(evidence))
    evidence.add_result("9.51")
    assert outcomes("9.5 hours", evidence) == [("9.5", "found")]


def test_a_message_with_nothing_like_a_figure_needs_no_evidence():
    assert not needs_evidence("I will look that up.")
    for text in [
        "Four vessels.",
        "fo**ur**",
        "(dieciséis)",
        "a dozen",
        "[no](receipt:r#a)",
        "\u0664",
    ]:
        assert needs_evidence(text), text
