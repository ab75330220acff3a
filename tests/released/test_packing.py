"""What the first release stored is packed, and reads as that release gave it."""

import json

import pytest

from mothership.store import Store, tables
from tests.released import FOLDER
from tests.released.test_databases import restored_postgresql, upgraded_sqlite


@pytest.mark.parametrize("bring_back", [upgraded_sqlite, restored_postgresql])
async def test_its_ended_runs_are_packed_and_give_the_same_events_and_attachments(
    bring_back, tmp_path, postgresql_server
):
    url, answers = await bring_back(tmp_path, postgresql_server)
    then = json.loads((FOLDER / answers).read_text())
    bodies = {answer["path"]: answer["body"] for answer in then["answers"]}
    done, *interrupted = ids = list(then["conversations"].values())
    async with Store.open(url) as store:
        before = [await store.events(id, 0, 1000) for id in ids]

        assert await store.packer.pack_all()

        rows = await store._database.execute(tables.events.select())
        assert {row["conversation_id"] for row in rows} == set(interrupted)
        after = [await store.events(id, 0, 1000) for id in ids]
        assert after == before
        entries = [{"seq": each.seq, "event": json.loads(each.json)} for each in after[0]]
        assert entries == bodies[f"/v1/conversations/{done}/events"]["items"]
        (about,) = (e["event"]["value"] for e in entries if e["event"].get("name") == "attachment")
        (attachment,) = await store.attachments(done, about["id"])
        assert attachment.content == "año\n".encode()
