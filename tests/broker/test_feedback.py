"""The routes by which a user gives, reads and removes their feedback."""

import pytest

from mothership.errors import Refused
from tests.support.rig import NO_POOL
from tests.support.stories import Story

ODD_IDS = ["a/b", "..", "x/feedback", "¿50% #1?", "%2F"]


@pytest.mark.parametrize("profile", [NO_POOL])  # No sandbox takes part.
async def test_only_its_owner_can_rate_a_run_whatever_its_id(rig):
    story = Story()
    for run in ODD_IDS:
        story.ask("?", run=run).end()
    talk = await story.store_in(rig.store, user_id="ana")
    broker = await rig.broker()
    address = f"/v1/conversations/{talk}/runs/a%2Fb/feedback"

    async with broker.client("ana") as ana, broker.http(ana.token) as http:
        given = [await ana.give_feedback(talk, run, "bad", run, share=True) for run in ODD_IDS]
        assert [(each.run, each.comment) for each in given] == [(run, run) for run in ODD_IDS]

        async with broker.http(broker.token("ben")) as ben:
            for method in ("PUT", "GET", "DELETE"):
                assert (
                    await ben.request(method, address, json={"rating": "good"})
                ).status_code == 404
            assert (await ben.get(f"/v1/conversations/{talk}/feedback")).status_code == 404
        for wrong in (
            {"rating": "fine"},
            {"share": "yes"},
            {"shared": True},
            {"comment": "x" * 4001},
            {"comment": "\0"},
        ):
            assert (await http.put(address, json={"rating": "bad"} | wrong)).status_code == 422
        for run in ("none", "\0"):
            with pytest.raises(Refused, match="no such run"):
                await ana.give_feedback(talk, run, "good")
        assert await ana.feedback(talk) == given

        await http.put(address, json={"rating": "good"})
        replaced = (await http.get(address)).json()
        assert (replaced["rating"], replaced["comment"], replaced["share"]) == ("good", "", False)
        await ana.delete_feedback(talk, "a/b")
        assert (await http.get(address)).status_code == 404
        page = (await http.get(f"/v1/conversations/{talk}/feedback?limit=3")).json()
        rest = (await http.get(f"/v1/conversations/{talk}/feedback?after={page['next']}")).json()
        assert [each["run"] for each in page["items"] + rest["items"]] == ODD_IDS[1:]
