"""The ports that need no token: the operator's health, the metrics, and the canary."""

import asyncio
import contextlib
import socket
from types import SimpleNamespace

import httpx
import pytest

from mothership import canary, metrics, side_ports
from mothership.jobs.isolation import runtime_answers
from mothership.operator import main
from mothership.operator.canary import find_canary
from tests.operator.samples import SETTINGS

HOSTS = ["127.0.0.1", "[::1]"] if socket.has_dualstack_ipv6() else ["127.0.0.1"]


def free_port():
    with side_ports.listen(0) as listener:
        return listener.getsockname()[1]


async def get(host, port, path, **headers):
    async with httpx.AsyncClient(trust_env=False) as http:
        return await http.get(f"http://{host}:{port}{path}", headers=headers)


@pytest.fixture
async def operator(monkeypatch):
    """The operator's process, with no cluster behind it."""
    started = asyncio.Future()

    @contextlib.asynccontextmanager
    async def no_cluster(_):
        yield SimpleNamespace(versions=lambda _: asyncio.sleep(0))

    async def control(controller, _):
        started.set_result(controller)
        await asyncio.Future()

    monkeypatch.setattr(main.KubeApi, "open", no_cluster)
    monkeypatch.setattr(main, "_control", control)
    ports = {"health_port": free_port(), "metrics_port": free_port()}
    async with asyncio.TaskGroup() as group:
        task = group.create_task(main.run(SETTINGS.model_copy(update=ports)))
        yield SimpleNamespace(controller=await started, **ports)
        task.cancel()


@pytest.fixture
def metrics_port():
    port = free_port()
    with metrics.serving(port):
        yield port


@pytest.mark.parametrize("host", HOSTS)
async def test_the_operator_answers_on_both_families(operator, host, monkeypatch):
    assert "process_cpu" in (await get(host, operator.metrics_port, "/metrics")).text
    assert (await get(host, operator.health_port, "/healthz")).status_code == 200
    monkeypatch.setattr(operator.controller, "stale_watches", lambda: ["pods"])
    stale = await get(host, operator.health_port, "/healthz")
    assert (stale.status_code, stale.text) == (500, "The watch on pods is stale.\n")


async def test_prometheus_gets_the_format_that_it_asks_for(metrics_port):
    accept = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5"
    response = await get("127.0.0.1", metrics_port, "/metrics", accept=accept)
    assert response.headers["content-type"].startswith("application/openmetrics-text")
    assert response.text.endswith("# EOF\n")


async def test_a_long_head_is_refused_and_an_endless_one_is_cut_off(metrics_port):
    assert (await get("127.0.0.1", metrics_port, "/", filler="x" * 20_000)).status_code == 431
    with socket.create_connection(("127.0.0.1", metrics_port)) as connection:
        head = b"GET / HTTP/1.1\r\n" + (b"Filler: " + b"x" * 1000 + b"\r\n") * 50_000
        with pytest.raises(ConnectionError):
            connection.sendall(head)


async def test_what_is_not_http_is_refused(metrics_port):
    reader, writer = await asyncio.open_connection("127.0.0.1", metrics_port)
    with contextlib.closing(writer):
        writer.write(b"\x00 hello\r\n\r\n")
        assert await reader.readline() == b"HTTP/1.1 400 Bad Request\r\n"


async def test_idle_connections_make_way_for_a_scrape(metrics_port, monkeypatch):
    monkeypatch.setattr(side_ports, "CONNECTION_SECONDS", 3600)
    with contextlib.ExitStack() as stack:
        readers = []
        for _ in range(2 * side_ports.MAX_CONNECTIONS):
            reader, writer = await asyncio.open_connection("127.0.0.1", metrics_port)
            stack.callback(writer.close)
            readers.append(reader)
        assert (await get("127.0.0.1", metrics_port, "/metrics")).status_code == 200
        for reader in readers[: side_ports.MAX_CONNECTIONS]:
            assert await asyncio.wait_for(reader.read(), 30) == b""


async def test_an_idle_connection_is_closed(metrics_port, monkeypatch):
    monkeypatch.setattr(side_ports, "CONNECTION_SECONDS", 0.05)
    reader, writer = await asyncio.open_connection("127.0.0.1", metrics_port)
    with contextlib.closing(writer):
        assert await asyncio.wait_for(reader.read(), 30) == b""


async def test_the_canary_replies_on_both_families_beside_a_flood():
    port = free_port()
    with canary.serving(port), contextlib.ExitStack() as flood:
        for _ in range(3 * side_ports.MAX_CONNECTIONS):
            flood.enter_context(socket.create_connection(("127.0.0.1", port)))
        for host in HOSTS:
            assert await find_canary(host.strip("[]"), port) == host.strip("[]")
    assert await find_canary("127.0.0.1", port) is None


@pytest.mark.parametrize("reply", [b"", b"HTTP/1.1 503 Service Unavailable\r\n\r\n"])
async def test_a_sidecar_passes_for_neither_the_canary_nor_a_sandbox(reply):
    def accept(_, writer):
        writer.write(reply)
        writer.close()

    async with await asyncio.start_server(accept, "127.0.0.1", 0) as sidecar:
        address = sidecar.sockets[0].getsockname()
        assert await find_canary(*address) is None
        assert not await runtime_answers(*address)
