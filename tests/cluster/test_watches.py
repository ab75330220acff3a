"""A watch can go silent with its connection still open."""

import contextlib

import httpx
import pytest

from tests.cluster.pods import pods_of
from tests.cluster.providers import NativeCluster
from tests.cluster.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.disrupts_release]

HEALTH_PORT = 8080
ESTABLISHED_TO_443 = ":01BB 01 "
BLACK_HOLE = """
table ip silenced {{
  chain output {{
    type filter hook output priority 0
    ip daddr {address} tcp dport {{ {ports} }} drop
  }}
}}
"""


@contextlib.contextmanager
def silenced(system, pod):
    """Drops what the API server sends on the pod's present connections. New ones still work."""
    sockets = system("exec", pod["metadata"]["name"], "--", "cat", "/proc/net/tcp").splitlines()
    local = (line.split()[1] for line in sockets if ESTABLISHED_TO_443 in line)
    ports = ", ".join(str(int(each.partition(":")[2], 16)) for each in local)
    rules = BLACK_HOLE.format(address=pod["status"]["podIP"], ports=ports)
    system.cluster.run("nft", "--file=-", stdin=rules).check_returncode()
    try:
        yield
    finally:
        system.cluster.run("nft", "delete table ip silenced").check_returncode()


async def test_a_silent_watch_fails_the_probe_while_audits_keep_sandboxes_starting(
    cluster, system, add_sandbox
):
    if not isinstance(cluster, NativeCluster):
        pytest.skip("only the native node lets the tests drop packets")
    (operator,) = pods_of(system, "operator")

    def health():
        with contextlib.suppress(httpx.TransportError):  # The kubelet may be restarting it.
            url = f"http://{operator['status']['podIP']}:{HEALTH_PORT}/healthz"
            return httpx.get(url, trust_env=False).status_code

    # kopf itself reopens a watch that has had no event for 70 s. Fresh events restart that clock.
    await add_sandbox().becomes_ready()
    assert health() == 200
    with silenced(system, operator):
        sandbox = add_sandbox()
        await eventually(lambda: health() == 500)
        await sandbox.becomes_ready()
        assert health() == 500
    await eventually(lambda: health() == 200)
