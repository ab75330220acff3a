"""Satellite detections on the map: their marks, their details and the filter by verdict."""

import pytest
from playwright.async_api import expect

from tests.maritime.support import write_csv
from tests.maritime.test_satellites import anchored, seen
from tests.web import mapping
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

HERE = f"near=-100&near=0&radius=30&{mapping.SAILING_DAYS}"
PHONE = {"viewport": {"width": 390, "height": 844}, "locale": "es-PA", "color_scheme": "dark"}
MATCHED, UNMATCHED = seen(1, 200, length_m=31), seen(1, 15_000, length_m=18)


@pytest.fixture
def analyst(demo_site, page):
    analyst = mapping.Analyst(demo_site, page)
    analyst.load(anchored(351000001, hours=2))
    rows = [MATCHED, UNMATCHED, seen(1, -15_000, length_m=9), seen(1, 0, 40_000, length_m=9)]
    analyst.loader.load([write_csv(demo_site.folder, rows)])
    return analyst


async def marks(analyst):
    return sorted({e["index"]: e["mark"] for e in await analyst.rendered("events")}.values())


async def test_each_verdict_has_its_mark_its_details_and_its_filter(analyst):
    await analyst.open(f"show=events&{HERE}")
    await analyst.open_sheet("Filters")
    filters, details = analyst.sheet("Filters"), analyst.sheet("Details")
    await filters.get_by_label("Satellite detection", exact=True).check()

    await analyst.reads("Detection matched to AIS", 1)
    await analyst.reads("Detection not matched to AIS", 2)
    await analyst.reads("Detection that AIS could not check", 1)
    assert await marks(analyst) == ["matched", "unknown", "unmatched", "unmatched"]
    await expect(analyst.panel.locator(".timeline-title")).to_contain_text("Total: 4 events")

    await filters.get_by_label("Not matched to AIS").check()
    await analyst.reads("Events", 2)
    assert await marks(analyst) == ["unmatched", "unmatched"]
    await filters.get_by_label("Loitering").check()  # Which has no verdict.
    await expect(filters.get_by_label("Not matched to AIS")).not_to_be_checked()
    await analyst.reads("Events", 4)

    await analyst.button("Close").click()
    await analyst.click(MATCHED["lon"], MATCHED["lat"])
    await expect(details).to_contain_text("ALBATROSS")
    await expect(details.get_by_role("definition")).to_contain_text(["31 m", "(SAR)", "200 m"])
    await analyst.button("Show track").click()
    await analyst.reads("Events", 1)
    assert await marks(analyst) == ["matched"]


@pytest.mark.parametrize("browser_options", [PHONE])
async def test_a_link_to_unmatched_detections_accuses_nobody_in_spanish_too(analyst):
    circle = {"near": [-100, 0], "radius": 30}
    result = await analyst.api("POST", "events/search", circle | {"verdicts": ["unmatched"]})
    await analyst.open(result["link"])

    await analyst.reads("Eventos", 2)
    await expect(analyst.legend.get_by_text("no demuestra una infracción")).to_be_visible()
    await analyst.click(UNMATCHED["lon"], UNMATCHED["lat"])
    details = analyst.sheet("Detalles")
    await expect(details).to_contain_text("Detección sin coincidencia AIS")
    await expect(details).to_contain_text("no demuestra ninguna infracción")
    await expect(details).to_contain_text("Sin coincidencia: se recibía AIS")
    await expect(details.locator(".map-vessel")).to_have_count(0)
