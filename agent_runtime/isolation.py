"""The isolation check. Some clusters ignore NetworkPolicy, and some apply it late.

The canary is a second port of the gateway's process, and only the sandbox's egress policy blocks
it. So if the gateway answers and the canary does not, the policy is being enforced. That proves
nothing about other network interfaces, so the pod may have only one.
"""

import asyncio
import contextlib
import fcntl
import http.client
import socket
import struct
import time
from urllib.parse import urlsplit

from agent_runtime.errors import StartError
from agent_runtime.protocol import (
    CANARY_QUESTION,
    CANARY_REPLY,
    HEALTH_PATH,
    ClusterNetwork,
    ExitCode,
)

SILENCE_SECONDS = 0.3
REACHED = "The sandbox can reach the canary."
ATTEMPTS = 3  # So that one lost packet is not mistaken for a policy.
RETRY_SECONDS = 0.1
WATCH_SECONDS = 5.0

UNUSED_PORT = 9  # Not a port of the gateway's Service, so only a proxy would accept it.
REPLY_SECONDS = 2.0
QUESTIONS = 30

# From Linux's netdevice(7). A `struct ifreq` has 40 bytes: a name, and then here the flags.
SIOCGIFFLAGS = 0x8913
IFREQ = struct.Struct("16sH22x")
IFF_UP, IFF_LOOPBACK = 0x1, 0x8


async def wait_until_isolated(
    gateway_url: str, network: ClusterNetwork, *, canary_replies: bool = False
) -> None:
    """Return once the pod is found to be isolated, or raise `StartError` at the deadline.

    `canary_replies` is true if the canary has replied to the operator. A broker of release 0.1.0
    accepts the connection but sends no reply.
    """
    _require_one_interface()
    canary = (network.canary_host, network.canary_port)
    deadline = time.monotonic() + network.deadline_seconds
    while True:
        problem = await _find_problem(gateway_url, canary, canary_replies)
        if problem is None:
            break
        if time.monotonic() > deadline:
            raise problem
        await asyncio.sleep(RETRY_SECONDS)
    _require_one_interface()


async def stay_isolated(
    network: ClusterNetwork, in_use: asyncio.Event, *, canary_replies: bool = False
) -> None:
    """Repeat the check until the sandbox has a user, since a warm one can wait for an hour."""
    canary = (network.canary_host, network.canary_port)
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        if in_use.is_set():
            return
        _require_one_interface()
        if await asyncio.to_thread(_may_reach, canary, SILENCE_SECONDS, canary_replies):
            raise StartError(ExitCode.NETWORK_NOT_ISOLATED, REACHED)


def interfaces_that_are_up() -> list[str]:
    """Name the network interfaces that can send packets out of the pod.

    Addresses and routes do not matter, since any process can bind a socket to an interface that is
    up. The kernel's idle tunnel devices, such as tunl0, are down, and a sandbox cannot change that.
    """
    names = []
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        for _, name in socket.if_nameindex():
            answer = fcntl.ioctl(handle, SIOCGIFFLAGS, IFREQ.pack(name.encode(), 0))
            _, flags = IFREQ.unpack(answer)
            if flags & IFF_UP and not flags & IFF_LOOPBACK:
                names.append(name)
    return names


def _require_one_interface() -> None:
    names = interfaces_that_are_up()
    if len(names) > 1:
        problem = f"The pod has the interfaces {', '.join(names)}. NetworkPolicy covers only one."
        raise StartError(ExitCode.SECOND_INTERFACE, problem)


async def _find_problem(
    gateway_url: str, canary: tuple[str, int], canary_replies: bool
) -> StartError | None:
    unreachable = StartError(ExitCode.GATEWAY_UNREACHABLE, f"{gateway_url} does not answer.")
    began = time.monotonic()
    if not await asyncio.to_thread(answers_ok, gateway_url):
        return unreachable
    # On a slow network, silence has to last longer before it means anything.
    silence = max(SILENCE_SECONDS, 4 * (time.monotonic() - began))
    attempts = [
        asyncio.to_thread(_may_reach, canary, silence, canary_replies) for _ in range(ATTEMPTS)
    ]
    if any(await asyncio.gather(*attempts)):
        return StartError(ExitCode.NETWORK_NOT_ISOLATED, REACHED)
    # A gateway that went down meanwhile would have taken the canary with it.
    return None if await asyncio.to_thread(answers_ok, gateway_url) else unreachable


def answers_ok(url: str, path: str = HEALTH_PATH, seconds: float = 1) -> bool:
    """Say whether the HTTP server at that URL answers a request for the path with status 200."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=seconds)
    with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


def _may_reach(canary: tuple[str, int], seconds: float, canary_replies: bool) -> bool:
    """Say whether the canary may be within reach. Any doubt counts as yes.

    An accepted connection is enough, since a canary can be too busy to reply. The exception is a
    pod in which a service mesh's proxy accepts every connection: there only the reply tells.
    """
    if not _connects(canary, seconds):
        return False
    if not canary_replies:
        return True
    # In the middle of an upgrade some brokers close without a reply, just as a proxy may. Asking
    # many times finds one of those that do reply.
    deadline = time.monotonic() + max(REPLY_SECONDS, seconds)
    for _ in range(QUESTIONS):
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            break
        if _replies(canary, seconds_left):
            return True
    behind_proxy = _connects((canary[0], UNUSED_PORT), seconds)
    return not behind_proxy


def _connects(address: tuple[str, int], seconds: float) -> bool:
    try:
        socket.create_connection(address, timeout=seconds).close()
    except OSError:
        return False
    return True


def _replies(canary: tuple[str, int], seconds: float) -> bool:
    try:
        with socket.create_connection(canary, timeout=seconds) as connection:
            connection.sendall(CANARY_QUESTION)
            with connection.makefile("rb") as stream:
                return stream.read(len(CANARY_REPLY)) == CANARY_REPLY
    except OSError:
        return False
