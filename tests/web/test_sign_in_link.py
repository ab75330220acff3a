from dataclasses import replace

from playwright.async_api import expect

from mothership.embedded.issuer import Issuer, new_key
from mothership.settings import ClusterSettings
from tests.web.chatting import IN_BROWSER, Chat

pytestmark = IN_BROWSER


async def test_the_token_leaves_the_address_and_lasts_until_sign_out(chat, plain):
    assert chat.page.url == f"{plain.url}/"
    other = Chat(await chat.page.context.new_page(), plain)
    await other.page.goto(plain.url)
    await other.box.fill("Private words")

    await chat.button("Sign out").click()

    await other.sees("Open the link that make run")
    assert "Private" not in await other.page.evaluate("JSON.stringify(sessionStorage)")
    await chat.page.reload()
    await chat.sees("Sign in to continue")


async def test_a_draft_waits_for_its_author_and_shows_to_nobody_else(page, plain):
    chat = await Chat.open(page, plain, plain.token("author"))
    await chat.box.fill("Private words")

    await page.goto(f"{plain.url}/#token={plain.token('author', seconds=-5)}")
    await chat.sees("Your sign-in has expired")
    await Chat.open(page, plain, plain.token("author"))
    await expect(chat.box).to_have_value("Private words")

    await Chat.open(page, plain, plain.token("successor"))
    await chat.sees("successor")
    await expect(chat.box).to_have_value("")


async def test_a_link_that_is_broken_or_from_elsewhere_says_what_to_do(page, plain):
    foreign = Issuer.from_pem(plain.issuer.url, new_key()).sign("someone", 3600)
    for token, title in (("broken", "did not succeed"), (foreign, "has expired")):
        await page.goto(f"{plain.url}/#token={token}")
        await expect(page.get_by_role("heading")).to_contain_text(title)
        await expect(page.get_by_role("main")).to_contain_text("Open the link")


async def test_a_cluster_takes_no_token_from_a_link(page, page_rig):
    settings = ClusterSettings.model_construct(**dict(page_rig.settings))
    broker = await replace(page_rig, settings=settings).broker()

    await page.goto(f"{broker.url}/#token={broker.token()}")

    await expect(page.get_by_role("heading")).to_have_text("Sign-in is not set up")
    await expect(page.get_by_role("main")).to_contain_text("MOTHERSHIP_OIDC_CLIENT_ID")
    assert page.url == f"{broker.url}/"
