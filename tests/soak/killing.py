"""Sends SIGKILL to a broker, the operator or a user's sandbox."""

import asyncio
import contextlib
import random
from collections import defaultdict
from dataclasses import dataclass, field

from tests.cluster.kubectl import Kubectl
from tests.cluster.pods import container_id, container_of, pods_of
from tests.cluster.providers import ClusterError
from tests.soak.judging import USER

KINDS = "broker", "operator", "sandbox"


@dataclass
class Killer:
    system: Kubectl
    sandboxes: Kubectl
    chance: random.Random
    killed: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    async def run(self, stop: asyncio.Event):
        """Kills one of each kind in a random order, again and again, until `stop` is set."""
        while True:
            for kind in self.chance.sample(KINDS, len(KINDS)):
                await asyncio.sleep(self.chance.uniform(1, 5))
                if stop.is_set():
                    return
                await asyncio.to_thread(self._kill, kind)

    def _kill(self, kind):
        """Kills one pod of a kind, unless that kind is still recovering. So one broker serves."""
        if kind == "sandbox":
            claimed = self.sandboxes.items("sessionsandboxes")
            names = {
                s["metadata"]["name"] for s in claimed if USER.match(s["spec"].get("user", ""))
            }
            pods = [pod for pod in self.sandboxes.items("pods") if pod["metadata"]["name"] in names]
            victims = [pod for pod in pods if "running" in container_of(pod).get("state", {})]
        else:
            pods = pods_of(self.system, kind)
            ready = [pod for pod in pods if container_of(pod).get("ready")]
            victims = ready if len(ready) == (2 if kind == "broker" else 1) else []
        if not victims:
            return
        pod = self.chance.choice(victims)
        name = pod["metadata"]["name"]
        with contextlib.suppress(ClusterError):  # A sandbox may have ended meanwhile.
            self.system.cluster.kill_container(container_id(pod))
            self.killed[kind].add(name)
        if kind != "sandbox":  # The kubelet would wait ever longer to restart its container.
            self.system("delete", "pod", name, "--wait=false", "--grace-period=1")
