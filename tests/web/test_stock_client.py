import json
import subprocess

from tests.support.model import call, fail_midway, say, stall
from tests.support.processes import ROOT, clean_environment
from tests.web import ledger

CHANGES = """agent state patch '{"zoom": 4, "a/b": 1}'; agent state patch '{"old": null}'"""


def play(events):
    return subprocess.run(
        ["node", ROOT / "web" / "testing" / "stock-client.mjs"],
        input=json.dumps(events),
        capture_output=True,
        text=True,
        env=clean_environment(),
    )


async def record(plain):
    script = plain.model.script
    async with plain.talk() as talk:
        await talk.chat.cancel(await talk.begin("sleep 600"))
        await talk.finish()
        run_id = await talk.chat.send(await script(stall("Let me")))
        await talk.until("TEXT_MESSAGE_CONTENT")
        await talk.chat.cancel(run_id)
        await talk.finish()
        await talk.ask(await script(fail_midway("So far")))
        await talk.ask(await script(ledger.fetch(ledger.ORDERS), say("480."), say("Unknown.")))
        work = call("shell", command=f"{CHANGES}; echo a,b > t.csv; agent attach t.csv")
        await talk.ask(await script(work, say("All done.")), state={"zoom": 1, "old": True})
        # As the broker sends them: the Python client would parse them and write them anew.
        async with plain.http(talk.client.token) as http:
            page = await http.get(f"/v1/conversations/{talk.id}/events")
        return [entry["event"] for entry in page.json()["items"]]


async def test_the_stock_client_accepts_a_recorded_transcript(plain):
    events = await record(plain)

    played = play(events)

    assert (played.returncode, played.stderr) == (0, "")
    made = json.loads(played.stdout)
    assert made["seen"] == [event["type"] for event in events]
    assert {"STATE_SNAPSHOT", "STATE_DELTA", "CUSTOM", "RUN_ERROR"} <= set(made["seen"])
    assert {"receipt", "check", "withdrawn"} <= {event.get("name") for event in events}
    assert made["state"] == {"zoom": 4, "a/b": 1}
    assert made["messages"][-1]["content"] == "All done."
    assert {message["role"] for message in made["messages"]} == {"user", "assistant", "tool"}
    assert play([e for e in events if e["type"] != "TEXT_MESSAGE_START"]).returncode != 0
