"""Shippy drives the map, and reads what the analyst has done on it."""

import json
import re

import pytest
import shapely
from playwright.async_api import expect
from shapely.geometry import shape

from tests.maritime.planned import planned
from tests.maritime.support import Track, box, polygon
from tests.support.processes import ROOT
from tests.web import mapping
from tests.web.chatting import IN_BROWSER, Chat
from tests.web.mapping import PANAMA, SAILING_DAYS, SHOW, fishing_off_panama, last_days, last_month

pytestmark = IN_BROWSER

SHOW_PANAMA = f"{PANAMA} --out panama.json && {SHOW} panama.json"
IN_VIEW = "agent state get /visible > view.json && skylight vessels search --geometry view.json"
QUERY_KEYS = ("layers", "filters", "time", "drawn")


@pytest.fixture
def analyst(demo_site, page):
    return mapping.Analyst(demo_site, page)


async def test_the_panama_question_draws_its_events(analyst):
    await analyst.open()
    await analyst.reads("Events", len(planned(last_days(30)[1:])))

    await analyst.ask("Show fishing activity in Panama's EEZ last month.", SHOW_PANAMA)

    await analyst.sees_events(expected := fishing_off_panama(last_month()))
    await analyst.reads("Apparent fishing", expected)
    assert {each["mark"] for each in await analyst.rendered("events")} == {"fishing"}
    assert await analyst.rendered("land")
    assert (bool(await analyst.rendered("coarse")), await analyst.rendered("exact")) == (True, [])
    await expect(analyst.legend).to_contain_text("Coarse boundary")
    await expect(analyst.panel.get_by_text("SYNTHETIC data")).to_be_visible()
    await analyst.button("Sources").click()
    for words in ("Marine Regions", "vertices", "Data ends", "Searched at", "is coarse"):
        await expect(analyst.sheet("Sources")).to_contain_text(words)


async def test_the_agent_changes_the_time_range_and_a_replay_restores_it(analyst):
    days = last_month()[9:12]
    time = json.dumps({"time": {"from": str(days[0]), "to": str(days[-1])}})
    await analyst.open()

    await analyst.ask("Only three days.", SHOW_PANAMA, f"agent state patch '{time}'")

    await analyst.sees_events(fishing_off_panama(days))
    await expect(analyst.panel.get_by_title("Time range")).to_have_text(
        re.compile(r"^10\W+12 \w+ \d+ UTC")
    )
    await analyst.page.reload()
    await analyst.sees_events(fishing_off_panama(days))
    elsewhere = mapping.Analyst(analyst.site, await analyst.page.context.new_page(), analyst.user)
    await elsewhere.sign_in()
    await elsewhere.page.goto(analyst.page.url)
    await elsewhere.sees_events(fishing_off_panama(days))


async def test_a_link_opens_after_its_sandbox_is_closed(analyst):
    async with analyst.site.shippy.talk(analyst.user) as talk:
        link = json.loads(await talk.output(PANAMA))["link"]
        await talk.client.close(talk.id)

        await analyst.sign_in()
        await analyst.page.goto(link)
        await analyst.sees_events(fishing_off_panama(last_month()))


@pytest.mark.parametrize(
    ("command", "counted"),
    [
        (
            "events aggregate --by day --tz America/Panama --period 'last 9 days' --source local"
            " --region eez:8423 --region Galapagos --type fishing,gap --vessel-type fishing"
            " --flag PAN,CHN --name demo --watchlist Mine",
            "Events",
        ),
        ("vessels search --geometry area.json --type fishing --mmsi 353999001,1", "Vessels"),
        ("tracks search --imo 9074729 --type cargo --to 2024-03-10T00:30", "Positions"),
        (
            "events search --type port_visit --vessel 351999101 --near -82.8 8.3 --radius 7.5",
            "Events",
        ),
        (
            "events aggregate --by cell --cell 0.01 --region 'Demo Cove Reserve' --buffer 0.5"
            " --type area_visit --not-on Mine --period 'last 9 days'",
            "hours",
        ),
        ("regions search --name panama --type eez --flag PAN --at -80.1 6.4", "Regions"),
    ],
)
async def test_showing_a_result_and_opening_its_link_give_its_query(analyst, command, counted):
    carrier = Track(7, type=70).sail(1, 9)
    carrier.rows = [row | {"IMO": "9074729"} for row in carrier.rows]
    analyst.load(carrier)
    prepare = f"echo '{json.dumps(polygon(box(-84, 4, -77, 9)))}' > area.json"
    prepare += "; skylight watchlists add Mine --mmsi 353999001"
    await analyst.open()

    _, summary, _, shown = await analyst.ask(
        "Show it.", prepare, f"skylight {command} --out r.json", f"{SHOW} r.json", "agent state get"
    )

    result = json.loads(summary)
    total = result.get("total", result)
    assert total["count"] > 0
    # An aggregate by cell is drawn as the effort layer.
    row = (".+", f"{total['hours']:g} h") if counted == "hours" else (counted, total["count"])
    await analyst.reads(*row)
    await analyst.open(result["link"])
    await analyst.reads(*row)
    linked = await analyst.state()
    assert [linked[key] for key in QUERY_KEYS] == [json.loads(shown)[key] for key in QUERY_KEYS]


@pytest.mark.parametrize(
    ("view", "expected"),
    [("180/0/6", [1, 2]), ("-170/0/1.2", [1, 2, 3]), ("0/0/0", [1, 2, 3, 4])],
    ids=["across 180", "wider than 180", "the world"],
)
async def test_this_view_reaches_the_agent(analyst, view, expected):
    places = [(179, 0), (-179, 0), (-100, 0), (10, 0)]
    analyst.load(*(Track(n + 1, place).sail(1, 9) for n, place in enumerate(places)))
    await analyst.open(f"show=vessels&{SAILING_DAYS}&view={view}")
    await analyst.reads("Vessels", 4)
    assert await analyst.count("vessels") == len(expected)

    _, listed = await analyst.ask(
        "What is in this view?",
        f"{IN_VIEW} --period 2024-03 --out seen.json",
        'python -c \'import json; print([int(v["mmsi"]) for v in'
        ' json.load(open("seen.json"))["records"]])\'',
    )

    assert json.loads(listed) == expected


async def test_a_polygon_drawn_across_180_reaches_the_agent_and_can_be_cleared(analyst):
    analyst.load(*(Track(n + 1, (lon, 0)).sail(1, 1) for n, lon in enumerate([179.5, -179.5, 178])))
    await analyst.open(f"show=vessels&{SAILING_DAYS}&view=180/0/6")

    await analyst.button("Draw an area").click()
    for corner in box(179, -1, -179, 1):
        await analyst.click(*corner)

    await analyst.reads("Vessels", 2)
    assert await analyst.rendered("drawn-edge")
    search = "agent state get /drawn > d.json && skylight vessels search --geometry d.json"
    (summary,) = await analyst.ask("Who is in the area that I drew?", search)
    assert json.loads(summary)["count"] == 2
    await analyst.button("Remove: Drawn area").click()
    await analyst.reads("Vessels", 3)
    assert await analyst.rendered("drawn-edge") == []


async def test_every_command_that_the_skill_shows_has_its_effect(analyst):
    text = (ROOT / "skills/map-control/SKILL.md").read_text()
    blocks = re.findall(r"^```bash\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert len(blocks) == text.count("```") // 2
    show, effort, refilter, look, retime, play, in_view, in_drawing = blocks

    async def run(block):
        (output,) = await analyst.ask("Go on.", f"set -e\n{block}")
        return json.loads(output.splitlines()[0])

    await analyst.open()
    hours = (await run(effort))["total"]["hours"]
    await expect(analyst.legend).to_contain_text(f"{hours:,.1f}")
    await analyst.sees_events((await run(show))["count"])

    await run(refilter)
    first, *_, last = last_month()
    query = {"regions": ["eez:8423"], "from": f"{first}T00:00Z", "to": f"{last}T23:59:59Z"}
    chinese = await analyst.api("POST", "events/search", query | {"flags": ["CHN"]})
    await analyst.sees_events(chinese["count"])

    await run(look)
    await expect(analyst.legend).to_contain_text("Last position")
    bounds = await analyst.bounds()
    assert (bounds[0] + bounds[2]) / 2 == pytest.approx(-80.1)
    visible = shape((await analyst.state())["visible"])
    assert visible.bounds == pytest.approx(bounds, abs=1e-4)
    query = {"geometry": visible.__geo_interface__, "from": f"{last_days(30)[-1]}T00:00Z"}
    expected = await analyst.api("POST", "events/search", query)
    assert (await run(in_view))["total"]["count"] == expected["count"] > 0

    await run(retime)
    await expect(analyst.panel.get_by_title("Time range")).to_contain_text("7 Dec 2020 UTC")
    await expect(analyst.panel).to_contain_text("Events: no coverage")
    assert shapely.box(*await analyst.bounds()).contains(shapely.box(-84, 5.5, -78, 12))
    assert await run(play) == {"changed": ["timeline"]}

    await analyst.button("Draw an area").click()
    for corner in box(-80.6, 5.8, -79.3, 7.1):
        await analyst.click(*corner)
    inside = (await run(in_drawing))["count"]
    await analyst.reads("Vessels", inside)
    assert await analyst.count("vessels") == inside > 0


async def test_nonsense_in_the_state_searches_nothing_and_says_why(analyst):
    await analyst.open()
    await analyst.state()
    await analyst.settle()
    shippy = analyst.site.shippy
    chat = Chat(analyst.page, shippy, shippy.token(analyst.user))

    async def send(state):
        """From another application, since the agent's own patch would be refused."""
        async with chat.client() as client, client.chat(chat.id) as elsewhere:
            _ = [frame async for frame in elsewhere.ask("!true", state=state)]

    searches = []
    analyst.page.on("request", lambda sent: "/search" in sent.url and searches.append(sent.url))
    sound = {"layers": ["events"], "filters": None, "time": None, "drawn": None}
    cases = {
        "filters.flag": {"filters": {"flag": "CHN"}},
        "time": {"time": {"from": "2026-03-02", "to": "2026-03-01"}},
        "filters.mmsi": {"filters": {"mmsi": [353999001]}},
        "time.from": {"time": {"from": "2026-02-30"}},
        "drawn + filters.regions": {
            "drawn": json.loads(json.dumps(polygon(box(0, 0, 1, 1)))),
            "filters": {"regions": ["eez:8423"]},
        },
        "layers, filters, time, drawn": dict.fromkeys(QUERY_KEYS, "<img src=x>"),
    }

    for fault, changes in cases.items():
        await send(sound | changes)
        await expect(analyst.alert.locator("code")).to_have_text(fault)
    await analyst.page.evaluate(mapping.FRAME)
    assert (searches, await analyst.page.evaluate(mapping.RENDERED, "events")) == ([], [])

    await analyst.button("Reset the map").click()
    await send({"view": {"zoom": "near"}, "filter": {"flags": ["CHN"]}, "visible": 7})
    await expect(analyst.panel.locator("code")).to_have_text("view, filter")
    await analyst.sees_events(len(planned(last_days(30)[1:])))
    assert (await analyst.state())["visible"]["type"] == "Polygon"
