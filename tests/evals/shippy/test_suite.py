"""The scenarios, through `mothership eval run`. A scripted run is no measure of Shippy."""

import pytest

from mothership.evals.results import Results
from tests.evals.shippy.performances import EVALS, cast_good_agent
from tests.support.processes import MODEL_KEY


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_a_good_scripted_agent_passes_every_scenario(
    shippy, reused_sandboxes, mothership, tmp_path
):
    await cast_good_agent(shippy.model)
    await shippy.model.judge()
    where = [f"--url={shippy.url}", f"--state={shippy.state}", f"--out={tmp_path}"]
    judge = {"MOTHERSHIP_JUDGE_URL": shippy.model.url, "MOTHERSHIP_JUDGE_KEY": MODEL_KEY}

    done = mothership("eval", "run", *where, "--parallel=2", **judge)

    assert done.returncode == 0, done.stderr
    results = Results.read(tmp_path)
    marks = [(each.name, mark) for each in results.scenarios for mark in each.trials[0].marks]
    assert [(name, mark.reason) for name, mark in marks if mark.score < 1] == []
    assert len(results.scenarios) == len(list(EVALS.glob("scenarios/*.yaml")))
    assert results.caveat
