"""The judge against current models, busy servers and keys that need a workspace."""

import contextlib
import os
from types import SimpleNamespace

import anthropic._base_client
import anyio
import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import SecretStr

from mothership.errors import BadGateway, SetupError, Unavailable
from mothership.evals.judging import Judge
from mothership.evals.messages_api import MessagesApi
from mothership.evals.results import Turn
from mothership.evals.settings import EvalSettings
from mothership.model_credentials import Credentials
from tests.support.model import Reply, ScriptedModel, call, create_app, fail, say
from tests.support.serving import serving

KEY = "decoy-judge-key"
VERDICT = call("score", reason="Brief.", score=1.0)


async def ask(url, credentials, criterion="Brief?", model="judge"):
    async with contextlib.aclosing(MessagesApi(url, credentials)) as api:
        return (await Judge(api, model).score(criterion, [Turn(question="Hi")], None)).score


@pytest.fixture(autouse=True)
def _nothing_of_the_machines(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("ANTHROPIC_", "KUBERNETES_")):
            monkeypatch.delenv(name)


@pytest.fixture
async def model():
    async with serving(create_app(KEY)) as url:
        yield ScriptedModel(url)


@pytest.fixture
def waits(monkeypatch):
    """The SDK's pauses between attempts, which here take no time."""
    waits = []

    async def pause(seconds):
        waits.append(seconds)

    instant = SimpleNamespace(**vars(anyio) | {"sleep": pause})
    monkeypatch.setattr(anthropic._base_client, "anyio", instant)
    monkeypatch.setattr(anthropic._base_client, "random", lambda: 0.5)
    return waits


@pytest.fixture
def score(model, waits):
    async def score(*replies, script=None, **given):
        marker = await model.script(*replies, **script or {})
        settings = EvalSettings.model_construct(
            **{"model_url": model.url, "model_key": SecretStr(KEY)} | given
        )
        return await ask(*settings.judge_server, marker, settings.judge_model)

    return score


@pytest.mark.parametrize("name", ["claude-opus-4-6", "claude-opus-5-5", "claude-fable-5-2"])
async def test_a_judge_may_think_and_talk_before_its_verdict(score, name):
    verdict = say("Well.", thinking="Hm.", thinking_tokens=8000, calls=VERDICT.calls)

    assert await score(verdict, judge_model=name) == 1


async def test_a_judge_that_only_talks_is_asked_once_more(score):
    assert await score(say("It is brief."), VERDICT) == 1
    with pytest.raises(BadGateway, match="no verdict: it stopped with end_turn"):
        await score(say("It is brief."), say("It is."), VERDICT)


async def test_a_small_judge_is_asked_for_fewer_tokens(score):
    assert await score(fail(400, "This model's maximum context length is 8192."), VERDICT) == 1


async def test_the_judge_waits_as_long_as_it_is_told(score, waits):
    assert await score(Reply(status=429, headers={"retry-after": "35"}), VERDICT) == 1
    assert waits == [35]


async def test_an_overloaded_judge_gets_two_minutes(score, waits):
    with pytest.raises(Unavailable, match="529"):
        await score(Reply(status=529))
    assert sum(waits) == pytest.approx(120, abs=2)


@pytest.mark.parametrize(
    "headers",
    [
        {"retry-after": "86400"},
        {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"},
        {"x-should-retry": "false"},
    ],
)
async def test_a_judge_that_will_not_be_back_soon_fails_at_once(score, waits, headers):
    with pytest.raises((Unavailable, BadGateway), match="429"):
        await score(Reply(status=429, headers=headers))
    assert waits == []


async def test_the_workspace_goes_with_the_key_that_it_belongs_to(score, model):
    linked = {"workspace": "wrkspc_1", "bearer_only": True}
    own = {"judge_url": model.url, "judge_key": SecretStr(KEY)}

    assert await score(VERDICT, script=linked, model_workspace_id="wrkspc_1") == 1
    assert await score(VERDICT, script=linked, judge_workspace_id="wrkspc_1", **own) == 1
    with pytest.raises(BadGateway, match="MOTHERSHIP_JUDGE_WORKSPACE_ID"):
        await score(VERDICT, script=linked, model_workspace_id="wrkspc_1", **own)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (call("score", reason="r", score=1.5), "less than or equal to 1"),
        (call("score", reason="r", score=-0.1), "greater than or equal to 0"),
        (call("score", reason="r", score="1"), "valid number"),
        (call("score", score=1), "reason: Field required"),
        (say('{"score": 1, "reason": "r"}'), "gave no verdict"),
        (fail(400), "answered with 400"),
    ],
)
async def test_a_judges_bad_verdict_is_an_error(score, reply, cause):
    with pytest.raises(BadGateway, match=cause):
        await score(reply, reply)


@pytest.fixture
async def stranger():
    """A server that is no judge. It notes each request, and redirects those under /moved."""
    app, seen = FastAPI(), []

    @app.middleware("http")
    async def answer(request: Request, _):
        seen.append(request.headers)
        if request.scope["path"].startswith("/moved"):
            return RedirectResponse("/v1/messages")
        return HTMLResponse("<p>Welcome")

    async with serving(app) as url:
        yield SimpleNamespace(url=url, seen=seen)


@pytest.mark.parametrize("key", [KEY, None])
async def test_nothing_is_taken_from_the_sdks_own_variables(stranger, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{stranger.url}/moved")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: ambient\nAuthorization: ambient")
    for name in ("API_KEY", "AUTH_TOKEN", "PROFILE", "WORKSPACE_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", "ambient")

    with pytest.raises(BadGateway, match="Check its URL"):
        await ask(stranger.url, Credentials(key and SecretStr(key)))

    (headers,) = stranger.seen
    assert [name for name, value in headers.items() if "ambient" in value] == []
    assert headers.getlist("authorization") == ([f"Bearer {key}"] if key else [])
    assert headers.get("x-api-key") == key


async def test_the_key_follows_no_redirect(stranger):
    with pytest.raises(BadGateway, match="307"):
        await ask(f"{stranger.url}/moved", Credentials(SecretStr(KEY)))
    assert len(stranger.seen) == 1


async def test_only_a_judge_outside_is_called_through_the_proxy(stranger, score, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", stranger.url)

    assert await score(VERDICT) == 1
    with pytest.raises(BadGateway, match="not a message"):
        await ask("http://judge.test", Credentials())
    assert [headers["host"] for headers in stranger.seen] == ["judge.test"]


def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://ana:hunter#2@proxy.test")
    with pytest.raises(SetupError, match="proxy cannot be used") as refusal:
        MessagesApi("http://judge.test", Credentials())
    assert "hunter" not in str(refusal.value)
