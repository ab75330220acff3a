import json
import shlex

import pytest

from mothership.errors import Refused
from tests.support.saving import saved

pytestmark = pytest.mark.also_as_root


async def test_a_command_reports_its_exit_code_and_mixed_output(talk):
    result = await talk.command(r"pwd; echo 'é' >&2; printf '\xff\0'; exit 3")
    assert result == {"exit_code": 3, "output": "/workspace\né\n\ufffd\0"}
    assert (await talk.command("kill -9 $$"))["exit_code"] == 137
    assert "null byte" in (await talk.command("echo \0"))["output"]


async def test_a_flood_of_output_keeps_its_start_and_its_end(talk):
    output = await talk.output("echo first; head -c 50000000 /dev/zero | tr '\\0' x; echo last")
    assert output.startswith("first\nxx")
    assert output.endswith("xxlast\n")
    assert f"[{50_000_011 - 30_000} bytes of output left out]" in output
    assert len(output) < 30_100


async def test_a_background_process_outlives_its_command_and_is_reaped(talk):
    pid = int(await talk.output("(while [ ! -e stop ]; do sleep 0.05; done) & echo $!"))
    await talk.output(f"test -e /proc/{pid} && touch stop")
    await talk.output(f"while test -e /proc/{pid}; do sleep 0.05; done")


async def test_commands_can_neither_kill_nor_read_nor_rewrite_the_runtime(talk):
    await talk.output("for signal in $(seq 64); do kill -$signal 1; done; true")
    for path in ("environ", "mem", "maps"):
        assert "Permission denied" in (await talk.command(f"cat /proc/1/{path}"))["output"]
    assert "MOTHERSHIP_LINK_KEY" not in await talk.output("env")
    package = await talk.output("python -c 'import agent_runtime as a; print(a.__path__[0])'")
    assert (await talk.command(f"touch {package.strip()}/planted.py"))["exit_code"] == 1


async def test_commands_have_no_privilege_and_write_only_to_their_own_folders(talk):
    lines = await talk.output("grep -E '^(Uid|Cap|NoNewPrivs)' /proc/self/status")
    status = dict(line.split(":\t") for line in lines.splitlines())
    assert "0" not in status["Uid"].split()
    assert int(status["CapEff"], 16) == int(status["CapBnd"], 16) == 0
    assert status["NoNewPrivs"] == "1"
    writable = await talk.output(
        "for d in / /etc /usr /agent /opt /workspace /tmp $HOME; do"
        " touch $d/probe 2>/dev/null && echo $d; done; true"
    )
    assert writable.split() == ["/workspace", "/tmp", "/home/agent"]


async def test_a_full_disk_is_an_error_that_the_conversation_survives(talk):
    result = await talk.command("head -c 600M /dev/zero > big")
    assert "No space left on device" in result["output"]
    with pytest.raises(Refused, match="no room") as refusal:
        await talk.client.write_file(talk.id, "more", bytes(1 << 20))
    assert refusal.value.status == 413
    await saved(talk)  # A deleted file keeps its room until a save has read its chunk.
    assert await talk.output("rm big; echo again > small; ls -A") == "small\n"


async def test_two_sandboxes_of_one_user_share_nothing(installation):
    async with installation.talk("twice") as one, installation.talk("twice") as two:
        await one.output("touch mine /tmp/mine ~/mine /dev/shm/mine; sleep 601 &>/dev/null &")
        look = (
            "ls mine /tmp/mine ~/mine /dev/shm/mine 2>/dev/null; grep -la '60[1]' /proc/*/cmdline"
        )
        assert len((await one.command(look))["output"].split()) == 5
        assert (await two.command(look))["output"] == ""


async def test_the_gateway_lets_through_only_what_the_profile_lists(talk):
    status, body = await talk.request("POST", "/upstreams/directory/echo/a?q=1", body="ping")
    assert (status, json.loads(body)["body"]) == (200, "ping")
    assert (await talk.request("DELETE", "/upstreams/directory/echo"))[0] == 403
    assert (await talk.request("GET", "/upstreams/directory/admin"))[0] == 403
    assert (await talk.request("GET", "/upstreams/directory/echo/../admin"))[0] == 400
    assert (await talk.request("GET", "/upstreams/other/echo"))[0] == 404
    assert (await talk.request("GET", "/model/v1/files"))[0] == 404


async def test_the_kernels_keyrings_are_out_of_reach(talk):
    look_up = (
        "import ctypes, os; libc = ctypes.CDLL(None, use_errno=True);"
        "keyctl = {'x86_64': 250, 'aarch64': 219}[os.uname().machine];"
        "print(libc.syscall(keyctl, 0, -4, 0), os.strerror(ctypes.get_errno()))"
    )
    assert (
        await talk.output(shlex.join(["python", "-c", look_up])) == "-1 Operation not permitted\n"
    )
