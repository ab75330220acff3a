import re
import time

import pytest
from playwright.async_api import expect

from tests.web.chatting import IN_BROWSER, Chat, finished

pytestmark = IN_BROWSER

PHONE_SIDEWAYS = {"viewport": {"width": 844, "height": 390}, "has_touch": True, "locale": "es-PA"}


def rows(page):
    return page.get_by_role("navigation").get_by_role("link")


async def test_a_conversation_begins_with_its_first_message_and_is_renamed_and_deleted(chat):
    listed = rows(chat.page)
    await chat.sees("Your conversations will appear here")

    await chat.ask("!echo first")
    await expect(listed).to_contain_text(["!echo first"])
    await listed.hover()
    await chat.button("Rename").click()
    await chat.page.keyboard.type("<i>Panama</i>")
    await chat.confirm("Save")
    await expect(chat.page.get_by_role("heading", level=1)).to_have_text("<i>Panama</i>")

    await chat.button("New conversation").click()
    await expect(chat.runs).to_have_count(0)
    await chat.page.go_back()
    await expect(chat.output).to_have_text("first")

    address = chat.page.url
    await listed.hover()
    await chat.button("Delete").click()
    await chat.confirm("Delete")
    await expect(listed).to_have_count(0)
    await chat.sees("Ask Shippy")
    await chat.page.goto(address)
    await chat.sees("It was deleted, or it belongs to someone else")
    await expect(chat.page.get_by_role("alert")).to_be_focused()


async def test_the_keyboard_goes_through_the_list_and_never_loses_its_place(chat):
    async with chat.client() as client:
        for number in range(32):
            await client.close((await client.create("shippy", f"Case {number}")).id)
    listed, keys = rows(chat.page), chat.page.keyboard

    await chat.page.reload()
    await expect(listed).to_have_count(30)
    hint = chat.page.get_by_text("The right arrow leads to Rename and Delete.")
    await expect(hint).to_be_hidden()
    await chat.page.get_by_role("searchbox").focus()
    for key, row in [("ArrowDown", 0), ("Tab", 1), ("ArrowDown", 2), ("End", 29)]:
        await keys.press(key)
        await expect(listed.nth(row)).to_be_focused()
    await expect(hint).to_be_in_viewport()
    await keys.press("Tab")
    await expect(chat.button("Show older")).to_be_focused()
    await keys.press("Enter")

    await expect(listed).to_contain_text([f"Case {number}" for number in reversed(range(32))])
    await expect(chat.button("Show older")).to_have_count(0)
    await expect(listed.nth(30)).to_be_focused()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        await keys.press(key)
    await chat.confirm("Delete")
    await expect(listed).to_have_count(31)
    await expect(listed.filter(has_text="Case 0")).to_be_focused()


async def test_the_list_is_searched_and_follows_another_tab(chat):
    async with chat.client() as client:
        for title in ("Older", "100% done"):
            await client.close((await client.create("shippy", title)).id)
    listed, search = rows(chat.page), chat.page.get_by_role("searchbox")
    await chat.page.clock.install()
    await chat.page.reload()
    await expect(listed).to_contain_text(["100% done", "Older"])
    other = await Chat.open(await chat.page.context.new_page(), chat.installation, chat.token)
    await rows(other.page).last.click()
    await expect(other.page.get_by_role("heading", level=1)).to_have_text("Older")
    await other.sees("Sandbox closed")
    # With the timers stopped, this tab can learn of the change only from the other.
    await chat.page.clock.pause_at(time.time() + 120)
    await other.type("!echo Galápagos")
    await expect(listed).to_contain_text(["Older", "100% done"])

    async with chat.client() as terminal:
        await terminal.rename(other.id, "Islands")
    await chat.page.clock.resume()
    await chat.page.clock.fast_forward(15_000)
    await expect(listed.first).to_contain_text("Islands")

    for text, found in [("GALAPAGOS", "Islands"), ("%", "100% done")]:
        await search.fill(text)
        await expect(listed).to_have_text([re.compile(f"^{found}")])
    await chat.page.route("**/v1/conversations?*", lambda route: route.abort())
    await search.fill("_")
    await chat.sees("The server cannot be reached")
    await expect(listed).to_have_count(0)
    await chat.page.unroute("**/v1/conversations?*")
    await chat.button("Try again").click()
    await chat.sees("No conversation has all those words")
    await search.press("Escape")
    await expect(listed).to_have_count(2)


@pytest.mark.parametrize("browser_options", [PHONE_SIDEWAYS])
async def test_a_phone_has_room_in_the_drawer_and_words_for_an_unknown_address(chat):
    async with chat.client() as client:
        for _ in range(5):
            await client.close((await client.create("shippy")).id)
    await chat.page.goto(f"{chat.installation.url}/no/such/page")
    await chat.sees("No hay ninguna página en esta dirección")
    await chat.button("Ir al inicio").click()
    await chat.sees("Ayuda a los analistas marítimos")

    await chat.button("Conversaciones").click()
    await expect(rows(chat.page).nth(4)).to_be_in_viewport(ratio=0.99)
    # Panama's own style would be 01/03/2027, with the month first.
    await expect(rows(chat.page).first).to_contain_text(
        re.compile(r"\d (de )?[a-z]{3,4}\.? (de )?20")
    )
    sizes = await chat.dialog.locator("a, button, input, select").evaluate_all(
        "(all) => all.flatMap((each) => [each.offsetWidth, each.offsetHeight])"
    )
    assert min(sizes) >= 44


async def test_an_agent_without_a_panel_gets_the_chat_alone(page, plain):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    chat = await Chat.open(page, plain)

    await chat.ask("!true")

    await expect(page.get_by_role("region")).to_have_count(1)
    assert [url for url in fetched if "/assets/map" in url] == []


async def test_an_agent_whose_panel_the_page_lacks_says_so_and_still_chats(page, plain):
    async def with_a_chart(route):
        (own,) = (await (await route.fetch()).json())["items"]
        await route.fulfill(json={"items": [own | {"panel": "chart"}], "next": None})

    await page.route("**/v1/agents", with_a_chart)
    chat = await Chat.open(page, plain)

    await chat.ask("!echo alive")

    await expect(chat.output).to_have_text("alive")
    notice = page.get_by_role("region", name="Panel").get_by_role("alert")
    await expect(notice).to_contain_text("There is no panel called “chart”")
    await expect(notice).to_contain_text("Available panels: map.")


async def test_with_no_model_it_says_how_to_set_one_and_offers_commands(page, page_rig):
    broker = await page_rig.broker(model_key=None, model_url=None)
    chat = await Chat.open(page, broker)
    await chat.sees("Set MOTHERSHIP_MODEL_KEY")

    await page.get_by_role("button", name="!echo Only me").click()

    await finished(chat.runs.first)
    await expect(chat.output).to_have_text("Only me")
    await expect(rows(page)).to_contain_text("Who is there?")
    await expect(await chat.ask("Hello?")).to_contain_text("No model is set, so only commands work")


async def test_a_failed_sandbox_gives_its_reason_and_is_replaced(page, page_rig):
    chat = await Chat.open(page, await page_rig.broker())
    await chat.drop({"notes.txt": "hello"})
    await chat.sees("In the workspace.")

    sandbox = (await page_rig.store.get(chat.id)).sandbox
    page_rig.alter(sandbox, phase="Failed", detail="It ran out of memory.")

    await chat.sees("Sandbox failed: It ran out of memory. Your next message starts a new one,")
    await chat.ask("!cat notes.txt")
    await expect(chat.output).to_have_text("hello")
    await chat.sees("Sandbox ready")


async def test_one_of_several_agents_can_be_chosen(page, plain):
    async def with_another_first(route):
        (own,) = (await (await route.fetch()).json())["items"]
        await route.fulfill(json={"items": [own | {"name": "ranger"}, own], "next": None})

    await page.route("**/v1/agents", with_another_first)
    chat = await Chat.open(page, plain)
    await chat.sees("Ask Ranger")

    await page.get_by_label("Agent").select_option("shippy")
    await chat.ask("!true")

    await expect(page.get_by_role("navigation").get_by_role("link")).to_contain_text("Shippy")
