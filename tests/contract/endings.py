"""The ways in which a conversation's sandbox can end without its user closing it."""

import contextlib
import json
import os
import signal
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from tests.cluster import sleeping
from tests.cluster.installing import NAMESPACE, SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.pods import container_id
from tests.cluster.providers import Cluster, ExternalCluster
from tests.support.processes import Embedded


@dataclass(frozen=True)
class EmbeddedEndings:
    instance: Embedded

    where = "readlink /proc/self/ns/pid"
    """The command that prints what identifies a sandbox from outside."""

    @property
    def all(self):
        return [self.idleness, self.kill]

    async def idleness(self, conversation, sandbox):
        database = self.instance.state / "mothership.db"
        with contextlib.closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            assert connection.execute(sleeping.backdating(conversation)).rowcount == 1

    async def kill(self, conversation, sandbox):
        _kill_namespace(Path(sandbox))


def _kill_namespace(namespace):
    assert namespace != Path("/proc/self/ns/pid").readlink()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "ns" / "pid").readlink() == namespace:
                os.kill(int(process.name), signal.SIGKILL)


@dataclass(frozen=True)
class ClusterEndings:
    cluster: Cluster

    where = "cat /proc/sys/kernel/hostname"

    @property
    def all(self):
        return [self.idleness, self.kill, self.eviction]

    @property
    def sandboxes(self):
        return Kubectl(self.cluster, SANDBOX_NAMESPACE)

    async def idleness(self, conversation, sandbox):
        sleeping.make_idle(Kubectl(self.cluster, NAMESPACE), conversation)

    async def kill(self, conversation, sandbox):
        if isinstance(self.cluster, ExternalCluster):  # The tests have no way into its nodes.
            self.sandboxes("delete", "pod", sandbox, "--grace-period=0", "--force")
        else:
            self.cluster.kill_container(container_id(self.sandboxes.get(f"pod/{sandbox}")))

    async def eviction(self, conversation, sandbox):
        path = f"/api/v1/namespaces/{SANDBOX_NAMESPACE}/pods/{sandbox}/eviction"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": sandbox}}
        self.sandboxes("create", f"--raw={path}", "--filename=-", stdin=json.dumps(eviction))
