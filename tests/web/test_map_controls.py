"""What an analyst can do on the map without the agent."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from tests.maritime.fed import feed, present_hour
from tests.maritime.live.mock import event
from tests.maritime.planned import planned
from tests.maritime.support import Track
from tests.web import mapping
from tests.web.chatting import IN_BROWSER
from tests.web.mapping import fishing_off_panama, last_days, last_month

pytestmark = IN_BROWSER

PANAMA_LAST_MONTH = "show=events&regions=eez:8423&types=fishing&from={}&to={}"
STORED = "JSON.stringify([{ ...localStorage }, { ...sessionStorage }, location.href])"


@pytest.fixture
def analyst(demo_site, page):
    return mapping.Analyst(demo_site, page)


@pytest.fixture
def panama():
    return PANAMA_LAST_MONTH.format(last_month()[0], last_month()[-1])


@pytest.mark.parametrize(
    "browser_options",
    [{"timezone_id": "Pacific/Kiritimati", "permissions": ["clipboard-read", "clipboard-write"]}],
)
async def test_filters_and_utc_days_make_a_query_that_a_copied_link_repeats(analyst):
    first, _, last = days = last_month()[4:7]
    await analyst.open()

    await analyst.add_filter("Region", "Ecuador")
    await expect(analyst.alert).to_contain_text("Several regions have that name")
    await expect(analyst.panel.locator(".danger")).to_have_count(0)
    await analyst.alert.get_by_title("eez:8403").click()
    await analyst.sees_events(len(planned(last_days(30)[1:], "Galapagos")))
    await analyst.panel.get_by_role("button", name="Remove:").click()
    await analyst.add_filter("Region", "ZEE de Panamá")
    await expect(analyst.chips).to_have_text(["Panamanian Exclusive Economic Zone"])
    await analyst.panel.get_by_label("Apparent fishing", exact=True).check()
    await analyst.panel.get_by_label("Vessels", exact=True).check()
    await analyst.panel.get_by_title("Time range").click()
    await analyst.button("Last month").click()
    await analyst.sees_events(fishing_off_panama(last_month()))
    await analyst.panel.get_by_label("From", exact=True).fill(str(last))
    await analyst.panel.get_by_label("To", exact=True).fill(str(first))
    await analyst.button("Apply").click()
    await expect(analyst.alert).to_have_text("The range ends before it starts.")
    await analyst.panel.get_by_label("From", exact=True).fill(str(first))
    await analyst.panel.get_by_label("To", exact=True).fill(str(last))
    await analyst.button("Apply").click()
    await analyst.sees_events(fishing_off_panama(days))
    await analyst.button("Close").click()
    await analyst.button("Zoom out").click()
    before = await analyst.bounds(), await analyst.legend.inner_text()

    await analyst.button("Copy a link to this map").click()
    await expect(analyst.panel).to_contain_text("Link copied")
    await analyst.open(await analyst.page.evaluate("navigator.clipboard.readText()"))

    await analyst.sees_events(fishing_off_panama(days))
    assert await analyst.bounds() == pytest.approx(before[0], abs=0.01)
    assert await analyst.legend.inner_text() == before[1]


@pytest.mark.parametrize("browser_options", [{"reduced_motion": "no-preference"}])
async def test_the_keyboard_reaches_each_result_and_draws_an_area(analyst, panama):
    keyboard = analyst.page.keyboard
    await analyst.open(panama)
    await analyst.settle()

    await analyst.button("Results").press("Enter")
    for key in ("Tab", "Tab", "Tab", "Enter", "Tab"):
        await keyboard.press(key)
    await expect(analyst.sheet("Results")).to_contain_text("26\N{EN DASH}50 of")
    await keyboard.press("Enter")
    await expect(analyst.sheet("Details")).to_be_focused()
    assert await analyst.rendered("selected")
    await keyboard.press("Escape")
    await expect(analyst.sheet("Results").locator("li button").first).to_be_focused()
    await keyboard.press("Escape")
    await expect(analyst.button("Results")).to_be_focused()

    await analyst.button("Draw an area").press("Enter")
    for key in ("Space", "ArrowRight", "Space", "ArrowDown", "Space", "Enter"):
        await keyboard.press(key)
        await analyst.settle()
    await expect(analyst.panel.locator(".map-chip")).to_have_text(
        ["Drawn area", "Apparent fishing"]
    )


async def test_linking_an_account_using_it_and_losing_it(analyst):
    skylight = analyst.site.skylight
    skylight.tokens.add("decoy-key")
    skylight.events = [event("live", datetime.now(UTC) - timedelta(hours=3), -80, 6)]
    token = analyst.panel.get_by_label("API key")
    source = analyst.panel.get_by_role("combobox", name="Source")
    await analyst.open()
    await analyst.button("Skylight account").click()
    await expect(token).to_have_attribute("type", "password")

    await token.fill("wrong-key")
    await token.press("Enter")
    await expect(analyst.alert).to_have_text("Skylight does not accept that token.")
    await token.fill("decoy-key")
    await token.press("Enter")
    await source.select_option("live")
    await analyst.sees_events(1)
    skylight.events.append(event("later", datetime.now(UTC) - timedelta(hours=2), -81, 6))
    await analyst.page.clock.set_system_time(datetime.now(UTC) + timedelta(minutes=1))
    kept = [await analyst.page.evaluate(STORED), await analyst.page.content()]
    assert "decoy-key" not in str([*kept, await analyst.state(), await token.input_value()])
    await analyst.reads("Events", 2)  # The run's end has renewed the result.

    skylight.tokens.clear()
    await analyst.page.reload()
    await expect(analyst.alert).to_contain_text("Link your account again")
    await analyst.alert.get_by_role("button", name="Link account").click()
    await analyst.button("Unlink").click()
    await expect(analyst.alert).to_contain_text("No Skylight account is linked")
    await source.select_option("local")
    await analyst.sees_events(len(planned(last_days(30)[1:])))
    assert (await analyst.api("GET", "account"))["linked"] is False


@pytest.mark.parametrize(
    "browser_options",
    [{"viewport": {"width": 360, "height": 740}, "locale": "es-PA", "color_scheme": "dark"}],
)
async def test_a_narrow_screen_in_spanish_keeps_the_map_and_its_mark_in_sight(analyst, panama):
    await analyst.open(panama)
    await analyst.reads("Eventos", fishing_off_panama(last_month()))

    await analyst.click(*(await analyst.rendered("events"))[0]["at"])

    await expect(analyst.sheet("Detalles")).to_contain_text("Ver trayectoria")
    await expect(analyst.sheet("Detalles")).to_contain_text("Pesca aparente: un buque")
    mark = analyst.panel.locator(".map-badges").get_by_text("Datos SINTÉTICOS")
    await mark.click(trial=True)
    canvas = await analyst.panel.locator("canvas").bounding_box()
    sheet = await analyst.sheet("Detalles").bounding_box()
    assert sheet["height"] < 0.6 * canvas["height"]
    assert await analyst.panel.evaluate("(panel) => panel.scrollWidth") <= 360
    await analyst.open_sheet("Fuentes")
    await expect(analyst.sheet("Fuentes")).to_contain_text("La pesca se infiere del movimiento")
    await analyst.open("show=events&types=area_visit")
    await expect(analyst.alert).to_contain_text("necesitan un área")
    await analyst.open("show=events&flags=Atlantis")
    await expect(analyst.alert).to_contain_text("Ese país no se conoce")


async def test_a_silence_that_has_not_ended_is_shown_as_still_going_on(analyst):
    now = present_hour()
    feed(analyst.loader, [Track(351000001, (-140, 0), now - 9).sail(0, 8)], (now - 9, now))
    await analyst.open(f"show=events&types=gap&mmsi=351000001&from={last_days(2)[-1]}")
    await analyst.sees_events(1)

    await analyst.click(-140, 0)

    await expect(analyst.sheet("Details")).to_contain_text("Still going on at")
    await expect(analyst.sheet("Details")).to_contain_text("Duration so far9 h")


async def test_a_visit_that_is_still_going_on_is_shown_without_an_end(analyst):
    skylight = analyst.site.skylight
    entered = datetime.now(UTC) - timedelta(days=60)
    skylight.events = [event("inside", entered, -80, 6, "aoi_visit") | {"end": None}]
    skylight.tokens.add("another-decoy-key")
    await analyst.api("PUT", "account", {"token": "another-decoy-key"})
    await analyst.open(f"show=events&source=live&from={last_days(2)[-1]}")
    await analyst.sees_events(1)

    await analyst.click(-80, 6)

    await expect(analyst.sheet("Details")).to_contain_text("Still going on")
    await expect(analyst.sheet("Details")).to_contain_text("1,440")
