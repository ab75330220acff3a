import contextlib
import json
import os
import uuid

import pytest

from tests.chart.rendering import objects_of
from tests.cluster import installing, releases, scheduling
from tests.cluster.installing import CHART, NAMESPACE, SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import Cluster, choose_cluster
from tests.cluster.providers.base import RUN_MARKER
from tests.cluster.sandbox import Sandbox
from tests.cluster.waiting import eventually
from tests.support.installation import Installation

API_VERSION = "mothership.dev/v1alpha1"


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in scheduling.MARKS.items():
        config.addinivalue_line("markers", f"{name}: a cluster test that {meaning}")
    if RUN_MARKER in os.environ:
        config.pluginmanager.register(scheduling.Scheduler())


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    reason = "needs the test cluster: `make cluster-up`, then `tests/cluster/run pytest -m cluster`"
    for item in items:
        if not item.get_closest_marker("cluster"):
            continue
        if RUN_MARKER not in os.environ:
            item.add_marker(pytest.mark.skip(reason=reason))
        elif not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(900))


@pytest.fixture(scope="session")
def cluster() -> Cluster:
    return choose_cluster()


@pytest.fixture
def system(cluster) -> Kubectl:
    return Kubectl(cluster, NAMESPACE)


@pytest.fixture
def sandboxes(cluster) -> Kubectl:
    return Kubectl(cluster, SANDBOX_NAMESPACE)


@pytest.fixture
def installation() -> Installation:
    return Installation.of_cluster()


@pytest.fixture
def model(installation):
    return installation.model


@pytest.fixture
def create():
    """Creates an object for the length of the test, and returns its name."""
    with contextlib.ExitStack() as cleanup:

        def create(kubectl, api_version, kind, name=None, **fields):
            name = name or f"test-{uuid.uuid4().hex[:12]}"
            manifest = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}
            kubectl("create", "--filename=-", stdin=json.dumps({**manifest, **fields}))
            cleanup.callback(kubectl, "delete", kind, name, "--ignore-not-found")
            return name

        yield create


@pytest.fixture
def add_profile(create, sandboxes):
    """Adds a profile like shippy, but with these fields. Returns its name.

    It has no pool: a new profile has no warm sandbox yet anyway, so a pool would only start two
    more pods beside the test's. Give `warmPool={}` for the default pool.
    """

    def add_profile(**changes):
        spec = sandboxes.get("agentprofile/shippy")["spec"] | {"warmPool": {"size": 0}} | changes
        return create(sandboxes, API_VERSION, "AgentProfile", spec=spec)

    return add_profile


@pytest.fixture
def add_sandbox(create, sandboxes):
    """Applies a SessionSandbox by hand."""

    def add_sandbox(agent="shippy", name=None, **spec):
        name = create(sandboxes, API_VERSION, "SessionSandbox", name, spec={"agent": agent, **spec})
        return Sandbox(sandboxes, name)

    return add_sandbox


@pytest.fixture
def add_policy(create):
    def add_policy(kubectl, **spec):
        return create(kubectl, "networking.k8s.io/v1", "NetworkPolicy", spec=spec)

    return add_policy


@pytest.fixture
def apply_template(system):
    """Creates the maritime subchart's objects for the test, from these values for `skylight`."""
    with contextlib.ExitStack() as cleanup:

        def apply_template(release, **skylight):
            values = installing.installed_values(system)
            values["skylight"] = {"image": values["skylight"]["image"], **skylight}
            values["priorityClass"] = {"create": False}  # It is in another template.
            command = ("template", release, str(CHART), "--show-only=templates/skylight.yaml")
            text = installing.helm(system, *command, "--values=-", stdin=json.dumps(values))
            cleanup.callback(system, "delete", "--filename=-", "--ignore-not-found", stdin=text)
            system("create", "--filename=-", stdin=text)
            return {each["kind"]: each["metadata"]["name"] for each in objects_of(text)}

        yield apply_template


@pytest.fixture
def add_volume(system):
    """Makes room for one more PersistentVolumeClaim."""
    return lambda: releases.add_volume(system)


@pytest.fixture
async def converse(installation):
    """Starts a conversation, by default a new user's, and deletes it after the test."""
    async with contextlib.AsyncExitStack() as cleanup:

        async def converse(agent="shippy", user=None, *, claims=None):
            return await cleanup.enter_async_context(installation.talk(user, agent, claims=claims))

        yield converse


@pytest.fixture
def sandbox_of(sandboxes):
    """Finds a conversation's one sandbox."""

    async def sandbox_of(talk):
        def look():
            found = sandboxes.items("sessionsandboxes")
            return [each for each in found if each["spec"].get("conversation") == talk.id]

        (only,) = await eventually(look)
        return Sandbox(sandboxes, only["metadata"]["name"])

    return sandbox_of
