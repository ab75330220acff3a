"""What only embedded mode has to promise: the sandbox shares a machine with its user."""

import contextlib
import os
import shlex
import signal
import socket
import sys
import sysconfig
import uuid
from pathlib import Path

import pytest

from mothership.embedded import bubblewrap
from tests.support import processes
from tests.support.processes import MODEL_KEY, ROOT
from tests.support.rig import open_rig
from tests.support.talking import Talk, eventually


@pytest.fixture(
    params=[pytest.param("embedded_as_root", marks=pytest.mark.slow), "embedded_as_user"]
)
def embedded(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
async def talk(embedded):
    async with embedded.talk() as talk:
        yield talk


def test_the_ordinary_users_instance_really_is_one(embedded_as_user):
    assert (embedded_as_user.state / "mothership.db").stat().st_uid != 0


async def test_a_sandbox_sees_neither_the_state_folder_nor_the_users_files(embedded, talk):
    for path in (embedded.state / "signing-key.pem", ROOT / "pyproject.toml", Path("/etc/shadow")):
        assert path.exists()
        assert "No such file" in (await talk.command(f"cat {path} /proc/1/root{path}"))["output"]
    await talk.output("touch /tmp/signing-key.pem")
    search = (
        "find / -path /proc -prune -o -name signing-key.pem -print -o -name mothership.db -print"
    )
    assert (await talk.command(f"{search} 2>/dev/null"))["output"] == "/tmp/signing-key.pem\n"


async def test_neither_the_model_key_nor_the_users_token_is_in_a_sandbox(talk):
    everything = await talk.output(
        "DECOY=planted sh -c 'cat /proc/*/environ /proc/*/cmdline; true'"
    )
    assert "DECOY=planted" in everything
    assert MODEL_KEY not in everything
    assert talk.client.token not in everything


async def test_a_sandbox_cannot_write_to_the_host(talk):
    site_packages = Path(sysconfig.get_path("purelib"))
    targets = [
        "/usr",
        "/agent",
        "/opt/python/0/agent_runtime",
        "/opt/python/1",
        f"{sys.base_prefix}/lib",
    ]
    for target in targets:
        remount = (
            f"mount -o remount,bind,rw {target}; unshare -rm mount -o remount,bind,rw {target}"
        )
        result = await talk.command(f"{remount}; touch {target}/planted")
        assert result["output"].endswith("Read-only file system\n"), result
    assert not (site_packages / "planted").exists()
    assert "Read-only" in (await talk.command("echo 1 > /proc/self/oom_score_adj"))["output"]
    assert "not permitted" in (await talk.command("chmod 666 /dev/null"))["output"]


async def test_a_sandbox_reaches_nothing_on_the_host_but_the_gateway(talk):
    def connect(family, address):
        code = f"import socket; socket.socket({int(family)}).connect({address!r})"
        return talk.command(shlex.join(["python", "-c", code]))

    abstract = f"\0mothership-decoy-{os.getpid()}"
    with (
        socket.create_server(("127.0.0.1", 0)) as decoy,
        socket.create_server(abstract, family=socket.AF_UNIX),
    ):
        assert "refused" in (await connect(socket.AF_INET, decoy.getsockname()))["output"]
        assert "refused" in (await connect(socket.AF_UNIX, abstract))["output"]
    assert (await talk.request("GET", "/healthz"))[0] == 200


async def test_a_state_folder_inside_a_mounted_one_is_covered(tmp_path, monkeypatch):
    library = tmp_path / "library"
    (library / "state").mkdir(parents=True)
    (library / "state" / "signing-key.pem").touch()
    (library / "visible").touch()
    libraries = bubblewrap._libraries
    monkeypatch.setattr(bubblewrap, "_libraries", lambda layout: [library, *libraries(layout)])
    async with open_rig(library, f"sqlite:///{tmp_path}/db") as rig:
        async with (await rig.broker()).talk() as talk:
            found = await talk.output("find /opt/python/1 -name visible -o -name '*.pem'")
    assert found == "/opt/python/1/visible\n"


def processes_with(text):
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [command] if text.encode() in command.read_bytes() else []
    return found


@contextlib.asynccontextmanager
async def process_that_must_end(embedded):
    """Leaves a detached process in a new conversation, and waits for its end after the block."""
    seconds = f"600.{uuid.uuid4().int % 10**9}"

    async def none_left():
        return not processes_with(seconds)

    async with embedded.client() as client:
        conversation = await client.create("shippy")
        async with client.chat(conversation.id) as chat:
            await Talk(client, conversation.id, chat).output(f"setsid -f sleep {seconds}")
        assert processes_with(seconds)
        yield client, conversation.id
        await eventually(none_left)


async def test_no_process_outlives_a_close(embedded):
    async with process_that_must_end(embedded) as (client, conversation):
        await client.close(conversation)


@pytest.mark.slow
@pytest.mark.parametrize("drop_root", sorted({False, os.geteuid() == 0}))
async def test_no_process_outlives_a_killed_instance(drop_root):
    with processes.embedded(drop_root=drop_root) as embedded:
        async with process_that_must_end(embedded):
            os.killpg(embedded.process.pid, signal.SIGKILL)
