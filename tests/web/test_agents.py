"""Two agents in one page."""

from playwright.async_api import expect

from tests.web.chatting import IN_BROWSER, RANGERS, Chat

pytestmark = IN_BROWSER


async def test_the_chosen_agent_is_kept_and_has_its_own_panel_and_facts(page, pair):
    await page.route(
        "**/assets/map-*.js",
        lambda route: route.fulfill(body="export default () => 1", content_type="text/javascript"),
    )
    chat = await Chat.open(page, pair, pair.token(claims=RANGERS))
    panel, choice = page.get_by_role("region", name="Map"), page.get_by_label("Agent")
    await choice.select_option("Shippy")
    await page.reload()
    await chat.sees("Ask Shippy")
    await expect(panel).to_be_visible()
    await chat.ask("!agent remember 'Watches the Pacific'")

    await chat.button("New conversation").click()
    await choice.select_option("Ranger")
    await page.reload()
    await chat.sees("Ask Ranger")
    await chat.ask("!agent remember 'Watches elephants'")
    await expect(page.get_by_role("heading", level=1)).to_contain_text("Ranger · ")
    await expect(panel).to_have_count(0)

    await chat.button("Memory 2 pending").click()
    for agent, fact in [("Ranger", "Watches elephants"), ("Shippy", "Watches the Pacific")]:
        facts = chat.dialog.get_by_role("region", name=agent)
        await expect(facts.get_by_role("blockquote")).to_have_text([fact])
    await chat.dialog.get_by_role("link", name="Pacific").click()
    await expect(panel).to_be_visible()


async def test_a_user_who_loses_the_claim_is_told_so_and_keeps_their_message(page, pair):
    chat = await Chat.open(page, pair, pair.token("former", claims=RANGERS))
    await page.get_by_label("Agent").select_option("Ranger")
    await chat.ask("!true")

    await page.goto(f"{page.url}#token={pair.token('former')}")
    await expect(chat.runs).to_have_count(1)
    await chat.type("!echo again")

    await chat.sees("You no longer have access to this agent")
    await expect(chat.box).to_have_value("!echo again")
    await page.goto(pair.url)
    await chat.sees("Ask Shippy")
    await expect(page.get_by_label("Agent")).to_have_count(0)
