"""The map's query is not lost: by navigation, a reload, the agent's patch or a slip in drawing."""

import json
import shlex
from urllib.parse import unquote

import pytest
from playwright.async_api import expect

from tests.maritime.support import OPEN_SEA, Track, box, polygon
from tests.web import mapping
from tests.web.chatting import IN_BROWSER, WITH_CLIPBOARD, Chat, finished, until_released
from tests.web.mapping import MAP, SAILING_DAYS

pytestmark = IN_BROWSER

EAST = (-99, 0.5)
AROUND_ONE = box(-100.4, -0.3, -99.5, 0.3)
BOTH_IN_SIGHT = f"show=events&{SAILING_DAYS}&view=-99.6/0.2/7"
BACK = "Back to the previous search"


@pytest.fixture
def analyst(demo_site, page):
    """With two vessels of their own that fish once each, on days that have no other data."""
    analyst = mapping.Analyst(demo_site, page)
    analyst.load(Track(1, name="ALBA").sail(3, 3), Track(2, EAST, name="BRISA").sail(3, 3))
    return analyst


@pytest.fixture
def chat(analyst):
    shippy = analyst.site.shippy
    return Chat(analyst.page, shippy, shippy.token(analyst.user))


def patch(changes):
    return f"agent state patch {shlex.quote(json.dumps(changes))}"


def chip(analyst, text):
    return analyst.panel.locator(".map-chip").filter(has_text=text)


async def draw(analyst, corners):
    await analyst.button("Draw an area").click()
    for corner in corners:
        await analyst.click(*corner)


async def meanwhile(chat, command, act):
    """Run a command that starts from the state as it is now, and ends after the user's act."""
    gate = f"go{await chat.runs.count()}"
    run = await chat.begin(f"!{until_released(gate)}; {command}")
    await act()
    async with chat.client() as client:
        await client.write_file(chat.id, gate, b"")
    await finished(run)


async def test_back_leads_from_a_track_to_the_search_and_its_drawing(analyst, chat):
    page = analyst.page
    await analyst.open(BOTH_IN_SIGHT)
    await draw(analyst, AROUND_ONE)
    await analyst.sees_events(1)

    async def shows_the_drawing():
        await expect(chip(analyst, "Drawn area")).to_be_visible()
        await analyst.sees_events(1)
        assert await analyst.rendered("drawn-edge")

    await analyst.click(*OPEN_SEA)
    await analyst.button("Show track").click()
    await expect(analyst.legend).to_contain_text("Positions")
    await analyst.sees_events(1)
    await expect(chip(analyst, "ALBA")).to_be_visible()
    await expect(analyst.sheet("Details")).to_contain_text("Apparent fishing")
    await analyst.button("Show track").click()
    await page.go_back()
    await shows_the_drawing()

    # The first message changes the address, and the earlier entries still belong to it.
    await page.go_forward()
    await expect(chip(analyst, "ALBA")).to_be_visible()
    await chat.ask("!true")
    address = page.url
    await page.reload()
    await analyst.button(BACK).click()
    await shows_the_drawing()
    await page.go_back()
    await analyst.sees_events(2)
    await expect(analyst.button(BACK)).to_have_count(0)
    assert (page.url, await chat.runs.count()) == (address, 1)


async def test_a_change_to_a_linked_map_survives_a_reload_and_a_new_conversation(analyst, chat):
    page, period = analyst.page, analyst.panel.get_by_title("Time range")
    await analyst.open(BOTH_IN_SIGHT)
    await analyst.reads("Events", 2)
    linked = await period.inner_text()
    await period.click()
    await analyst.button("Yesterday").click()
    await expect(period).not_to_have_text(linked)
    changed = await period.inner_text()

    await page.reload()

    await expect(period).to_have_text(changed)
    assert "#" not in page.url, "The address must not pass for a link to what is shown."
    await chat.button("New conversation").click()
    await expect(period).not_to_have_text(changed)
    await page.go_back()
    await expect(period).to_have_text(changed)
    await page.go_back()
    await expect(period).to_have_text(linked)


async def test_the_users_filter_and_the_agents_both_stay(analyst, chat):
    await analyst.open(BOTH_IN_SIGHT)
    await analyst.reads("Events", 2)

    async def add_a_vessel_and_reload():
        await analyst.add_filter("Vessel", "BRISA")
        await analyst.page.reload()
        await analyst.reads("Events", 1)

    await meanwhile(chat, patch({"filters": {"event_types": ["gap"]}}), add_a_vessel_and_reload)

    await expect(chip(analyst, "AIS gap")).to_be_visible()
    await expect(chip(analyst, "BRISA")).to_be_visible()
    await analyst.page.go_back()
    await expect(chip(analyst, "AIS gap")).to_have_count(0)
    await analyst.reads("Events", 1)


async def test_a_patch_that_would_lock_the_map_is_refused_and_a_clash_can_be_undone(analyst, chat):
    region = patch({"filters": {"regions": ["eez:8423"]}})
    await analyst.open(BOTH_IN_SIGHT)

    # The agent cannot know of a drawing that is made during its run.
    await meanwhile(chat, region, lambda: draw(analyst, AROUND_ONE))
    await expect(analyst.alert).to_contain_text("A search has one area")
    await analyst.button("Remove the drawing").click()
    await expect(analyst.chips).to_have_text(["Panamanian Exclusive Economic Zone"])
    await analyst.page.go_back()
    await analyst.alert.get_by_role("button", name="Undo").click()
    await analyst.sees_events(1)

    late = patch({"time": {"from": "2024-03-12"}})
    (output,) = await analyst.ask("Go on.", f"{region}; echo exit $?; {late}; echo exit $?")

    assert "one area, but this has drawn and filters.regions" in output
    assert "start on 2024-03-12, after its end on 2024-03-11" in output
    assert output.count("exit 1") == 2
    await expect(chip(analyst, "Drawn area")).to_be_visible()
    await analyst.sees_events(1)


async def test_a_slip_while_drawing_leaves_the_earlier_area(analyst):
    await analyst.open(BOTH_IN_SIGHT)
    await draw(analyst, AROUND_ONE[:3])
    last = await analyst.page.evaluate(mapping.ON_SCREEN, list(AROUND_ONE[3]))
    await analyst.panel.locator("canvas").dblclick(position=last)
    await analyst.sees_events(1)
    assert await analyst.page.evaluate(f"{MAP}.getZoom()") == 7

    await draw(analyst, [(-99.8, 0.5), (-99.3, 0.5), (-98.8, 0.5)])
    await analyst.button("Finish").click()
    await expect(analyst.alert).to_contain_text("in a line")
    await analyst.button("Zoom out").click()
    await analyst.page.keyboard.press("Escape")
    await expect(analyst.button("Finish")).to_have_count(0)
    await analyst.sees_events(1)

    await draw(analyst, box(-100.8, -0.6, -98.5, 0.9))
    await analyst.sees_events(2)
    await analyst.button(BACK).click()
    await analyst.sees_events(1)


@WITH_CLIPBOARD
async def test_a_link_hides_private_names_and_its_sender_is_told_who_can_open_it(analyst):
    area = {"name": "Secret Bank", "geometry": polygon(AROUND_ONE)}
    await analyst.api("POST", "areas/add", area)
    await analyst.api("POST", "watchlists/add", {"name": "Secret Suspects", "mmsi": ["1"]})
    await analyst.open(f"{BOTH_IN_SIGHT}&regions=Secret Bank&watchlist=Secret Suspects")
    await analyst.reads("Events", 1)

    await analyst.button("Copy a link to this map").click()

    await expect(analyst.panel).to_contain_text("Link copied. It will open only for you")
    link = await analyst.page.evaluate("navigator.clipboard.readText()")
    assert "secret" not in unquote(link).lower()
    await analyst.open(link)
    await analyst.reads("Events", 1)
    await expect(chip(analyst, "Secret Bank")).to_be_visible()
    assert await analyst.rendered("exact")
    await mapping.Analyst(analyst.site, analyst.page).open(link)
    await expect(analyst.alert).to_contain_text("private to someone else")
    assert [await analyst.rendered(layer) for layer in ("events", "exact")] == [[], []]
    kept = await analyst.page.evaluate("JSON.stringify([{ ...sessionStorage }, history.state])")
    assert "secret" not in (kept + await analyst.panel.inner_html()).lower()


async def test_a_result_off_the_screen_is_pointed_out_and_the_agents_is_shown(analyst, chat):
    show_them = analyst.button("The results are off the screen. Show them")
    await analyst.open(f"show=events&{SAILING_DAYS}&near=-100&near=0&radius=200&view=-100/0/10")
    await analyst.reads("Events", 2)
    await analyst.open_sheet("Results")
    await analyst.sheet("Results").get_by_role("button", name="BRISA").click()
    assert await analyst.rendered("selected")
    assert await analyst.count("events") == 1

    # The circle is still on the screen, and its one event is not.
    await chat.ask("!" + patch({"filters": {"mmsi": ["1"]}}))

    await analyst.reads("Events", 1)
    await analyst.sees_events(1)
    await expect(show_them).to_have_count(0)

    await analyst.open(f"show=events&{SAILING_DAYS}&view=20/20/8")
    await show_them.click()
    await analyst.sees_events(2)
    await expect(show_them).to_have_count(0)


@pytest.mark.parametrize("browser_options", [{"viewport": {"width": 390, "height": 844}}])
async def test_on_a_phone_back_from_a_link_to_the_map_leads_to_the_chat(analyst, chat):
    page = analyst.page
    await analyst.sign_in()
    await page.goto(analyst.site.shippy.url)
    await chat.ask(f"""!echo '{{"link": "/map#show=events&{SAILING_DAYS}&flags=PAN"}}'""")
    link = page.get_by_role("link", name="Show on the map")

    await link.click()
    await expect(chip(analyst, "Panama")).to_be_visible()
    await page.go_back()
    await expect(link).to_be_visible()
    await page.go_forward()
    await expect(chip(analyst, "Panama")).to_be_visible()

    # Now the link changes nothing on the map.
    await page.get_by_role("tab", name="Chat").click()
    await link.click()
    await expect(link).to_be_hidden()
    await page.go_back()
    await expect(link).to_be_visible()
