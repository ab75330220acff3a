"""The map in Chromium: the effort layer of ten million positions, and 100,000 records.

The positions are those of `benchmarks.maritime`.
"""

import argparse
import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import Browser, Page, async_playwright, expect

from benchmarks import maritime, traffic
from benchmarks.figures import HEADING, Bound, Figure
from tests.support import processes
from tests.support.installation import Installation
from tests.web import mapping
from tests.web.conftest import BROWSER_DEFAULTS, CHROMIUM_FLAGS, CHROMIUMS

NOTHING_SHOWN = "show=regions&region_name=Nowhere&from=2024-03-01&to=2024-03-01"
ROUNDS = 5
PATIENCE_SECONDS = 120
RESPONSIVE_MS = 200
"""The longest wait for an answer to input that Web Vitals call good."""

# Both ends are read from the page's own clock. The map is idle once all of its tiles are drawn.
TIME_EFFORT = f"""(checkbox) => new Promise((done) => {{
  const map = {mapping.MAP};
  const began = performance.now();
  const idle = map.on("idle", () => {{
    const now = performance.now();
    if (!map.queryRenderedFeatures({{ layers: ["effort"] }}).length) return;
    idle.unsubscribe();
    done((now - began) / 1000);
  }});
  checkbox.click();
}})"""
DRAWN_CELLS = f"""async () => (await {mapping.MAP}.getSource("effort").getData())
  .features.map(({{ properties }}) => properties.hours)"""
# Input waits for as long as the page's thread is busy, and so does this timer. The browser itself
# times each click and key, from the press to the next frame.
WATCH_WAITS = """() => {
  let last = performance.now();
  window.waits = { pause: 0, input: 0 };
  setInterval(() => {
    waits.pause = Math.max(waits.pause, performance.now() - last);
    last = performance.now();
  }, 10);
  new PerformanceObserver((list) => {
    for (const { interactionId, duration } of list.getEntries()) {
      if (interactionId) waits.input = Math.max(waits.input, duration);
    }
  }).observe({ type: "event", durationThreshold: 16 });
}"""
TAKE_PAUSE = "() => { const { pause } = waits; waits.pause = 0; return Math.round(pause) }"


def build_store(folder: Path, positions: int) -> Path:
    """Load that many positions into a store under the folder, unless it is there already."""
    store = folder / str(positions) / "db"
    if not store.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            traffic.write_positions(Path(scratch) / "positions.parquet", positions)
            traffic.write_zone(Path(scratch) / "zone.geojson")
            maritime.load(Path(scratch))
            store.parent.mkdir(exist_ok=True)
            (Path(scratch) / "db").rename(store)
    return store


async def open_map(browser: Browser, shippy: Installation, filters: str, *, paints: bool) -> Page:
    """Open a map with those filters and nothing on it, and then its list of layers."""
    page = await browser.new_page(**BROWSER_DEFAULTS)
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    if not paints:
        await page.add_init_script(mapping.PAINT_ON_REQUEST)
    await page.goto(f"{shippy.url}/healthz")
    await page.evaluate(mapping.KEEP_TOKEN, shippy.token())
    await page.goto(f"{shippy.url}/map#{NOTHING_SHOWN}{filters}")
    await page.get_by_role("button", name="Filters", exact=True).click()
    await settle(page)
    return page


async def settle(page: Page) -> None:
    await page.wait_for_function(mapping.SETTLED, polling=100)
    await expect(page.locator(".map-panel [aria-busy=true]")).to_have_count(0)
    await page.evaluate(mapping.FRAME)


async def time_effort(page: Page, shippy: Installation, name: str) -> Figure:
    """Compare the time from ticking the layer to its last drawn tile with its request alone."""
    checkbox = page.get_by_role("checkbox", name="Effort")
    drawn, called = [], []
    for _ in range(ROUNDS + 1):
        await checkbox.uncheck()
        await settle(page)
        async with page.expect_request("**/events/aggregate") as first:
            drawn.append(await asyncio.wait_for(checkbox.evaluate(TIME_EFFORT), PATIENCE_SECONDS))
        request = await first.value
        await asyncio.sleep(0.5)  # The map asks for another grid only after the camera has rested.
        await settle(page)
        async with shippy.http(shippy.token()) as http:
            began = time.perf_counter()
            response = await http.post(request.url, json=request.post_data_json)
            called.append(time.perf_counter() - began)
    answer = response.raise_for_status().json()
    hours = sum(await page.evaluate(DRAWN_CELLS))
    if abs(hours - answer["total"]["hours"]) > 0.005:
        raise AssertionError(f"The cells hold {hours} h, and the total is {answer['total']}.")
    await page.close()
    seconds, baseline = (statistics.median(each[1:]) for each in (drawn, called))
    return Figure(f"Effort {name}, {answer['count']:,} cells / its call", seconds, baseline, "s", 2)


async def time_waits(page: Page, name: str, layers: list[str], legend: str) -> list[Bound]:
    """Measure the longest time for which the page could not answer, during each activity.

    The layers have loaded once the legend has that text.
    """
    panel = page.locator(".map-panel")

    async def loading() -> None:
        for layer in layers:
            await panel.get_by_role("checkbox", name=layer).check()
        await page.keyboard.press("Escape")
        await expect(panel.locator(".map-legend")).to_contain_text(legend)

    async def moving() -> None:
        await panel.get_by_role("button", name="Zoom in").click()
        for key in ("ArrowLeft", "ArrowUp", "-"):
            await settle(page)
            await panel.locator("canvas").press(key)

    async def reading() -> None:
        await panel.get_by_role("button", name="Results", exact=True).click()
        await panel.locator(".map-list button").first.click()
        await expect(panel.get_by_role("dialog", name="Details")).to_be_visible()

    async def typing() -> None:
        await page.get_by_role("textbox", name="Message").press_sequentially("Who fished here?")

    async def playing() -> None:
        await panel.get_by_role("button", name="Play the track").click()
        await asyncio.sleep(3)
        await panel.get_by_role("button", name="Pause").click()

    await page.evaluate(WATCH_WAITS)
    waits = {}
    for activity in [loading, moving, reading, typing] + [playing] * ("Tracks" in layers):
        await activity()
        await settle(page)
        waits[f"longest pause, {activity.__name__}"] = await page.evaluate(TAKE_PAUSE)
    waits["slowest click or key"] = await page.evaluate("waits.input")
    await page.close()
    return [Bound(f"{name}: {what}", wait, "ms", RESPONSIVE_MS) for what, wait in waits.items()]


async def measure(shippy: Installation, records: int, *, paints: bool) -> list[Figure | Bound]:
    chromium = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    # The tests turn V8's best compiler off, which no user does.
    flags = [each for each in CHROMIUM_FLAGS if not each.startswith("--js-flags")]
    fleet = "".join(f"&mmsi={351_000_000 + n}" for n in range(records // traffic.FIXES))
    figures: list[Figure | Bound] = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        for name, filters in (("everywhere", ""), ("in a zone", "&regions=Zone")):
            page = await open_map(browser, shippy, filters, paints=paints)
            figures.append(await time_effort(page, shippy, name))
        page = await open_map(browser, shippy, fleet, paints=paints)
        count = f"{records:,}"
        figures += await time_waits(page, f"{count} positions", ["Tracks"], f"Positions {count}")
        page = await open_map(browser, shippy, "", paints=paints)
        layers = ["Effort", "Events", "Vessels"]
        return figures + await time_waits(page, "Three layers", layers, "Last position")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--folder", type=Path, help="keeps the store between runs; by default it is built anew"
    )
    parser.add_argument("--positions", type=int, default=maritime.SIZES[-1])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument(
        "--software-gpu",
        action="store_true",
        help="also fill in the pixels, on the CPU. By default that one step, a GPU's, is skipped",
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = build_store((given.folder or Path(scratch)).resolve(), given.positions)
        built = f"{scratch}/page"
        subprocess.run(["node", "scripts/build.mjs", built], cwd=processes.ROOT / "web", check=True)
        variables = {"SKYLIGHT_DB": str(store), "MOTHERSHIP_PAGE_DIR": built}
        with processes.embedded(agent="shippy", variables=variables) as shippy:
            figures = asyncio.run(measure(shippy, given.records, paints=given.software_gpu))
    print(f"{given.positions:,} positions, on {os.cpu_count()} cores", HEADING, *figures, sep="\n")
    sys.exit(not all(figure.met for figure in figures))


if __name__ == "__main__":
    main()
