from dataclasses import replace
from datetime import UTC, datetime

from mothership.broker.checking import Checker
from mothership.broker.transitions import OutputLimits
from mothership.limits import Pace
from mothership.sandboxes import new_name
from mothership.store.records import Conversation, new_id
from mothership.tasks import Background

ROOMY = OutputLimits(events=100_000, mebibytes=32)


def new_conversation(**fields):
    now = datetime.now(UTC)
    conversation = Conversation(
        id=new_id(),
        user_id="alice",
        agent="shippy",
        title=None,
        created_at=now,
        updated_at=now,
        attended_at=now,
        last_seq=0,
        sandbox=new_name(),
        sandbox_state="ready",
        sandbox_detail="",
        run=None,
    )
    return replace(conversation, **fields)


def new_checker(store, pace=None):
    return Checker(store, pace or Pace(100), Background())


async def change_and_settle(store, conversation_id, transition, *arguments):
    """Stores a transition as a broker does, so that a run which it stops is checked and ends."""
    row = await store.change(conversation_id, transition, *arguments)
    if not (row and row.run and row.run.stop):
        return row
    await new_checker(store).for_run(row).settle(row)
    return await store.get(conversation_id)


async def pages(store, conversation):
    """The whole transcript, in the pages that the store gives."""
    found, after = [], 0
    while page := await store.events(conversation.id, after, 10**6):
        found.append(page)
        after = page[-1].seq
    return found
