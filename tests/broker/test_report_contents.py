"""A report shows what the chat shows, as it was written, and runs nothing."""

import base64
import json
import re

import pytest

from mothership.broker.report.words import FAILURES, TOOLS
from tests.broker.reports import Elements, write_report
from tests.support.model import call, fail, say
from tests.support.processes import ROOT
from tests.support.stories import Story

HOSTILE = '<script>alert(1)</script><img src="https://decoy.test/a" onerror=alert(2)>'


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
    assert "Esta respuesta falló. El modelo estaba saturado." in texts
    assert any("las primeras 200 de 301 filas" in each for each in texts)
    assert [about["src"] for _, about in report.tags if "src" in about] == [
        f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    ]
    assert not {"script", "link", "iframe", "svg", "b"} & {tag for tag, _ in report.tags}
    links = {address.split(",")[0] for address in report.addresses}
    assert links == {"data:application/octet-stream;base64"}


async def test_behind_a_proxy_a_reports_links_lead_to_the_public_address(rig):
    async with (await rig.broker(public_url="https://agents.test")).talk() as talk:
        await talk.command("""echo '{"link": "/map#a"}'""")
        report = Elements((await talk.client.report(talk.id)).decode())
    assert dict(report.tags)["a"]["href"] == "https://agents.test/map#a"


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ('{"a": 1.10, "a": 1e400, "b": -0}', ["a", "1.10", "a", "1e400", "b", "-0"]),
        ('{"a": [{"b": [2.50, "ñ"]}]}\n{"c": []}\n', ["a", '{"b": [2.50, "ñ"]}', "c", "[]"]),
        ('\x1b[1;39m{"a": \x1b[0m1.0}', ["a", "1.0"]),
        ("\x1b]0;title\x07\x1b[31mred\x1b(B\x1b[m 1.10", ["red 1.10"]),
        ('{"a": ' * 150 + "1" + "}" * 150, ["a", '{"a": ' * 149 + "1" + "}" * 149]),
    ],
    ids=["digits", "lines", "coloured JSON", "colours", "deep"],
)
def test_output_is_shown_as_it_was_printed(tmp_path, output, shown):
    html = write_report(tmp_path, Story().ask("?").command("tool", output).end())

    texts = list(filter(None, Elements(html).texts))
    assert texts[texts.index("tool") + 1 :] == ["Result", *shown]


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("[a](/map#show=events)", "https://agents.test/map#show=events"),
        ("<https://agents.test/map#a>", "https://agents.test/map#a"),
        *((f"[a]({each})", None) for each in ("out.csv", "/workspace/a.png", "/map#token=x")),
        ("![a](https://decoy.test/a.png)", None),
    ],
)
def test_only_a_link_to_a_panel_opens_at_once(tmp_path, link, address):
    html = write_report(tmp_path, Story().ask("?").say(link).end())

    assert Elements(html).addresses == ([address] if address else [])


@pytest.mark.parametrize(
    "link",
    ["[a](//decoy.test/?q=48)", "[a](https://decoy.test/?q=48)", "See https://decoy.test/?q=48."],
)
def test_a_link_to_another_site_is_behind_a_question(tmp_path, link):
    address = "https://decoy.test/?q=48"
    story = Story().ask("?").command("tool", json.dumps({"link": address})).say(link).end()
    html = write_report(tmp_path, story)

    outside = Elements(re.sub("<span popover.*?</a></span></span>", "", html))
    assert (outside.addresses, outside.texts.count(address)) == ([], 2)
    assert Elements(html).addresses == [address] * 2


def test_every_documented_failure_has_words_in_both_languages():
    section = (ROOT / "docs/errors.md").read_text().partition("## Failed runs")[2].split("\n## ")[0]
    codes = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", section))))

    assert codes == FAILURES["en"].keys() == FAILURES["es"].keys()
    assert TOOLS["en"].keys() == TOOLS["es"].keys()
