import asyncio

import pytest

from mothership.api import ForgottenFact
from mothership.errors import Conflict
from mothership.store import Store
from mothership.store.facts import MAX_ACCEPTED, MAX_PENDING
from mothership.store.records import Change, Proposal, RecalledFacts, new_id
from tests.support.records import new_conversation


async def converse(store, **fields):
    await store.add(conversation := new_conversation(**fields))
    return conversation


async def propose(store, conversation, *texts):
    proposals = [Proposal(new_id(), text, "run") for text in texts]
    await store.change(conversation.id, lambda row, _: Change(row, proposals=proposals))
    return [each.id for each in proposals]


async def test_facts_are_kept_by_user_and_agent(store):
    own = await converse(store)
    others = [await converse(store, agent="ranger"), await converse(store, user_id="bob")]
    accepted, _ = await propose(store, own, "Kept.", "Waiting.")
    await propose(store, others[1], "Bob's.")
    await store.facts.accept("alice", accepted)

    assert [await store.facts.recall(each) for each in (own, *others)] == [
        RecalledFacts(["Kept."], MAX_PENDING - 1),
        RecalledFacts([], MAX_PENDING),
        RecalledFacts([], MAX_PENDING - 1),
    ]


async def test_deleting_a_conversation_takes_only_its_pending_facts(store):
    gone, staying = await converse(store), await converse(store)
    accepted, _ = await propose(store, gone, "Kept.", "Waiting.")
    await propose(store, staying, "Elsewhere.")
    await store.facts.accept("alice", accepted)

    await store.erase.conversation(gone.id)

    assert [fact.text for fact in await store.facts.of_user("alice")] == ["Kept.", "Elsewhere."]


async def test_a_repeated_proposal_waits_once(store):
    conversation = await converse(store)
    _, again = await propose(store, conversation, "Él pesca.", "éL PESCA.")
    assert [fact.id for fact in await store.facts.of_user("alice")] == [again]

    await store.facts.accept("alice", again)
    _, other = await propose(store, conversation, "E\u0301l pesca.", "El pesca.")
    assert [fact.id for fact in await store.facts.of_user("alice")] == [again, other]


async def test_a_forgotten_fact_is_restored_once_within_the_limit_and_over_no_other(store):
    conversation = await converse(store)
    (id,) = await propose(store, conversation, "Kept.")
    fact = await store.facts.accept("alice", id)
    forgotten = ForgottenFact(**fact.model_dump(include=set(ForgottenFact.model_fields)))
    with pytest.raises(Conflict, match="Another fact"):
        await store.facts.restore("bob", id, forgotten)
    await store.facts.delete("alice", id)

    for _ in range(2):
        restored = await store.facts.restore("alice", id, forgotten)
    assert restored == fact.model_copy(update={"accepted_at": restored.accepted_at})
    assert (await store.facts.recall(conversation)).facts == ["Kept."]

    for number in range(MAX_ACCEPTED - 1):
        await store.facts.restore(
            "alice", new_id(), forgotten.model_copy(update={"text": str(number)})
        )
    with pytest.raises(Conflict, match="at most"):
        await store.facts.restore("alice", new_id(), forgotten.model_copy(update={"text": "More."}))
    assert len(await store.facts.of_user("alice")) == MAX_ACCEPTED


async def test_while_memory_is_off_nothing_is_proposed_accepted_or_recalled(store):
    conversation = await converse(store)
    accepted, pending = await propose(store, conversation, "Kept.", "Waiting.")
    await store.facts.accept("alice", accepted)
    before = await store.facts.of_user("alice")

    await store.facts.switch("alice", enabled=False)

    await propose(store, conversation, "Late.")
    with pytest.raises(Conflict, match="switched off"):
        await store.facts.accept("alice", pending)
    assert await store.facts.recall(conversation) == RecalledFacts([], None)
    assert await store.facts.of_user("alice") == before
    assert [await store.facts.is_enabled(user) for user in ("alice", "bob")] == [False, True]


async def test_the_limits_hold_when_replicas_race(store, database_url):
    conversations = [await converse(store) for _ in range(4)]
    async with Store.open(database_url) as other:
        for turn in range(3):
            await asyncio.gather(
                *(
                    propose(replica, each, *(f"{turn} {each.id} {n}" for n in range(MAX_PENDING)))
                    for replica, each in zip([store, other] * 2, conversations, strict=True)
                )
            )
            waiting = [f.id for f in await store.facts.of_user("alice") if f.status == "pending"]
            assert len(waiting) == MAX_PENDING
            answers = await asyncio.gather(
                *((store, other)[n % 2].facts.accept("alice", id) for n, id in enumerate(waiting)),
                return_exceptions=True,
            )

    assert len((await store.facts.recall(conversations[0])).facts) == MAX_ACCEPTED
    refusals = [each.code for each in answers if isinstance(each, Exception)]
    assert refusals == ["memory_full"] * (3 * MAX_PENDING - MAX_ACCEPTED)
