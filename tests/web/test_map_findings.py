"""The map's controls say what is in force and what was found, and hand the results on."""

import asyncio
import csv
import json
import re

import pytest
from playwright.async_api import expect

from tests.maritime.support import Track, box, feature, polygon
from tests.web import mapping
from tests.web.chatting import IN_BROWSER
from tests.web.mapping import SAILING_DAYS

pytestmark = IN_BROWSER

FLEET = {
    3669881: "LAKE QUEEN",
    36926403: "HARBOR PILOT",
    412999777: "LU RONG YUAN YU",
    351999014: "ALBATROSS",
}
"""The first two MMSIs begin with zeros, which their files have lost."""


@pytest.fixture
def analyst(demo_site, page):
    return mapping.Analyst(demo_site, page)


def load_fleet(analyst):
    tracks = [Track(m, (-100, n / 10), name=name) for n, (m, name) in enumerate(FLEET.items())]
    analyst.load(*(each.sail(3, 3) for each in tracks))


async def test_the_sheets_tell_a_wait_a_failure_and_no_coverage_from_no_results(analyst):
    analyst.load(Track(1).sail(3, 12))
    notices = analyst.panel.locator(".map-notice")
    held = asyncio.get_running_loop().create_future()

    async def each_says(text, sheets=("Results", "Sources")):
        for name in sheets:
            await analyst.open_sheet(name)
            await expect(analyst.sheet(name)).to_contain_text(text)
            await expect(analyst.sheet(name)).not_to_contain_text("Nothing found")

    await analyst.page.clock.install()
    await analyst.page.route("**/events/search", lambda route: held.set_result(route), times=1)
    await analyst.open("show=events&from=2023-01-01&to=2023-01-01")
    await each_says("Still searching")
    await analyst.page.clock.fast_forward(10_000)
    await expect(analyst.button("This is taking longer than usual. Start again")).to_be_visible()

    problem = {"code": "bad_gateway", "detail": "The upstream 'skylight' cannot be reached."}
    await (await held).fulfill(status=502, json=problem)
    await each_says("The data service could not be reached.")
    await expect(analyst.panel).not_to_contain_text("upstream")

    await analyst.sheet("Sources").get_by_role("button", name="Try again").click()
    await expect(analyst.sheet("Sources")).to_contain_text("There is no AIS data for this")
    await each_says("does not show that nothing happened", ["Results"])

    await analyst.open_sheet("Filters")
    await analyst.panel.get_by_label("Tracks", exact=True).check()
    await expect(notices).to_contain_text(["Events and Tracks: no coverage"])
    await expect(notices).to_have_count(1)
    await analyst.panel.get_by_label("Tracks", exact=True).uncheck()
    await analyst.panel.get_by_label("Events", exact=True).uncheck()
    await expect(notices).to_contain_text("No layer is ticked")
    await each_says("no layer is ticked")

    await analyst.button("Show events").click()
    await analyst.set_period("2024-03-10", "2024-03-10")
    await analyst.open_sheet("Results")
    await expect(analyst.sheet("Results")).to_contain_text("Nothing found")
    await each_says("The day has data", ["Sources"])

    await analyst.open_sheet("Filters")
    await analyst.panel.get_by_label("Area visit").check()
    await expect(analyst.alert).to_contain_text("Area visits need an area")
    await analyst.button("Undo the last change").click()
    await analyst.reads("Events", 0)


async def test_the_count_follows_a_changed_list_and_a_loaded_file(analyst):
    load_fleet(analyst)
    await analyst.api("POST", "watchlists/add", {"name": "Mine", "mmsi": ["3669881"]})
    await analyst.open(f"show=vessels&{SAILING_DAYS}&not_on=Mine")
    await analyst.reads("Vessels", 3)

    await analyst.ask("Add one.", "skylight watchlists add Mine --mmsi 3669881,36926403")
    await analyst.reads("Vessels", 2)

    analyst.load(Track(5, (-101, 0)).sail(3, 3))
    await analyst.button("Refresh").click()
    await analyst.reads("Vessels", 3)

    analyst.load(Track(6, (-102, 0)).sail(3, 3))
    await analyst.page.evaluate("dispatchEvent(new Event('focus'))")
    await analyst.reads("Vessels", 4)


async def test_the_vessel_box_takes_what_people_type_and_says_when_there_is_no_such_vessel(analyst):
    load_fleet(analyst)
    analyst.load(Track(993669881, (-101, 1)).sail(3, 0))
    await analyst.open(f"show=vessels&{SAILING_DAYS}")
    typed = {
        "3669881": "LAKE QUEEN",
        "36926403": "HARBOR PILOT",
        "MMSI 412999777": "LU RONG YUAN YU",
        "412 999 777": "LU RONG YUAN YU",
    }

    for text, name in typed.items():
        await analyst.add_filter("Vessel", text)
        await expect(analyst.chips).to_contain_text([name])
        await analyst.reads("Vessels", 1)
        await analyst.chips.click()
        await analyst.reads("Vessels", len(FLEET))

    notice = analyst.panel.locator(".map-notice")
    await analyst.add_filter("Vessel", "993669881")
    await expect(notice).to_contain_text("(993669881) is a net buoy, a beacon or a fixed station")
    await expect(notice).not_to_contain_text("has no position")
    await analyst.chips.click()

    await analyst.add_filter("Vessel", "Albatros Uno")
    await expect(notice).to_contain_text("No such vessel")
    await expect(analyst.panel).not_to_contain_text("no data to search")
    await notice.get_by_role("button", name="ALBATROSS").click()
    await analyst.add_filter("Vessel", "lake queen")
    await expect(analyst.chips).to_contain_text(["ALBATROSS", "LAKE QUEEN"])
    await analyst.reads("Vessels", 2)


@pytest.mark.parametrize("browser_options", [{"viewport": {"width": 390, "height": 700}}])
async def test_the_period_form_refuses_what_it_cannot_search_and_shows_what_it_did(analyst):
    await analyst.open(f"show=events&{SAILING_DAYS}")
    period = analyst.panel.get_by_title("Time range")
    start, end = (analyst.panel.get_by_label(name, exact=True) for name in ("From", "To"))
    hour = analyst.panel.get_by_label("To, time")

    await analyst.open_sheet("Time range")
    await end.fill("")
    await hour.fill("12:30")
    await analyst.button("Apply").click()
    await expect(analyst.alert).to_contain_text("“To” has a time but no date")
    await expect(period).to_have_text(re.compile(r"10\W+11 Mar 2024"))

    await end.fill("2024-03-09")
    await end.press("Enter")
    await expect(analyst.alert).to_have_text("The range ends before it starts.")
    await expect(analyst.button("Apply")).to_be_in_viewport(ratio=1)

    await end.fill("2024-03-10")
    await analyst.button("Apply").click()
    await expect(period).to_contain_text("10 Mar 2024, 12:30 UTC")

    for _ in range(2):  # The second time, the preset is in force already.
        await start.fill("2020-01-01")
        await analyst.sheet("Time range").get_by_role("button", name="All dates").click()
        for field in (start, end, hour):
            await expect(field).to_have_value("")


async def test_all_of_290_regions_are_listed_and_namesakes_differ(analyst, tmp_path):
    # The demo has two reserves, and the first of these has the name of one.
    names = ["Demo Cove Reserve", *(f"Reserve {n}" for n in range(287))]
    plots = [
        feature(polygon(box(n / 4, 0, n / 4 + 0.1, 1)), name=name) for n, name in enumerate(names)
    ]
    path = tmp_path / "plots.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": plots}))
    analyst.loader.load([path])
    results = analyst.sheet("Results")

    await analyst.open("show=regions&name=reserve")

    await analyst.reads("Regions", 290)
    await analyst.open_sheet("Results")
    await expect(results).to_contain_text("1\N{EN DASH}25 of 290")
    first, second, *_ = await results.get_by_role("listitem").all_inner_texts()
    assert first.splitlines()[0] == second.splitlines()[0] == "Demo Cove Reserve"
    assert first != second
    await analyst.button("Previous").click()
    await expect(results).to_contain_text("276\N{EN DASH}290 of 290")

    namesakes = await analyst.api("POST", "regions/search", {"name": names[0]})
    await analyst.open("show=events" + "".join(f"&regions={e['id']}" for e in namesakes["items"]))
    await analyst.settle()
    await analyst.page.set_viewport_size({"width": 2400, "height": 900})  # Both chips fit.
    await expect(analyst.chips).to_contain_text([f"{names[0]} ("] * 2)
    assert len(set(await analyst.chips.all_inner_texts())) == 2


async def test_chips_name_what_is_in_force_and_the_file_has_what_they_find(analyst):
    load_fleet(analyst)
    watchlist = await analyst.api("POST", "watchlists/add", {"name": "My Fleet", "mmsi": ["1"]})
    flags = "&".join(f"flags={e}" for e in ("China", "CHN", "china", "PAN", "ECU", "PER", "ESP"))
    filters = f"{flags}&not_on={watchlist['id']}&event_types=gap"
    await analyst.open(f"show=vessels&{SAILING_DAYS}&{filters}")
    await analyst.reads("Vessels", 2)

    await expect(analyst.chips).to_have_text(
        [re.compile("AIS gap No effect without Events"), "Not on: My Fleet", "Flag (5)"]
    )
    await analyst.button("Flag (5)").click()
    await analyst.button("Remove: Flag: China").press("Enter")
    await analyst.reads("Vessels", 1)
    await expect(analyst.button("Remove: Flag: Panama")).to_be_focused()

    await analyst.open_sheet("Save the results")
    saved = {}
    for kind in ("CSV", "GeoJSON"):
        async with analyst.page.expect_download() as started:
            await analyst.button(f"Save Vessels as {kind}").click()
        download = await started.value
        saved[download.suggested_filename] = (await download.path()).read_text("utf-8-sig")
    rows = csv.DictReader(saved["vessels_4-flags_2024-03-10_2024-03-11.csv"].splitlines())
    features = json.loads(saved["vessels_4-flags_2024-03-10_2024-03-11.geojson"])["features"]
    assert [row["name"] for row in rows] == ["ALBATROSS"]
    assert [each["properties"]["name"] for each in features] == ["ALBATROSS"]

    held = asyncio.get_running_loop().create_future()
    await analyst.page.route("**/export?*", lambda route: held.set_result(route), times=1)
    await analyst.button("Save Vessels as CSV").click()
    await analyst.page.get_by_role("button", name="New conversation").click()
    await expect(analyst.chips).to_have_count(0)
    await (await held).abort()
    await expect(analyst.alert).to_contain_text("was not saved")
    async with analyst.page.expect_download():
        await analyst.button("Try again").click()
