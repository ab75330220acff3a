"""`helm upgrade` to a later release, beside one that stays behind."""

import json

import pytest

from mothership.operator import crds
from tests.cluster import installing, releases
from tests.cluster.installing import CHART, INSTANCE_LABEL, RELEASE
from tests.cluster.providers import ClusterError
from tests.cluster.waiting import eventually
from tests.support.model import call, say

pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_cluster]

NAME = "mothership-later"
WAITING = "echo ran >>count; until [ -e go ]; do sleep 0.1; done; cat count"


def revisions(system):
    names = (f"crd/{each['metadata']['name']}" for each in crds.definitions())
    return [crds.revision(each) for each in system.items(*names)]


@pytest.fixture
def later_image(cluster, system):
    arguments = {"BROKER_IMAGE": installing.installed_values(system)["image"]}
    yield cluster.build("tests/cluster/images/later.Dockerfile", "later", arguments)
    options = ("--server-side", "--force-conflicts", "--field-manager=mothership")
    system("apply", *options, f"--filename={CHART / 'crds'}")


@pytest.fixture
def database(system):
    with releases.new_database(system) as name:
        yield releases.database_url(name)


async def test_an_upgrade_carries_crds_migrations_and_a_run_and_spares_an_older_release(
    system, sandboxes, installation, model, converse, later_image, database
):
    values = releases.small_values(system, database={"url": database})
    values["profiles"]["shippy"]["timeouts"] = {"commandSeconds": 600}
    shippy = values["profiles"]["shippy"] | {"novelty": "set"}
    later = values | {"image": later_image, "profiles": {"shippy": shippy}}
    brokers = f"--selector={INSTANCE_LABEL}={NAME},app.kubernetes.io/component=broker"
    neighbour = await converse()
    await neighbour.output("echo kept >file")

    def images():
        return {pod["spec"]["containers"][0]["image"] for pod in system.items("pods", brokers)}

    with releases.installed(system, NAME, values) as its_sandboxes:
        async with releases.serving(system, installation, NAME) as its, its.talk() as talk:
            script = await model.script(call("shell", command=WAITING), say("Done."))
            await talk.chat.send(script)
            seen = (await talk.until("TOOL_CALL_END")).events

            installing.install_release(system, NAME, later, "--skip-schema-validation")
            await eventually(lambda: images() == {later_image})

            await talk.client.write_file(talk.id, "go", b"")
            rest = await talk.finish()
            assert (rest.outcome, rest.text) == ("success", "Done.")
            assert rest.results == [{"exit_code": 0, "output": "ran\n"}]
            assert (await talk.transcript()).events == seen + rest.events
            assert await talk.output("cat count") == "ran\n"
            assert releases.query(system, database, "SELECT novelty FROM conversations") == "7"
            assert its_sandboxes.get("agentprofile/shippy")["spec"]["novelty"] == "set"

    assert await neighbour.output("cat file") == "kept\n"
    assert revisions(system) == [crds.REVISION + 1] * 2
    assert system.items("clusterroles,clusterrolebindings", f"-l={INSTANCE_LABEL}={NAME}") == []

    installing.install_release(system, RELEASE, installing.installed_values(system))
    assert revisions(system) == [crds.REVISION + 1] * 2
    try:
        with pytest.raises(ClusterError, match=r'conflicts? with "mothership"'):
            command = ("install", NAME, str(CHART), "--values=-")
            installing.helm(system, *command, stdin=json.dumps(values))
    finally:
        installing.helm(system, "uninstall", NAME, "--ignore-not-found", "--wait")
    assert revisions(system) == [crds.REVISION + 1] * 2

    assert sandboxes.get("agentprofile/shippy")["spec"]["novelty"] == "unset"
    assert await (await converse()).output("echo new") == "new\n"
