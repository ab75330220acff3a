"""The two custom resources, as a person with kubectl meets them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from mothership.resources import AgentProfileSpec
from tests.cluster.providers import ClusterError
from tests.cluster.providers.host import REPOSITORY
from tests.cluster.sandbox import Sandbox
from tests.cluster.waiting import eventually

pytestmark = pytest.mark.cluster


def table(kubectl, *arguments):
    heading, row = kubectl("get", *arguments).splitlines()
    return dict(zip(heading.split(), row.split(), strict=True))


async def test_a_bare_sandbox_becomes_ready_and_expires_by_its_profile(add_sandbox, add_profile):
    sandbox = add_sandbox(add_profile(timeouts={"idleSeconds": 25}))
    await sandbox.becomes_ready()
    metadata = sandbox.kubectl.get(sandbox.resource)["metadata"]
    assert not metadata.keys() & {"finalizers", "annotations"}
    assert await sandbox.events("Ready") == {("Normal", "Starting"), ("Normal", "Ready")}
    await sandbox.vanishes()
    age = datetime.now(UTC) - datetime.fromisoformat(metadata["creationTimestamp"])
    assert age > timedelta(seconds=25)


async def test_a_full_sandbox_is_listed_and_left_alone_by_brokers_until_it_expires(add_sandbox):
    sandbox = add_sandbox(user="ana", conversation="by-hand")
    await sandbox.becomes_ready()
    expiry = (datetime.now(UTC) + timedelta(seconds=10)).replace(microsecond=0)  # Two sweeps.
    sandbox.kubectl.patch(sandbox.resource, {"spec": {"expiresAt": expiry.isoformat()}})
    row = table(sandbox.kubectl, "sbx", sandbox.name, "--output=wide")
    assert row == {
        "NAME": sandbox.name,
        "AGENT": "shippy",
        "PHASE": "Ready",
        "REASON": "Ready",
        "USER": "ana",
        "CONVERSATION": "by-hand",
        "ADDRESS": sandbox.pod()["status"]["podIP"],
        "EXPIRES": expiry.isoformat(),
        "AGE": row["AGE"],
    }
    await eventually(lambda: "sessionsandbox" not in sandbox.remains())
    assert datetime.now(UTC) >= expiry
    await sandbox.vanishes()


async def test_the_examples_work(sandboxes):
    examples = f"--filename={REPOSITORY / 'manifests' / 'examples'}"
    sandboxes("apply", examples)
    try:
        await Sandbox(sandboxes, "example").becomes_ready()
        spec = AgentProfileSpec.model_validate(sandboxes.get("agentprofile/example")["spec"])
        assert spec.resources.cpu == "1"
    finally:
        sandboxes("delete", examples)


def test_profiles_are_listed_with_their_model(sandboxes):
    row = table(sandboxes, "aprof", "shippy")
    assert (row["HARNESS"], row["MODEL"]) == ("native", "claude-opus-4-6")
    assert "mothership-shippy" in row["IMAGE"]


def test_the_api_server_fills_in_the_same_defaults_as_the_model(create, sandboxes):
    name = create(sandboxes, "mothership.dev/v1alpha1", "AgentProfile", spec={"image": "agent:1"})
    expected = AgentProfileSpec(image="agent:1").model_dump(exclude_none=True)
    assert sandboxes.get(f"agentprofile/{name}")["spec"] == expected


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("sessionsandbox", "One conversation's temporary machine"),
        ("sessionsandbox.spec.expiresAt", "When the operator deletes the sandbox."),
        ("sessionsandbox.status.conditions.reason", "as one CamelCase word"),
        ("agentprofile.spec.resources.cpu", "The CPU limit"),
        ("agentprofile.spec.upstreams.paths", "The paths that a sandbox may call"),
    ],
)
def test_kubectl_explains_the_fields(sandboxes, field, text):
    assert text in sandboxes("explain", field)


def test_the_binding_is_set_once(add_sandbox):
    sandbox = add_sandbox("no-such-agent")

    def change(**spec):
        sandbox.kubectl.patch(sandbox.resource, {"spec": spec})

    with pytest.raises(ClusterError, match="agent cannot be changed"):
        change(agent="shippy")
    for field in ("user", "conversation"):
        change(**{field: "first"})
        for value in ("second", None):
            with pytest.raises(ClusterError, match=f"{field} cannot be changed or removed"):
                change(**{field: value})
    with pytest.raises(ClusterError, match="spec: Required"):
        sandbox.kubectl.patch(sandbox.resource, {"spec": None})


async def test_the_api_server_keeps_a_failure_final(add_sandbox):
    sandbox = add_sandbox("no-such-agent")
    await sandbox.reaches("Failed", "ProfileNotFound")
    for status in ({"phase": "Pending"}, {"phase": None}):
        with pytest.raises(ClusterError, match="Failed is final"):
            sandbox.kubectl.patch(sandbox.resource, {"status": status}, "--subresource=status")


@pytest.mark.parametrize("name", ["with.dot", "x" * 64])
def test_a_name_that_cannot_be_a_label_is_refused(add_sandbox, name):
    with pytest.raises(ClusterError, match="at most 63 lowercase"):
        add_sandbox(name=name)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"modle": "x"}, 'unknown field "spec.modle"'),
        ({"harness": "other"}, "spec.harness"),
        ({"resources": {"cpu": 0}}, "spec.resources.cpu"),
        ({"resources": {"memory": "lots"}}, "spec.resources.memory"),
    ],
)
def test_a_malformed_profile_is_refused(add_profile, changes, complaint):
    with pytest.raises(ClusterError, match=complaint):
        add_profile(**changes)


async def test_any_user_id_works_and_no_label_holds_it(converse, sandbox_of):
    users = ["auth0|Ünï cødé/@example.invalid", "x" * 255, "x" * 254 + "X"]
    talks = [await converse(user=user) for user in users]
    hashes = set()
    for user, talk in zip(users, talks, strict=True):
        assert await talk.output("echo hello") == "hello\n"
        sandbox = await sandbox_of(talk)
        stored = sandbox.kubectl.get(sandbox.resource)
        assert stored["spec"]["user"] == user
        assert user[:6] not in json.dumps([sandbox.pod(), stored["metadata"]["labels"]])
        hashes.add(stored["metadata"]["labels"]["mothership.dev/user-hash"])
    assert len(hashes) == len(users)


async def test_editing_or_deleting_a_profile_leaves_a_live_sandbox_alone(
    converse, sandbox_of, add_profile, sandboxes
):
    agent = add_profile()
    talk = await converse(agent)
    await talk.output("echo kept >file")
    sandbox = await sandbox_of(talk)
    await sandbox.becomes_ready()  # A broker does not wait for that.
    before = sandbox.status()
    changes = {"image": "localhost/Not-A-Name", "directCommands": False}
    sandboxes.patch(f"agentprofile/{agent}", {"spec": changes})
    assert await talk.output("cat file") == "kept\n"
    await (await sandbox_of(await converse(agent))).reaches("Failed", "ImageUnavailable")
    sandboxes("delete", f"agentprofile/{agent}")
    assert await talk.output("cat file") == "kept\n"
    assert sandbox.status() == before
