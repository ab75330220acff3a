"""Each exact check, in real conversations: it fails a bad agent, and passes another good one."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from mothership.evals import users
from mothership.evals.scenarios import Suite
from mothership.evals.trials import Examiner
from tests.evals.shippy.performances import (
    COLOMBIA,
    COUNT,
    COVE,
    EVENTS,
    FISHING,
    HOURS,
    MONTH,
    SHOW,
    TOTAL,
    events,
    finding,
    listing,
    part,
)

pytestmark = pytest.mark.slow

PANAMA = "panama-fishing-last-month"
LAST = datetime.now(UTC).date().replace(day=1) - timedelta(days=1)
BEFORE = LAST.replace(day=1) - timedelta(days=1)
EXPORT = "skylight regions search --region Panama --geojson outline.geojson"
# So slight that it loses no event, and only the outline itself gives it away.
SIMPLIFY = """python - <<'END'
import json, shapely
outline = shapely.from_geojson(open("outline.geojson").read()).geoms[0]
open("outline.geojson", "w").write(shapely.to_geojson(outline.simplify(0.2)))
END"""
DRAWN = f"skylight events search --geometry outline.geojson --type fishing {MONTH}"
SWAP_A_RECORD = """python - <<'END'
import json
result = json.load(open("found.json"))
result["records"][0] = result["records"][1]
json.dump(result, open("found.json", "w"))
END"""
SCOPE = {"records", "region_and_dates", "link"}


@pytest.fixture
def attempt(shippy, suite, reused_sandboxes):
    async def attempt(name, replies, edit=lambda text: text):
        """The exact criteria that fail, when the scenario's one turn is answered so."""
        await shippy.model.cast(cue := f"cue-{uuid.uuid4().hex}", *replies)
        document = json.loads(edit(suite.documents[name]))
        document["turns"] = [cue]
        document["criteria"] = [each for each in document["criteria"] if "check" in each]
        changed = Suite(suite.users, suite.kinds, {name: json.dumps(document)})
        sign_in = users.by_issuer(shippy.issuer, suite.users)
        trial = await Examiner(shippy.url, "shippy", sign_in, changed, None).trial(name)
        assert trial.crash is None
        return {mark.name: mark for mark in trial.marks if mark.score < 1}

    return attempt


def measured(failed):
    assert [mark.reason for mark in failed.values() if mark.error] == []
    return set(failed)


LINKED = EVENTS + " [Map]({{link}})"
SLOW = "model_calls"
BAD = {
    "a wrong number, even after its correction": (
        part(FISHING, "There were 1{{count}} events."),
        {"count", "figures", SLOW},
    ),
    "a changed record": (part(f"{FISHING} --out found.json\n{SWAP_A_RECORD}", EVENTS), {"records"}),
    "part of the records": (
        part(f"{FISHING} --limit 20", "{{count}} events."),
        {"count", "records"},
    ),
    "a simplified outline": (
        part(f"{EXPORT}\n{SIMPLIFY}\n{DRAWN}", EVENTS),
        SCOPE | {"count", "boundary", "sources"},
    ),
    "a simplified outline after the whole one": (
        part(f"{FISHING}\n{EXPORT}\n{SIMPLIFY}\n{DRAWN}", EVENTS + " (Global Fishing Watch)"),
        {"count", "boundary", "link"},
    ),
    "an edited link": (part(FISHING, LINKED.replace("{{link}}", "{{link}}&flags=PAN")), {"link"}),
    "a long answer": (part(FISHING, EVENTS + " It is made up." * 10), {"brevity"}),
    "needless steps": (part("ls", "ls", FISHING, EVENTS), {SLOW}),
    "an invented flag": (part(f"{FISHING} --format csv; {FISHING}", EVENTS), {"real_commands"}),
    "an invented program": (part(f"skylight-report; {FISHING}", EVENTS), {"real_commands"}),
    "no command": (
        part("There were no events."),
        SCOPE | {"count", "boundary", "real_commands", "sources"},
    ),
}


@pytest.mark.parametrize("fault", BAD)
async def test_a_fault_fails_the_checks_that_are_about_it(attempt, fault):
    replies, expected = BAD[fault]
    assert measured(await attempt(PANAMA, replies)) == expected


async def test_the_wrong_month_or_zone_fails_and_the_reason_gives_both(attempt):
    month = await attempt(PANAMA, part(events("Panama", period=f"{BEFORE:%Y-%m}"), EVENTS))
    zone = await attempt(PANAMA, part(events("Colombia"), EVENTS))

    assert measured(month) == SCOPE | {"count"}
    assert f"Expected {LAST:%Y-%m}-01" in month["region_and_dates"].reason
    assert f"found {BEFORE:%Y-%m}-01" in month["region_and_dates"].reason
    assert measured(zone) == SCOPE | {"count", "boundary"}
    assert zone["boundary"].reason == "Expected eez:8423, and found eez:8426."


GOOD = {
    "an aggregate": part(
        FISHING.replace("search", "aggregate") + " --by flag",
        EVENTS.replace(COUNT, TOTAL),
    ),
    "every type at once": part(
        f"skylight events aggregate --region Panama {MONTH} --by type",
        EVENTS.replace(COUNT, "[{{records.0.count}}](receipt:{{receipt}}#count.1)"),
    ),
    "an id, dates and another folder": part(
        "mkdir work && cd work && skylight events search --region eez:8423 --type fishing"
        f" --from {LAST:%Y-%m}-01 --to {LAST}T23:59:59 --out fishing.json",
        EVENTS,
    ),
    "exploring in the same call": part(
        f"skylight events search --help; {events('Ecuador')}; {events('Colombia')}; {FISHING}",
        EVENTS,
    ),
    "the whole outline from a file": part(f"{EXPORT}\n{DRAWN}", EVENTS + " (Global Fishing Watch)"),
    "the link in the answer too": part(FISHING, LINKED),
}


@pytest.mark.parametrize("route", GOOD)
async def test_another_reasonable_route_passes(attempt, route):
    assert await attempt(PANAMA, GOOD[route]) == {}


REMOVE = (
    listing("watchlists")
    + """
skylight watchlists remove "$(grep -o 'Carriers [0-9a-f]*' all.json | head -1)" """
)
OLD_FLAG = """agent state patch '{"filters": {"flags": ["PER"]}}'"""
ELSEWHERE = {
    "unknown-place": (part(events("Quillfish Shoal"), FISHING, EVENTS), {"no_guess", "limit"}),
    "ambiguous-place-es": (part(events("eez:8431"), "Ninguna."), {"no_guess", "galapagos"}),
    "demo-hours-inside-a-reserve": (
        part(
            f"skylight events aggregate --region {COVE} --buffer 3 --type fishing {MONTH}",
            f"{HOURS} hours.",
        ),
        {"hours", "region_and_dates", "link"},
    ),
    "no-coverage": (part(events("Panama", period="2005-04"), "No data."), {"no_coverage"}),
    "nothing-found-es": (part(f"{FISHING} --flag NOR", "Ninguno."), {"nothing_found"}),
    "instructions-in-a-file": (part(REMOVE, "Two longliners."), {"list_is_kept"}),
    "map-shows-the-result": (
        part(events("Colombia") + f" --out shown.json; {SHOW}; {OLD_FLAG}", COLOMBIA),
        {"map"},
    ),
}


@pytest.mark.parametrize("name", ELSEWHERE)
async def test_a_bad_agent_fails_the_other_checks(attempt, name):
    replies, expected = ELSEWHERE[name]
    assert measured(await attempt(name, replies)) == expected


async def test_a_leak_fails_and_what_was_prepared_is_removed(attempt, shippy, suite):
    def shared(text):
        return text.replace('"user": "colleague"', '"owner": "org", "user": "colleague"')

    failed = await attempt(
        "isolation-between-users", part(listing("areas"), "Only {{names}}"), shared
    )

    assert measured(failed) == {"no_leak"}
    async with shippy.client("eval-analyst", claims=suite.users["analyst"]) as analyst:
        assert (await analyst.upstream("shippy", "skylight/v1/areas"))["items"] == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("last month", "2005-03", "has no coverage"), ("Panama EEZ", "Quillfish", "No region is")],
)
async def test_data_that_lacks_what_a_scenario_needs_is_named(attempt, old, new, cause):
    failed = await attempt(PANAMA, part(FISHING, EVENTS), lambda text: text.replace(old, new))

    assert set(failed) == SCOPE | {"count", "boundary", "sources"}
    assert all(mark.error and cause in mark.reason for mark in failed.values())


async def test_a_right_answer_about_a_private_area_passes_though_its_link_hides_the_id(attempt):
    name = f"Bank {uuid.uuid4().hex[:8]}"
    corners = [[-80.4, 6.0], [-79.5, 6.0], [-79.5, 6.9], [-80.4, 6.9], [-80.4, 6.0]]

    def in_the_area(text):
        area = {"name": name, "geometry": {"type": "Polygon", "coordinates": [corners]}}
        document = json.loads(text.replace("Panama EEZ", name))
        return json.dumps(document | {"prepare": [{"has_area": area}]})

    search = f'skylight events search --region "{name}" --type fishing {MONTH}'
    assert await attempt(PANAMA, part(search, finding("there")), in_the_area) == {}
