"""A vessel's profile, opened from a record on the map."""

import pytest
from playwright.async_api import expect

from tests.maritime.support import Track
from tests.web import mapping
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER


@pytest.fixture
def analyst(demo_site, page):
    return mapping.Analyst(demo_site, page)


async def test_a_profile_has_the_vessels_visits_and_lists_and_tells_unknown_from_none(analyst):
    # Twice through a circle of 6 nautical miles at 12 knots, which is an hour inside each time.
    centre = Track(412000001, position=(-120, 0)).sail(1, 12).position
    there_and_back = (
        Track(412000001, position=(-120, 0), name="PETREL").sail(2, 12).sail(2, 12, 270)
    )
    analyst.load(there_and_back)
    await analyst.api("POST", "watchlists/add", {"name": "Suspects", "mmsi": ["412000001"]})
    area = f"near={centre[0]:.4f}&near=0&radius=6"
    await analyst.open(f"show=vessels&{area}&{mapping.SAILING_DAYS}")
    await analyst.reads("Vessels", 1)
    await analyst.open_sheet("Results")
    await analyst.sheet("Results").get_by_role("button", name="PETREL").click()

    await analyst.page.route("**/vessels/profile", lambda route: route.abort(), times=1)
    await analyst.button("Profile").click()
    profile = analyst.sheet("Vessel profile")
    await profile.get_by_role("button", name="Try again").click()

    kinds = profile.locator(".vessel-history")
    await expect(kinds).to_contain_text(["Visits to the map\u2019s area 2 · 2 h", "Port visits 0"])
    await expect(profile).to_contain_text("Suspects")
    await kinds.first.click()
    visits = profile.locator("details").get_by_role("listitem")
    await expect(visits).to_contain_text(["10 Mar 2024, 02:", "10 Mar 2024, 00:"])

    async def a_year_later(route):
        asked = route.request.post_data_json | {"from": "2025-03-10T00:00:00Z"}
        await route.continue_(post_data=asked)

    await analyst.page.route("**/vessels/profile", a_year_later)
    await profile.get_by_label("Period of the profile").select_option("All dates")
    await expect(profile).to_contain_text("The vessel was not heard in this period")
    await expect(kinds.nth(1)).to_have_text("Port visits Not known")
