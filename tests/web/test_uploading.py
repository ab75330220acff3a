"""An upload that is slow, cancelled or fails, while the user does something else."""

import asyncio
import re

from playwright.async_api import expect

from mothership.broker.saving import Saver
from tests.support.saving import Gate
from tests.web.chatting import IN_BROWSER, Chat, browser_fixture

pytestmark = IN_BROWSER


@browser_fixture
async def held(chat):
    """A queue of the uploads that the page has begun. Each waits until the test lets it go."""
    queue = asyncio.Queue()
    await chat.page.route("**/files/*.csv", queue.put_nowait)
    return queue


async def test_an_upload_and_its_failure_outlast_a_change_of_conversation(chat, held):
    listed = chat.page.get_by_role("navigation").get_by_role("link")
    await chat.drop({"catch.csv": "Alba,12"})
    upload = await held.get()
    await expect(chat.page.get_by_role("progressbar", name="catch.csv")).to_be_visible()
    examples = chat.page.get_by_role("list", name="Examples")
    await expect(examples.get_by_role("button").first).to_be_disabled()
    await chat.type("!cat catch.csv")
    await chat.sees("once the upload has finished")
    await expect(chat.box).to_have_value("!cat catch.csv")

    await chat.button("New conversation").click()
    await expect(listed).to_contain_text("Uploading…")
    await upload.abort()
    await expect(listed).to_contain_text("An upload did not finish")
    await listed.click()
    await chat.sees("The upload was cut off")
    await chat.button("Upload catch.csv again").click()
    await (await held.get()).continue_()

    await chat.sees("In the workspace")
    await chat.ask("!cat catch.csv")
    await expect(chat.output).to_have_text("Alba,12")


async def test_a_cancelled_upload_is_not_sent_and_the_next_one_is(chat, held):
    await chat.drop({"slow.csv": "a", "queued.csv": "b", "notes.txt": "c"})
    await held.get()

    await chat.button("Cancel the upload of queued.csv").click()
    await chat.button("Cancel the upload of slow.csv").click()

    await chat.sees("In the workspace")
    await expect(chat.page.get_by_text("Cancelled.")).to_have_count(2)
    async with chat.client() as client:
        assert [file.path for file in await client.files(chat.id)] == ["notes.txt"]


async def test_progress_is_shown_and_a_late_cancel_promises_nothing(page, page_rig, monkeypatch):
    chat = await Chat.open(page, await page_rig.broker())
    gate = Gate.before(monkeypatch, Saver, "upload")

    await chat.drop({"catch.csv": 1000})
    await expect(page.get_by_role("progressbar")).to_have_js_property("value", 1000)
    await gate.reached()
    await chat.button("Cancel the upload of catch.csv").click()
    await gate.open()

    await chat.sees("Cancelled, but it may already have arrived")


async def test_a_reload_during_an_upload_asks_first_and_offers_it_again(chat, held):
    asked = []

    async def agree(dialog):
        asked.append(dialog.type)
        await dialog.accept()

    chat.page.on("dialog", agree)
    await chat.box.click()  # A browser asks only a user who has touched the page.
    await chat.drop({"catch.csv": "Alba,12"})
    await held.get()

    await chat.page.reload()

    uploads = chat.page.get_by_role("list", name="Uploads")
    await expect(uploads).to_contain_text("catch.csv 7 BThe page was closed during this upload")
    assert asked == ["beforeunload"]
    async with chat.page.expect_file_chooser() as choosing:
        await chat.button("Upload catch.csv again").click()
    chosen = {"name": "catch.csv", "mimeType": "text/csv", "buffer": b"Alba,12"}
    await (await choosing.value).set_files(chosen)
    await (await held.get()).continue_()
    await expect(uploads.get_by_role("listitem")).to_have_text([re.compile("In the workspace")])
    await chat.page.reload()
    await expect(uploads.get_by_role("listitem")).to_have_text([re.compile("In the workspace")])
