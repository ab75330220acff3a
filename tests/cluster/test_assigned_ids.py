"""Every part works under a uid that its image does not know, as OpenShift assigns one."""

import pytest

from tests.cluster import releases
from tests.support.model import say

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

NAME = "mothership-uid"
UID = 1000690000


async def test_a_conversation_works_under_an_assigned_uid(system, installation, model):
    values = releases.small_values(
        system,
        fsGroup=UID,
        skylight={"volume": {"enabled": False}},
        sandboxes={"runAsUser": UID, "podLabels": {"team": "sea"}, "podAnnotations": {"a": "$(b)"}},
    )
    assigned = {"securityContext": {"runAsUser": UID, "runAsGroup": 0}}
    with releases.new_database(system) as database:
        values["database"] = {"url": releases.database_url(database)}
        with releases.installed(system, NAME, values) as its_sandboxes:
            deployments = [f"{NAME}-{part}" for part in ("broker", "operator", "skylight")]
            for name in deployments:
                system.patch(f"deployment/{name}", {"spec": {"template": {"spec": assigned}}})
            for name in deployments:
                system.await_rollout(name)

            async with (
                releases.serving(system, installation, NAME) as release,
                release.talk() as talk,
            ):
                assert await talk.output("id -u >uid; cat uid") == f"{UID}\n"
                assert (await talk.ask(await model.script(say("Aye.")))).text == "Aye."
                assert "Successfully installed" in await talk.output("pip install tidetable")
                await talk.output("skylight regions search")
                pods = its_sandboxes.items("pods", "--selector=team=sea")  # The pool's too.
                assert {pod["metadata"]["annotations"]["a"] for pod in pods} == {"$(b)"}
