"""The pod's restrictions and limits, as its own commands meet them."""

import re

import pytest

pytestmark = pytest.mark.cluster

MEBIBYTE = 1 << 20


async def test_commands_have_no_privileges(converse):
    talk = await converse()
    lines = (await talk.output("cat /proc/self/status")).splitlines()
    status = {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}
    assert await talk.output("id -u; id -un") == "10001\nagent\n"
    assert int(status["CapEff"], 16) == int(status["CapBnd"], 16) == 0
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert await talk.output("""awk '$2 == "/" {print substr($4, 1, 3)}' /proc/mounts""") == "ro,\n"
    assert "serviceaccount" not in await talk.output("cat /proc/mounts")
    assert await talk.output("cat /etc/resolv.conf") == "nameserver 127.0.0.1\n"


async def test_commands_are_not_told_of_the_services_beside_them(
    create, sandboxes, add_profile, converse
):
    """By default, the kubelet writes variables for each Service of a pod's own namespace."""
    create(sandboxes, "v1", "Service", spec={"ports": [{"port": 80}]})
    talk = await converse(add_profile())  # A warm pod would be older than the Service.

    names = re.findall(r"^(\w+_SERVICE_HOST)=", await talk.output("env"), re.MULTILINE)

    # The API server's own is always written, which shows that a command would see the others.
    assert names == ["KUBERNETES_SERVICE_HOST"]


async def test_only_memory_can_be_written_to(converse):
    talk = await converse()
    writable = "find / -path /proc -prune -o -type d,f -writable -prune -print 2>/dev/null; true"
    places = set((await talk.output(writable)).split())
    assert places == {"/workspace", "/home/agent", "/tmp", "/dev/shm", "/dev/mqueue"}
    kinds = await talk.output("stat --file-system --format=%T /workspace /home/agent /tmp /dev/shm")
    assert kinds.split() == ["tmpfs"] * 4


async def test_the_runtime_is_the_first_process_and_survives_its_commands(converse):
    talk = await converse()
    assert await talk.output(r"tr '\0' ' ' </proc/1/cmdline") == "python -I -m agent_runtime "
    await talk.output("kill -TERM 1; kill -KILL 1; echo kept >file")
    assert await talk.output("cat file") == "kept\n"


async def test_the_image_holds_the_agent_and_none_of_the_platform(converse):
    talk = await converse()
    names = ["agent_runtime", "anthropic", "mothership", "kubernetes", "fastapi"]
    program = f"from importlib.util import find_spec; print(*filter(find_spec, {names}))"
    assert await talk.output(f'python -c "{program}"') == "agent_runtime anthropic\n"
    folder = ["SOUL.md", "bin", "lib", "prompt-skills.txt", "requirements.txt", "skills"]
    assert (await talk.output("ls /agent")).split() == folder
    assert await talk.output("ls /opt/mothership/agent_runtime/__pycache__/connection.*.pyc")


async def test_the_profiles_limits_hold(converse, add_profile):
    talk = await converse(add_profile(resources={"cpu": 1, "memory": "256Mi", "disk": "16Mi"}))

    async def limit(*files):
        """cgroup v2 and v1 name their files differently."""
        return (await talk.output(f"cd /sys/fs/cgroup; cat {' '.join(files)} 2>&-; true")).split()[
            0
        ]

    assert int(await limit("memory.max", "memory/memory.limit_in_bytes")) == 272 * MEBIBYTE
    assert await limit("cpu.max", "cpu/cpu.cfs_quota_us") == "100000"
    await talk.output("head -c 10M /dev/zero >/tmp/first")
    assert "No space left" in await talk.output("! head -c 10M /dev/zero >second")
    await talk.output("rm /tmp/first && head -c 10M /dev/zero >second")
