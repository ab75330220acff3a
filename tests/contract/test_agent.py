import asyncio
import json

import pytest

from tests.support.model import call, fail, say, stall
from tests.support.processes import ROOT
from tests.support.talking import eventually
from tests.support.upstream import fingerprint

WHOAMI = """python -c '
import os, urllib.request as web
url = os.environ["MOTHERSHIP_GATEWAY_URL"] + "/upstreams/directory/whoami"
key = {"x-api-key": os.environ["MOTHERSHIP_SANDBOX_TOKEN"]}
print(web.urlopen(web.Request(url, headers=key)).read().decode())'"""


@pytest.mark.also_as_root
async def test_two_users_at_once_get_a_tool_call_a_package_and_their_own_identity(installation):
    both_running = asyncio.Barrier(2)

    async def converse(user):
        marker = await installation.model.script(
            call("shell", command="pip install -q tidetable"),
            call("shell", command="python -c 'import tidetable; print(tidetable.HIGH)'"),
            call("shell", command=WHOAMI),
            say(f"High water for {user} is at 42."),
        )
        async with installation.talk(user) as talk:
            assert (await talk.command("python -c 'import tidetable'"))["exit_code"] == 1
            await both_running.wait()
            run = await talk.ask(f"When is high water? {marker}")
            await both_running.wait()

        assert (run.outcome, run.text) == ("success", f"High water for {user} is at 42.")
        installed, imported, whoami = run.results
        assert installed["exit_code"] == 0, installed
        assert imported == {"exit_code": 0, "output": "42\n"}
        assert json.loads(whoami["output"]) == {
            "user": user,
            "token": fingerprint(talk.client.token),
        }

    async with asyncio.TaskGroup() as users:
        users.create_task(converse("auth0|alice"))
        users.create_task(converse("Bøb@example.org"))


async def test_the_model_gets_the_soul_and_its_usage_is_counted(installation, talk):
    usage = {"input_tokens": 700, "output_tokens": 30, "cache_read_input_tokens": 5000}
    marker = await installation.model.script(say("Aye.", usage=usage))

    assert (await talk.ask(marker)).text == "Aye."

    (request,) = await installation.model.requests(marker)
    assert request.body["model"] == "claude-opus-4-6"
    system = "".join(block["text"] for block in request.body["system"])
    assert (ROOT / "agents/shippy/SOUL.md").read_text().strip() in system
    assert "workspace-analysis" in system
    (counted,) = await eventually(lambda: talk.client.usage(talk.id))
    assert counted.model_dump() == usage | {
        "model": "claude-opus-4-6",
        "calls": 1,
        "cache_creation_input_tokens": 0,
    }


async def test_a_fresh_sandbox_knows_the_history_and_each_turn_once(installation, talk):
    model = installation.model
    await talk.ask("My ship is the Albatross. " + await model.script(say("Noted, skipper.")))
    await talk.command("echo depth-$((6 * 7))")
    same = await model.script(say("Still here."))
    await talk.ask(same)
    await talk.client.close(talk.id)
    fresh = await model.script(say("Back again."))

    assert (await talk.ask(fresh)).text == "Back again."

    for marker in (same, fresh):
        (request,) = await model.requests(marker)
        seen = json.dumps(request.body["messages"])
        facts = ("Albatross", "Noted, skipper.", "depth-42")
        assert [seen.count(fact) for fact in facts] == [1, 1, 1]


async def test_a_model_outage_fails_the_run_with_its_cause_and_loses_nothing(installation, talk):
    failed = await talk.ask("Where is the Albatross? " + await installation.model.script(fail(529)))
    assert failed.last["type"] == "RUN_ERROR"
    assert "overloaded" in failed.last["message"]

    marker = await installation.model.script(say("In port."))
    assert (await talk.ask(marker)).text == "In port."
    assert (await talk.transcript()).events[: len(failed.events)] == failed.events


async def test_cancel_ends_the_open_message_and_the_call_to_the_model(installation, talk):
    marker = await installation.model.script(stall("Let me think"))
    run_id = await talk.chat.send(marker)
    await talk.until("TEXT_MESSAGE_CONTENT")

    await talk.chat.cancel(run_id)

    rest = await talk.finish()
    assert rest.types[-3:] == ["TEXT_MESSAGE_END", "CUSTOM", "RUN_FINISHED"]
    assert (rest.verdicts, rest.outcome) == ([[]], "cancelled")

    async def hung_up():
        return (await installation.model.requests(marker))[0].hung_up

    await eventually(hung_up)
    assert (await talk.ask(await installation.model.script(say("Yes?")))).text == "Yes?"
