"""On a phone, no control of the map covers another, is cut off or is too small for a finger."""

from itertools import combinations

import pytest
import shapely
from playwright.async_api import expect

from tests.web import mapping
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

UPRIGHT, SIDEWAYS = {"width": 390, "height": 844}, {"width": 844, "height": 390}
BOXES = """(all) => all.filter((each) => each.checkVisibility({ visibilityProperty: true }))
  .map((each) => [each.ariaLabel ?? each.className, each.getBoundingClientRect().toJSON()])"""


async def boxes_of(analyst, selector):
    found = await analyst.panel.locator(selector).evaluate_all(BOXES)
    sides = ("left", "top", "right", "bottom")
    return [(name, shapely.box(*(box[side] for side in sides))) for name, box in found]


async def check_the_layout(analyst, screen):
    await analyst.settle()
    cards = await boxes_of(analyst, ".map-chip, .map-tools, .map-badges, .map-legend, .map-sheet")
    whole = shapely.box(0, 0, screen["width"], screen["height"])
    assert [name for name, box in cards if not whole.covers(box)] == []
    assert [(a, b) for (a, one), (b, two) in combinations(cards, 2) if (one & two).area > 1] == []
    targets = await boxes_of(analyst, "button:not(.map-badge), .field, label:has([type=checkbox])")
    sizes = [(name, box.bounds) for name, box in targets]
    assert [name for name, (w, n, e, s) in sizes if min(e - w, s - n) < 43.9] == []
    await expect(analyst.legend.locator(".map-total").first).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    "browser_options", [{"viewport": UPRIGHT, "has_touch": True, "locale": "es-ES"}]
)
async def test_the_controls_leave_the_map_and_its_count_in_sight(demo_site, page):
    analyst = mapping.Analyst(demo_site, page)
    await analyst.open("show=events&regions=eez:8403&types=fishing&flags=CHN&flags=PAN&flags=ECU")

    for screen in (UPRIGHT, SIDEWAYS):
        await page.set_viewport_size(screen)
        await check_the_layout(analyst, screen)
        toolbar = await analyst.panel.locator(".map-toolbar").bounding_box()
        assert toolbar["height"] < screen["height"] / 5
        await analyst.panel.get_by_role(
            "button", name=f"+{5 - await analyst.chips.count()} filtro"
        ).click()
        await expect(analyst.chips).to_have_count(5)
        await analyst.button("Ver menos").click()
        await analyst.open_sheet("Filtros")
        await check_the_layout(analyst, screen)
        (_, sheet), (_, stage) = [
            *await boxes_of(analyst, ".map-sheet"),
            *await boxes_of(analyst, ".map-stage"),
        ]
        assert sheet.area <= stage.area / 2
        if screen is UPRIGHT:
            await analyst.button("Ampliar").click()
            await check_the_layout(analyst, screen)
            assert (await analyst.sheet("Filtros").bounding_box())["height"] > screen["height"] / 2
        await analyst.button("Cerrar").click()
