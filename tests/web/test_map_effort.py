"""The effort layer, the timeline under the map, and results that follow the data."""

import csv
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from tests.maritime.support import Track
from tests.web import mapping
from tests.web.chatting import IN_BROWSER
from tests.web.mapping import MAP, SHOW

pytestmark = IN_BROWSER

WEEK = "from=2024-03-09&to=2024-03-15"
COMMAND = "skylight events aggregate --type fishing --from 2024-03-09 --to 2024-03-15"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "locale": "es-ES"}


@pytest.fixture
def analyst(demo_site, page):
    """There is fishing on 10 March, from 11 March into the 12th, and a passage on the 14th."""
    analyst = mapping.Analyst(demo_site, page)
    analyst.load(
        Track(351_000_001).sail(10, 3, 70).sail(4, 3, 200),
        Track(351_000_002, (-99.8, 0.3), hour=42).sail(8.25, 3, 160),
        Track(351_000_003, (-99.7, 0), hour=100).sail(2, 12),
    )
    return analyst


async def drawn_cells(analyst):
    await expect(analyst.panel.locator(".effort-key")).to_have_attribute("aria-busy", "false")
    return list({each["index"]: each for each in await analyst.rendered("effort")}.values())


def slider(analyst, name):
    return analyst.panel.get_by_role("slider", name=name, exact=True)


async def middles_of_days(analyst, count):
    await expect(analyst.panel.locator(".map-timeline")).to_have_attribute("aria-busy", "false")
    chart = await analyst.panel.locator(".timeline-chart").bounding_box()
    y = chart["y"] + chart["height"] / 2
    return [{"x": chart["x"] + chart["width"] * (n + 0.5) / count, "y": y} for n in range(count)]


async def test_cells_add_up_to_the_commands_total_and_get_finer_with_the_zoom(analyst):
    page = analyst.page
    await analyst.open()
    output, _ = await analyst.ask("Where?", f"{COMMAND} --out e.json", f"{SHOW} e.json --effort")
    await analyst.reads("Apparent fishing effort", "22.25 h")

    cells = await drawn_cells(analyst)
    assert sum(each["hours"] for each in cells) == pytest.approx(22.25)
    assert json.loads(output)["total"]["hours"] == 22.25
    await expect(analyst.legend).to_contain_text("Hours in each cell of 0.005°")
    await expect(analyst.legend).not_to_contain_text("Drawn around this view")

    busiest = max(cells, key=lambda each: each["hours"])
    centre = [(a + b) / 2 for a, b in zip(*busiest["at"][0][0:3:2], strict=True)]
    swatch = analyst.legend.locator(".effort-ramp span").nth(busiest["shade"])
    colour = await swatch.evaluate("(swatch) => getComputedStyle(swatch).borderTopColor")
    assert [f"rgb{each}" for each in await analyst.colours_at(centre)] == [colour]
    await page.evaluate("window.paintsPixels = false")
    await analyst.click(*centre)
    await expect(analyst.sheet("Details")).to_contain_text(f"{busiest['hours']:g} h")
    await page.keyboard.press("Escape")

    # If the finer grid fails, the whole one stays, and the legend says so.
    await page.route("**/events/aggregate", lambda route: route.abort())
    await page.evaluate(f"() => void {MAP}.jumpTo({{ center: [-99.9, 0.0364], zoom: 12.5 }})")
    await expect(analyst.legend).to_contain_text("The cells for this zoom did not load.")
    await page.unroute("**/events/aggregate")
    await analyst.button("Load them again").click()
    await expect(analyst.legend).to_contain_text("Hours in each cell of 0.001°")
    await analyst.reads("Apparent fishing effort", "22.25 h")
    await analyst.settle()
    held = await page.evaluate(f"{MAP}.getSource('effort').getData()")
    part = round(sum(each["properties"]["hours"] for each in held["features"]), 2)
    assert 0 < part < 10
    await analyst.reads("Drawn around this view", f"{part:g} h")

    await analyst.panel.locator("canvas").press("Enter")
    await expect(analyst.sheet("Details")).to_contain_text("Cell of 0.001°")

    # The list has the whole query's grid. It says so, and can put that grid on the map.
    await analyst.open_sheet("Results")
    await expect(analyst.sheet("Results")).to_contain_text("cells change size with the zoom")
    await analyst.button("Draw these cells on the map").click()
    await expect(analyst.legend).to_contain_text("Hours in each cell of 0.005°")


@pytest.mark.parametrize("browser_options", [{"viewport": {"width": 1440, "height": 520}}])
async def test_a_cited_cell_has_the_same_name_and_hours_on_the_map_and_in_a_file(analyst):
    page, command = analyst.page, f"{COMMAND} --flag Panama --by cell --out e.json"
    await analyst.open()
    output, _ = await analyst.ask("Where?", command, f"{SHOW} e.json")
    cells = json.loads(output)["records"]
    busiest = max(cells, key=lambda each: each["hours"])
    lon, lat, hours = busiest["cell_lon"], busiest["cell_lat"], f"{busiest['hours']:g} h"
    corner = f"{abs(lat):.1f}° {'S' if lat < 0 else 'N'}, {-lon:.1f}° W"
    await expect(analyst.chips).to_contain_text(["Cells of 0.1°"])

    for zoom, layer in ((1, "effort-dots"), (8, "effort")):
        await page.evaluate(f"() => void {MAP}.jumpTo({{ center: [{lon}, {lat}], zoom: {zoom} }})")
        drawn = {each["index"]: each["hours"] for each in await analyst.rendered(layer)}
        assert sorted(drawn.values()) == sorted(each["hours"] for each in cells)
    await analyst.click(lon + 0.05, lat + 0.05)
    await expect(analyst.sheet("Details")).to_contain_text(f"South-west corner{corner}Hours{hours}")
    await analyst.open_sheet("Results")
    first = analyst.sheet("Results").get_by_role("listitem").first
    await expect(first).to_have_text(f"{corner} {hours}")
    await expect(analyst.legend).to_have_attribute("data-folded", "true")
    await expect(analyst.legend.get_by_text("Hours in each cell of 0.1°")).to_be_visible()

    await analyst.open_sheet("Save the results")
    async with page.expect_download() as started:
        await analyst.button("Save Effort (hours) as CSV").click()
    download = await started.value
    name = "effort_fishing_PAN_0.1deg_2024-03-09_2024-03-15.csv"
    assert download.suggested_filename == name
    rows = csv.DictReader((await download.path()).read_text("utf-8-sig").splitlines())
    row = max(rows, key=lambda each: float(each["hours"]))
    columns = ("cell_lon", "cell_lat", "cell_corner", "cell_degrees", "query_flags")
    assert [row[each] for each in columns] == [str(lon), str(lat), "south-west", "0.1", "PAN"]
    await expect(analyst.sheet("Save the results")).to_contain_text(f"{name} is in your downloads")
    assert await analyst.panel.locator(".map-notice").count() == 0

    await analyst.open_sheet("Filters")
    await analyst.panel.get_by_label("Cell size").select_option("Follows the zoom")
    await expect(analyst.legend).not_to_contain_text("cell of 0.1°")


async def test_cells_lie_on_both_sides_of_180_and_other_hours_are_not_called_fishing(
    demo_site, page
):
    analyst = mapping.Analyst(demo_site, page)
    analyst.load(Track(1, (179.8, 10.012)).sail(8, 3).sail(7, 3, heard=False).sail(2, 12))
    await analyst.open(f"show=effort&{WEEK}")
    await analyst.reads("Apparent fishing effort", "8 h")

    cells = await drawn_cells(analyst)
    assert sum(each["hours"] for each in cells) == pytest.approx(8)
    west, _, east, _ = await analyst.bounds()
    assert east - west < 1

    await page.evaluate(f"() => void {MAP}.jumpTo({{ center: [180, 10.012], zoom: 13 }})")
    await expect(analyst.legend).to_contain_text("Drawn around this view")
    await drawn_cells(analyst)
    for lon, corner in ((179.9955, "179.995° E"), (-179.9955, "179.996° W")):
        await analyst.click(lon, 10.012)
        await expect(analyst.sheet("Details")).to_contain_text(corner)
        await page.keyboard.press("Escape")

    changes = {"filters": {"event_types": ["gap"]}, "timeline": {"measure": "count"}, "view": None}
    await analyst.patch(changes)
    await analyst.reads("Hours of events", "7 h")
    await expect(page.locator(".timeline-title")).to_have_text("AIS gap by day Total: 1 event")


async def test_the_timeline_tells_no_data_from_zero_and_sets_the_period(analyst):
    page, title = analyst.page, analyst.panel.locator(".timeline-title")
    await analyst.open(f"show=events&types=fishing&{WEEK}")
    await expect(title).to_have_text("Apparent fishing by day Total: 22.25 h")

    day, figures = slider(analyst, "Day"), []
    for _ in range(7):
        figures.append((await day.get_attribute("aria-valuetext")).partition(": ")[2])
        await day.press("ArrowRight")
    assert figures == ["No data", "14 h", "6 h", "2.25 h", "No data", "0 h", "No data"]
    days = await middles_of_days(analyst, 7)
    blanks = [await each.bounding_box() for each in await page.locator(".timeline-blank").all()]
    assert [each["x"] + each["width"] / 2 for each in blanks] == pytest.approx(
        [days[n]["x"] for n in (0, 4, 6)], abs=1
    )

    await page.mouse.move(**days[5])
    await page.mouse.down()
    await page.mouse.move(**days[3], steps=3)
    await page.mouse.up()
    await expect(title).to_have_text("Apparent fishing by day Total: 2.25 h")
    await analyst.sees_events(1)

    # The event began before the period. As in the command, it counts on the period's first day.
    await analyst.button("Count").click()
    await expect(title).to_have_text("Apparent fishing by day Total: 1 event")
    await page.mouse.move(**days[3])
    await expect(page.locator(".timeline-tip")).to_have_text("12 Mar 2024 UTC: 1 event")

    # The days outside the period are still there to go back to.
    await slider(analyst, "First day").press("Home")
    await expect(title).to_have_text("Apparent fishing by day Total: 2 events")
    await expect(slider(analyst, "First day")).to_be_focused()
    await analyst.button("Show more days").click()
    await day.press("Home")
    await expect(day).to_have_attribute("aria-valuetext", "2 Mar 2024 UTC: No data")
    state = await analyst.state()
    assert state["time"] == {"from": "2024-03-09", "to": "2024-03-14"}
    assert state["timeline"] == {"measure": "count"}

    # Hours of all types are not shown unasked, since they would pass for hours of fishing.
    await analyst.patch({"filters": {"event_types": None}, "timeline": None})
    await expect(title).to_have_text("Events of any type by day Total: 2 events")


@pytest.mark.parametrize("browser_options", [PHONE])
async def test_a_finger_reads_a_day_and_drags_the_period(analyst):
    page, title = analyst.page, analyst.panel.locator(".timeline-title")
    await analyst.open(f"show=effort&{WEEK}")
    await expect(title).to_have_text("Pesca aparente por día Total: 22,25 h")
    await expect(analyst.legend.locator(".effort-ramp")).to_be_in_viewport(ratio=1)
    days = await middles_of_days(analyst, 7)

    await page.touchscreen.tap(**days[3])
    await expect(page.locator(".timeline-tip")).to_have_text("12 mar 2024 UTC: 2,25 h")

    browser = await page.context.new_cdp_session(page)
    for kind, points in (("Start", days[2:3]), ("Move", days[3:4]), ("End", [])):
        touch = {"type": f"touch{kind}", "touchPoints": points}
        await browser.send("Input.dispatchTouchEvent", touch)
    await expect(title).to_have_text("Pesca aparente por día Total: 8,25 h")
    await analyst.reads("Esfuerzo pesquero aparente", "8,25 h")

    await analyst.settle()
    await page.evaluate(f"() => void {MAP}.jumpTo({{ zoom: 13 }})")
    await expect(page.locator(".maplibregl-ctrl-scale")).to_have_text("0,5 mn")


@pytest.mark.parametrize("browser_options", [PHONE])
async def test_lists_lead_with_the_most_hours_and_a_track_closes_a_phones_sheets(analyst):
    area = "near=-99.8&near=0&radius=100"
    await analyst.open(f"show=events&show=vessels&event_types=fishing&{area}&{WEEK}")
    await analyst.reads("Buques", 3)
    await expect(analyst.legend.get_by_text("Buques con o sin “Pesca aparente”")).to_be_visible()

    await analyst.open_sheet("Resultados")
    await analyst.button("Ampliar").click()
    results = analyst.sheet("Resultados")
    await expect(results.locator(".map-figure")).to_have_text(
        ["14 h", "8,25 h", "14 h en el área", "8,25 h en el área", "2 h en el área"]
    )
    vessels = results.get_by_role("region", name="Buques")
    await expect(vessels).to_contain_text("El filtro “Pesca aparente” no se aplica")
    await vessels.get_by_role("button", name="Panamá (PAN)").first.click()
    await analyst.button("Perfil").click()
    await analyst.sheet("Perfil del buque").get_by_role("button", name="Ver trayectoria").click()

    await expect(analyst.button("Reproducir la trayectoria")).to_be_in_viewport(ratio=1)
    await expect(analyst.panel.locator(".map-sheet")).to_have_count(0)


async def test_a_track_is_played_back_and_stands_still_where_it_was_not_heard(demo_site, page):
    analyst = mapping.Analyst(demo_site, page)
    track = Track(1, (179.5, 0), minutes=60).sail(4, 12).sail(4, 12, heard=False).sail(2, 12)
    analyst.load(track)
    await page.clock.install()
    await analyst.open(f"show=tracks&{WEEK}")
    await analyst.reads("Positions", len(track.rows))
    clock = analyst.panel.locator(".timeline-player time")

    async def vessel():
        await analyst.settle()
        source = await page.evaluate(f"{MAP}.getSource('playback').getData()")
        assert await analyst.rendered("playback")
        *_, mark = source["features"]
        return mark["properties"]["mark"], round(mark["geometry"]["coordinates"][0][0] % 360, 2)

    await analyst.patch({"timeline": {"at": "2024-03-10T02:45:00Z"}})
    await expect(clock).to_have_text("10 Mar 2024, 02:45 UTC")
    assert await vessel() == ("heard", 180.05)
    await slider(analyst, "Time on the track").press("ArrowRight")
    await expect(clock).to_have_text("10 Mar 2024, 02:50 UTC")

    # Ten hours take 30 seconds.
    await page.clock.pause_at(datetime.now(UTC) + timedelta(hours=0.25))
    await analyst.button("Play the track").click()
    await expect(analyst.button("Pause")).to_be_visible()
    await page.clock.fast_forward(9000)
    await analyst.button("Pause").click()
    await page.clock.resume()
    await expect(clock).to_have_text("10 Mar 2024, 05:50 UTC · no position")
    assert await vessel() == ("silent", 180.3)

    await analyst.patch({"timeline": {"at": "2024-03-10T09:55:00Z", "playing": True}})
    await expect(clock).to_have_text("10 Mar 2024, 10:00 UTC")
    await expect(analyst.button("Play the track")).to_be_visible()
    assert await vessel() == ("heard", 181.5)
    await analyst.click(track.rows[-2]["LON"], 0)
    await expect(analyst.sheet("Details")).to_contain_text("10 Mar 2024, 09:00 UTC")


async def test_an_open_map_follows_new_positions_by_itself_and_never_goes_blank(analyst):
    await analyst.open(f"show=events&event_types=fishing&{WEEK}")
    await analyst.sees_events(2)
    await analyst.panel.evaluate("""(panel) => new MutationObserver(() => { window.blank = true; })
        .observe(panel, { attributeFilter: ["data-loading"] })""")

    analyst.load(Track(351_000_004, (-99.5, 0.2)).sail(3, 3))

    await analyst.sees_events(3)
    await expect(analyst.panel.locator(".timeline-title")).to_contain_text("25.25 h")
    assert await analyst.page.evaluate("window.blank") is None


async def test_the_same_query_follows_a_changed_list_and_a_new_file(analyst):
    page, title = analyst.page, analyst.panel.locator(".timeline-title")
    listed = {"name": "Watched", "mmsi": ["351000001", "351000004", "351000005"]}
    await analyst.api("POST", "watchlists/add", listed)
    await analyst.open(f"show=events&show=effort&watchlist=Watched&{WEEK}")
    await analyst.sees_events(1)

    search = "skylight events search --watchlist Watched --from 2024-03-09 --to 2024-03-15"
    await analyst.api("POST", "watchlists/add", listed | {"mmsi": ["351000002"]})
    await analyst.ask("And now?", search)
    await analyst.sees_events(2)
    await analyst.reads("Apparent fishing effort", "22.25 h")

    analyst.load(Track(351_000_004, (-99.5, 0.2)).sail(3, 3))
    await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    await analyst.sees_events(3)
    await expect(title).to_contain_text("25.25 h")

    # An answer that changes no data leaves the results, and what is open, alone.
    searches = []
    page.on("request", lambda each: searches.extend(re.findall("/events/.*", each.url)))
    async with page.expect_response("**/v1/version"):
        await analyst.ask("Again?", "true")
    await analyst.settle()
    assert searches == []

    analyst.load(Track(351_000_005, (-99.4, 0.2)).sail(3, 3))
    await analyst.button("Refresh").click()
    await analyst.sees_events(4)
