import contextlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace

import jwt
import pytest

from mothership.evals import Check, Scene, Verdict, conversing, trials, users
from mothership.evals.results import Turn
from mothership.evals.scenarios import NONCE, Scenario, Suite
from skylight_api.demo import plan
from tests.evals.shippy.performances import EVALS, PARTS, cues
from tests.support import processes


@pytest.fixture(scope="package")
def shippy(demo_folder, tmp_path_factory):
    """With a stand-in for the web page, which a checkout may not have built."""
    cache, page = tmp_path_factory.mktemp("cache"), tmp_path_factory.mktemp("page")
    (cache / "mothership").mkdir()
    (cache / "mothership" / plan.SEED).symlink_to(demo_folder)
    (page / "index.html").write_text("<!doctype html><title>Map</title>")
    variables = {"XDG_CACHE_HOME": str(cache), "MOTHERSHIP_PAGE_DIR": str(page)}
    with processes.embedded(agent="shippy", variables=variables) as instance:
        yield instance


@pytest.fixture(scope="package")
def idle_conversations():
    return defaultdict(list)


@pytest.fixture
def reused_sandboxes(idle_conversations, monkeypatch):
    """Lets a user's trials follow each other in one sandbox, whose workspace is emptied between.

    Starting a sandbox takes most of a trial's time, and these tests are about the checks.
    `test_running.py` has trials that create and delete their own conversations.
    """

    @contextlib.asynccontextmanager
    async def conversation_for(stage):
        user = jwt.decode(stage.user.token, options={"verify_signature": False})["sub"]
        idle = idle_conversations[user]
        conversation = idle.pop() if idle else (await stage.user.create(stage.agent)).id
        yield conversation
        async with stage.user.chat(conversation) as chat:
            await conversing.take_turn(chat, Turn(question="!find /workspace -mindepth 1 -delete"))
        assert await stage.user.files(conversation) == []
        idle.append(conversation)

    monkeypatch.setattr(trials, "_conversation", conversation_for)


@pytest.fixture(scope="package")
def suite():
    return Suite.read(EVALS)


@dataclass(frozen=True)
class Rehearsal:
    """A finished conversation, in which an answer can be replaced without running anything."""

    scenario: Scenario
    scene: Scene
    nonce: str

    async def failures(self, answer, turn=1):
        """The exact criteria that this answer fails, with their reasons."""
        return {criterion.name: reason async for criterion, reason in self._failed(answer, turn)}

    async def fails(self, answer, turn=1):
        """Whether this answer fails the scenario, whatever the judge says."""
        async with contextlib.aclosing(self._failed(answer, turn)) as failed:
            async for criterion, _ in failed:
                if criterion.critical:
                    return True
        return False

    async def _failed(self, answer, turn):
        turns = list(self.scene.turns)
        turns[turn - 1] = turns[turn - 1].model_copy(update={"messages": [answer], "checks": []})
        scene = replace(self.scene, turns=turns)
        for criterion in self.scenario.criteria:
            if criterion.check and criterion.turn in (None, turn):
                verdict = await criterion.check.examine(scene.of_turn(criterion.turn))
                if not verdict.passed:
                    yield criterion, verdict.reason


@pytest.fixture
def rehearse(shippy, suite, reused_sandboxes):
    async def rehearse(name, use, parts=None):
        """Run a scenario once, and return what `use` makes of it while its sandbox is still there.

        The scripted agent must pass all the exact checks.
        """
        used = []

        class Use(Check):
            nonce: str

            async def examine(self, scene):
                used.append(
                    await use(Rehearsal(suite.scenario(name, self.nonce), scene, self.nonce))
                )
                return Verdict(True, "")

        for cue, replies in zip(cues(name), parts or PARTS[name], strict=True):
            await shippy.model.cast(cue, *replies)
        document = json.loads(suite.documents[name])
        document["criteria"] = [each for each in document["criteria"] if "check" in each]
        document["criteria"].append({"name": "use", "check": {"use": {"nonce": NONCE}}})
        changed = Suite(suite.users, {**suite.kinds, "use": Use}, {name: json.dumps(document)})
        sign_in = users.by_issuer(shippy.issuer, suite.users)
        trial = await trials.Examiner(shippy.url, "shippy", sign_in, changed, None).trial(name)
        assert trial.crash is None
        assert [each.withdrawn for each in trial.turns if each.withdrawn] == []
        assert {mark.name: mark.reason for mark in trial.marks if mark.score < 1} == {}
        return used[0]

    return rehearse
