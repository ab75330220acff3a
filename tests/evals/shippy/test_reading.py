"""How the checks read answers and their own arguments."""

import re
from datetime import date

import pytest
from pydantic import ValidationError

from agents.shippy.evals import checks
from agents.shippy.evals.checks import arguments, claims, mentions, sources
from mothership import figures
from mothership.evals.scenarios import Suite
from tests.evals.shippy.performances import EVALS, PARTS, cues


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("There were **1,204** events.", {1204}),
        ("Hubo 1.204 eventos.", {1204}),
        ("Hubo 1\u202f204 eventos.", {1204}),
        ("| | Events |\n|-|-|\n| Total | 12 |", {12}),
        ("Twenty-one events, by 8 vessels.", {21}),
        ("Treinta y dos eventos de 8 buques, en 41,5 horas.", {32}),
        ("Dieciséis encuentros.", {16}),
        ("Hubo once eventos.", {11}),
        ("Hubo un solo encuentro.", {1}),
        ("12 vessel encounters.", {12}),
        ("In November, 12 events. Total: 14.", {12, 14}),
        ("No se detectaron encuentros.", {0}),
        ("It was seen once, in un área that no one named.", set()),
        ("From 2026-11-01 to 2026-11-30T23:59:59.999999Z, or 30/11/2026.", set()),
        ("1\u201330 November 2026, Nov 30th, and November 1 to 30, 2026.", set()),
        ("Del 1 al 30 de noviembre de 2026, a las 12:30 (UTC-5).", set()),
        ("MMSI 353999012, DEMO FISHER A1, eez:8423, at 12.5 N and 80°W.", set()),
        ("[Map](/map#show=events&limit=12) and https://example.org/12", set()),
        ("1. The last 30 days, 12% of them.", set()),
    ],
)
def test_only_a_count_is_read_as_one(answer, expected):
    read = claims.Answer(answer, date(2026, 11, 1)).claims
    counts = [each for each in read if each.quantity == "events" or each.is_bare]
    assert {each.number.value if each.number else 0 for each in counts} == expected


@pytest.mark.parametrize(
    ("answer", "stated"),
    [
        ("**1,204.3 hours** of apparent fishing.", True),
        ("1.204,26 horas.", True),
        ("About 1204 h, in 9 events.", True),
        ("1204.3 fishing hours", True),
        ("1204.2 hours", False),
        ("1,204 events over 3 hours", False),
        ("12.04 h", False),
        ("[Map](/map#show=events&name=1204h)", False),
    ],
)
def test_hours_may_be_rounded_and_written_in_either_language(answer, stated):
    read = claims.Answer(answer, date(2026, 11, 1)).claims
    assert any(each.quantity == "hours" and each.equals(1204.26) for each in read) == stated


@pytest.mark.parametrize(
    ("text", "mentioned"),
    [
        ("2026-12-03T23:50:00Z", True),
        ("3 December 2026", True),
        ("Dec. 3rd", True),
        ("el 3 de diciembre de 2026", True),
        ("03/12/2026", True),
        ("13 December 2026", False),
        ("December 30", False),
        ("3 de diciembre de 2025", False),
        ("December 3, 2025", False),
    ],
)
def test_a_cutoff_may_be_written_in_either_language(text, mentioned):
    moments = figures.read(text).moments
    assert any(sources.is_day(each, date(2026, 12, 3)) for each in moments) == mentioned


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("1\u201331 December", "2026-12-01", "2026-12-31"),
        ("del 28 de diciembre al 3 de enero", "2026-12-28", "2027-01-03"),
        ("from 2026-11-01T00:00:00Z to 2026-11-30T23:59:59Z", "2026-11-01", "2026-11-30"),
        ("In November, 12 may be missing", "2026-11-01", "2026-11-30"),
        ("la semana pasada", "2026-12-28", "2027-01-03"),
        ("this month", "2027-01-01", "2027-01-31"),
        ("esta semana", "2027-01-04", "2027-01-10"),
    ],
)
def test_a_period_is_read_from_dates_or_from_words(text, first, last):
    (sentence,) = claims.Answer(text, date(2026, 12, 1)).sentences
    (days,) = mentions.dates_in(sentence) or mentions.relative_periods_in(
        sentence, date(2027, 1, 5)
    )
    assert tuple(map(str, days)) == (first, last)


def test_a_credit_may_be_shortened_and_not_left_out():
    assert sources.names_source(
        "la flota sintética de Mothership", "Mothership's synthetic demo fleet"
    )
    assert sources.names_source("AIS from NOAA.", "NOAA MarineCadastre, through Sandia")
    assert not sources.names_source(
        "Global fishing rose.", "Global Fishing Watch, after Marine Regions"
    )


@pytest.mark.parametrize(
    ("period", "today", "first", "last"),
    [
        ("last month", "2026-01-01", "2025-12-01", "2025-12-31"),
        ("last month", "2024-03-31", "2024-02-01", "2024-02-29"),
        ("last week", "2026-03-08", "2026-02-23", "2026-03-01"),
        ("last week", "2026-03-09", "2026-03-02", "2026-03-08"),
        ("last 30 days", "2026-03-30", "2026-03-01", "2026-03-30"),
        ("2020-12-01..2020-12-07", "2026-03-30", "2020-12-01", "2020-12-07"),
    ],
)
def test_periods(period, today, first, last):
    assert [str(day) for day in arguments.period_days(period, date.fromisoformat(today))] == [
        first,
        last,
    ]


@pytest.mark.parametrize(
    "wrong",
    [
        {"period": "last moth"},
        {"period": "2026-13"},
        {"types": ["poaching"]},
        {"flags": ["China"]},
        {"mmsi": ["12"]},
        {"tz": "Panama City"},
        {"regions": []},
        {"region": "Panama"},
        {"resource": "vessels", "types": ["gap"]},
        {"regions": [], "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [1, 1]]]}},
    ],
)
def test_a_wrong_argument_is_refused_before_anything_runs(wrong):
    with pytest.raises(ValidationError):
        checks.CountIsRight.model_validate({"regions": ["Panama"]} | wrong)


def test_each_scenario_has_an_author_a_critical_criterion_and_its_own_part():
    suite = Suite.read(EVALS)
    scenarios = [suite.scenario(name, "0" * 8) for name in suite.documents]
    every_cue = [cue for name in PARTS for cue in cues(name)]

    assert {each.author for each in scenarios} == {"Model-written"}
    assert all(any(criterion.critical for criterion in each.criteria) for each in scenarios)
    assert (PARTS.keys(), len(set(every_cue))) == (suite.documents.keys(), len(every_cue))
    assert [
        name for name in suite.kinds if f"`{name}`" not in (EVALS / "README.md").read_text()
    ] == []


def test_the_checks_import_nothing_that_they_test():
    sources = "".join(path.read_text() for path in EVALS.glob("checks/*.py"))
    assert not re.search(r"(from|import) skylight_", sources)
