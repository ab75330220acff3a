"""Renders earlier runs from the transcript, for a harness that has not seen them."""

import json

from agent_runtime.protocol import Called, History, PastRun, Said
from mothership.broker import joined_runs
from mothership.limits import Pace
from mothership.store import Store
from mothership.store.records import Conversation, OpenRun
from mothership.transcript import AgentMessage, Bounds, Event, FoldedRun, ToolCall

MAX_RUNS = 200
MAX_HISTORY_CHARS = 400_000
MAX_READ_CHARS = 64 * 1024 * 1024
BOUNDS = Bounds(message_chars=20_000, tool_chars=4_000, parts=30)


async def read(
    store: Store, conversation: Conversation, run: OpenRun, after: int, pace: Pace
) -> History:
    """Render the runs between number `after` and this run. The oldest are left out if need be."""
    earlier = await store.transcripts.runs(conversation.id, after, run.number - 1, MAX_RUNS + 1)
    newest_first: list[PastRun] = []
    room, chars_read = MAX_HISTORY_CHARS, 0
    for stored in earlier[:MAX_RUNS]:
        rendering, whole = Rendering(), (stored.number - 1, stored.last_seq)
        async for joined in joined_runs.read(store, pace, conversation, *whole):
            chars_read += joined.chars_read
            for event in joined.events:
                rendering.add(json.loads(event.json))
        rendered = rendering.finish(files_gone=stored.sandbox != conversation.sandbox)
        room -= len(rendered.model_dump_json())
        if newest_first and (room < 0 or chars_read > MAX_READ_CHARS):
            break
        newest_first.append(rendered)
    return History(turns=newest_first[::-1], incomplete=len(newest_first) < len(earlier))


class Rendering:
    """Turns one run's events into its entry in the history, within `BOUNDS` all along."""

    def __init__(self) -> None:
        self._run = FoldedRun(BOUNDS)

    def add(self, event: Event) -> None:
        # Attachments, proposed facts and receipts are not steps, and checks are not shown.
        if event["type"] != "CUSTOM" or event["name"] == "withdrawn":
            self._run.add(event)

    def finish(self, *, files_gone: bool) -> PastRun:
        run = self._run
        steps: list[Said | Called] = []
        if run.parts_left_out:
            steps.append(Said(text=f"[{run.parts_left_out} earlier steps left out]"))
        for part in run.parts:
            match part:
                case AgentMessage(text=text, withdrawn=None) if str(text):
                    steps.append(Said(text=str(text)))
                case ToolCall(tool=tool, arguments=arguments, result=result):
                    steps.append(Called(tool=tool, arguments=str(arguments), result=result))
        cancelled = run.outcome == "cancelled"
        return PastRun(
            text=run.question,
            steps=steps,
            interruption="The user cancelled it." if cancelled else run.error_message,
            error_code=run.error_code,
            files_gone=files_gone,
        )
