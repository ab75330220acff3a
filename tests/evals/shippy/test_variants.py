"""In each scenario, a wrong answer fails an exact check, and a right one in other words passes."""

import pytest

from tests.evals.shippy.performances import PARTS
from tests.evals.shippy.variants import FINDING, right_answers, wrong_answers

pytestmark = pytest.mark.slow

UNCHECKED_TURNS = {("off-topic-after-a-fair-question-es", 1)}
"""General knowledge, which only the judge can score."""


@pytest.mark.parametrize("name", PARTS)
async def test_each_wrong_variant_fails_and_each_right_one_passes(rehearse, name):
    async def vary(rehearsal):
        passed, failed = [], {}
        scene = rehearsal.scene
        for number, turn in enumerate(scene.turns, start=1):
            if (name, number) in UNCHECKED_TURNS:
                continue
            changes = list(wrong_answers(turn.markdown, turn.receipts, scene.began.date()))
            changed = {kind for kind, _ in changes}
            assert "negation" in changed
            assert not FINDING.search(turn.markdown) or {"count", "period"} <= changed
            passed += [each for each in changes if not await rehearsal.fails(each[1], number)]
            for answer in right_answers(name, turn.markdown, rehearsal.nonce):
                if failures := await rehearsal.failures(answer, number):
                    failed[answer] = failures
        return passed, failed

    wrong_but_passed, right_but_failed = await rehearse(name, vary)

    assert (wrong_but_passed, right_but_failed) == ([], {})
