"""The HTTP routes for a user's own feedback. No route gives anyone else's: see cli/feedback.py."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import TypeAdapter, ValidationError

from mothership import api, audit
from mothership.broker import views
from mothership.broker.dependencies import Broker, Owned
from mothership.errors import NotFound
from mothership.store.feedback import NO_SUCH_RUN

router = APIRouter(prefix="/v1/conversations/{conversation_id}", tags=["feedback"])

# A run's id is the client's own text, so it may hold slashes.
ON_A_RUN = "/runs/{run_id:path}/feedback"
RUN_ID = TypeAdapter(api.MessageId)


async def _run_id(_conversation: Owned, run_id: str) -> str:
    try:
        return RUN_ID.validate_python(run_id)
    except ValidationError:
        raise NotFound(NO_SUCH_RUN) from None


RunId = Annotated[str, Depends(_run_id)]


@router.put(ON_A_RUN)
async def give_feedback(
    broker: Broker, conversation: Owned, run_id: RunId, feedback: api.NewFeedback
) -> api.Feedback:
    """Rate a run that has ended. To stop sharing, send it again without `share`."""
    given = await broker.store.feedback.put(conversation.id, run_id, feedback)
    audit.record(
        "feedback given",
        user=conversation.user_id,
        conversation=conversation.id,
        run=given.seq,
        shared=given.share,
    )
    return given


@router.get(ON_A_RUN)
async def get_feedback(broker: Broker, conversation: Owned, run_id: RunId) -> api.Feedback:
    return await broker.store.feedback.get(conversation.id, run_id)


@router.delete(ON_A_RUN, status_code=204)
async def delete_feedback(broker: Broker, conversation: Owned, run_id: RunId) -> None:
    """Remove the feedback on a run, if there is any, and with it what it shared."""
    number = await broker.store.feedback.delete(conversation.id, run_id)
    audit.record(
        "feedback removed", user=conversation.user_id, conversation=conversation.id, run=number
    )


@router.get("/feedback")
async def list_feedback(
    broker: Broker,
    conversation: Owned,
    after: Annotated[int, Query(ge=0, le=api.MAX_SEQ)] = 0,
    limit: Annotated[int, Query(ge=1, le=100)] = 100,
) -> api.Page[api.Feedback]:
    """The feedback on the conversation's runs, from the first that started after that `seq`."""
    found = await broker.store.feedback.of_conversation(conversation.id, after, limit + 1)
    return views.page(found, limit, lambda last: str(last.seq))
