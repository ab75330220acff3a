"""The broker's image has the built page, and the chart's values reach it."""

import re

import pytest

pytestmark = pytest.mark.cluster


async def test_the_page_and_what_it_needs_to_know(installation):
    async with installation.http(installation.token()) as http:
        (script,) = re.findall(r'src="(/assets/[^"]+)"', (await http.get("/map")).text)
        code = await http.get(script)
        config = await http.get("/v1/config", headers={"Origin": "https://other.test"})
        agents = {each["name"]: each for each in (await http.get("/v1/agents")).json()["items"]}
        regions = await http.post("/v1/agents/shippy/upstreams/skylight/v1/regions/search", json={})

    assert len(code.content) > 100_000
    assert config.headers["access-control-allow-origin"] == "https://other.test"
    assert config.json()["embedded"] is False
    assert config.json()["sign_in"]["parameters"] == {"audience": "mothership"}
    assert (agents["shippy"]["panel"], agents["limited"]["panel"]) == ("map", None)
    assert "Panamá" in agents["shippy"]["examples"][0]["question"]["es"]
    assert regions.json()["count"] == 8
