"""Shippy as it is deployed: through broker, sandbox, CLI, gateway and API."""

import base64
import json
import re
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from skylight_api.scope import Owner
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from tests.maritime.live.mock import Skylight, event
from tests.maritime.planned import as_planned, planned
from tests.maritime.support import Track, box, polygon, serving_in_thread, write_csv
from tests.maritime.test_loading import SKYLIGHT_API
from tests.maritime.test_pictures import marks_in
from tests.support import processes
from tests.support.installation import Installation
from tests.support.model import call, say
from tests.support.processes import ROOT, clean_environment

pytestmark = pytest.mark.slow

SKILLS = ("events-and-vessels", "boundaries", "tracks", "map-links")
IN_A_RESERVE = ' --region "Demo Cove Reserve"'
PANAMA = 'skylight events search --region "Panama EEZ" --type fishing --period "last month"'


@pytest.fixture(scope="module")
def embedded(demo_cache):
    variables = {"XDG_CACHE_HOME": str(demo_cache)}
    with processes.embedded(agent="shippy", variables=variables) as instance:
        yield instance


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])
def shippy(request):
    return (
        request.getfixturevalue("embedded")
        if request.param == "embedded"
        else Installation.of_cluster()
    )


async def result_of(talk, command):
    summary = json.loads(await talk.output(command))
    return json.loads(await talk.client.read_file(talk.id, summary["file"]))


async def test_the_panama_question(shippy):
    last = datetime.now(UTC).date().replace(day=1) - timedelta(days=1)
    expected = planned([last.replace(day=n + 1) for n in range(last.day)], "Panama", ["fishing"])
    citation = f"[{len(expected)}](receipt:r1#count)"
    marker = await shippy.model.script(call("shell", command=PANAMA), say(f"{citation} events."))

    async with shippy.talk() as talk:
        run = await talk.ask(f"Show fishing activity in Panama's EEZ last month. {marker}")
        summary = json.loads(run.results[0]["output"])
        result = json.loads(await talk.client.read_file(talk.id, summary["file"]))
        report = (await talk.client.report(talk.id)).decode()

    first, final = await shippy.model.requests(marker)
    assert (run.outcome, PANAMA in first.body["system"][-1]["text"]) == ("success", True)
    assert summary["cite"]["Apparent fishing events"] == citation
    (receipt,), (check,) = run.custom("receipt"), run.custom("check")
    assert ("SYNTHETIC" in receipt["warnings"][0], receipt["link"]) == (True, result["link"])
    assert [(e["verdict"], e["label"]) for e in check["figures"]] == [
        ("verified", "Apparent fishing events")
    ]
    assert len(expected) > 50
    assert as_planned(result["records"]) == expected
    assert (summary["count"], result["count"], result["complete"]) == (len(expected),) * 2 + (True,)
    assert (result["query"]["period"], result["query"]["to"][:10]) == ("last month", str(last))
    (boundary,) = result["provenance"]["boundaries"]
    assert (boundary["name"], boundary["coarse"]) == ("Panamanian Exclusive Economic Zone", True)
    assert (result["provenance"]["synthetic"], summary["coverage"]) == (True, "covered")
    assert "/map#show=events&regions=eez:8423&" in result["link"]
    assert summary["link"] in json.dumps(final.body["messages"])
    (picture,) = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', report)
    assert len(marks_in(base64.b64decode(picture))) == len(expected)


async def test_two_users_and_two_organisations_get_different_private_data(shippy):
    navy, parks = (f"{name}-{uuid.uuid4().hex}" for name in ("navy", "parks"))
    ana, bo, cy = (f"{name}-{uuid.uuid4().hex}" for name in ("ana", "bo", "cy"))
    area = json.dumps(polygon(box(-80.4, 6, -79.5, 6.9)))
    carriers = {ana: "352999000", bo: "636999010", cy: "355999020"}
    seen = {}

    for user, org in ((ana, navy), (bo, navy), (cy, parks)):
        async with shippy.talk(user, claims={"org": org}) as talk:
            await talk.output(f"echo '{area}' > area.json")
            await talk.output(f"skylight areas add 'Bank {user}' --geometry area.json")
            await talk.output(f"skylight watchlists add Ours --mmsi {carriers[user]} --owner org")
            ours = await result_of(talk, "skylight vessels search --watchlist Ours")
            unknown = await talk.command("skylight events search --region Bank")
            candidates = [each["name"] for each in json.loads(unknown["output"])["candidates"]]
            seen[user] = ([each["mmsi"] for each in ours["records"]], candidates)

    assert seen == {
        ana: ([carriers[ana]], [f"Bank {ana}"]),
        bo: ([carriers[ana], carriers[bo]], [f"Bank {bo}"]),
        cy: ([carriers[cy]], [f"Bank {cy}"]),
    }


@pytest.mark.parametrize("skill", SKILLS)
async def test_every_command_that_a_skill_shows_works(embedded, skill):
    text = (ROOT / "skills" / skill / "SKILL.md").read_text()
    blocks = re.findall(r"^```bash\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert len(blocks) == text.count("```") // 2 > 0
    prose = re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)
    quoted = re.findall(r"`((?:skylight |--)[^`]*)`", prose)

    async with embedded.talk() as talk:
        for block in blocks:
            output = await talk.output(f"set -e\n{block}")
            statuses = re.findall(r'^\{"status": "(\w+)"', output, re.MULTILINE)
            assert statuses == ["found"] * len(re.findall("^skylight ", block, re.MULTILINE)), block
            assert "Warning" not in output
        helps = ["events aggregate", "regions search", "watchlists add"]
        known = await talk.output("; ".join(f"skylight {each} --help" for each in helps))
        for words in quoted:
            if words.startswith("skylight"):
                await talk.output(f"{words} --help")
            elif " " in words and not words.startswith("--owner"):
                await talk.output(
                    f"skylight events aggregate {words}{IN_A_RESERVE * ('visit' in words)}"
                )
            else:
                assert f"{words.split()[0]} " in known


async def test_a_sandbox_runs_the_alerts_skill_and_cannot_choose_a_webhook(embedded):
    text = (ROOT / "skills/alerts/SKILL.md").read_text()
    (block,) = re.findall(r"^```bash\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    async with embedded.talk() as talk:
        output = await talk.output(f"set -e\n{block}")
        refusal = await talk.request("POST", "/upstreams/skylight/v1/webhooks/choose")
    statuses = re.findall(r'^\{"status": "(\w+)"', output, re.MULTILINE)
    assert statuses == ["found", "found", "nothing_found", "nothing_found", "found"]
    assert refusal[0] == 403


async def test_with_skylight_db_it_serves_that_store_and_a_linked_account(tmp_path):
    def load(owner, mmsi):
        path = write_csv(tmp_path, Track(mmsi).sail(1, 9).rows)
        Loader(Store(tmp_path / "db"), Owner.parse(owner)).load([path])

    load("public", 1)
    skylight = Skylight(
        {"decoy-key"}, [event("live", datetime.now(UTC) - timedelta(hours=3), 0, 0)]
    )
    with serving_in_thread(skylight.app()) as url:
        variables = {"SKYLIGHT_DB": str(tmp_path / "db"), "SKYLIGHT_LIVE_URL": f"{url}/graphql"}
        with processes.embedded(agent="shippy", variables=variables) as shippy:
            for owner, mmsi in (("user:dev", 2), ("org:navy", 3), ("user:bo", 4), ("org:parks", 5)):
                load(owner, mmsi)
            async with (
                shippy.talk("dev", claims={"org": "navy"}) as dev,
                shippy.talk("bo", claims={"org": "parks"}) as bo,
            ):
                own = [await result_of(talk, "skylight vessels search") for talk in (dev, bo)]
                link = [SKYLIGHT_API, "link", "--state", shippy.state]
                subprocess.run(link, input=b"decoy-key\n", env=clean_environment(), check=True)
                live = await result_of(dev, "skylight events search --period 'last 9 hours'")
                account = await dev.request("GET", "/upstreams/skylight/v1/account")

    assert [[int(each["mmsi"]) for each in r["records"]] for r in own] == [[1, 2, 3], [1, 4, 5]]
    assert [each["id"] for each in live["records"]] == ["live"]
    assert account[0] == 403
