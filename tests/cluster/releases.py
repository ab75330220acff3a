"""Installs further releases beside the test release, each with a database of its own."""

import asyncio
import contextlib
import dataclasses
import tempfile
import uuid
from pathlib import Path

import httpx

from tests.cluster import installing
from tests.cluster.installing import API_PORT, DATABASE_PASSWORD, NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.pods import COMPONENT_LABEL
from tests.cluster.providers import NativeCluster, native
from tests.cluster.reaching import reach
from tests.cluster.sandbox import Sandbox
from tests.cluster.waiting import eventually

# The scheduler counts requests, and one small node has to hold several releases at once.
SMALL_REQUEST = {"resources": {"requests": {"cpu": "10m"}}}


def small_values(system, **changes):
    """Returns the test release's values, but with one broker on SQLite and no maritime API."""
    values = installing.installed_values(system)
    values |= {
        "database": {},
        "broker": {},
        "skylight": {"enabled": False},
        "profiles": {"shippy": values["profiles"]["shippy"]},
        **changes,
    }
    for part in ("broker", "operator", "jobs", "skylight"):
        values[part] = SMALL_REQUEST | values.get(part, {})
    return values


@contextlib.contextmanager
def installed(system, name, values, *options):
    """Installs a release, and yields kubectl for its sandbox namespace. Removes its volumes too."""
    try:
        installing.install_release(system, name, values, "--skip-crds", *options)
        yield Kubectl(system.cluster, f"{NAMESPACE}-{name}-sandboxes")
    finally:
        installing.helm(system, "uninstall", name, "--ignore-not-found", "--wait")
        own = f"--selector={installing.INSTANCE_LABEL}={name}"
        system("delete", "pods,persistentvolumeclaims", own)


def add_volume(system):
    """Adds a volume for one claim, since the native node has no provisioner.

    Another test's claim may take it, and leave its own volume to this test. So no test deletes a
    volume: they go with the node.
    """
    if not isinstance(system.cluster, NativeCluster):
        return
    folder = Path(tempfile.mkdtemp(prefix="volume-", dir=native.STATE / "run"))
    folder.chmod(0o777)
    spec = {
        "capacity": {"storage": "10Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": str(folder)},
    }
    metadata = {"name": f"test-{uuid.uuid4().hex[:12]}"}
    system.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}
    )


async def helm_test(system, name, its_sandboxes):
    """Runs `helm test`, checks that it leaves nothing, and returns its exit code and output."""
    command = ("helm", "test", name, f"--namespace={NAMESPACE}")
    done = await asyncio.to_thread(system.cluster.run, *command)
    own = f"--selector={installing.INSTANCE_LABEL}={name},{COMPONENT_LABEL}=test"
    assert system.items("pods", own) == []
    sandbox = Sandbox(its_sandboxes, "helm-test")
    assert "sessionsandbox" not in sandbox.remains()
    await sandbox.vanishes()
    return done.returncode, done.stdout + done.stderr


@contextlib.asynccontextmanager
async def serving(system, installation, name):
    """Waits until the release's Service leads to a broker, and yields it as an `Installation`."""
    with reach(system, f"service/{name}", API_PORT) as url:

        def answers():
            with contextlib.suppress(httpx.TransportError):
                return httpx.get(f"{url}/readyz", timeout=2, trust_env=False).is_success

        await eventually(answers)
        yield dataclasses.replace(installation, url=url)


def query(system, url, statement):
    return system("exec", "deployment/postgresql", "--", "psql", url, "-Atc", statement)


def database_url(name="postgres", host=f"postgresql.{NAMESPACE}.svc"):
    return f"postgresql://postgres:{DATABASE_PASSWORD}@{host}/{name}"


@contextlib.contextmanager
def new_database(system):
    """Creates a database on the test release's PostgreSQL, and yields its name."""
    name = f"test_{uuid.uuid4().hex}"
    query(system, database_url(), f"CREATE DATABASE {name}")
    try:
        yield name
    finally:
        query(system, database_url(), f"DROP DATABASE {name} WITH (FORCE)")
