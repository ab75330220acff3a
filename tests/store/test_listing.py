"""Finding a user's conversations, on both databases."""

from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from mothership import api
from mothership.broker import transitions
from mothership.errors import BadRequest
from mothership.store import listing, tables
from mothership.store.records import new_id
from tests.support.records import new_conversation

LONG = "nothing much " * 7000 + "until the Ñandú"
QUESTIONS = {
    "Panamá": ["Who fished?", "And in\n  GALÁPAGOS?"],
    "100% sure": ["a_b c:\\d [e] *", LONG],
    "Straße": ["Bjørn\u2019s ship\x00log", "ΟΔΌΣ İzmir", "Pe\u0301rez がっこう"],
    "1000 sure": ["axb"],
}
FOUND = {
    "Panamá": ["PANAMA", "pánamá", " in  galapagos ", "fished?", "galap panama who"],
    "100% sure": ["%", "0% s", "_", "a_b", "\\", "[e]", "*", "the nandu"],
    "Straße": ["STRASSE", "bjorn's", "ship\x00log", "οδοσ", "izmir", "pérez", "がっ"],
}
# Wildcards, what only the event's JSON has, words of two conversations, and another letter.
NOT_FOUND = [
    "p%a",
    "w_o",
    "w.o",
    "wh?",
    "RUN_STARTED",
    "content",
    "fished? nandu",
    "panama axb",
    "かっ",
    "' OR ''='",
]


async def converse(store, title, questions=(), **fields):
    conversation = await store.add(new_conversation(title=title, **fields))
    for text in questions:
        message = api.Message(type="message", id=new_id(), text=text)
        await store.change(conversation.id, transitions.start_run, None, message)
        await store.change(conversation.id, transitions.end_run, message.id, transitions.CANCELLED)
    return conversation


async def titles(store, text, order="created", limit=99):
    return [each.title for each in await store.listing.of_user("alice", None, limit, order, text)]


async def check_searches(store):
    for title, texts in FOUND.items():
        assert {text: await titles(store, text) for text in texts} == {t: [title] for t in texts}
    assert [text for text in NOT_FOUND if await titles(store, text)] == []
    assert await titles(store, "  ") == list(reversed(QUESTIONS))


async def test_a_search_ignores_case_and_accents_however_the_questions_were_stored(
    store, monkeypatch
):
    monkeypatch.setattr(listing, "RUNS_AT_ONCE", 2)
    for title, questions in QUESTIONS.items():
        await converse(store, title, questions)
    await converse(store, "Panamá", QUESTIONS["Panamá"], user_id="bob")
    await check_searches(store)

    as_the_first_release_stores_them = tables.runs.update().values(question=None)
    await store._database.execute(as_the_first_release_stores_them)
    await check_searches(store)

    assert await store.packer.pack_all()
    await store._database.execute(as_the_first_release_stores_them)
    await check_searches(store)
    unfilled = sa.select(tables.runs.c.id).where(tables.runs.c.question.is_(None))
    assert len(await store._database.execute(unfilled)) == len(QUESTIONS["Panamá"])  # Bob's.


async def test_a_search_with_too_many_words_is_refused(store):
    words = [f"w{number}" for number in range(listing.MAX_WORDS)]
    await converse(store, "Many", [" ".join(words)])

    assert await titles(store, " ".join(2 * words[::-1])) == ["Many"]
    with pytest.raises(BadRequest, match="32 different words"):
        await titles(store, " ".join([*words, "many"]))


async def test_pages_follow_the_last_activity_and_miss_nothing(store, monkeypatch):
    monkeypatch.setattr(listing, "CONVERSATIONS_AT_ONCE", 2)
    then = datetime.now(UTC) - timedelta(days=1)
    made = [await converse(store, f"{'ab'[n % 2]}{n}", updated_at=then) for n in range(9)]
    await store.change(made[2].id, transitions.rename, "a, renamed")
    await store.erase.conversation(made[4].id)

    found, before = [], None
    while page := await store.listing.of_user("alice", before, 2, "updated", "A"):
        found += page
        before = page[-1].updated_at, page[-1].id

    tied = sorted((made[n].id for n in (0, 6, 8)), reverse=True)
    assert [each.id for each in found] == [made[2].id, *tied]
    assert await titles(store, "a", limit=3) == ["a8", "a6", "a, renamed"]
