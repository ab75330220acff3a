"""The accuracy that results and the docs state is what the scoring command measures."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks import fishing
from skylight_api.detection import rules

DOCS = Path(__file__).parents[2] / "docs/analysts/events.md"


@pytest.fixture(scope="module")
def report(labelled_data):
    return fishing.report(labelled_data)


def test_a_score_counts_hits_misses_and_false_alarms():
    labels, found = np.array([[1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0]], dtype=bool)
    assert fishing.Score.of(labels, found).cells() == ["0.50", "0.25", "0.33"]


def test_the_docs_quote_the_sentence_that_results_state():
    assert rules.FISHING_ACCURACY in " ".join(DOCS.read_text().split())


@pytest.mark.slow
def test_results_state_the_measured_accuracy(report):
    assert report[-1] == rules.FISHING_ACCURACY


@pytest.mark.slow
def test_the_docs_have_the_measured_tables(report):
    for table in report[:2]:
        assert table in DOCS.read_text()


@pytest.mark.slow
def test_the_shipped_setting_is_the_best_for_all_small_boats(report):
    rule = rules.RULES["fishing"]
    minutes = (rule.pause // rules.MINUTE, rule.least // rules.MINUTE)
    assert str(fishing.Setting(rules.CEILING_SHARE, *minutes)) in report[2]
