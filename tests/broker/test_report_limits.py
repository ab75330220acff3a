"""A report costs the broker little, whatever the transcript holds."""

import asyncio
import base64
import json
from datetime import UTC, datetime

import pytest

from mothership import workers
from mothership.broker import pictures
from mothership.broker.report import rendering, routes
from mothership.errors import Refused
from mothership.numerals import USUAL
from mothership.receipts import MAX_PICTURE_BYTES
from mothership.store.records import Attachment
from tests.support.model import say

SPARSE_TABLE = "|a" * 256 + "|\n" + "|-" * 256 + "|\n" + "x\n" * 256 + "\n"
REAL_TABLE = "| Vessel | Flag | Hours |\n|---|---|--:|\n" + "| **ALBATROSS** | PAN | 7.5 |\n" * 200


async def test_tables_that_markdown_would_fill_up_are_shown_as_they_were_written(rig):
    broker = await rig.broker()
    async with broker.talk() as talk:
        await talk.ask(await broker.model.script(say(SPARSE_TABLE * 14)))
        await talk.ask(await broker.model.script(say(REAL_TABLE)))
        report = (await talk.client.report(talk.id)).decode()

    assert len(report) < 100_000
    assert report.count(SPARSE_TABLE.strip()) == 14
    assert report.count("<strong>ALBATROSS</strong>") == 200


async def test_a_picture_is_in_the_report_once(rig):
    picture = bytes(range(256)) * 10
    async with (await rig.broker()).talk() as talk:
        await talk.output("true")
        await talk.client.write_file(talk.id, "map.png", picture)
        await talk.output("agent attach map.png")
        report = await talk.client.report(talk.id)

    assert report.count(base64.b64encode(picture)) == 1


@pytest.mark.slow
async def test_a_report_that_outgrows_its_worker_is_refused_with_the_limit(rig):
    """Each use of a reference repeats its address: here a gigabyte of them."""
    answer = f"[a]: https://decoy.test/{'x' * 50_000}\n\n" + "[a] " * 20_000
    broker = await rig.broker()
    async with broker.talk() as talk:
        await talk.ask(await broker.model.script(say(answer)))
        with pytest.raises(Refused, match="limit of 192 MiB of memory") as refusal:
            await talk.client.report(talk.id)

    assert refusal.value.status == 413


async def test_a_users_reports_take_turns_and_end_with_their_client(rig, monkeypatch):
    running, run = asyncio.Queue(), workers.run

    async def endless(*arguments):
        ended = asyncio.Event()
        running.put_nowait(ended)
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    broker = await rig.broker()
    async with broker.talk() as talk, broker.talk(user="other") as other:
        monkeypatch.setattr(workers, "run", endless)
        reports = [asyncio.create_task(talk.client.report(talk.id)) for _ in range(4)]
        ended = await running.get()
        monkeypatch.setattr(workers, "run", run)

        assert b"</html>" in await other.client.report(other.id)
        assert not any(each.done() for each in reports)
        for each in reports:
            each.cancel()
        await asyncio.gather(*reports, return_exceptions=True)
        await ended.wait()
        assert b"</html>" in await talk.client.report(talk.id)


@pytest.mark.slow
async def test_a_long_report_is_made_within_the_limits(tmp_path):
    """A hundred runs with a table and a large result each, and the full quota of pictures."""
    result = json.dumps({"output": "a row of results\n" * 15_000, "exit_code": 0})
    contents = {str(n): Attachment(str(n), "a.png", bytes([n]) * 200_000) for n in range(100)}
    question = {"messages": [{"content": "?"}]}
    picture = {"name": "a.png", "mediaType": "image/png", "size": 200_000}
    with (tmp_path / "transcript").open("w") as file:
        for n in contents:
            for event in (
                {"type": "RUN_STARTED", "runId": n, "timestamp": 0, "input": question},
                {"type": "TOOL_CALL_START", "toolCallId": n, "toolCallName": "shell"},
                {"type": "TOOL_CALL_RESULT", "toolCallId": n, "content": result},
                {"type": "CUSTOM", "name": "attachment", "value": picture | {"id": n}},
                {"type": "TEXT_MESSAGE_START", "messageId": n},
                {"type": "TEXT_MESSAGE_CONTENT", "messageId": n, "delta": REAL_TABLE[:1000]},
            ):
                print(json.dumps(event), file=file)
        table = {"id": "t", "name": "t.csv", "mediaType": "text/csv", "size": 2_000_000}
        print(json.dumps({"type": "CUSTOM", "name": "attachment", "value": table}), file=file)
    contents["t"] = Attachment("t", "t.csv", "Peñón;1,5\n".encode("cp1252") * 200_000)
    # No receipt shows these, but the worker must hold them too.
    for n in range(pictures.MAX_PER_CONVERSATION):
        contents[f"picture-{n}"] = Attachment("", "image/png", bytes([n]) * MAX_PICTURE_BYTES)
    now = datetime.now(UTC)
    conversation = {"id": "1", "title": "Long", "agent": "shippy", "created_at": now}
    context = {"conversation": conversation, "models": [], "now": now, "base": "/"}
    context |= {"language": "en", "numerals": USUAL["en"], "cited_pictures": set()}

    report = tmp_path / "report.html"
    await workers.run(
        routes.LIMITS, rendering.write, tmp_path / "transcript", contents, context, report
    )

    html = report.read_text()
    assert (html.count("<table>"), html.count("<img "), html.count("a row of")) == (101, 100, 1.5e6)
