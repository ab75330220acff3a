"""The broker keeps to its OpenAPI description, whatever it is sent."""

import contextlib

import pytest

from mothership.api import NewFeedback
from mothership.store.records import Change, Proposal, new_id
from tests.properties.probing import Probe
from tests.support.records import new_conversation
from tests.support.upstream import orders

pytestmark = pytest.mark.slow

USER = "ana"
ONE = "/v1/conversations/{conversation_id}"
ENDING = {f"DELETE {ONE}", f"POST {ONE}/close", f"POST {ONE}/sleep"}


async def add_receipt(rig, broker, talk):
    """This broker's gateway is on loopback, so the test calls it in the sandbox's place."""
    gateway, run_id = await rig.as_sandbox(broker, talk), await talk.begin("sleep 600")
    await gateway.get("/upstreams/directory/echo/receipt", params={"header": orders(84)})
    await talk.chat.cancel(run_id)
    assert (await talk.finish()).custom("receipt")


# The open socket's pings use `random` in another thread, which Hypothesis blames on a strategy.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module inside strategies")
def test_every_operation(portal, rig, broker, subtests):
    """One real sandbox serves throughout. What may be destroyed is a spare, without one."""
    with portal.wrap_async_context_manager(broker.talk(USER)) as talk:
        run = portal.call(talk.ask, "!echo hi > a.txt && agent attach a.txt")
        (attachment,) = [event["value"]["id"] for event in run.events if event["type"] == "CUSTOM"]
        run_id = run.events[0]["runId"]
        portal.call(add_receipt, rig, broker, talk)
        spare = new_conversation(user_id=USER, sandbox=None, sandbox_state="closed")
        fact, forgotten_id = Proposal(new_id(), "Prefers knots.", "r"), new_id()

        async def restore():
            await rig.store.facts.switch(USER, enabled=True)
            if fact.id not in {each.id for each in await rig.store.facts.of_user(USER)}:
                await rig.store.change(talk.id, lambda row, _: Change(row, proposals=[fact]))
            await rig.store.feedback.put(talk.id, run_id, NewFeedback(rating="good"))
            if not await rig.store.get(spare.id):
                await rig.store.add(spare)

        async def remove_new():
            for each in await rig.store.listing.of_user(USER, None, 9):
                if each.id not in (talk.id, spare.id):
                    await talk.client.delete(each.id)

        @contextlib.contextmanager
        def around(label):
            portal.call(restore)
            try:
                yield
            finally:
                portal.call(remove_new)
                if label.startswith(f"DELETE {ONE}/files/"):
                    portal.call(talk.client.write_file, talk.id, "a.txt", b"hi")

        def real(label):
            return {
                "conversation_id": [spare.id if label in ENDING else talk.id],
                "attachment_id": [attachment],
                "run_id": [run_id],
                "receipt_id": ["r1"],
                "fact_id": [forgotten_id if label == "PUT /v1/memory/{fact_id}" else fact.id],
                "proposed_at": ["2026-03-01T12:00:00Z"],
                "path": ["a.txt"],
                "agent": ["shippy"],
            }

        public = {"/healthz", "/readyz", "/v1/config"}
        Probe(broker.url, talk.client.token, real, public, around).run(subtests)
