import json
import shlex

from playwright.async_api import expect

from tests.support.model import call, fail, say, stall
from tests.web.chatting import IN_BROWSER, WITH_CLIPBOARD, finished, until_released

pytestmark = IN_BROWSER

TABLE = (
    "Two **flags**, ~5 and ~7 kn:\n\n| Flag | Vessels |\n| --- | --: |\n| PAN | 12 |\n| ECU | 7 |"
)


@WITH_CLIPBOARD
async def test_an_answer_shows_while_it_streams_and_can_be_stopped(chat, plain):
    marker = await plain.model.script(stall(f"{TABLE}\n\n```\none\n\ntwo"))
    run = await chat.begin(marker)

    await expect(run.get_by_role("cell")).to_have_text(["PAN", "12", "ECU", "7"])
    await expect(run.locator("strong")).to_have_text("flags")
    await expect(run).to_contain_text("~5 and ~7 kn")
    await expect(run.locator("pre")).to_have_text("one\n\ntwo")
    await chat.type("too early")
    await chat.button("Stop").click()

    await expect(run).to_contain_text("Stopped")
    await plain.model.hang_up_seen(marker)
    await expect(chat.box).to_have_value("too early")
    await expect(chat.runs).to_have_count(1)
    copied = await chat.copied("Copy answer")
    assert ("| PAN | 12" in copied, copied.endswith("was not finished.)")) == (True, True)


@WITH_CLIPBOARD
async def test_a_command_shows_its_result_and_can_be_copied_and_run_again(chat):
    command = "echo x >> tally; wc -l < tally; exit 3"
    run = await chat.answered_with(
        call("read_skill", name="tracks"), call("shell", command=command), say("Counted.")
    )

    await expect(run).to_contain_text("Exit code 3")
    await expect(chat.output).to_have_text("1")
    await expect(run.locator("summary")).to_have_text("Read skill tracks")
    assert await chat.copied("Copy command") == command

    await chat.button("Run again").click()
    await finished(chat.runs.nth(1))
    await expect(chat.output).to_have_text("2")


async def test_json_output_is_indented_and_keeps_every_digit(chat):
    printed = json.dumps({"id": 12345678901234567890, "name": "Galápagos, {x}", "none": []})
    await chat.ask(f"!echo {shlex.quote(printed)}")

    assert await chat.output.inner_text() == (
        '{\n  "id": 12345678901234567890,\n  "name": "Galápagos, {x}",\n  "none": []\n}'
    )


async def test_a_failed_run_is_explained_and_the_conversation_goes_on(chat):
    run = await chat.answered_with(fail(529))

    await expect(run).to_contain_text("The model is overloaded. Try again shortly.")
    await run.get_by_role("button", name="Try again").click()
    again = await finished(chat.runs.nth(1))
    await expect(again.locator(".question p")).to_have_text(
        await run.locator("p").first.inner_text()
    )
    await expect(run.get_by_role("button", name="Try again")).to_have_count(0)
    await expect(await chat.answered_with(say("Better now."))).to_contain_text("Better now.")


async def test_a_message_that_is_too_long_stays_in_the_box_and_starts_nothing(chat):
    await chat.type("word " * 20_001)

    await chat.sees("The message is too long")
    assert len(await chat.box.input_value()) > 100_000
    async with chat.client() as client:
        assert await client.conversations() == []


async def test_scrolling_follows_an_answer_only_from_the_bottom(chat, plain):
    paragraphs = "\n\n".join(f"Paragraph p{n} of a long answer." for n in range(400))
    waiting = call("shell", command=until_released()).model_copy(update={"text": paragraphs})
    run = await chat.begin(await plain.model.script(waiting, say(f"{paragraphs}\n\nThe end.")))
    transcript = chat.page.get_by_role("group", name="Transcript")
    await expect(run.get_by_text("Running…")).to_be_in_viewport()

    await transcript.press("Home")
    await expect(run.get_by_text("Paragraph p0 of")).to_be_in_viewport()
    async with chat.client() as client:
        await client.write_file(chat.id, "go", b"")
    await finished(run)

    await expect(run.get_by_text("Paragraph p0 of").first).to_be_in_viewport()
    await chat.button("Go to the latest").click()
    await expect(run.get_by_text("The end.")).to_be_in_viewport()
