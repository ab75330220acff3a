"""The real page in a real Chromium, served by the real embedded Shippy.

The browser and the servers start once. Each test gets its own browser context and its own user.
"""

import contextlib
import shutil
import subprocess
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

from tests.maritime.support import serving_in_thread
from tests.support import processes
from tests.support.rig import open_rig
from tests.web import ledger, mapping
from tests.web.chatting import RANGERS, Chat, browser_fixture
from tests.web.relay import relay_to

WEB = processes.ROOT / "web"
PATIENCE_MS = 90_000  # The largest results take seconds to draw, and the machine may be busy.
# The headless shell is Chromium without the browser's own windows, which are costly to open.
CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser")
CHROMIUM_FLAGS = [
    # Only WebGL needs the emulated GPU. The rest of the page is far cheaper to draw without it.
    "--disable-gpu-compositing",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    # A test's page is gone before V8's costliest compiler and parallel collection have paid off.
    "--js-flags=--no-turbofan --single-threaded-gc --min-semi-space-size=32",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
BROWSER_DEFAULTS = {
    "viewport": {"width": 1440, "height": 900},
    "locale": "en-GB",
    "timezone_id": "UTC",
    # Otherwise a spinner redraws the page 60 times a second while a test waits.
    "reduced_motion": "reduce",
}
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) =>
  reportViolation(`${event.violatedDirective}: ${event.blockedURI} in ${event.sourceFile}`));
"""

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def page_folder(tmp_path_factory):
    """The page that `make` has built if that is up to date, or else a fresh build."""
    index = "mothership/page/index.html"
    question = ["make", "--question", index]
    asked = subprocess.run(question, cwd=processes.ROOT, env=processes.clean_environment())
    if asked.returncode == 0:
        return (processes.ROOT / index).parent
    folder = tmp_path_factory.mktemp("web") / "page"
    subprocess.run(["node", "scripts/build.mjs", folder], cwd=WEB, check=True)
    return folder


@pytest.fixture(scope="session")
def demo_site(demo_folder, page_folder, tmp_path_factory):
    """Shippy with its map, the demo's data and the scripted model."""
    with mapping.serving(tmp_path_factory.mktemp("map"), page_folder, demo_folder) as site:
        yield site


@pytest.fixture(scope="session")
def plain(page_folder, tmp_path_factory):
    """An agent with no panel and only the ledger, which is all that most tests of the chat need."""
    folder = tmp_path_factory.mktemp("plain") / "agent"
    variables = {"MOTHERSHIP_PAGE_DIR": str(page_folder)}
    with serving_in_thread(ledger.create_app()) as url:
        agent = processes.copy_shippy(folder, panel=None, upstreams=[ledger.upstream(url)])
        with processes.embedded(agent=agent, variables=variables) as instance:
            yield instance


@pytest.fixture(scope="session")
def pair(page_folder, tmp_path_factory):
    """Shippy, and for `RANGERS` an agent that routes and has a price only for its small model."""
    folder = tmp_path_factory.mktemp("pair")
    price = {"input": 1, "output": 1, "cacheRead": 1, "cacheWrite": 1}
    ranger = processes.copy_agent(
        "ranger",
        folder / "ranger",
        requiredClaim={"name": "groups", "values": RANGERS["groups"]},
        routing={"enabled": True, "smallModel": "small", "subjects": ["collars"]},
        model="large",  # It has no list price.
        prices=[{"model": "small"} | price],
    )
    with processes.embedded(
        agent=processes.copy_shippy(folder / "shippy"),
        beside=[ranger],
        variables={"MOTHERSHIP_PAGE_DIR": str(page_folder)},
    ) as instance:
        yield instance


@browser_fixture(scope="session")
async def shared_rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    profile = {"panel": None, "examples": [{"en": "Who is there?", "command": "echo Only me"}]}
    async with open_rig(folder, f"sqlite:///{folder}/rig.db", **profile) as rig:
        yield rig


@browser_fixture
async def page_rig(shared_rig, page_folder):
    """A rig whose brokers serve the page, for a test that needs its own settings.

    The brokers stop with the test. The sandboxes and the database are shared.
    """
    settings = shared_rig.settings.model_copy(update={"page_dir": page_folder})
    async with contextlib.AsyncExitStack() as stack:
        yield replace(shared_rig, settings=settings, stack=stack)


@browser_fixture(scope="session")
async def browser():
    chromium = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    assert chromium, "These tests need Chromium on PATH."
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield launched
        await launched.close()


@pytest.fixture
def browser_options():
    """Options of Playwright's `new_context`. Parametrize it to change the screen or the locale."""
    return {}


@browser_fixture
async def page(browser, browser_options):
    """Fails its test on an uncaught error, a policy violation or a request off this machine."""
    faults = []

    def check_host(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname != "127.0.0.1":
            faults.append(f"Request to {request.url}")

    context = await browser.new_context(**BROWSER_DEFAULTS | browser_options)
    context.set_default_timeout(PATIENCE_MS)
    context.on("request", check_host)
    context.on("weberror", lambda caught: faults.append(f"Uncaught {caught.error}"))
    await context.expose_function("reportViolation", lambda what: faults.append(f"Policy {what}"))
    await context.add_init_script(REPORT_VIOLATIONS)
    await context.add_init_script(mapping.PAINT_ON_REQUEST)
    yield await context.new_page()
    await context.close()
    assert faults == []


@browser_fixture
async def chat(page, plain):
    """A new user's first sight of the page."""
    return await Chat.open(page, plain)


@browser_fixture
async def network(plain):
    async with relay_to(plain.url) as relay:
        yield relay


@browser_fixture
async def distant(page, plain, network):
    """Like `chat`, through a `network` that the test can break."""
    return await Chat.open(page, replace(plain, url=network.url))
