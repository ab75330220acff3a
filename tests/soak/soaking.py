"""Runs the soak: many conversations at once, while pods are killed."""

import asyncio
import contextlib
import random
import time
import uuid
from dataclasses import dataclass, field

import httpx

from mothership.client import Client
from tests.cluster import releases
from tests.cluster.installing import NAMESPACE, RELEASE, SANDBOX_NAMESPACE
from tests.cluster.kubectl import Kubectl
from tests.cluster.pods import pods_of
from tests.cluster.providers import choose_cluster
from tests.soak import conversing
from tests.soak.judging import Story, judge
from tests.soak.killing import Killer
from tests.soak.retrying import persistently
from tests.support.installation import Installation

MEMORY_FROM = 100
MOST_GROWTH = 1.1
CLEAN_UP_SECONDS = 180
SAVED_BYTES = "SELECT DISTINCT key FROM saved_pieces"


@dataclass(frozen=True)
class Plan:
    conversations: int = 500
    users: int = 20
    at_once: int = 20
    kills: bool = True
    seed: int = 1


@dataclass
class Report:
    stories: list[Story] = field(default_factory=list)
    killed: dict[str, set[str]] = field(default_factory=dict)
    faults: dict[str, list[str]] = field(default_factory=dict)
    memory: list[dict[str, float]] = field(default_factory=list)
    """In MB by pod: at the hundredth conversation, and at the last."""

    @property
    def broken(self):
        return {name: cases for name, cases in self.faults.items() if cases}


async def soak(plan, progress=lambda done: None):
    installation, cluster, report = Installation.of_cluster(), choose_cluster(), Report()
    system, sandboxes = Kubectl(cluster, NAMESPACE), Kubectl(cluster, SANDBOX_NAMESPACE)
    killer, stop = Killer(system, sandboxes, random.Random(plan.seed)), asyncio.Event()
    users = [f"soaker-{uuid.uuid4().hex}" for _ in range(plan.users)]
    numbers, there_before = iter(range(plan.conversations)), _remains(system, sandboxes)

    async def work(clients):
        for number in numbers:
            chance = random.Random(f"{plan.seed}/{number}")
            user, stranger = chance.sample(users, 2)
            story = Story(user)
            await conversing.converse(story, clients[user], clients[stranger], number, chance)
            await conversing.delete(clients[user], story.id)
            report.stories.append(story)
            done = len(report.stories)
            progress(done)
            if not plan.kills and done in (MEMORY_FROM, plan.conversations):
                report.memory.append(await asyncio.to_thread(_memory, system))

    async with contextlib.AsyncExitStack() as stack:
        clients = {
            user: Client(installation.url, installation.token(user, 86_400)) for user in users
        }
        for client in clients.values():
            await stack.enter_async_context(client)
        killing = asyncio.create_task(killer.run(stop) if plan.kills else stop.wait())
        try:
            await asyncio.gather(*(work(clients) for _ in range(plan.at_once)))
        finally:
            stop.set()
            await killing
            for component in ("broker", "operator"):
                system.await_rollout(f"{RELEASE}-{component}")
        for client in clients.values():  # A POST whose answer was lost has made one too.
            for conversation in await persistently(client.conversations):
                await conversing.delete(client, conversation.id)

    deadline = time.monotonic() + CLEAN_UP_SECONDS
    while (left := _remains(system, sandboxes) - there_before) and time.monotonic() < deadline:
        await asyncio.sleep(1)
    executions = httpx.get(f"{installation.outside_url}/upstream/executions", timeout=60).json()
    report.killed = dict(killer.killed)
    report.faults = judge(report.stories, executions, killer.killed["sandbox"], sorted(left))
    if len(report.memory) == 2:
        early, final = report.memory
        grown = [pod for pod in final if final[pod] > MOST_GROWTH * early.get(pod, 0)]
        report.faults["processes that grew by over a tenth"] = grown
    return report


def _remains(system, sandboxes):
    blobs = releases.query(system, releases.database_url(), SAVED_BYTES).split()
    return _outside_the_pool(sandboxes) | {f"blob/{key}" for key in blobs}


def _outside_the_pool(sandboxes):
    """Returns every sandbox, pod, Secret and policy that is not part of the warm pool."""
    found = sandboxes.items("sessionsandboxes,pods,secrets,networkpolicies")
    named = {(each["kind"], each["metadata"]["name"]): each for each in found}
    warm = {
        name
        for (kind, name), each in named.items()
        if kind == "SessionSandbox" and "user" not in each["spec"]
    }
    return {f"{kind}/{name}" for kind, name in named if name not in warm}


def _memory(system):
    pods = [pod["metadata"]["name"] for pod in pods_of(system, "broker", "operator")]
    return {pod: system.resident_mb(pod) for pod in pods}
