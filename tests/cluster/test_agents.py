"""A second agent, added to a running installation with only its image and its profile."""

import json

import pytest
import yaml

from tests.cluster.installing import OUTSIDE
from tests.cluster.providers.host import REPOSITORY

pytestmark = pytest.mark.cluster


@pytest.fixture
def ranger(cluster, create, sandboxes):
    manifest = yaml.safe_load((REPOSITORY / "agents" / "ranger" / "profile.yaml").read_text())
    spec = manifest["spec"] | {
        "image": cluster.last_built("mothership-ranger"),
        "resources": sandboxes.get("agentprofile/shippy")["spec"]["resources"],
        "directCommands": True,
        "upstreams": [{"name": "patrols", "url": f"{OUTSIDE}/upstream", "paths": ["/whoami"]}],
    }
    name = manifest["metadata"]["name"]
    return create(sandboxes, manifest["apiVersion"], manifest["kind"], name, spec=spec)


async def test_both_agents_run_and_neither_can_use_the_others_upstreams(ranger, converse):
    at_sea, on_land = await converse("shippy", "ana"), await converse(ranger, "ana")

    assert "Panamanian" in await at_sea.output("skylight regions search --region panama")
    report = await on_land.output("collars --sample --tz Africa/Nairobi --plot tracks.png")
    assert "2026-03-06 03:00 (24.0 h), 9 fixes, NOT ENDED" in report
    assert (await on_land.client.read_file(on_land.id, "tracks.png")).startswith(b"\x89PNG")

    skylight, patrols = "/upstreams/skylight/v1/watchlists", "/upstreams/patrols/whoami"
    assert (await at_sea.request("GET", skylight))[0] == 200
    status, body = await on_land.request("GET", patrols)
    assert (status, json.loads(body)["user"]) == (200, "ana")
    for talk, path in ((on_land, skylight), (at_sea, patrols)):
        status, body = await talk.request("GET", path)
        assert (status, "This agent has no upstream" in body) == (404, True)
