"""Opening a conversation fetches its last runs, and the earlier ones only on request."""

import asyncio
import json
import re

from playwright.async_api import expect

from tests.support.model import call, say
from tests.web import ledger
from tests.web.chatting import IN_BROWSER, Chat, finished, only_the_last_run, until_released
from tests.web.ledger import ORDERS

pytestmark = IN_BROWSER

CITING = say("[1,284](receipt:r1#count) orders.")


def watch_traffic(page):
    """Returns a list that gathers the `seq` of each event that comes by socket."""
    seqs = []

    def note(text):
        if (frame := json.loads(text))["type"] == "event":
            seqs.append(frame["seq"])

    page.on("websocket", lambda socket: socket.on("framereceived", note))
    return seqs


async def test_a_long_conversation_opens_at_its_end_and_is_whole_on_request(page, plain):
    async with plain.talk() as talk:
        script = plain.model.script
        first = await talk.ask(await script(ledger.fetch(ORDERS), say("There were 480."), CITING))
        await talk.client.give_feedback(talk.id, first.events[0]["runId"], "bad", "Too terse")
        for number in range(21):
            await talk.output(f"echo {number}")
        waiting = call("shell", command=until_released()).model_copy(update={"text": "Wait."})
        await talk.chat.send(await script(waiting, CITING))
        await talk.until("TOOL_CALL_END")
        seqs = watch_traffic(page)
        chat = await Chat.open(page, plain, talk.client.token)

        await page.get_by_role("navigation").get_by_role("link").click()

        await expect(chat.runs).to_have_count(20)
        await expect(chat.runs.last.get_by_text("Running…")).to_be_in_viewport()
        await expect(chat.button("Stop")).to_be_visible()
        await talk.client.write_file(talk.id, "go", b"")
        last = await finished(chat.runs.last)
        await expect(last.locator(".markdown")).to_have_text(["Wait.", re.compile("^1,284")])
        # The socket replayed nothing, and the receipt's own run has not been fetched.
        assert min(seqs) > talk.chat.last_seq
        await expect(last).to_contain_text("r1, from earlier")
        await expect(last.get_by_text("This is synthetic data.")).to_be_visible()

        await page.route("**/transcript?*", lambda route: route.abort(), times=1)
        await chat.button("Show earlier messages").click()
        await chat.sees("The server cannot be reached")
        await chat.button("Show earlier messages").click()

        await expect(chat.runs).to_have_count(23)
        await expect(chat.runs.nth(3)).to_be_in_viewport()
        await expect(page.get_by_role("group", name="Transcript")).to_be_focused()
        await expect(chat.button("Show earlier messages")).to_have_count(0)
        oldest = chat.runs.first
        await expect(oldest).to_contain_text("withdrawn, because it had unsupported figures")
        await expect(oldest.locator(".verified")).to_have_text("1,284 Orders shipped")
        await expect(oldest).to_contain_text("Too terse")
        await oldest.get_by_role("button", name="Run details").click()
        await expect(oldest.get_by_role("region", name="Run details")).to_contain_text("3 calls")
        await chat.button("Go to the latest").press("Enter")
        await expect(page.get_by_role("group", name="Transcript")).to_be_focused()


async def test_a_cited_receipt_that_cannot_be_fetched_is_said_and_tried_again(page, plain):
    async with plain.talk() as talk:
        await talk.ask(await plain.model.script(ledger.fetch(ORDERS), say("Fetched.")))
        await talk.ask(await plain.model.script(CITING))
        await page.route("**/transcript?*", only_the_last_run)
        fetches = asyncio.Queue()
        await page.route("**/receipts/r1", fetches.put_nowait, times=2)
        chat = await Chat.open(page, plain, talk.client.token)
        await page.get_by_role("navigation").get_by_role("link").click()

        for _ in range(2):  # The page tries again by itself once it has connected.
            await (await fetches.get()).abort()
        await chat.sees("so their warnings are missing")
        await chat.button("Try again").click()

        await expect(chat.runs).to_contain_text(["This is synthetic data."])
        await expect(page.get_by_text("warnings are missing")).to_have_count(0)


async def test_a_waiting_message_whose_run_is_not_fetched_stops_waiting(page, plain):
    async with plain.talk() as talk:
        await talk.ask("!echo once", message_id="early")
        await talk.output("echo later")
        await page.route("**/transcript?*", only_the_last_run)
        chat = await Chat.open(page, plain, talk.client.token)
        unacknowledged = {"type": "message", "id": "early", "text": "!echo once"}
        await page.evaluate(
            "([key, value]) => sessionStorage.setItem(key, value)",
            [f"mothership.kept.{talk.id}.unacknowledged", json.dumps(unacknowledged)],
        )

        await page.get_by_role("navigation").get_by_role("link").click()

        await expect(chat.output).to_have_text("later")
        await expect(page.get_by_text("Sending…")).to_have_count(0)
        assert len((await talk.client.transcript(talk.id)).items) == 2


async def test_an_older_broker_without_the_route_replays_by_socket(chat):
    await chat.ask("!echo old")
    missing = {"code": "not_found", "detail": "Not Found"}
    await chat.page.route("**/transcript?*", lambda route: route.fulfill(status=404, json=missing))

    await chat.page.reload()

    await expect(chat.output).to_have_text("old")
