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
    await page.clock.install()
    chat = await Chat.open(page, plain, plain.token("author"))
    await chat.box.fill("Private words")

    await page.clock.fast_forward("01:01:00")
    await chat.sees("Your sign-in has expired")
    await Chat.open(page, plain, plain.token("author", seconds=9000))
    await expect(chat.box).to_have_value("Private words")

    await Chat.open(page, plain, plain.token("successor", seconds=9000))
    await chat.sees("successor")
    await expect(chat.box).to_have_value("")


async def test_a_bad_link_signs_nobody_out_and_a_new_one_keeps_the_place(page, plain):
    chat = await Chat.open(page, plain, plain.token("returner"))
    await chat.ask("!echo here")
    address = page.url
    other = Chat(await page.context.new_page(), plain)
    await other.page.goto(plain.url)
    await other.box.fill("Still here")
    bad_links = {
        chat.token[:-9]: "is incomplete or too old",
        chat.token[:40]: "is incomplete.",
        plain.token("returner", seconds=-5): "has expired",
    }

    for token, reason in bad_links.items():
        # The one tab loads the page again. In the other, only the fragment changes.
        for tab in (chat, other):
            await tab.page.goto(f"{plain.url}/#token={token}")
            await tab.sees(f"That sign-in link {reason}")
        await expect(chat.output).to_have_text("here")
        await expect(other.box).to_have_value("Still here")
    await other.page.close()

    await Chat.open(page, plain, plain.token("returner", seconds=4000))
    await expect(chat.output).to_have_text("here")
    assert page.url == address
    await Chat.open(page, plain, plain.token("stranger"))
    assert page.url == f"{plain.url}/"


async def test_a_panels_link_opens_after_the_sign_in_that_it_needed(page, plain):
    await page.goto(f"{plain.url}/map#show=events")
    await expect(page.get_by_role("heading")).to_have_text("Sign in to continue")

    await Chat.open(page, plain)

    assert page.url == f"{plain.url}/map#show=events"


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
