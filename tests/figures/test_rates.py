"""How many wrong figures the check stops, and how many right ones."""

import os
from pathlib import Path

import pytest

from benchmarks import wrong_figures


@pytest.fixture(scope="module")
def trials():
    return list(wrong_figures.trials(seed=1, conversations=16))


def test_every_wrong_figure_that_is_cited_is_stopped(trials):
    cited = [trial for trial in trials if trial.cited]
    assert len(cited) >= 500
    assert {trial.fault for trial in cited} == set(wrong_figures.FAULTS)
    assert [trial for trial in cited if not trial.stopped] == []


def test_a_wrong_uncited_figure_is_stopped_unless_it_is_another_value(trials):
    uncited = [trial for trial in trials if not trial.cited and not trial.is_another_value]
    assert len(uncited) >= 500
    assert sum(trial.stopped for trial in uncited) >= 0.99 * len(uncited)


def test_at_most_two_in_a_hundred_right_figures_are_unsupported():
    if "SKYLIGHT_TEST_LABELLED" not in os.environ:
        pytest.skip("SKYLIGHT_TEST_LABELLED does not name a folder with answers.jsonl")
    answers = Path(os.environ["SKYLIGHT_TEST_LABELLED"]) / "answers.jsonl"
    verdicts = [figure.verdict for figure in wrong_figures.right_figures(answers)]
    assert len(verdicts) >= 50
    assert verdicts.count("unsupported") <= 0.02 * len(verdicts)
