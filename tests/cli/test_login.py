"""What the provider of tests/web never does: slow a device down, fail, redirect or misbehave."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from websockets.asyncio.server import serve

from mothership.client import Client
from mothership.errors import MothershipError, SetupError, Unauthorized, Unavailable
from mothership.login import interactive, oauth
from mothership.login.access import find_access
from mothership.login.tokens import Login
from tests.maritime.support import serving_in_thread
from tests.support.rig import shared_issuer

HOSTILE = "a\x1b]0;title\x07\x9b2J\r\nSigned in\u202e"
PENDING, SLOW_DOWN = ((400, {"error": code}) for code in ("authorization_pending", "slow_down"))


def granted(**fields):
    return 200, {"access_token": shared_issuer().sign("ana", 600), "refresh_token": "r"} | fields


@dataclass
class Script:
    """An issuer and a broker's two routes, at one address."""

    url: str = ""
    config: dict = field(default_factory=dict)
    discovery: dict = field(default_factory=dict)
    invitation: dict = field(default_factory=dict)
    answers: list = field(default_factory=list)
    forms: list = field(default_factory=list)
    pauses: list = field(default_factory=list)

    def app(self):
        app = FastAPI()
        app.get("/v1/agents")(lambda: {"items": []})

        @app.get("/v1/config")
        def config():
            sign_in = {"client_id": "page", "scope": "openid", "parameters": {}}
            fixed = {"version": "1", "audience": "a", "tiles": None, "sign_in": sign_in}
            flags = dict.fromkeys(("model_set", "anthropic_model", "embedded"), False)
            return fixed | flags | {"issuer": self.url} | self.config

        @app.get("/.well-known/openid-configuration")
        def discovery():
            return {
                "issuer": self.url,
                "token_endpoint": f"{self.url}/token",
                "device_authorization_endpoint": f"{self.url}/device",
            } | self.discovery

        @app.post("/{endpoint}")
        async def answer(endpoint: str, request: Request):
            self.forms.append(dict(parse_qsl((await request.body()).decode())))
            if endpoint == "device":
                codes = {"device_code": "d", "user_code": "u", "verification_uri": self.url}
                return codes | {"expires_in": 600} | self.invitation
            status, body = self.answers.pop(0)
            return JSONResponse(body, status, {"Location": f"{self.url}/elsewhere"})

        return app


@pytest.fixture
def script(monkeypatch):
    """With a clock that only the device's pauses move."""
    script = Script()
    clock = SimpleNamespace(
        sleep=script.pauses.append, monotonic=lambda: sum(script.pauses), time=oauth.time.time
    )
    monkeypatch.setattr(oauth, "time", clock)
    with serving_in_thread(script.app()) as script.url:
        yield script


@pytest.fixture
def log_in(script, tmp_path):
    return lambda: interactive.log_in(script.url, None, tmp_path)


def test_it_slows_down_for_good_when_told_and_backs_off_from_an_outage(script, log_in):
    script.answers += [PENDING, SLOW_DOWN, PENDING, (429, SLOW_DOWN[1]), (502, "down"), granted()]
    log_in()
    assert script.pauses == [5, 5, 10, 10, 15, 30]


def test_the_device_code_is_bound_by_pkce(script, log_in):
    script.answers += [granted()]
    log_in()
    asked, polled = script.forms
    digest = hashlib.sha256(polled["code_verifier"].encode()).digest()
    assert base64.urlsafe_b64decode(asked["code_challenge"] + "=") == digest


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([PENDING] * 3, "The code expired"),
        ([(400, {"error": "expired_token"})], "The code expired"),
        ([(503, {"error": "server_error"})] * 2, "status 503"),
        ([(307, {})] * 2, "status 307"),
        ([(400, {"error": "invalid_grant"})], "The issuer said: invalid_grant"),
        ([(200, {"access_token": "two words"})], "cannot be used: access_token"),
    ],
)
def test_polling_ends_with_its_cause(script, log_in, tmp_path, answers, cause):
    script.invitation["expires_in"], script.answers = 15, list(answers)
    with pytest.raises(MothershipError, match=cause):
        log_in()
    assert (script.answers, list(tmp_path.iterdir())) == ([], [])


def test_the_issuers_words_cannot_drive_the_terminal_or_add_a_line(script, log_in, capsys):
    script.invitation = {"user_code": HOSTILE, "verification_uri": f"{script.url}/\u202e\x9b"}
    script.answers += [(400, {"error": "access_denied", "error_description": HOSTILE})]
    with pytest.raises(Unauthorized) as denied:
        log_in()
    script.answers += [granted(access_token=shared_issuer().sign(HOSTILE, 600))]
    log_in()

    lines = f"{capsys.readouterr().err}{denied.value}".split("\n")
    assert [line.isprintable() for line in lines] == [True] * 8


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("config", {"issuer": "http://decoy.test"}, "needs an https address"),
        ("config", {"sign_in": None}, "names no OAuth client"),
        ("config", {"sign_in": None, "embedded": True}, "needs no login"),
        ("config", {"issuer": None}, "is not a broker"),
        ("discovery", {"issuer": "https://decoy.test"}, "calls itself"),
        ("discovery", {"token_endpoint": "http://decoy.test"}, "needs an https address"),
        ("invitation", {"verification_uri": "javascript:1"}, "needs an https address"),
    ],
)
def test_an_installation_that_is_unfit_is_refused(script, log_in, part, change, cause):
    setattr(script, part, change)
    with pytest.raises(MothershipError, match=cause):
        log_in()


@pytest.mark.parametrize(
    ("url", "cause"), [(None, "Name the installation"), ("http://decoy.test", "an https address")]
)
def test_a_login_needs_an_address_that_keeps_its_tokens_secret(tmp_path, url, cause):
    with pytest.raises(SetupError, match=cause):
        interactive.log_in(url, None, tmp_path)


def test_no_look_alike_of_an_address_gets_its_token(script, log_in, tmp_path):
    script.answers += [granted()]
    log_in()
    url = script.url
    assert find_access(f"{url.upper()}/", None, tmp_path).token()
    for other in (
        url[:-1],
        f"{url}/b",
        f"{url}@decoy.test",
        f"{url}\\@decoy.test/..",
        f"https{url[4:]}",
    ):
        with pytest.raises(SetupError):
            find_access(other, None, tmp_path)


def test_a_login_is_not_sent_to_what_has_taken_over_its_local_port(script, log_in, tmp_path):
    script.answers += [granted()]
    log_in()
    script.config["issuer"] = "https://another.test"
    with pytest.raises(SetupError, match="mothership login"):
        find_access(script.url, None, tmp_path)


def test_a_token_that_arrives_expired_is_renewed_with_the_refresh_token_that_is_left(
    script, log_in, tmp_path
):
    script.answers += [granted(expires_in=0), granted(expires_in=0, refresh_token=None)]
    script.answers += [granted(access_token="third", expires_in=600)]
    log_in()
    login = Login(tmp_path, script.url)
    assert [login.token() for _ in range(2)] == ["third", "third"]
    assert [form["refresh_token"] for form in script.forms[2:]] == ["r", "r"]


def test_an_expired_or_damaged_login_says_what_to_run(script, log_in, tmp_path, capsys):
    script.answers += [granted(expires_in=0, refresh_token=None)]
    log_in()
    assert "no refresh token" in capsys.readouterr().err
    with pytest.raises(Unauthorized, match=r"has expired\. Run `mothership login"):
        Login(tmp_path, script.url).token()

    (file,) = tmp_path.glob("logins/*.json")
    file.write_text(json.dumps({}))
    with pytest.raises(Unauthorized, match=r"is damaged\. Run `mothership login"):
        Login(tmp_path, script.url).token()
    interactive.log_out(script.url, tmp_path)
    assert not file.exists()


async def test_a_socket_follows_no_redirect_with_the_token():
    def address(server):
        return f"127.0.0.1:{server.sockets[0].getsockname()[1]}"

    async def listen(socket):
        await socket.wait_closed()

    def redirect(socket, request):
        response = socket.respond(302, "")
        response.headers["Location"] = f"ws://{address(decoy)}/"
        return response

    async with (
        serve(listen, "127.0.0.1", 0) as decoy,
        serve(listen, "127.0.0.1", 0, process_request=redirect) as broker,
        Client(f"http://{address(broker)}", "token") as client,
    ):
        with pytest.raises(Unavailable, match="302"):
            async with client.chat("any", after=0):
                pass


@pytest.mark.parametrize(
    ("offered", "asked"), [(["offline_access"], "openid offline_access"), (["openid"], "openid")]
)
def test_offline_access_is_asked_for_where_the_issuer_has_it(script, log_in, offered, asked):
    script.discovery["scopes_supported"], script.answers = offered, [granted()]
    log_in()
    assert script.forms[0]["scope"] == asked


def test_a_renewal_names_the_scope_that_was_granted(script, log_in, tmp_path):
    script.answers += [granted(expires_in=0, scope="api://agents/use"), granted()]
    log_in()
    Login(tmp_path, script.url).token()
    assert script.forms[-1]["scope"] == "api://agents/use"


def test_a_second_login_revokes_the_first_before_it_gets_a_token(script, log_in):
    script.discovery["revocation_endpoint"] = f"{script.url}/revoke"
    script.answers += [granted(refresh_token="first"), (200, {}), granted()]
    log_in()
    log_in()
    assert [form.get("token") for form in script.forms] == [None, None, None, "first", None]


@pytest.mark.parametrize("answer", [(503, {}), (400, {"error": "invalid_grant"})])
def test_without_a_new_token_a_run_starts_with_the_old(
    script, log_in, tmp_path, monkeypatch, answer
):
    monkeypatch.setattr("mothership.login.tokens.FRESH_SECONDS", 0)
    script.answers += [granted(), answer]
    log_in()
    login = Login(tmp_path, script.url)
    old = login.token()
    assert (login.fresh_token(), script.answers) == (old, [])
