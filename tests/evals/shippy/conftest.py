import contextlib
from collections import defaultdict

import jwt
import pytest

from mothership.evals import conversing, trials
from mothership.evals.results import Turn
from skylight_api.demo import plan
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
