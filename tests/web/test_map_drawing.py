"""What the map draws, and what it says when it draws nothing or only a part."""

import base64
import io
import json
import zlib
from itertools import pairwise

import pytest
from fastapi import FastAPI, Response
from PIL import Image
from playwright.async_api import expect

from tests.maritime.support import OPEN_SEA, Track, box, feature, polygon, serving_in_thread
from tests.web import mapping
from tests.web.chatting import IN_BROWSER
from tests.web.mapping import SAILING_DAYS

pytestmark = IN_BROWSER

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory, page_folder):
    with mapping.serving(tmp_path_factory.mktemp("map"), page_folder) as site:
        yield site


@pytest.fixture
def analyst(site, page):
    return mapping.Analyst(site, page)


def place_of(row):
    return row["LON"], row["LAT"]


def lines_of(features):
    nested = [each["at"] for each in features]
    return [line for at in nested for line in (at if isinstance(at[0][0], list) else [at])]


async def test_a_vessel_named_with_markup_is_text_and_leads_to_its_track(analyst):
    analyst.load(fisher := Track(1, name=MARKUP).sail(3, 3), Track(2, (-99, 1)).sail(3, 3))
    await analyst.open(f"show=events&{SAILING_DAYS}")
    await analyst.sees_events(2)

    await analyst.click(*OPEN_SEA)

    details = analyst.sheet("Details")
    for text in (MARKUP, "Apparent fishing", "10 Mar 2024, 03:00 UTC", "Speed alone", "3 kn"):
        await expect(details).to_contain_text(text, ignore_case=True)
    await expect(analyst.panel.locator("img")).to_have_count(0)
    await expect(analyst.panel.get_by_text("SYNTHETIC")).to_have_count(0)
    await analyst.button("Show track").click()
    await analyst.reads("Positions", len(fisher.rows))
    await analyst.sees_events(1)
    await analyst.button("Back to the previous search").click()
    await analyst.sees_events(2)


async def test_a_tracker_with_no_mmsi_is_named_by_its_id_and_leads_to_its_own_track(analyst):
    boats = {"PANGA-07": Track(0, name=""), "PANGA-08": Track(0, (-99.9, 0.1), name="")}
    for name, boat in boats.items():
        rows = boat.sail(3, 3).rows
        boat.rows = [{"vessel_id": name} | {k: e[k] for k in e if k != "MMSI"} for e in rows]
    analyst.load(*boats.values())
    await analyst.open(f"show=events&near=-100&near=0&radius=20&{SAILING_DAYS}")
    await analyst.sees_events(2)
    await expect(analyst.panel).to_contain_text("Within 20 nm of 0.0000° N, 100.0000° W")
    assert await analyst.rendered("drawn-edge")

    await analyst.click(*OPEN_SEA)

    await expect(analyst.sheet("Details")).to_contain_text("PANGA-07")
    await analyst.button("Show track").click()
    await analyst.reads("Positions", len(boats["PANGA-07"].rows))


async def test_a_box_wider_than_180_is_drawn_where_it_is_searched(analyst):
    analyst.load(Track(1, (20, -40)).sail(3, 3), Track(2, (-150, -40)).sail(3, 3))
    packed = zlib.compress(json.dumps(polygon(box(-70, -50, 120, -30))).encode())
    outline = base64.urlsafe_b64encode(packed).decode()

    await analyst.open(f"show=events&geometry={outline}&{SAILING_DAYS}")

    await analyst.sees_events(1)
    west, _, east, _ = await analyst.bounds()
    assert 0 < (west + east) / 2 % 360 < 50


async def test_a_track_crosses_180_and_joins_only_what_was_sailed(analyst):
    track = Track(1, (179.5, 10)).sail(6, 10).sail(7, 10, heard=False).sail(1, 10)
    track.rows[20] |= {"LAT": 10.5}
    analyst.load(track)

    await analyst.open(f"show=tracks&{SAILING_DAYS}")

    await analyst.reads("Suspect position", 1)
    west, _, east, _ = await analyst.bounds()
    assert east - west < 5
    assert await analyst.count_dots("positions") == len(track.rows) - 1
    assert await analyst.count("suspect") == 1
    sailed = lines_of(await analyst.rendered("sailed"))
    assert {round(lat, 1) for line in sailed for _, lat in line} == {10}
    spans = [sorted((a[0] % 360, b[0] % 360)) for line in sailed for a, b in pairwise(line)]
    covered = [any(a <= lon <= b for a, b in spans) for lon in (179.99, 180.01, 181, 181.8)]
    assert covered == [True, True, False, True]
    assert await analyst.rendered("silent")


async def test_land_that_touches_180_leaves_no_band_across_the_sea(analyst):
    await analyst.open("show=events&view=0/0/0")
    # These share their latitudes with Chukotka, Wrangel Island and Fiji.
    open_water = [(0, 67), (0, 71.2), (-20, -16.5)]

    sea, *others = await analyst.colours_at((-30, 30), *open_water)
    land, *ashore = await analyst.colours_at((20, 20), (120, 67), (60, -80))

    assert sea != land
    assert (others, ashore) == ([sea] * 3, [land] * 2)
    await analyst.open("show=events&view=180/-17/8")
    assert await analyst.colours_at((179.8, -17.4), (-179.6, -16.9), (179.4, -16.6)) == [
        sea,
        sea,
        land,
    ]


async def test_a_hundred_thousand_points_all_load_and_a_click_is_answered(analyst):
    fleet = [Track(n + 1, (-110, n / 10), minutes=1).sail(999 / 60, 9) for n in range(100)]
    analyst.load(*fleet)

    await analyst.open(f"show=tracks&{SAILING_DAYS}")

    await analyst.reads("Positions", 100_000)
    assert await analyst.count_dots("positions") == 100_000
    await analyst.click(*place_of(fleet[41].rows[500]))
    await expect(analyst.sheet("Details")).to_contain_text("MMSI 000000042")
    assert await analyst.panel.locator("*").count() < 300


async def test_events_too_many_for_shapes_are_all_drawn_as_dots(analyst):
    analyst.load(Track(1).sail(3, 3))
    page = await analyst.api("POST", "events/search", {})
    places = [{"lon": -110 + n % 350 / 50, "lat": 1 + n // 350 / 50} for n in range(70_000)]
    crowd = page | {"count": len(places), "items": [{"type": "fishing"} | at for at in places]}
    await analyst.page.route("**/events/search", lambda route: route.fulfill(json=crowd))

    await analyst.open("show=events&view=-106/3/3")

    await analyst.reads("Events", len(places))
    assert await analyst.count_dots("events-crowd") == len(places)
    await expect(analyst.legend).to_contain_text("drawn as dots")


async def test_past_its_limit_the_map_says_that_it_shows_a_part(analyst, tmp_path):
    corners = [(n % 100 / 10, n // 100 / 10) for n in range(5003)]
    areas = [feature(polygon(box(x, y, x + 0.05, y + 0.05)), name=f"{x} {y}") for x, y in corners]
    path = tmp_path / "areas.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": areas}))
    analyst.loader.load([path])

    await analyst.open("show=regions")

    await analyst.reads("Regions", "5,000 of 5,003")
    await expect(analyst.panel).to_contain_text("The map has the first 5,000 of 5,003.")


async def test_with_only_older_data_the_first_screen_shows_that(analyst):
    analyst.load(Track(1).sail(3, 3))

    await analyst.open()

    await analyst.sees_events(1)
    await expect(analyst.panel.get_by_title("Time range")).to_contain_text("10 Mar 2024")


async def test_an_error_no_coverage_and_zero_results_look_different(analyst):
    analyst.load(Track(1).sail(3, 12))
    notice = analyst.panel.locator(".map-notice")
    colours = set()

    async def says(text, total):
        await expect(notice).to_contain_text(text)
        await analyst.reads("Events", total)
        colours.add(await notice.evaluate("(each) => getComputedStyle(each).backgroundColor"))

    await analyst.open("show=events&from=2023-01-01&to=2023-01-02")
    await says("does not show that nothing happened", "\N{EN DASH}")
    timeout = {"status": 504, "content_type": "text/html", "body": "<h1>Time-out</h1>"}
    await analyst.page.route("**/events/search", lambda route: route.fulfill(**timeout), times=1)
    await analyst.open(f"show=events&{SAILING_DAYS}")
    await says("The search failed", "\N{EN DASH}")
    await analyst.button("Try again").click()
    await says("nothing matches", 0)
    assert len(colours) == 3


async def test_a_search_that_is_no_longer_wanted_is_cancelled(analyst):
    analyst.load(Track(1).sail(3, 3))
    await analyst.open("show=events&from=2023-01-01&to=2023-01-02")
    await analyst.settle()
    await analyst.page.route("**/events/search", lambda _: None, times=1)
    await analyst.panel.get_by_title("Time range").click()
    async with analyst.page.expect_request("**/events/search") as held:
        await analyst.button("Yesterday").click()

    async with analyst.page.expect_event("requestfailed") as failed:
        await analyst.button("All dates").click()

    assert await failed.value == await held.value
    await analyst.sees_events(1)


async def test_a_damaged_link_is_not_read_as_a_wider_one(analyst):
    faults = {"geometry=eJzLSM3J": "drawn", "port=Balboa": "filters.port", "to=": "time.to"}

    for fragment, fault in faults.items():
        await analyst.open(f"show=events&{fragment}")

        await expect(analyst.alert).to_contain_text("Nothing was searched")
        await expect(analyst.alert.locator("code")).to_have_text(fault)


async def test_tiles_are_drawn_and_their_credit_is_text(page, page_folder, tmp_path):
    tile = io.BytesIO()
    Image.new("RGB", (256, 256), (0, 128, 0)).save(tile, "PNG")
    server = FastAPI()

    @server.get("/{z}/{x}/{y}.png")
    def serve():
        headers = {"Access-Control-Allow-Origin": "*"}
        return Response(tile.getvalue(), headers=headers, media_type="image/png")

    with serving_in_thread(server) as url:
        tiles = {
            "MOTHERSHIP_TILES_URL": url + "/{z}/{x}/{y}.png",
            "MOTHERSHIP_TILES_CREDIT": MARKUP,
        }
        with mapping.serving(tmp_path, page_folder, **tiles) as site:
            analyst = mapping.Analyst(site, page)
            await analyst.open("show=events&view=0/0/3")

            assert await analyst.colours_at((0, 0)) == [(0, 128, 0)]
            await expect(analyst.panel).to_contain_text(f"Natural Earth · {MARKUP}")
