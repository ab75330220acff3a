import json
from functools import partial

from agent_runtime import protocol
from agent_runtime.protocol import Called, Said
from mothership.api import Message
from mothership.broker import history, transitions
from mothership.limits import Pace
from mothership.store import Store
from tests.support.model import say
from tests.support.processes import ROOT
from tests.support.records import ROOMY, change_and_settle, new_conversation

PACE = Pace(100)
ANSWER = [
    protocol.ToolCallStart(tool_call_id="c", tool_call_name="shell"),
    protocol.ToolCallArgs(tool_call_id="c", delta='{"command":'),
    protocol.ToolCallArgs(tool_call_id="c", delta='"ls"}'),
    protocol.ToolCallEnd(tool_call_id="c"),
    protocol.ToolCallResult(message_id="r", tool_call_id="c", content="a" * 5000 + "z"),
    protocol.TextMessageStart(message_id="m"),
    protocol.TextMessageContent(message_id="m", delta="One "),
    protocol.TextMessageContent(message_id="m", delta="file."),
]


async def start(store, conversation, text):
    message = Message(type="message", id=f"m{conversation.last_seq}", text=text)
    decide = partial(transitions.start_run, message=message, fresh="sbx-second")
    return await store.change(conversation.id, decide)


async def hold(store, conversation, text, ending):
    running = await start(store, conversation, text)
    batch = protocol.Batch(events=ANSWER, ending=ending)
    return await change_and_settle(store, running.id, transitions.append, running.run, batch, ROOMY)


async def test_turns_say_what_was_done_how_it_ended_and_whether_its_files_are_gone(database_url):
    async with Store.open(database_url) as store:
        await store.add(conversation := new_conversation(sandbox="sbx-first"))
        conversation = await hold(store, conversation, "First?", protocol.Ending())
        close = partial(transitions.close_sandbox, sandbox="sbx-first", detail="")
        conversation = await store.change(conversation.id, close)
        conversation = await hold(store, conversation, "Second?", transitions.CANCELLED)
        now = await start(store, conversation, "Third?")

        everything = await history.read(store, now, now.run, 0, PACE)
        unseen = await history.read(store, now, now.run, 1, PACE)

    first, second = everything.turns
    clipped = "a" * 2000 + "\n[1001 characters left out]\n" + "a" * 1999 + "z"
    assert first.steps == [
        Called(tool="shell", arguments='{"command":"ls"}', result=clipped),
        Said(text="One file."),
    ]
    assert (first.text, first.interruption, first.files_gone) == ("First?", None, True)
    assert (second.interruption, second.files_gone) == ("The user cancelled it.", False)
    assert not everything.incomplete
    assert unseen.turns == [second]


async def test_a_long_history_keeps_its_newest_turns_and_says_that_it_is_incomplete(database_url):
    async with Store.open(database_url) as store:
        await store.add(conversation := new_conversation())
        for number in range(30):
            text = f"{number} " + "x" * 90_000
            conversation = await hold(store, conversation, text, protocol.Ending())
        now = await start(store, conversation, "And now?")
        rendered = await history.read(store, now, now.run, 0, PACE)

    assert rendered.incomplete
    assert [int(turn.text.split()[0]) for turn in rendered.turns] == list(range(14, 30))
    assert len(rendered.model_dump_json()) <= history.MAX_HISTORY_CHARS


async def test_a_refused_message_does_not_return_with_a_fresh_sandbox(rig):
    broker = await rig.broker()
    async with broker.talk() as talk:
        refusal = await broker.model.script(say("No", stop_reason="refusal"))
        assert (await talk.ask(f"Forbidden words. {refusal}")).outcome == "answer_refused"
        await talk.client.close(talk.id)
        await talk.ask(marker := await broker.model.script(say("Yes.")))
    (request,) = await broker.model.requests(marker)
    assert "Forbidden words" not in str(request.body)
    assert "the answer was refused" in str(request.body)


def test_a_run_of_many_steps_and_pieces_keeps_its_last_steps_and_both_ends_of_a_text():
    rendering = history.Rendering()
    for step in range(40):
        rendering.add({"type": "TEXT_MESSAGE_START", "messageId": step})
        file = {"id": step, "name": "a.png", "mediaType": "image/png", "size": 1}
        rendering.add({"type": "CUSTOM", "name": "attachment", "value": file})
        for piece in ("a" * 7000, "b" * 7000, "c" * 6000, f"d{step}"):
            rendering.add({"type": "TEXT_MESSAGE_CONTENT", "messageId": step, "delta": piece})

    first, *steps = rendering.finish(files_gone=False).steps

    assert (first.text, len(steps)) == ("[10 earlier steps left out]", 30)
    start, end = "a" * 7000 + "b" * 3000, "b" * 3997 + "c" * 6000 + "d39"
    assert steps[-1].text == f"{start}\n[3 characters left out]\n{end}"


def test_a_withdrawn_message_does_not_come_back_as_an_answer():
    case = json.loads((ROOT / "tests/transcripts/corrected-answer.json").read_bytes())
    rendering = history.Rendering()
    for event in case["events"]:
        rendering.add(event)

    assert rendering.finish(files_gone=True).steps == [
        Said(text="Let me look."),
        Called(tool="shell", arguments="", result="84"),
        Said(text="[84](receipt:r1#count) orders, 12.5 t."),
    ]
