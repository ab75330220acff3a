"""The web page's files and policy, other frontends, and the report."""

import base64
import gzip
from html.parser import HTMLParser

import pytest
from pydantic import ValidationError

from mothership.errors import SetupError
from mothership.resources import AgentProfileSpec
from mothership.settings import Settings, load
from tests.support.model import call, fail, say

HOSTILE = '<script>alert(1)</script><img src="https://decoy.test/a" onerror=alert(2)>'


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


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


async def test_a_report_has_everything_and_runs_and_loads_nothing(rig):
    broker = await rig.broker()
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"/>'
    summary = '{"cutoff": "2024-03-10", "credits": ["<b>NOAA"], "link": "javascript:alert(4)"}'
    command = f"agent attach t.csv >/dev/null; agent attach p.svg >/dev/null; echo '{summary}'"
    answer = f"| Flag | N |\n|---|---|\n| PAN | 7 |\n\n{HOSTILE}"
    answer += " ![x](https://decoy.test/b) [y](javascript:alert(5))"
    marker = await broker.model.script(call("shell", command=command), say(answer))
    async with broker.talk() as talk:
        await talk.client.write_file(talk.id, "t.csv", f"name\n{HOSTILE}\n".encode() + b"x\n" * 300)
        await talk.client.write_file(talk.id, "p.svg", svg)
        await talk.ask(f"{HOSTILE} {marker}")
        await talk.ask("""!echo '{"lone": "\\ud800"}'; exit 3""")
        await talk.ask(await broker.model.script(fail(529)))
        await talk.client.close(talk.id)
        report = Elements((await talk.client.report(talk.id, "es")).decode())

    texts = set(report.texts)
    assert texts >= {command, "PAN", "7", "cutoff", "2024-03-10", "<b>NOAA", HOSTILE}
    assert texts >= {"Código de salida 3", "claude-opus-4-6", "javascript:alert(4)"}
    assert "Un archivo del agente. Su contenido no se ha comprobado." in texts
    assert any(each.startswith("Esta respuesta falló") for each in texts)
    assert any("Solo se muestra el principio" in each for each in texts)
    assert [about["src"] for _, about in report.tags if "src" in about] == [
        f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    ]
    assert not {"script", "link", "iframe", "svg", "b"} & {tag for tag, _ in report.tags}
    links = {about["href"].split(",")[0] for _, about in report.tags if "href" in about}
    assert links == {
        "data:application/octet-stream;base64",
        "https://decoy.test/b",
    }


async def test_behind_a_proxy_a_reports_links_lead_to_the_public_address(rig):
    async with (await rig.broker(public_url="https://agents.test")).talk() as talk:
        await talk.command("""echo '{"link": "/map#a"}'""")
        report = Elements((await talk.client.report(talk.id)).decode())
    assert dict(report.tags)["a"]["href"] == "https://agents.test/map#a"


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
