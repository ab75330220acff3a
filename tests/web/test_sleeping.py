"""A conversation that sleeps, and what the page says when its files are at risk."""

import re
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock

import pytest
from playwright.async_api import expect

from mothership.errors import Unavailable
from mothership.store.saves import Saves
from tests.support.model import call, say
from tests.support.rig import QUICK_SWEEP
from tests.support.talking import eventually
from tests.web.chatting import IN_BROWSER, Chat, finished

pytestmark = IN_BROWSER

CSV = "boat,tonnes\nAlba,12\nSol,30\n"
WRITE_SCRIPT = """echo "awk -F, '{n += \\$2} END {print n}' catch.csv" > total.sh; sh total.sh"""
PHONE_IN_SPANISH = {"viewport": {"width": 360, "height": 700}, "locale": "es-ES", "has_touch": True}


async def asleep(client, conversation):
    current = await client.get(conversation)
    return current if current.sandbox == "closed" else None


async def test_an_upload_and_the_agents_script_outlast_a_look_at_another_conversation(
    page, page_rig
):
    chat = await Chat.open(page, await page_rig.broker(unattended_seconds=1, **QUICK_SWEEP))
    await chat.drop({"catch.csv": CSV})
    await chat.sees("In the workspace")
    await chat.answered_with(call("shell", command=WRITE_SCRIPT), say("It is 42."))
    first = chat.id

    await chat.button("New conversation").click()
    await chat.sees("Ask Shippy")
    async with chat.client() as client:
        kept_until = (await eventually(lambda: asleep(client, first))).files_kept_until
        await page.get_by_role("navigation").get_by_role("link").click()

        await chat.sees("Asleep")
        await chat.sees(f"Your files are kept until {kept_until.day} {kept_until:%b}")
        assert kept_until > datetime.now(UTC) + timedelta(days=29)
        await expect(page.get_by_role("main")).not_to_contain_text(re.compile("closed|expired"))
        await chat.button("Files").click()
        await expect(chat.dialog.get_by_role("listitem")).to_have_count(2)
        assert await chat.download("Download catch.csv") == ("catch.csv", CSV.encode())
        assert (await page_rig.store.get(first)).sandbox_state == "closed"
        await page.keyboard.press("Escape")

    await chat.answered_with(call("shell", command="sh total.sh"), say("Still 42."))
    await expect(chat.output).to_have_text("42")


async def test_closing_while_asleep_asks_first_and_deletes_the_saved_files(chat):
    await chat.ask("!echo mine > notes.txt")
    async with chat.client() as client:
        await chat.put_to_sleep()

        await chat.button("Close sandbox").click()
        await expect(chat.dialog).to_contain_text("including your uploads and the saved copies")
        await expect(chat.dialog).to_contain_text("To keep the files, just leave")
        await chat.page.keyboard.press("Enter")  # The focus starts on Cancel.
        assert await client.read_file(chat.id, "notes.txt") == b"mine\n"

        await chat.close_sandbox()
        await expect(chat.box).to_be_focused()
        await expect(chat.page.get_by_text("kept until")).to_have_count(0)
        await expect(chat.button("Close sandbox")).to_have_count(0)
        assert await client.files(chat.id) == []


async def test_what_does_not_fit_is_named_at_once_and_can_be_downloaded_and_deleted(page, page_rig):
    chat = await Chat.open(page, await page_rig.broker(saved_mebibytes_per_conversation=1))
    notice = page.locator(".notices > .unsaved")

    await chat.ask("!head -c 2000000 /dev/urandom > '<b>big.bin'; echo small > small.txt")

    await expect(notice).to_contain_text("1 file is not saved. This conversation has more than")
    await expect(notice.get_by_role("listitem")).to_have_text("<b>big.bin")
    await expect(notice).to_contain_text(re.compile(r"will be lost in \d+ minutes"))
    await chat.drop({"more.bin": 2**21})
    await chat.sees("Not uploaded: this conversation cannot keep more")

    await chat.button("Close sandbox").click()
    await expect(chat.dialog).to_contain_text("cannot be undone")
    await expect(chat.dialog).not_to_contain_text("To keep the files")
    await chat.confirm("Cancel")
    await chat.button("New conversation").click()
    await page.get_by_role("link", name="Files not saved").click()
    await chat.button("Open Files").click()
    rows = chat.dialog.get_by_role("list", name="Workspace files").get_by_role("listitem")
    await expect(rows).to_have_text([re.compile("big.bin.*Not saved"), re.compile("small.txt")])
    assert len((await chat.download("Download <b>big.bin"))[1]) == 2_000_000
    await chat.button("Delete <b>big.bin").click()
    await chat.dialog.get_by_role("button", name="Delete", exact=True).click()

    await expect(rows).to_contain_text(["small.txt"])
    await expect(rows).to_have_count(1)
    await expect(page.locator(".unsaved")).to_have_count(0)


@pytest.mark.parametrize("browser_options", [PHONE_IN_SPANISH])
async def test_a_phone_in_spanish_names_the_files_that_were_lost(page, page_rig):
    broker = await page_rig.broker(saved_mebibytes_per_conversation=1)
    async with broker.talk() as talk:
        await talk.output(f"for n in $(seq 7); do truncate -s 2M {'x' * 90}$n; done")
        chat = await Chat.open(page, broker, talk.client.token)
        await page.goto(f"{broker.url}/c/{talk.id}")

        await chat.sees("Hay 7 archivos sin guardar.")
        await chat.sees("y 2 más")
        await expect(chat.button("Abrir Archivos")).to_be_in_viewport()
        await expect(page.locator("textarea")).to_be_in_viewport()
        assert await page.evaluate("document.documentElement.scrollWidth") == 360

        page_rig.alter(await page_rig.sandbox_of(talk), phase="Failed", detail="It was evicted.")

        await chat.sees("No se guardaron 7 archivos.")
        await expect(page.get_by_text("se perderá en")).to_have_count(0)


async def test_a_failed_restore_is_an_error_that_can_be_tried_again(page, page_rig, monkeypatch):
    chat = await Chat.open(page, await page_rig.broker())
    await chat.ask("!echo mine > notes.txt")
    await chat.put_to_sleep()

    with monkeypatch.context() as patch:
        patch.setattr(Saves, "entries", AsyncMock(side_effect=Unavailable("The store is down.")))
        failed = await chat.ask("!cat notes.txt")

    await expect(failed).to_contain_text("Your saved files could not be brought back")
    await chat.sees("Files not restored. Your files are kept until")
    await chat.button("Try again").click()

    await finished(chat.runs.nth(2))
    await expect(chat.output).to_have_text("mine")
    await expect(chat.button("Try again")).to_have_count(0)
    await expect(page.get_by_text("Files not restored")).to_have_count(0)
