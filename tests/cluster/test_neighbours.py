"""Commands that take too much. Each is bounded, at a little more than the limit that it meets."""

import json
import shlex

import pytest

from agent_runtime.protocol import RUNTIME_PORT
from agent_runtime.watchdog import MAX_TASKS
from tests.cluster.waiting import eventually
from tests.support.guarantees import RAN_ONCE, Witness
from tests.support.model import call, say
from tests.support.saving import saved

pytestmark = pytest.mark.cluster

RESOURCES = {
    "cpu": 1,
    "cpuRequest": "10m",
    "memory": "384Mi",
    "memoryRequest": "64Mi",
    "disk": "32Mi",
}
LIMIT_MIB = 416
READ = "cd /sys/fs/cgroup; cat {} 2>&-; true"
OOM_KILLS = "cd /sys/fs/cgroup; grep -h '^oom_kill ' memory.events memory/*.oom_control 2>&-; true"
# 511 processes at most. Each spins for a while, which leaves the runtime little of the pod's CPU.
DOUBLING = """
f() { if (($1)); then f $(($1 - 1)) & f $(($1 - 1)) & fi; while ((SECONDS < 60)); do :; done; }
f 8"""


def python(program):
    return shlex.join(["python", "-c", program])


def eat(*, pause):
    steps = LIMIT_MIB // 4 + 8
    bite = f"time.sleep({pause}) or b'x' * (4 << 20)"
    return python(f"import time; held = [{bite} for _ in range({steps})]; time.sleep(60)")


def swarm(start):
    """Many processes, each smaller than the runtime, that take too much only together."""
    child = f"if not os.fork(): {start}; held = b'x' * (8 << 20); time.sleep(60); os._exit(0)"
    forks = f"for _ in range({LIMIT_MIB // 8}):\n time.sleep(0.04)\n {child}"
    return python(f"import os, time\n{forks}\ntime.sleep(60)")


def crowd(start):
    """The pod's own limit on processes is higher, so it is the runtime that has to act."""
    return python(
        f"import os, threading, time\nfor _ in range({MAX_TASKS + 20}): {start}\ntime.sleep(60)"
    )


@pytest.fixture
async def greedy(converse, add_profile, sandbox_of, pids_limit):
    """A conversation whose pod is known to have limits of its own, and to reserve less."""
    talk = await converse(add_profile(resources=RESOURCES))
    user = Witness(talk)
    limit = await user.output(READ.format("memory.max memory/memory.limit_in_bytes"))
    assert int(limit) == LIMIT_MIB << 20
    (container,) = (await sandbox_of(talk)).pod()["spec"]["containers"]
    assert container["resources"]["requests"]["memory"] == RESOURCES["memoryRequest"]
    return user


@pytest.fixture
def pids_limit(system):
    node = system.items("nodes")[0]["metadata"]["name"]
    config = json.loads(system("get", f"--raw=/api/v1/nodes/{node}/proxy/configz"))
    if (limit := config["kubeletconfig"]["podPidsLimit"]) <= MAX_TASKS + 50:
        pytest.skip(f"the node's podPidsLimit is {limit}: unset, or too near the runtime's own")


async def test_each_excess_is_named_and_neither_its_sandbox_nor_a_neighbour_suffers(
    greedy, converse, add_profile, sandbox_of, model
):
    neighbour = Witness(await converse(add_profile(timeouts={"commandSeconds": 600})))
    await neighbour.hold()
    await greedy.output("echo kept >file; sleep 600 >/dev/null & echo $! >bystander")

    async def is_stopped(command, cause):
        (result,) = (await greedy.ask(f"!{command}")).results
        assert result["exit_code"] != 0
        assert cause in result["output"][-300:]
        await saved(greedy.talk)  # A deleted file keeps its room until a save has read its chunk.
        assert await greedy.output("rm -f big; cat file") == "kept\n"
        assert await neighbour.talk.client.read_file(neighbour.talk.id, "count") == b"ran\n"

    out_of_memory = f"[out of memory: the sandbox has {LIMIT_MIB} MiB"
    await is_stopped(eat(pause=0.02), out_of_memory)
    # The kernel had no part in that. On cgroup v2 it would have taken the whole sandbox.
    assert await greedy.output(OOM_KILLS) == "oom_kill 0\n"
    await is_stopped("head -c 40M /dev/zero >big 2>&-", "[the disk is full: the sandbox has 32 MiB")
    await is_stopped("head -c 300M /dev/zero", "[stopped after the limit of 256 MiB of output]")
    await greedy.output("kill -0 $(cat bystander)")

    too_many = f"[too many processes: a sandbox may have {MAX_TASKS} at most"
    escaping = "os.posix_spawnp('sleep', ['sleep', '60'], {}, setsid=True)"
    for start in (escaping, "threading.Thread(target=time.sleep, args=[60]).start()"):
        await is_stopped(crowd(start), too_many)
        assert int(await greedy.output(READ.format("pids.current pids/pids.current"))) < 20
    await is_stopped(DOUBLING, too_many)

    # With so small a request, the kernel would take the runtime before any of these.
    await greedy.output("until [ $(nice) = 19 ]; do sleep 0.1; done")
    await is_stopped(swarm("pass"), "The command that used the most was stopped")
    await is_stopped(swarm("os.setsid()"), "Many commands shared it, so all were stopped")

    # The model is told as much as the user, and can go on.
    run = await greedy.ask(await model.script(call("shell", command=eat(pause=0.02)), say("Less.")))
    assert (run.outcome, run.text) == ("success", "Less.")
    assert out_of_memory in run.results[0]["output"]

    assert (await neighbour.release()).results == RAN_ONCE
    await neighbour.verify()
    await greedy.verify()
    sandbox = await sandbox_of(greedy.talk)
    lines = map(json.loads, sandbox.kubectl("logs", sandbox.name).splitlines())
    reached = [line["limit"] for line in lines if line["event"] == "limit reached"]
    assert reached == ["memory", *["processes"] * 3, *["memory"] * 3]


async def test_memory_that_goes_at_once_or_in_the_background_is_named_too(greedy):
    await greedy.output(f"{eat(pause=0.02)} >/dev/null 2>&1 & echo $! >pid")
    assert "[out of memory" in await greedy.output("while kill -0 $(cat pid); do sleep 0.1; done")

    # The kernel may be first here. On cgroup v2 the sandbox then goes, and that is named.
    run = await greedy.ask(f"!{eat(pause=0)}")
    if run.outcome == "success":
        assert "[out of memory" in run.results[0]["output"]
    else:
        assert "OutOfMemory" in run.last["message"]
    assert await greedy.output("echo on") == "on\n"
    await greedy.verify()


async def test_the_pods_log_follows_each_run_and_no_command_can_write_to_it(
    converse, sandbox_of, model
):
    secret, talk = "cormorant", await converse()
    provoke = python(
        "import socket\n"
        f"for text in ('{secret} / HTTP/1.1', 'GET / {secret}'):\n"
        f"    link = socket.create_connection(('localhost', {RUNTIME_PORT}))\n"
        "    link.sendall(text.encode() + b'\\r\\n\\r\\n'); link.recv(100)"
    )
    attempts = f"for to in /proc/1/fd/1 /proc/1/fd/2 /dev/stderr; do echo {secret} >$to; done"
    assert (await talk.output(f"{attempts}; {provoke}")).count("Permission denied") == 2
    await talk.ask(f"{secret} {await model.script(say(secret))}")
    sandbox = await sandbox_of(talk)

    def log():
        text = sandbox.kubectl("logs", sandbox.name)
        return text.count("run ended") == 2 and text

    text = await eventually(log)
    lines = [json.loads(line) for line in text.splitlines()]
    stored = await talk.client.events(talk.id)
    first, second = (entry.seq for entry in stored if entry.event.type == "RUN_STARTED")
    assert [(e["event"], e["run"], e.get("outcome")) for e in lines if e["level"] == "info"] == [
        ("run started", first, None),
        ("run ended", first, "success"),
        ("run started", second, None),
        ("run ended", second, "success"),
    ]
    for private in (secret, sandbox.secret("sandbox-token"), sandbox.secret("link-key")):
        assert private not in text
