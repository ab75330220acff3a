"""`KubernetesSandboxes` on the real API server, in a namespace that no broker or operator sees."""

import asyncio
import dataclasses
import socket
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.aio.config import new_client_from_config

from mothership.errors import SandboxFailed, Unavailable
from mothership.operator import manifests
from mothership.operator.reconciler import Reconciler
from mothership.sandboxes import (
    Binding,
    UserToken,
    kube_api,
    new_credentials,
    new_name,
    new_warm_name,
    objects,
)
from mothership.sandboxes.kube_api import KubeApi
from mothership.sandboxes.kubernetes import KubernetesSandboxes
from tests.cluster.kubectl import Kubectl
from tests.cluster.waiting import eventually
from tests.operator.samples import SETTINGS

pytestmark = [pytest.mark.cluster, pytest.mark.independent]

BINDING = Binding("agent", "ana", "conversation")


def in_seconds(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


@pytest.fixture(scope="module")
def scratch(cluster):
    kubectl = Kubectl(cluster, f"test-{uuid.uuid4().hex[:12]}")
    kubectl("create", "namespace", kubectl.namespace)
    spec = {"image": "agent:1", "timeouts": {"idleSeconds": 600}}
    kubectl.apply(objects.PROFILE.manifest({"name": "agent"}, spec=spec))
    yield kubectl
    kubectl("delete", "namespace", kubectl.namespace, "--wait=false")


@pytest.fixture
async def api(cluster, scratch):
    async with await new_client_from_config(str(cluster.kubeconfig)) as client:
        yield KubeApi(client, scratch.namespace)
    # A cancelled watch leaves TLS waiting for the server's goodbye, which this loop would not see.
    for transport in list(asyncio.get_running_loop()._transports.values()):
        transport.abort()
    await asyncio.sleep(0)


@pytest.fixture
async def provider(api):
    async with KubernetesSandboxes(api).watching() as provider:
        yield provider


@pytest.fixture
async def name(provider):
    name = new_name()
    await provider.create(name, BINDING)
    return name


async def add_secret(api, name):
    credentials = new_credentials(name)
    owner = await objects.read_sandbox(api, name)
    await api.create(objects.SECRET, manifests.secret(owner, credentials))
    return credentials


async def test_creating_and_deleting_can_be_repeated(provider, name):
    created = await provider.get(name)
    assert (created.binding, created.phase, created.address) == (BINDING, "Pending", None)
    assert in_seconds(590) < created.expires_at < in_seconds(600)
    await provider.create(name, BINDING)
    assert await provider.get(name) == created
    await eventually(lambda: created in provider.all_seen())
    for _ in range(2):
        await provider.delete(name)
        assert await provider.get(name) is None


@pytest.mark.parametrize(
    ("name", "binding", "cause"),
    [
        ("fine", Binding("absent", "ana", "c"), "ProfileNotFound: .*'absent'"),
        ("fine", Binding("agent", "x" * 1025, "c"), "SandboxRefused: user"),
        ("with.dot", BINDING, "SandboxRefused: .*at most 63"),
    ],
)
async def test_a_refusal_names_its_cause(provider, name, binding, cause):
    with pytest.raises(SandboxFailed, match=cause):
        await provider.create(name, binding)


@pytest.mark.parametrize("odd", ["", "..", "../secrets/x", "x?watch=true", "X" * 300])
async def test_what_cannot_be_a_name_matches_nothing(provider, name, odd):
    assert await provider.get(odd) is None
    assert await provider.credentials(odd) is None
    await provider.delete(odd)
    assert await provider.get(name) is not None


async def test_a_replica_whose_watch_shows_nothing_asks_the_api(provider, api):
    await provider.create(name := new_name(), BINDING)
    blind = KubernetesSandboxes(api)
    assert blind.seen(name) is None
    assert (await blind.get(name)).binding == BINDING
    await provider.delete(name)


async def test_a_sandbox_applied_by_hand_is_not_seen(provider, api, name):
    spec = {"agent": "agent", "user": "ana", "conversation": "c"}
    await api.create(objects.SANDBOX, objects.SANDBOX.manifest({"name": "by-hand"}, spec=spec))
    await add_secret(api, "by-hand")
    assert await provider.get("by-hand") is None
    assert await provider.credentials("by-hand") is None
    await provider.create(later := new_name(), BINDING)
    await eventually(lambda: provider.seen(later))
    assert {each.name for each in provider.all_seen()} & {"by-hand", name} == {name}


async def test_one_that_is_being_deleted_is_gone_though_its_secret_is_not(
    provider, api, scratch, name
):
    credentials = await add_secret(api, name)
    assert await provider.credentials(name) == credentials
    await eventually(lambda: provider.seen(name))
    scratch.patch(f"sbx/{name}", {"metadata": {"finalizers": ["mothership.dev/test"]}})
    try:
        scratch("delete", f"sbx/{name}", "--wait=false")
        assert await provider.get(name) is None
        assert await provider.credentials(name) is None
        await eventually(lambda: provider.seen(name) is None)
        assert scratch.get(f"secret/{name}") is not None
    finally:
        scratch.patch(f"sbx/{name}", {"metadata": {"finalizers": None}})


async def test_of_racing_tokens_the_longest_lasting_is_kept(provider, api, name):
    tokens = [UserToken(f"decoy-{n}", in_seconds(1000 - n)) for n in range(8)]
    assert not await provider.give_user_token(name, tokens[0])
    credentials = await add_secret(api, name)
    assert all(await asyncio.gather(*(provider.give_user_token(name, each) for each in tokens)))
    assert await provider.credentials(name) == dataclasses.replace(
        credentials, user_token=tokens[0]
    )


async def test_of_racing_extensions_the_latest_is_kept(provider, name):
    times = [in_seconds(seconds) for seconds in (900, 2000, 800, 1500, 10, 700, 1000, 1200)]
    await asyncio.gather(*(provider.extend(name, until) for until in times))
    assert (await provider.get(name)).expires_at == max(times)


async def test_an_expired_sandbox_is_not_revived(provider, scratch, name):
    scratch.patch(f"sbx/{name}", {"spec": {"expiresAt": in_seconds(-1).isoformat()}})
    await provider.extend(name, in_seconds(600))
    assert (await provider.get(name)).expired


async def add_member(api, **spec):
    """A warm sandbox, as the operator would leave it."""
    metadata = {"name": (name := new_warm_name()), "labels": {objects.CREATOR_LABEL: objects.POOL}}
    manifest = objects.SANDBOX.manifest(metadata, spec={"agent": "agent", **spec})
    uid = (await api.create(objects.SANDBOX, manifest))["metadata"]["uid"]
    await add_secret(api, name)
    profile = (await api.get(objects.PROFILE, "agent"))["spec"]
    await api.set_status(objects.SANDBOX, name, uid, {"phase": "Ready", "profile": profile})
    return name


async def test_of_racing_claims_one_wins_and_only_its_token_is_written(provider, api):
    name, profile = await add_member(api), (await provider.profiles())["agent"]
    assert await eventually(lambda: provider.offer("agent", profile)) == name
    assert (provider.offer("agent", profile), await provider.get(name)) == (None, None)
    claims = [
        (Binding("agent", f"user-{n}", f"c{n}"), UserToken(f"decoy-{n}", in_seconds(100 + n)))
        for n in range(8)
    ]

    answers = await asyncio.gather(*(provider.claim(name, *each) for each in claims))

    ((binding, token),) = (each for each, won in zip(claims, answers, strict=True) if won)
    claimed = await provider.get(name)
    assert (claimed.binding, (await provider.credentials(name)).user_token) == (binding, token)
    assert in_seconds(590) < claimed.expires_at < in_seconds(600)
    assert await provider.claim(name, binding, None) is None


async def test_a_verdict_on_a_warm_sandbox_does_not_land_on_it_once_claimed(provider, api):
    warm = await objects.read_sandbox(api, await add_member(api))
    await provider.claim(warm.name, BINDING, None)
    failed = warm.status.model_copy(update={"phase": "Failed"})

    with pytest.raises(kube_api.ApiRefusal, match="Conflict"):
        await Reconciler(api, SETTINGS)._write(warm, failed)
    assert (await provider.get(warm.name)).phase == "Ready"


async def test_a_member_that_is_outdated_expired_or_gone_is_not_given_out(provider, api):
    profile = (await provider.profiles())["agent"]
    expired = await add_member(api, expiresAt=in_seconds(-1).isoformat())
    sound = await add_member(api)
    await eventually(lambda: sound in provider._warm.objects)

    assert provider.offer("agent", profile.model_copy(update={"model": "other"})) is None
    assert provider.offer("other", profile) is None
    assert await eventually(lambda: provider.offer("agent", profile)) == sound
    assert provider.offer("agent", profile) is None
    await api.delete(objects.SANDBOX, sound)
    for name in (expired, sound):
        assert await provider.claim(name, BINDING, None) is None


async def test_a_silent_api_server_is_unavailable_and_not_empty(monkeypatch):
    monkeypatch.setattr(kube_api, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"http://127.0.0.1:{silent.getsockname()[1]}"
        direct = Configuration(host, client_session_kwargs={"trust_env": False})
        async with ApiClient(direct) as client:
            with pytest.raises(Unavailable, match="does not answer"):
                await KubernetesSandboxes(KubeApi(client, "sandboxes")).get("one")
