import asyncio
from dataclasses import replace

import pytest
from playwright.async_api import expect

from tests.support.model import call, fail, say, stall
from tests.support.talking import eventually
from tests.web.chatting import IN_BROWSER, finished, until_released

pytestmark = IN_BROWSER

SET_HIDDEN = """(hidden) => {
  const state = hidden ? "hidden" : "visible";
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  Object.defineProperty(document, "visibilityState", { value: state, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


async def begin_in_two_halves(chat):
    first = call("shell", command=until_released()).model_copy(update={"text": "First half."})
    run = await chat.begin(await chat.installation.model.script(first, say("Second half.")))
    await expect(run).to_contain_text("Running…")
    return run


async def is_whole(run):
    await finished(run)
    await expect(run.locator(".markdown")).to_have_text(["First half.", "Second half."])


async def test_a_reload_in_mid_answer_loses_neither_the_answer_nor_the_draft(chat):
    run = await begin_in_two_halves(chat)
    await chat.box.fill("And next")

    await chat.page.reload()

    await expect(chat.button("Stop")).to_be_visible()
    await expect(chat.box).to_have_value("And next")
    async with chat.client() as client:
        await client.write_file(chat.id, "go", b"")
    await is_whole(run)


async def test_a_dropped_connection_resumes_with_no_gap_or_repeat(distant, network, plain):
    run = await begin_in_two_halves(distant)
    await distant.box.fill("And next")

    network.cut()
    await distant.sees("Connection lost")
    await distant.sees("Not connected")
    async with replace(distant, installation=plain).client() as client:
        await client.write_file(distant.id, "go", b"")
    network.restore()

    await is_whole(run)
    await distant.sees("Sandbox ready")
    await expect(distant.page.get_by_text("Connection lost")).to_have_count(0)
    await expect(distant.box).to_have_value("And next")


@pytest.mark.parametrize(("lost", "reload"), [("requests", 0), ("requests", 1), ("answers", 0)])
async def test_an_unacknowledged_message_runs_exactly_once(distant, network, plain, lost, reload):
    await distant.ask("!true")
    network.losing = lost
    await distant.type("!echo once >> tally")
    await distant.sees("Sending…")
    if lost == "answers":
        async with replace(distant, installation=plain).client() as client:
            await eventually(lambda: client.files(distant.id))

    network.cut()
    if reload:
        await distant.page.goto("about:blank")
    network.restore()
    if reload:
        await distant.page.go_back()

    await finished(distant.runs.nth(1))
    await distant.ask("!cat tally")
    await expect(distant.output).to_have_text("once")
    await expect(distant.runs).to_have_count(3)


async def test_a_line_that_goes_silent_is_noticed_within_ten_seconds(distant, network):
    clock = distant.page.clock
    await clock.install()
    for hidden in (False, True):  # A hidden tab is probed less often, until the user returns.
        await distant.page.evaluate(SET_HIDDEN, hidden)
        await distant.ask("!true")
        network.losing = "answers"
        await clock.pause_at(await distant.page.evaluate("Date.now() / 1000 + 2"))
        if hidden:
            await distant.page.evaluate(SET_HIDDEN, False)

        await clock.run_for(8000)

        # With the clock stopped, a timer that is not due by now never fires.
        await distant.sees("Connection lost")
        network.cut()
        network.restore()
        await clock.resume()
        await distant.sees("Sandbox ready")
        # A line that has just been dropped gets more time, until it has answered a probe.
        await distant.page.evaluate(SET_HIDDEN, False)


async def test_a_page_that_gets_no_answer_says_so_and_recovers_by_itself(distant, network):
    page = distant.page
    await distant.ask("!echo kept")
    await distant.button("New conversation").click()
    network.cut()
    await page.get_by_role("navigation").get_by_role("link").click()
    await distant.sees("This conversation cannot be opened")
    network.restore()
    await expect(distant.output).to_have_text("kept")

    hung = asyncio.Queue()
    await page.clock.install()
    await page.route("**/v1/agents", hung.put_nowait, times=2)
    await page.reload()
    await hung.get()
    await page.clock.fast_forward(20_000)
    await distant.sees("did not answer in time")
    await (await hung.get()).continue_()
    await expect(distant.output).to_have_text("kept")

    # What was said can be read even while no socket gets through.
    await page.route_web_socket("**/ws", lambda socket: socket.close())
    await page.reload()
    await expect(distant.output).to_have_text("kept")
    await distant.sees("Connection lost")


async def test_a_failed_run_is_tried_again_and_a_stop_waits_for_the_line(distant, network, plain):
    question = await plain.model.script(fail(529))
    await expect(await distant.ask(question)).to_contain_text("The model is overloaded")
    await plain.model.cast(question, stall("Thinking"))
    await distant.box.fill("A draft")
    await distant.button("Try again").click()
    run = distant.runs.nth(1)
    await expect(run).to_contain_text("Thinking")
    await expect(distant.box).to_be_focused()
    await expect(distant.box).to_have_value("A draft")
    network.cut()
    await distant.sees("Connection lost")

    await distant.button("Stop").click()
    network.restore()

    await expect(run).to_contain_text("Stopped")


async def test_a_first_message_that_cannot_be_sent_returns_to_the_box(distant, network):
    await distant.sees("Your conversations will appear here")
    network.cut()

    await distant.type("!echo hello")

    await distant.sees("The server cannot be reached")
    await expect(distant.box).to_have_value("!echo hello")
    network.restore()
    await distant.box.press("Enter")
    await expect(distant.output).to_have_text("hello")
