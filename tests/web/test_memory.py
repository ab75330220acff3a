"""Facts, in the transcript's cards and in the Memory dialog."""

import re
import shlex

import pytest
from playwright.async_api import expect

from tests.web.chatting import IN_BROWSER, finished, until_released

pytestmark = IN_BROWSER

WATERS = "Works in Panama's waters"
KNOTS = "Prefers knots"
PENDING, REMEMBERED, GONE = "Remember this about you?", "Remembered", "Discarded"
FORGOTTEN = "Forgotten"


def proposing(*texts):
    return "!" + "; ".join(f"agent remember {shlex.quote(text)}" for text in texts)


def cards(chat):
    return chat.page.get_by_role("figure", name="Proposed fact")


def row(chat, text):
    return chat.dialog.get_by_role("listitem").filter(
        has=chat.page.get_by_role("blockquote").filter(has_text=text)
    )


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def cards_say(chat, *states):
    await expect(cards(chat).locator("figcaption")).to_have_text(list(states))


async def open_memory(chat):
    await chat.page.get_by_role("button", name=re.compile("^Memory")).click()


async def stored(chat):
    async with chat.client() as client:
        return {fact.text: fact.status for fact in await client.facts()}


async def test_a_card_follows_its_fact_through_decisions_reloads_and_the_dialog(chat):
    await chat.ask(proposing(WATERS, KNOTS))
    await cards_say(chat, PENDING, PENDING)
    await expect(chat.button("Memory 2 pending")).to_be_visible()

    await button(cards(chat).first, "Remember").click()
    await button(cards(chat).last, "No thanks").click()
    await cards_say(chat, REMEMBERED, GONE)
    assert await stored(chat) == {WATERS: "accepted"}
    await chat.page.reload()
    await cards_say(chat, REMEMBERED, GONE)

    await chat.button("Memory").click()
    await button(row(chat, WATERS), "Forget").click()
    await expect(row(chat, WATERS)).to_contain_text(FORGOTTEN)
    await chat.confirm("Close")
    await cards_say(chat, FORGOTTEN, GONE)
    assert await stored(chat) == {}
    await chat.button("Memory").click()
    await chat.sees("No facts yet")


async def test_forget_can_be_undone_in_the_card_and_in_the_dialog(chat):
    text = "Sails the Ñandú ⚓\ufe0f"
    await chat.ask(proposing(text))
    await chat.button("Remember").click()
    await chat.button("Forget").dblclick()
    await cards_say(chat, FORGOTTEN)
    assert await stored(chat) == {}
    await expect(chat.button("Undo")).to_be_focused()
    await chat.page.keyboard.press("Enter")
    await cards_say(chat, REMEMBERED)

    async with chat.client() as client:
        (fact,) = await client.facts()
    await chat.ask(proposing(text.upper()))
    await expect(chat.output).to_contain_text("already remembered")

    await chat.button("New conversation").click()
    async with chat.client() as client:
        await client.delete(fact.conversation)
    await open_memory(chat)
    await button(row(chat, text), "Forget").click()
    await button(row(chat, text), "Undo").click()
    await expect(button(row(chat, text), "Forget")).to_be_focused()
    assert await stored(chat) == {text: "accepted"}


async def test_a_fact_is_accepted_only_on_purpose_and_the_keyboard_is_enough(chat):
    keys, remember = chat.page.keyboard, chat.button("Remember")
    run = await chat.begin(f"{proposing(WATERS)}; {until_released()}")
    await expect(remember).to_be_disabled()
    await expect(chat.box).to_be_focused()
    await remember.click(force=True)
    await chat.box.focus()
    async with chat.client() as client:
        await client.write_file(chat.id, "go", b"")
    await finished(run)

    await expect(remember).to_be_enabled()
    await expect(chat.box).to_be_focused()
    await keys.press("Enter")
    await remember.dispatch_event("click", {"detail": 2})
    await open_memory(chat)
    await expect(row(chat, WATERS)).to_contain_text("Pending")
    await keys.press("Enter")
    await expect(chat.page.get_by_role("dialog")).to_have_count(0)
    assert await stored(chat) == {WATERS: "pending"}

    await remember.press("Enter")
    await cards_say(chat, REMEMBERED)
    await expect(cards(chat)).to_be_focused()
    await keys.press("Tab")
    await expect(chat.button("Forget")).to_be_focused()


@pytest.mark.parametrize("browser_options", [{"viewport": {"width": 340, "height": 700}}])
async def test_a_fact_is_plain_text_and_shown_whole_on_a_narrow_screen(chat):
    text = "<img src=x onerror=alert(1)> **a** `b` [c](https://example.invalid) ".ljust(300, "W")
    await chat.ask(proposing(text))
    await chat.button("Conversations").click()
    await open_memory(chat)

    for place in (cards(chat), row(chat, text)):
        quote = place.get_by_role("blockquote")
        await expect(quote).to_have_text(text)
        await expect(quote.locator("*")).to_have_count(0)
        await quote.scroll_into_view_if_needed()
        await expect(quote).to_be_in_viewport(ratio=0.99)
        assert await quote.evaluate(
            "(it) => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"
        )


async def test_the_dialog_leads_to_a_facts_conversation_or_says_that_it_is_gone(chat):
    await chat.ask(proposing(WATERS, KNOTS))
    await chat.button("New conversation").click()
    await open_memory(chat)
    await button(row(chat, KNOTS), "Remember").click()
    await expect(button(row(chat, KNOTS), "Forget")).to_be_visible()
    await row(chat, KNOTS).get_by_role("link").click()
    await cards_say(chat, PENDING, REMEMBERED)

    await chat.button("New conversation").click()
    await expect(chat.button("Memory 1 pending")).to_be_visible()
    await chat.page.get_by_role("navigation").get_by_role("link").hover()
    await chat.button("Delete").click()
    await chat.confirm("Delete")

    await chat.button("Memory").click()
    await expect(chat.dialog.get_by_role("blockquote")).to_have_text([KNOTS])
    await expect(row(chat, KNOTS)).to_contain_text("From a deleted conversation")


async def test_memory_can_be_switched_off_and_a_change_made_elsewhere_is_shown(chat):
    await chat.ask(proposing(WATERS))
    await open_memory(chat)
    switch = chat.page.get_by_role("switch", name="Use memory")
    await switch.click()
    await expect(switch).not_to_be_checked()
    await expect(button(row(chat, WATERS), "Remember")).to_be_disabled()
    async with chat.client() as elsewhere:
        assert not await elsewhere.memory_is_on()
        await switch.click()
        await expect(switch).to_be_checked()
        await chat.confirm("Close")

        await elsewhere.switch_memory(on=False)
        await chat.button("Remember").click()
        await expect(cards(chat).get_by_role("alert")).to_contain_text("Switch it on in Memory")
        await expect(chat.button("Memory is off 1 pending")).to_be_visible()

        await elsewhere.delete_fact((await elsewhere.facts())[0].id)
    await chat.page.evaluate("dispatchEvent(new Event('focus'))")
    await cards_say(chat, GONE)


async def test_a_card_claims_nothing_while_memory_cannot_be_read(chat):
    await chat.page.route("**/v1/memory", lambda route: route.abort())
    await chat.ask(proposing(WATERS))
    await expect(cards(chat)).to_contain_text("The server cannot be reached")
    await cards_say(chat, "Proposed fact")

    await chat.page.unroute("**/v1/memory")
    await chat.button("Try again").click()
    await cards_say(chat, PENDING)
