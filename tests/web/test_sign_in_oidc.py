"""Against the npm package `oidc-provider`, which demands PKCE and an `audience` parameter."""

import json
from urllib.parse import parse_qs, urlsplit

import httpx
import jwt
import pytest
from playwright.async_api import expect

from tests.support.talking import eventually
from tests.web.chatting import IN_BROWSER, Chat, browser_fixture
from tests.web.provider import AUDIENCE, broker_with_provider

pytestmark = IN_BROWSER


@pytest.fixture
def provider_options():
    return {}


@pytest.fixture
def settings():
    return {}


@browser_fixture
async def chat(page, page_rig, provider_options, settings):
    async with broker_with_provider(page_rig, provider_options, **settings) as (broker, _):
        await page.goto(broker.url)
        yield Chat(page, broker)


async def sign_in(chat, user):
    await chat.button("Sign in").click()
    await chat.page.get_by_label("User").fill(user)
    await chat.button("Continue").click()
    await expect(chat.page.get_by_title(user, exact=True)).to_be_visible()


def claims(token):
    return jwt.decode(token, options={"verify_signature": False})


async def test_signing_in_returns_to_the_link_and_signing_out_forgets_the_user(chat):
    link = f"{chat.installation.url}/map#show=events&regions=eez:8423"
    await chat.page.goto(link)

    async with chat.page.expect_request("**/auth?*") as asked:
        await sign_in(chat, "ana")

    query = parse_qs(urlsplit((await asked.value).url).query)
    assert (query["audience"], query["code_challenge_method"]) == ([AUDIENCE], ["S256"])
    assert query["scope"] == ["openid profile"]
    assert chat.page.url == link
    await chat.ask("!echo hello")
    await chat.page.reload()
    await expect(chat.output).to_have_text("hello")

    await chat.button("New conversation").click()
    await chat.box.fill("Private words")
    await chat.button("Sign out").click()
    await chat.button("Leave").click()
    await sign_in(chat, "bo")
    await chat.sees("Your conversations will appear here")
    await expect(chat.box).to_have_value("")


@pytest.mark.parametrize(
    "provider_options",
    [{"seconds": 8}, {"seconds": 8, "refreshTokens": False}],
    ids=["by refresh token", "in a frame"],
)
async def test_a_socket_outlives_its_first_token(chat):
    sockets, tokens = [], []

    def watch(socket):
        sockets.append(socket)
        socket.on(
            "framesent", lambda frame: tokens.extend(filter(None, [json.loads(frame).get("token")]))
        )

    async def first_has_expired():
        return claims(tokens[-1])["iat"] > claims(tokens[0])["exp"]

    chat.page.on("websocket", watch)
    await sign_in(chat, "ana")
    await chat.ask("!true")

    await eventually(first_has_expired)

    await chat.ask("!echo still here")
    await expect(chat.output).to_have_text("still here")
    assert len(sockets) == 1


@pytest.mark.parametrize("provider_options", [{"seconds": 5}])
async def test_a_provider_that_is_out_of_reach_past_the_expiry_ends_no_session(chat):
    await sign_in(chat, "ana")
    attempts = []

    async def cut(route):
        attempts.append(route)
        await route.abort()

    async def tried_again_after_expiry():
        return len(attempts) > 2

    await chat.page.route("**/token", cut)
    await eventually(tried_again_after_expiry)
    await chat.page.unroute("**/token")

    await chat.ask("!echo back")
    await expect(chat.output).to_have_text("back")


@pytest.mark.parametrize("provider_options", [{"seconds": 5, "refreshTokens": False}])
async def test_a_session_that_the_provider_ends_keeps_the_draft(chat):
    await sign_in(chat, "ana")
    await chat.box.fill("Half a thought")

    async def ended():
        # A renewal that is under way sets the provider's cookies again.
        await chat.page.context.clear_cookies()
        return await chat.page.get_by_text("Your sign-in has expired").is_visible()

    await eventually(ended)
    await sign_in(chat, "ana")
    await expect(chat.box).to_have_value("Half a thought")


async def test_a_refusal_is_shown_and_can_be_tried_again(chat):
    await chat.button("Sign in").click()
    await chat.button("Refuse").click()

    await chat.sees("The user said no.")
    await sign_in(chat, "ana")


async def test_a_run_starts_with_a_new_token_or_else_with_the_old_one(chat, page_rig):
    async def token_of_a_run():
        await chat.page.reload()  # The page then does not know that its token is only seconds old.
        await expect(chat.runs.first).to_be_visible()
        await chat.ask("!true")
        sandbox = (await page_rig.store.get(chat.id)).sandbox
        return (await page_rig.sandboxes.credentials(sandbox)).user_token.value

    await sign_in(chat, "ana")
    await chat.ask("!true")
    sandbox = (await page_rig.store.get(chat.id)).sandbox
    first = (await page_rig.sandboxes.credentials(sandbox)).user_token.value

    second = await token_of_a_run()
    await chat.page.route("**/token", lambda route: route.abort())

    assert await token_of_a_run() == second != first


async def test_signing_out_revokes_the_refresh_token_before_the_provider_is_shown(chat):
    async with chat.page.expect_response("**/token") as granted:
        await sign_in(chat, "ana")
    response = await granted.value
    form = {"grant_type": "refresh_token", "client_id": "page"}
    form["refresh_token"] = (await response.json())["refresh_token"]

    await chat.button("Sign out").click()
    await expect(chat.button("Leave")).to_be_visible()

    async with httpx.AsyncClient() as http:
        assert (await http.post(response.url, data=form)).json()["error"] == "invalid_grant"


@pytest.mark.parametrize(
    ("provider_options", "settings"), [({"likeCognito": True}, {"oidc_audience": "page"})]
)
async def test_cognitos_tokens_are_taken_and_its_sign_out_gets_its_parameters(chat):
    await sign_in(chat, "ana")
    await chat.ask("!echo hello")
    await expect(chat.output).to_have_text("hello")

    async with chat.page.expect_request("**/session/end?*") as asked:
        await chat.button("Sign out").click()

    query = parse_qs(urlsplit((await asked.value).url).query)
    assert (query["client_id"], query["logout_uri"]) == (["page"], [chat.installation.url])
