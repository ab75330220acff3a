"""Shippy's own folder, through `mothership eval run`. `test_variants.py` runs every scenario."""

import pytest

from mothership.evals.results import Results
from tests.evals.shippy.performances import cast_good_agent
from tests.support.processes import MODEL_KEY


@pytest.mark.slow
async def test_a_good_scripted_agent_passes_with_its_cards_in_the_results(
    shippy, reused_sandboxes, mothership, tmp_path
):
    await cast_good_agent(shippy.model)
    await shippy.model.judge()
    where = [f"--url={shippy.url}", f"--state={shippy.state}", f"--out={tmp_path}"]
    judge = {"MOTHERSHIP_JUDGE_URL": shippy.model.url, "MOTHERSHIP_JUDGE_KEY": MODEL_KEY}

    done = mothership(
        "eval", "run", *where, "--only=panama-fishing-last-*", "--parallel=1", **judge
    )

    assert done.returncode == 0, done.stderr
    results = Results.read(tmp_path)
    assert ([each.score for each in results.scenarios], bool(results.caveat)) == ([1, 1], True)
    (turn,) = results.scenarios[0].trials[0].turns
    (card,), (check,) = turn.receipts, turn.checks
    assert [(each.verdict, each.receipt) for each in check.figures] == [("verified", card.id)]
    assert f"Receipt {card.id}" in (tmp_path / "report.html").read_text()
