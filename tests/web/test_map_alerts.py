"""An analyst makes an alert of the map's search, sees it fire, opens it and removes it."""

import re

import pytest
from playwright.async_api import expect

from tests.maritime.alerts.conftest import RESERVE, crossing
from tests.web import mapping
from tests.web.chatting import IN_BROWSER
from tests.web.test_map_phones import SIDEWAYS, UPRIGHT, check_the_layout

pytestmark = IN_BROWSER

A, B = 353000001, 353000002
NAME = "<b>Entries</b>"
VISITS = {"types": ["area_visit"], "regions": ["My reserve"]}


async def with_a_reserve(site, page):
    analyst = mapping.Analyst(site, page)
    await analyst.api("POST", "areas/add", {"name": "My reserve", "geometry": RESERVE})
    return analyst


async def test_a_search_becomes_an_alert_that_fires_opens_and_is_removed(demo_site, page):
    analyst = await with_a_reserve(demo_site, page)
    await analyst.open("show=events&regions=My+reserve&types=area_visit&to=2024-03-11")
    sheet = analyst.sheet("Alerts")

    await analyst.button("Alerts").press("Enter")
    await expect(sheet).to_contain_text("My reserve · Area visit")
    await sheet.get_by_label("Name").fill("?")
    await page.keyboard.press("Enter")
    await expect(analyst.alert).to_have_text("A name needs a letter or a digit.")
    await sheet.get_by_label("Name").fill(NAME)
    await page.keyboard.press("Enter")
    await expect(sheet.get_by_role("status")).to_have_text(f"“{NAME}” was added.")
    await expect(sheet).to_contain_text("It can fire only once some is loaded.")
    await expect(sheet).to_be_focused()

    analyst.load(crossing(A, name="PETREL"), crossing(B, later=1, name="OBEY ME"))
    await expect(analyst.button("Alerts: 2 unread")).to_have_text("2")
    await expect(page).to_have_title(re.compile(r"^\(2\) "))
    await analyst.button("Fired").click()
    await sheet.get_by_role("button", name="PETREL").press("Enter")
    await expect(analyst.chips.filter(has_text=f"PETREL ({A})")).to_be_visible()
    await analyst.sees_events(1)
    await expect(analyst.button("Alerts: 1 unread")).to_be_visible()

    message = page.get_by_role("textbox", name="Message")
    await message.fill("My own words")
    for vessel in ("PETREL", "OBEY ME"):
        await sheet.get_by_role("listitem").filter(has_text=vessel).get_by_label("Ask").click()
        await expect(message).to_be_focused()
    draft = await message.input_value()
    assert draft.startswith(f"My own words\n\nMy alert “{NAME}” has fired: Area visit, vessel {B},")
    assert "OBEY" not in draft
    await expect(page).to_have_title("New conversation · Mothership")

    await sheet.get_by_role("button", name="Alerts").click()
    await analyst.button("Show its search").click()
    await analyst.sees_events(2)
    await analyst.button("Remove").click()
    await analyst.button("Remove for good").click()
    await expect(sheet).to_contain_text("You have no alerts.")
    assert (await analyst.api("GET", "alerts"))["items"] == []


async def test_an_organisations_alert_is_given_a_webhook_and_removed_with_it(demo_site, page):
    analyst = mapping.Analyst(demo_site, page, claims={"org": mapping.WITH_A_WEBHOOK})
    await analyst.open("show=events&near=10&near=-50&radius=5&verdicts=unmatched")
    sheet = analyst.sheet("Alerts")

    await analyst.button("Alerts").click()
    await sheet.get_by_label("Name").fill("Far south")
    await sheet.get_by_role("combobox").select_option(label=f"Everyone in {mapping.WITH_A_WEBHOOK}")
    await analyst.button("Add the alert").click()
    await sheet.get_by_label("Send to a webhook").select_option("desk")
    await expect(sheet.get_by_label("Send to a webhook")).to_have_value("desk")
    (alert,) = (await analyst.api("GET", "alerts"))["items"]
    assert (alert["owner"], alert["webhook"]) == (f"org:{mapping.WITH_A_WEBHOOK}", "desk")
    detections = {"types": ["detection"], "verdicts": ["unmatched"]}
    assert alert["search"] == {"near": [10, -50], "radius": 5} | detections

    await analyst.button("Remove").click()
    await expect(sheet).to_contain_text("for the whole organisation")
    await analyst.button("Remove for good").click()
    await expect(sheet).to_contain_text("You have no alerts.")


@pytest.mark.parametrize(
    "browser_options", [{"viewport": UPRIGHT, "has_touch": True, "locale": "es-ES"}]
)
async def test_a_phone_counts_what_is_unread_from_the_chat_and_warns_of_silence(demo_site, page):
    analyst = await with_a_reserve(demo_site, page)
    await analyst.api("POST", "alerts/add", {"name": "Entradas", "search": VISITS})
    analyst.load(crossing(A))
    await analyst.sign_in()
    await page.goto(demo_site.shippy.url)

    tab = page.get_by_role("tab", name="Mapa")
    await expect(tab).to_have_accessible_description("1 sin leer")
    await expect(tab.locator(".count")).to_be_in_viewport()
    await tab.tap()
    await analyst.button("Alertas: 1 sin leer").tap()
    await expect(analyst.sheet("Alertas")).to_contain_text("ALBATROSS")
    for screen in (SIDEWAYS, UPRIGHT):
        await page.set_viewport_size(screen)
        await check_the_layout(analyst, screen)

    await page.set_viewport_size({"width": 360, "height": 740})
    bell = analyst.panel.locator(".map-bell")
    tops = [(await each.bounding_box())["y"] for each in (analyst.button("Filtros"), bell)]
    assert tops[0] == pytest.approx(tops[1], abs=1)

    await analyst.api("POST", "areas/remove", {"name": "My reserve"})
    await analyst.button("Marcar todo como leído").tap()
    await expect(tab.locator(".count")).to_have_count(0)
    await expect(analyst.sheet("Alertas")).to_contain_text("porque se eliminó “My reserve”")
    await expect(bell).to_have_accessible_description(re.compile("no puede activarse"))
