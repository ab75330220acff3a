"""The land, which the page's build cuts into tiles, and the marks that are painted over it."""

import pytest
from playwright.async_api import expect

from tests.maritime.support import OPEN_SEA, Track
from tests.web import mapping
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

SEA, LAND, FISHING = (217, 232, 243), (244, 242, 234), (230, 159, 0)
TABOGA = (-79.562, 8.791)
"""An island off Panama that is too small for the rough atlas."""


@pytest.fixture
def analyst(demo_site, page):
    return mapping.Analyst(demo_site, page)


async def look_at(analyst, place, zoom):
    await analyst.page.evaluate(
        f"([center, zoom]) => void {mapping.MAP}.jumpTo({{ center, zoom }})", [list(place), zoom]
    )


async def test_moving_the_map_paints_the_marks_names_and_detailed_coast_in_view(analyst):
    analyst.load(Track(1).sail(3, 3))
    await analyst.open(f"show=events&{mapping.SAILING_DAYS}")
    await analyst.sees_events(1)
    assert await analyst.colours_at(OPEN_SEA) == [FISHING]

    await look_at(analyst, TABOGA, zoom=5)
    assert ("Panama", "Panamá") in {(n["en"], n["es"]) for n in await analyst.rendered("names")}
    assert await analyst.rendered("border")

    await look_at(analyst, TABOGA, zoom=11)
    assert await analyst.colours_at(TABOGA, (-79.556, 8.84)) == [LAND, SEA]
    assert await analyst.rendered("coast")
    await expect(analyst.panel).not_to_contain_text("The land could not be loaded")


async def test_land_that_is_missing_does_not_pass_for_open_sea(analyst):
    await analyst.page.route("**/assets/land-*", lambda route: route.fulfill(status=404))

    await analyst.open("show=events")

    await expect(analyst.panel).to_contain_text("The land could not be loaded")
