"""What the user has asked for goes on, or comes back to them, wherever they go next."""

import asyncio
from dataclasses import replace

from playwright.async_api import expect

from tests.support.model import stall
from tests.support.talking import eventually
from tests.web.chatting import IN_BROWSER, finished, until_released

pytestmark = IN_BROWSER


async def second_click(page):
    """Finish a double click where the pointer is, once the first click has had its effect."""
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)


async def runs_by_title(chat, installation):
    """Whether each run of each conversation has ended, read on a line that is not cut."""
    async with replace(chat, installation=installation).client() as client:
        return {
            each.title: [run.ended for run in (await client.transcript(each.id)).items]
            for each in await client.conversations()
        }


async def has_ended_runs(chat, installation, expected):
    async def matches():
        stored = await runs_by_title(chat, installation)
        return stored == {title: [True] * count for title, count in expected.items()}

    await eventually(matches)


async def test_a_double_click_counts_once(chat):
    page = chat.page
    await chat.box.fill(f"!{until_released()}; echo whole")
    await chat.button("Send").click()
    await chat.sees("Running…")
    await second_click(page)
    async with chat.client() as client:
        await client.write_file(chat.id, "go", b"")
    await expect(await finished(chat.runs.first)).to_contain_text("Exit code 0")

    await chat.button("Run again").click()
    await finished(chat.runs.nth(1))
    await chat.button("Run again").first.hover()
    await second_click(page)

    run = await chat.begin(f"!{until_released('never')}")
    await chat.box.fill("!echo draft")
    await chat.button("Stop").click()
    await expect(run).to_contain_text("Stopped")
    await second_click(page)
    await expect(chat.box).to_have_value("!echo draft")
    await expect(chat.box).to_be_focused()
    await expect(chat.runs).to_have_count(3)

    await chat.button("Files").dblclick()
    await expect(chat.dialog.get_by_role("listitem")).to_have_count(1)
    await page.keyboard.press("Escape")
    await chat.close_sandbox()
    await expect(chat.box).to_be_focused()


async def test_a_message_is_sent_after_the_user_has_moved_on(distant, network, plain):
    page = distant.page
    listed = page.get_by_role("navigation").get_by_role("link")
    creations = asyncio.Queue()
    await page.route("**/v1/conversations", creations.put_nowait, times=3)

    # A slow line: the conversation does not exist yet when the user leaves it.
    await distant.type("!echo first")
    await creations.get()
    await distant.button("New conversation").click()
    await distant.sees("“!echo first” is in another conversation")
    await distant.box.fill("Another draft")
    await page.reload()
    await (await creations.get()).abort()
    await (await creations.get()).continue_()
    await has_ended_runs(distant, plain, {"!echo first": 1})
    await expect(distant.box).to_have_value("Another draft")

    # A cut line, in a conversation that exists.
    await listed.click()
    await distant.sees("Sandbox ready")
    network.cut()
    await distant.sees("Connection lost")
    await distant.type("!echo second")
    await distant.button("New conversation").click()
    await expect(listed).to_contain_text("Sending…")
    network.restore()
    await has_ended_runs(distant, plain, {"!echo first": 2})
    await expect(listed).not_to_contain_text("Sending…")

    # One that the broker refuses comes back to its author.
    await page.route("**/v1/conversations", creations.put_nowait, times=1)
    await distant.type("!echo third")
    creation = await creations.get()
    await listed.click()
    await creation.fulfill(status=429, json={"code": "at_capacity", "detail": "Full"})
    await distant.sees("A message was not sent")
    await distant.button("Open it").click()
    await distant.sees("All sandboxes are in use")
    await distant.box.press("Enter")
    await expect(distant.output).to_have_text("third")


async def test_a_stop_during_a_cut_outlasts_a_reload(distant, network, plain):
    async def stop_during_a_cut():
        network.cut()
        await distant.sees("Connection lost")
        await distant.button("Stop").click()

    async def reload():
        await distant.page.goto("about:blank")
        network.restore()
        await distant.page.go_back()

    run = await distant.begin(await plain.model.script(stall("Thinking")))
    await stop_during_a_cut()
    await reload()
    await expect(run).to_contain_text("Stopped")

    # It arrives too if the page is reloaded on another conversation.
    await distant.begin(await plain.model.script(stall("Thinking")))
    [title] = await runs_by_title(distant, plain)
    await stop_during_a_cut()
    await distant.button("New conversation").click()
    await distant.sees("Stopping…")
    await reload()
    await has_ended_runs(distant, plain, {title: 2})

    # A message that has not left yet is never run.
    await distant.page.get_by_role("navigation").get_by_role("link").click()
    await distant.sees("Sandbox ready")
    network.cut()
    await distant.sees("Connection lost")
    await distant.type("!echo unwanted")
    await distant.button("Stop").click()
    await expect(distant.box).to_have_value("!echo unwanted")


async def test_a_draft_is_carried_out_of_a_conversation_that_was_deleted(chat):
    await chat.ask("!true")
    await chat.box.fill("A long question")

    async with chat.client() as client:
        await client.delete(chat.id)
    await chat.button("Start a new one").click()

    await expect(chat.box).to_have_value("A long question")
