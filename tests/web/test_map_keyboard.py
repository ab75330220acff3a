"""The keyboard reaches the map's controls in a few presses, and keeps its place among them."""

import pytest
from playwright.async_api import expect

from tests.web import mapping
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER


@pytest.fixture
def analyst(demo_site, page):
    return mapping.Analyst(demo_site, page)


async def test_a_skip_link_leads_to_the_filters_and_suggestions_follow_their_field(analyst):
    page, keys = analyst.page, analyst.page.keyboard
    await analyst.open()
    await page.get_by_role("button", name="Skip to the panel").press("Enter")
    await expect(analyst.button("Filters")).to_be_focused()

    await analyst.add_filter("Flag", "Korea")
    suggestion = analyst.sheet("Filters").get_by_role("group", name="Did you mean")
    await expect(suggestion).to_be_visible()
    await keys.press("Tab")
    await keys.press("Tab")

    await expect(suggestion.get_by_role("button").first).to_be_focused()
    await keys.press("Enter")
    await expect(analyst.alert).to_have_count(0)
    await expect(suggestion).to_have_count(0)


async def test_a_button_keeps_the_focus_while_it_cannot_be_used(analyst):
    page, copy = analyst.page, analyst.button("Copy a link to this map")
    await analyst.open("show=events&flags=Atlantis")
    await analyst.chips.click()
    await expect(copy).to_be_enabled()
    await copy.focus()

    await page.go_back()

    await expect(analyst.alert).to_contain_text("Atlantis")
    await expect(copy).to_be_disabled()
    await page.keyboard.press("Enter")
    await expect(copy).to_be_focused()
    await expect(analyst.panel.locator(".map-notice")).to_have_count(1)
