"""Gives this machine a URL for a port in the test cluster."""

import contextlib
import socket
import subprocess
import threading
import time
from collections.abc import Iterator

from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import ClusterError


@contextlib.contextmanager
def reach(kubectl: Kubectl, resource: str, port: int) -> Iterator[str]:
    """Yields a URL for the port of `service/NAME` or `pod/NAME`."""
    if kubectl.cluster.routes_to_pods:
        found = kubectl.get(resource)
        address = found["spec"].get("clusterIP") or found["status"]["podIP"]
        yield f"http://{address}:{port}"
    else:
        with forwarded(kubectl, resource, port) as url:
            yield url


@contextlib.contextmanager
def forwarded(kubectl: Kubectl, resource: str, port: int) -> Iterator[str]:
    """Yields the URL of a port-forward, which is restarted whenever its pod ends."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        local = placeholder.getsockname()[1]
    namespace = f"--namespace={kubectl.namespace}"
    command = ("kubectl", namespace, "port-forward", resource, f"{local}:{port}")
    done = threading.Event()

    def keep_forwarding() -> None:
        while not done.wait(0.1):
            silence = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with kubectl.cluster.start(*command, **silence) as process:
                while process.poll() is None and not done.wait(0.1):
                    pass
                process.terminate()

    thread = threading.Thread(target=keep_forwarding)
    thread.start()
    try:
        _await_listener(local, resource)
        yield f"http://127.0.0.1:{local}"
    finally:
        done.set()
        thread.join()


def _await_listener(port: int, resource: str) -> None:
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise ClusterError(f"kubectl could not forward a port to {resource}")
