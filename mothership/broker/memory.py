"""The HTTP routes for what agents remember. They take a user's token, which no sandbox has."""

from typing import Annotated

from fastapi import APIRouter, Depends

from mothership import api
from mothership.broker.dependencies import Broker, SignedIn
from mothership.errors import NotFound
from mothership.store.facts import NO_SUCH_FACT
from mothership.store.records import is_id

router = APIRouter(prefix="/v1/memory", tags=["memory"])


async def _fact_id(_user: SignedIn, fact_id: str) -> str:
    if not is_id(fact_id):
        raise NotFound(NO_SUCH_FACT)
    return fact_id


FactId = Annotated[str, Depends(_fact_id)]


@router.get("")
async def list_facts(broker: Broker, user: SignedIn) -> api.Page[api.Fact]:
    """The user's facts, oldest first, with those that wait for a decision."""
    return api.Page(items=await broker.store.facts.of_user(user.id))


@router.get("/settings")
async def get_memory_settings(broker: Broker, user: SignedIn) -> api.MemorySettings:
    return api.MemorySettings(enabled=await broker.store.facts.is_enabled(user.id))


@router.patch("/settings")
async def change_memory_settings(
    broker: Broker, user: SignedIn, settings: api.MemorySettings
) -> api.MemorySettings:
    """Switch memory on or off, for all agents. The facts are kept."""
    await broker.store.facts.switch(user.id, enabled=settings.enabled)
    return settings


@router.post("/{fact_id}/accept")
async def accept_fact(broker: Broker, user: SignedIn, fact_id: FactId) -> api.Fact:
    """Give the fact to its agent, from the next message on."""
    return await broker.store.facts.accept(user.id, fact_id)


@router.put("/{fact_id}")
async def restore_fact(
    broker: Broker, user: SignedIn, fact_id: FactId, fact: api.ForgottenFact
) -> api.Fact:
    """Undo the deletion of an accepted fact. The broker keeps no copy, so the client sends one."""
    # The limit on facts is for each agent, so made-up agents would get around it.
    await broker.conversations.require_agent(user, fact.agent)
    return await broker.store.facts.restore(user.id, fact_id, fact)


@router.delete("/{fact_id}", status_code=204)
async def delete_fact(broker: Broker, user: SignedIn, fact_id: FactId) -> None:
    """Forget a fact, or decline a pending one."""
    await broker.store.facts.delete(user.id, fact_id)
