"""The page, as a user handles it: by the roles and names of its controls."""

import re
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

import pytest
import pytest_asyncio
from playwright.async_api import Page, expect

from mothership.client import Client
from tests.support.installation import Installation

# The shared browser belongs to one event loop, so every test and fixture that uses it runs there.
IN_BROWSER = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.slow]
browser_fixture = partial(pytest_asyncio.fixture, loop_scope="session")

WITH_CLIPBOARD = pytest.mark.parametrize(
    "browser_options", [{"permissions": ["clipboard-read", "clipboard-write"]}]
)
RANGERS = {"groups": ["rangers"]}
TRANSFER = """(files) => {
  const transfer = new DataTransfer();
  for (const [name, content] of Object.entries(files)) {
    const bytes = typeof content === "number" ? new Uint8Array(content) : content;
    transfer.items.add(new File([bytes], name));
  }
  return transfer;
}"""


@dataclass(frozen=True)
class Chat:
    page: Page
    installation: Installation
    token: str = ""

    @classmethod
    async def open(cls, page, installation, token=None):
        chat = cls(page, installation, token or installation.token())
        await page.goto(f"{installation.url}/#token={chat.token}")
        await expect(page.locator("textarea")).to_be_visible()
        return chat

    @property
    def id(self):
        return urlsplit(self.page.url).path.removeprefix("/c/")

    @property
    def box(self):
        return self.page.get_by_role("textbox", name="Message", exact=True)

    @property
    def runs(self):
        return self.page.get_by_role("article")

    @property
    def output(self):
        return self.runs.last.get_by_role("group", name="Output", exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog").last

    def client(self):
        return Client(self.installation.url, self.token)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def sees(self, text):
        await expect(self.page.get_by_text(text).first).to_be_visible()

    async def type(self, text):
        await self.box.fill(text)
        await self.box.press("Enter")

    async def begin(self, text):
        """Send a message, and return its run once the broker has acknowledged it."""
        run = self.runs.nth(await self.runs.count())
        await self.type(text)
        await expect(run).to_be_attached()
        return run

    async def ask(self, text):
        return await finished(await self.begin(text))

    async def answered_with(self, *replies):
        return await self.ask(await self.installation.model.script(*replies))

    async def copied(self, button):
        """Press a button that copies, and return what is then on the clipboard."""
        await self.button(button).last.click()
        await expect(self.button("Copied")).to_be_visible()
        return await self.page.evaluate("navigator.clipboard.readText()")

    async def confirm(self, verb):
        await self.dialog.get_by_role("button", name=verb, exact=True).click()
        await expect(self.page.get_by_role("dialog")).to_have_count(0)

    async def close_sandbox(self):
        await self.button("Close sandbox").click()
        await self.confirm("Close sandbox")
        await self.sees("Sandbox closed")

    async def put_to_sleep(self):
        async with self.client() as client:
            await client.sleep(self.id)
        await self.sees("Asleep")

    async def drop(self, files):
        """Each file is given by its text, or by its number of bytes."""
        transfer = await self.page.evaluate_handle(TRANSFER, files)
        await self.box.dispatch_event("dragenter", {"dataTransfer": transfer})
        await self.sees("Drop to upload")
        await self.box.dispatch_event("drop", {"dataTransfer": transfer})

    async def download(self, button):
        """The file's name and its bytes."""
        async with self.page.expect_download() as started:
            await self.button(button).click()
        download = await started.value
        return download.suggested_filename, (await download.path()).read_bytes()


async def only_the_last_run(route):
    """Answers a request for the transcript as if each run filled a page."""
    await route.continue_(url=re.sub(r"limit=\d+", "limit=1", route.request.url))


async def finished(run):
    await expect(run).to_have_attribute("aria-busy", "false")
    return run


def until_released(name="go"):
    """A command that waits until the test writes that file to the workspace."""
    return f"until [ -e {name} ]; do sleep 0.05; done"
