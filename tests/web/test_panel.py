"""What the page owes any panel. A stand-in takes the map's place, and exposes its props."""

import json
import shlex

import pytest
from playwright.async_api import expect

from tests.support.model import say
from tests.web.chatting import (
    IN_BROWSER,
    Chat,
    browser_fixture,
    finished,
    only_the_last_run,
    until_released,
)

pytestmark = IN_BROWSER

STAND_IN = """export default function Panel(props) {
  window.panel = props;
  if (props.state.crash) throw new Error("As the test asked");
  return JSON.stringify([props.state, props.link?.fragment]);
}"""


@pytest.fixture
def shippy(demo_site):
    return demo_site.shippy


@browser_fixture
async def chat(page, shippy):
    await page.context.route(
        "**/assets/map-*.js",
        lambda route: route.fulfill(body=STAND_IN, content_type="text/javascript"),
    )
    chat = await Chat.open(page, shippy)
    await shows(page, {})
    return chat


async def shows(page, state, fragment=None):
    text = json.dumps([state, fragment], separators=(",", ":"))
    await expect(page.get_by_role("region", name="Map")).to_have_text(text)


def patch(changes):
    return f"agent state patch {shlex.quote(json.dumps(changes))}"


async def test_the_agents_changes_leave_the_users_alone_and_both_survive_a_reload(chat):
    await chat.page.evaluate("panel.update({zoom: 1, old: true})")
    changes = {"old": None, "a/~b": 1, "__proto__": {"crash": True}}
    run = await chat.begin(f"!agent state get; {until_released()}; {patch(changes)} > /dev/null")

    await chat.page.evaluate("panel.update({zoom: 2})")
    async with chat.client() as client:
        await client.write_file(chat.id, "go", b"")
    await finished(run)

    assert json.loads(await chat.output.inner_text()) == {"zoom": 1, "old": True}
    agents = {"a/~b": 1, "__proto__": {"crash": True}}
    await shows(chat.page, {"zoom": 2} | agents)
    await chat.page.reload()
    await shows(chat.page, {"zoom": 2} | agents)
    other = await chat.page.context.new_page()
    await other.goto(chat.page.url)
    await shows(other, {"zoom": 1} | agents)


async def test_the_state_is_that_of_the_last_run_that_has_one_even_if_it_is_not_shown(chat):
    await chat.page.route("**/transcript?*", only_the_last_run)
    async with chat.installation.talk() as talk:
        await talk.ask("!true", state={"zoom": 1, "old": True})
        await talk.ask(f"!{patch({'zoom': 3})}", state={"zoom": 2, "layer": "a"})
        await talk.output("true")
        await Chat.open(chat.page, chat.installation, talk.client.token)
        await chat.page.goto(f"{chat.installation.url}/c/{talk.id}")

        await shows(chat.page, {"zoom": 3, "layer": "a"})
        await expect(chat.runs).to_have_count(1)
        await chat.button("Show earlier messages").click()
        await chat.button("Show earlier messages").click()
        await expect(chat.runs).to_have_count(3)
        await shows(chat.page, {"zoom": 3, "layer": "a"})


async def test_a_tab_that_was_away_takes_the_state_of_later_runs(chat):
    await chat.ask(f"!{patch({'zoom': 1})}")
    conversation = chat.id
    await chat.button("New conversation").click()
    await shows(chat.page, {})

    async with chat.client() as client, client.chat(conversation) as elsewhere:
        _ = [frame async for frame in elsewhere.ask("!true", state={"zoom": 7})]
    await chat.page.go_back()

    await shows(chat.page, {"zoom": 7})


async def test_a_run_from_another_tab_brings_its_whole_state(chat):
    await chat.ask(f"!{patch({'tab': 'mine'})}")

    async with chat.client() as client, client.chat(chat.id) as elsewhere:
        _ = [e async for e in elsewhere.ask(f"!{patch({'zoom': 7})}", state={"tab": "theirs"})]

    await shows(chat.page, {"tab": "theirs", "zoom": 7})


async def test_links_in_answers_and_results_open_in_the_panel_without_a_reload(chat, shippy):
    await chat.answered_with(say(f"See [the events]({shippy.url}/map#show=events)."))
    await chat.ask("""!echo '{"link": "/map#show=tracks"}'""")
    address = chat.page.url
    await chat.page.evaluate("window.sameDocument = true")

    await chat.page.get_by_role("link", name="the events").click()
    await shows(chat.page, {}, "show=events")
    await chat.page.get_by_role("link", name="Show on the map").click()
    await shows(chat.page, {}, "show=tracks")

    assert (chat.page.url, await chat.page.evaluate("window.sameDocument")) == (address, True)


async def test_a_link_opens_in_a_new_tab_with_no_conversation(chat, shippy):
    tab = await chat.page.context.new_page()
    await tab.goto(f"{shippy.url}/map#show=regions")

    await shows(tab, {}, "show=regions")
    assert await tab.evaluate("panel.upstream('skylight/v1/account').then((r) => r.status)") == 200
    await tab.goto(f"{shippy.url}/map#show=events")
    await shows(tab, {}, "show=events")
    async with chat.client() as client:
        assert await client.conversations() == []


async def test_a_crashed_panel_leaves_the_chat_working(chat):
    await chat.ask(f"!{patch({'crash': True})}")
    await chat.sees("This panel stopped working")

    await chat.ask("!echo alive")
    await expect(chat.output).to_have_text("alive")
    await chat.button("Reset the panel").click()
    await shows(chat.page, {})


async def test_the_divider_moves_by_keyboard(chat):
    side = chat.page.get_by_role("region", name="Chat")
    before = (await side.bounding_box())["width"]

    await chat.page.get_by_role("separator").press("ArrowRight")

    await expect(chat.page.get_by_role("separator")).to_have_attribute("aria-valuenow", "50")
    assert (await side.bounding_box())["width"] > before


async def test_a_narrow_screen_has_tabs_and_a_drawer(chat):
    page = chat.page
    await page.set_viewport_size({"width": 360, "height": 700})
    await expect(page.get_by_role("tab", name="Map")).to_be_visible()  # It takes a frame.
    await chat.ask(f"""!echo '{{"link": "/map#{"x" * 300}"}}'""")
    await expect(page.get_by_role("tabpanel", name="Map")).to_be_hidden()
    transcript = page.get_by_role("group", name="Transcript")
    assert await transcript.evaluate("(box) => box.scrollWidth") == 360

    await page.get_by_role("link", name="Show on the map").click()
    await expect(page.get_by_role("tabpanel", name="Map")).to_contain_text("xxx")
    await expect(chat.box).to_be_hidden()
    await page.get_by_role("tab", name="Map").press("ArrowLeft")
    await expect(chat.box).to_be_visible()

    await expect(page.get_by_role("navigation")).to_have_count(0)
    await chat.button("Conversations").click()
    await chat.confirm("New conversation")
    await chat.sees("Ask Shippy")
