"""The web page's files and policy, and other frontends."""

import gzip

import pytest
from pydantic import ValidationError

from mothership.errors import SetupError
from mothership.resources import AgentProfileSpec
from mothership.settings import Settings, load


@pytest.fixture
def page_dir(tmp_path):
    (assets := tmp_path / "page" / "assets").mkdir(parents=True)
    (assets.parent / "index.html").write_text("the page")
    (assets.parent / "panels.txt").write_text("map\nwind-chart")
    (assets / "main-1.js").write_text("plain")
    (assets / "main-1.js.gz").write_bytes(gzip.compress(b"packed"))
    return assets.parent


async def test_the_page_is_served_under_a_strict_policy(rig, page_dir):
    tiles = "https://tiles.test:8443/base/{z}/{x}/{y}.png"
    broker = await rig.broker(page_dir=page_dir, oidc_client_id="web", tiles_url=tiles)
    async with broker.http() as http:
        pages = [await http.get(path) for path in ("/", "/c/123", "/signed-in", "/map")]
        packed = await http.get("/assets/main-1.js")
        plain = await http.get("/assets/main-1.js", headers={"Accept-Encoding": "identity"})
        outside = await http.get("/assets/..%2Findex.html")
        config = (await http.get("/v1/config")).json()

    assert {page.text for page in pages} == {"the page"}
    assert (packed.text, plain.text, outside.status_code) == ("packed", "plain", 404)
    assert packed.headers["content-type"].startswith("text/javascript")
    policy = dict(
        each.split(" ", 1) for each in pages[0].headers["content-security-policy"].split("; ")
    )
    assert (policy["default-src"], policy["script-src"]) == ("'none'", "'self'")
    assert policy["img-src"] == "'self' data: blob:"
    assert policy["connect-src"] == "'self' https://issuer.test https://tiles.test:8443"
    assert (config["sign_in"]["client_id"], config["tiles"]["url"]) == ("web", tiles)


async def test_each_panel_of_the_page_leads_to_the_page_and_no_other_path_does(rig, page_dir):
    async with (await rig.broker(page_dir=page_dir)).http() as http:
        assert (await http.get("/wind-chart")).text == "the page"
        assert (await http.get("/healthz")).json() == {"status": "ok"}
        for path in ("/favicon.ico", "/ready", "/metrics", "/Map", "/map/more", "/v1/nothing"):
            response = await http.get(path)
            assert (response.status_code, response.json()["code"]) == (404, "not_found")


async def test_a_browser_gets_the_page_for_an_unknown_address_but_not_in_the_api(rig, page_dir):
    async with (await rig.broker(page_dir=page_dir)).http() as http:
        http.headers["Accept"] = "text/html,*/*;q=0.8"
        for path in ("/Map", "/map/more", "/c/1/2"):
            response = await http.get(path)
            assert (response.status_code, response.text) == (404, "the page")
            assert "content-security-policy" in response.headers
        assert (await http.get("/v1/nothing")).json()["code"] == "not_found"


async def test_an_operators_own_page_needs_no_list_of_panels(rig, page_dir):
    (page_dir / "panels.txt").unlink()
    async with (await rig.broker(page_dir=page_dir)).http() as http:
        assert (await http.get("/map")).text == "the page"


def test_a_profiles_panel_is_any_plain_name():
    for name in ("map", "wind-chart"):
        assert AgentProfileSpec(image="i", panel=name).panel == name
    for name in ("", "Map", "a/b", "/elsewhere.test"):
        with pytest.raises(ValidationError, match="panel"):
            AgentProfileSpec(image="i", panel=name)


async def test_only_the_allowed_origins_may_call_the_api_from_a_page(rig):
    broker = await rig.broker(allowed_origins=("https://portal.test",))
    asking = {
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": "authorization",
    }

    async def allowed(method, origin):
        async with broker.http() as http:
            response = await http.request(method, "/v1/agents", headers=asking | {"Origin": origin})
        return response.headers.get("access-control-allow-origin")

    for method in ("OPTIONS", "GET"):
        assert await allowed(method, "https://portal.test") == "https://portal.test"
        assert await allowed(method, "https://other.test") is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ALLOWED_ORIGINS", "https://a.test, https://b.test/app"),
        ("OIDC_ORIGINS", "*"),
        ("TILES_URL", "https://a.test;script-src/{z}"),
        ("OIDC_AUTHORIZE_PARAMETERS", "audience=x"),
    ],
)
def test_a_setting_that_would_not_do_what_it_says_stops_the_start(monkeypatch, name, value):
    monkeypatch.setenv(f"MOTHERSHIP_{name}", value)
    with pytest.raises(SetupError, match=f"(?i){name}"):
        load(Settings, oidc_issuer="i", oidc_audience="a", database_url="d")


async def test_attachments_stop_at_the_quota_and_the_command_is_told(rig):
    async with (await rig.broker()).talk() as talk:
        await talk.output("truncate -s 2M a.bin; for n in 1 2 3 4 5 6; do agent attach a.bin; done")
        await talk.client.close(talk.id)
        result = await talk.command(
            "truncate -s 3M big; agent attach big; agent attach gone; truncate -s 2M a.bin;"
            " for n in 1 2 3 4 5; do agent attach a.bin; done"
        )

        assert len(await rig.store.attachments(talk.id)) == 10
    assert await rig.store.attachments(talk.id) == []
    big, gone, *kept, over = result["output"].splitlines()
    assert ("over 2 MiB" in big, "No such file" in gone, len(kept)) == (True, True, 4)
    assert over == "agent: This conversation's 20 MiB for attachments are used up."
