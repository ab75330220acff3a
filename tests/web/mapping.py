"""An analyst at the map. What they see is asked of MapLibre's rendered tiles, not of the state."""

import contextlib
import io
import json
import re
import shlex
import shutil
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from playwright.async_api import Page, expect

from skylight_api.scope import Owner
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from tests.maritime.live.mock import Skylight
from tests.maritime.planned import planned
from tests.maritime.support import serving_in_thread, write_csv
from tests.support import processes
from tests.support.installation import Installation
from tests.support.model import call, say

PANAMA = 'skylight events search --region "Panama EEZ" --type fishing --period "last month"'
SHOW = "python /agent/skills/map-control/scripts/show.py"
SAILING_DAYS = "from=2024-03-10&to=2024-03-11"
"""The days on which a `Track` sails."""

WITH_A_WEBHOOK = "harbour-police"
"""The organisation for which the site allows the webhook `desk`."""

KEEP_TOKEN = "(token) => localStorage.setItem('mothership.token', JSON.stringify(token))"
"""Does what a sign-in link does, without loading the whole page for it."""

MAP = "document.querySelector('.map-canvas')?.map"
SETTLED = f"""() => {{
  const map = {MAP};
  const answered = document.querySelector('.map-panel[data-loading=false] .map-legend');
  return answered && map?.getLayer('events') && map.loaded() && !map.isMoving();
}}"""
FRAME = f"() => new Promise((done) => {MAP}.once('idle', () => done()).triggerRepaint())"
RENDERED = f"""(layer) => {MAP}.queryRenderedFeatures({{ layers: [layer] }})
  .map(({{ geometry, properties }}) => ({{ ...properties, at: geometry.coordinates }}))"""
DOTS = f"""(layer) => new Set({MAP}.queryRenderedFeatures({{ layers: [layer] }})
  .flatMap(({{ geometry: it }}) => it.type === 'Point' ? [it.coordinates] : it.coordinates)
  .map(([lon, lat]) => `${{((lon + 360) % 360).toFixed(6)}} ${{lat.toFixed(6)}}`)).size"""
PAINT_ON_REQUEST = """
for (const name of ["clear", "drawArrays", "drawElements"]) {
  const paint = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...given) {
    if (window.paintsPixels) paint.apply(this, given);
  };
}"""
"""Leaves the canvas blank until `Analyst.colours_at` looks at it.

MapLibre still lays out every frame, so queries and clicks work. Only the last step is skipped, in
which the emulated GPU fills in the pixels, and which costs as much as all the others.
"""
ON_SCREEN = f"""([lon, lat]) => {{
  const map = {MAP};
  const {{ x, y }} = map.project([lon - 360 * Math.round((lon - map.getCenter().lng) / 360), lat]);
  return {{ x, y }};
}}"""


@dataclass(frozen=True)
class Site:
    shippy: Installation
    skylight: Skylight
    folder: Path


@contextlib.contextmanager
def serving(folder, page_folder, demo_folder=None, **variables):
    """Shippy on a store that tests can add to, with a mock in place of the live Skylight."""
    if demo_folder:
        shutil.copytree(demo_folder, folder / "db")
    else:
        (folder / "db").mkdir()
    skylight = Skylight(set())
    with serving_in_thread(skylight.app()) as live:
        variables |= {"SKYLIGHT_DB": str(folder / "db"), "SKYLIGHT_LIVE_URL": f"{live}/graphql"}
        variables |= {"MOTHERSHIP_PAGE_DIR": str(page_folder)}
        desk = {"url": f"{live}/desk", "owners": [f"org:{WITH_A_WEBHOOK}"], "secret": "A" * 32}
        variables |= {"SKYLIGHT_WEBHOOKS": json.dumps({"desk": desk})}
        with processes.embedded(agent="shippy", variables=variables) as shippy:
            yield Site(shippy, skylight, folder)


def last_days(count):
    return [datetime.now(UTC).date() - timedelta(days=back) for back in range(count)]


def last_month():
    last = datetime.now(UTC).date().replace(day=1) - timedelta(days=1)
    return [last.replace(day=number + 1) for number in range(last.day)]


def fishing_off_panama(days):
    return len(planned(days, "Panama", ["fishing"]))


@dataclass
class Analyst:
    site: Site
    page: Page
    user: str = field(default_factory=lambda: f"analyst-{uuid.uuid4().hex}")
    claims: dict | None = None

    @property
    def token(self):
        return self.site.shippy.token(self.user, claims=self.claims)

    @property
    def panel(self):
        return self.page.locator(".map-panel")

    @property
    def legend(self):
        return self.panel.locator(".map-legend")

    @property
    def alert(self):
        return self.panel.get_by_role("alert")

    @property
    def chips(self):
        return self.panel.locator(".map-chip")

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def sheet(self, name):
        return self.panel.get_by_role("dialog", name=name)

    @property
    def loader(self):
        """It loads privately, so that no other test sees the data."""
        return Loader(Store(self.site.folder / "db"), Owner.parse(f"user:{self.user}"))

    def load(self, *tracks):
        self.loader.load([write_csv(self.site.folder, [r for each in tracks for r in each.rows])])

    async def api(self, method, path, body=None):
        async with self.site.shippy.http(self.token) as http:
            url = f"/v1/agents/shippy/upstreams/skylight/v1/{path}"
            return (await http.request(method, url, json=body)).raise_for_status().json()

    async def sign_in(self):
        """Sign in, and end on an empty page of the same site.

        From there any address loads afresh, even one that differs from the last only in its
        fragment. Unlike `about:blank`, it keeps the browser's process and its compiled code.
        """
        await self.page.goto(f"{self.site.shippy.url}/healthz")
        await self.page.evaluate(KEEP_TOKEN, self.token)

    async def open(self, fragment=None):
        """The first page, or a link's fragment."""
        shippy = self.site.shippy
        await self.sign_in()
        if fragment is None:
            await self.page.goto(shippy.url)
            await expect(self.legend).to_be_visible()
        else:
            await self.page.goto(f"{shippy.url}/map#{fragment.split('#')[-1]}")

    async def ask(self, text, *commands, answer=None):
        """The scripted model runs the commands. Gives their outputs."""
        model, answer = self.site.shippy.model, answer or f"Done x{uuid.uuid4().hex}"
        marker = await model.script(*(call("shell", command=c) for c in commands), say(answer))
        message = self.page.get_by_role("textbox", name="Message")
        await message.fill(f"{text} {marker}")
        await message.press("Enter")
        await expect(self.page.get_by_text(answer).first).to_be_visible()
        await expect(self.page.get_by_role("button", name="Send", exact=True)).to_be_visible()
        *_, last = await model.requests(marker)
        blocks = [
            b for each in last.body["messages"] for b in each["content"] if "tool_use_id" in b
        ]
        results = [_result(block["content"]) for block in blocks[-len(commands) :]]
        assert [each["exit_code"] for each in results] == [0] * len(commands), results
        return [each["output"] for each in results]

    async def patch(self, changes):
        await self.ask("Change the map.", f"agent state patch {shlex.quote(json.dumps(changes))}")

    async def state(self):
        (output,) = await self.ask("What is on the map?", "agent state get")
        return json.loads(output)

    async def settle(self):
        # By default Playwright asks in every frame, which makes the browser run 60 a second.
        await self.page.wait_for_function(SETTLED, polling=100)
        await self.page.evaluate(FRAME)

    async def rendered(self, layer):
        await self.settle()
        return await self.page.evaluate(RENDERED, layer)

    async def count(self, layer):
        """A mark at the edge of a tile is rendered in each that it touches."""
        return len({each["index"] for each in await self.rendered(layer)})

    async def count_dots(self, layer):
        """Dots share a feature, so they are told apart by place."""
        await self.settle()
        return await self.page.evaluate(DOTS, layer)

    async def reads(self, name, figure):
        figure = f"{figure:,}" if isinstance(figure, int) else figure
        row = re.compile(f"^{name} {figure}$")
        await expect(self.legend.get_by_role("listitem").filter(has_text=row)).to_be_visible()

    async def sees_events(self, count):
        await self.reads("Events", count)
        assert await self.count("events") == count

    async def bounds(self):
        await self.settle()
        return await self.page.evaluate(f"{MAP}.getBounds().toArray().flat()")

    async def colours_at(self, *places):
        await self.page.evaluate("window.paintsPixels = true")
        await self.settle()
        pixels = [await self.page.evaluate(ON_SCREEN, list(place)) for place in places]
        picture = Image.open(io.BytesIO(await self.panel.locator("canvas").screenshot()))
        return [picture.convert("RGB").getpixel((at["x"], at["y"])) for at in pixels]

    async def click(self, lon, lat):
        await self.settle()
        position = await self.page.evaluate(ON_SCREEN, [lon, lat])
        await self.panel.locator("canvas").click(position=position)

    async def open_sheet(self, name):
        if not await self.sheet(name).is_visible():
            await self.panel.get_by_title(name, exact=True).click()

    async def set_period(self, first, last):
        await self.open_sheet("Time range")
        await self.sheet("Time range").get_by_label("From", exact=True).fill(str(first))
        await self.sheet("Time range").get_by_label("To", exact=True).fill(str(last))
        await self.button("Apply").click()

    async def add_filter(self, label, text):
        await self.open_sheet("Filters")
        entry = self.sheet("Filters").get_by_role("textbox", name=label, exact=True)
        await entry.fill(text)
        await entry.press("Enter")


def _result(content):
    return json.loads(content if isinstance(content, str) else content[0]["text"])
