"""The node that node.sh starts, for machines without a Docker engine."""

import atexit
import contextlib
import functools
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence

import httpx

from tests.cluster.enforcer.nftables import switch_script
from tests.cluster.providers import buildah
from tests.cluster.providers.base import RUN_MARKER, Cluster
from tests.cluster.providers.building import Recipe
from tests.cluster.providers.exporting import export
from tests.cluster.providers.host import (
    CACHE,
    EQUIPMENT,
    ClusterError,
    announce,
    call,
    complaint,
    in_parallel,
    locked,
)
from tests.cluster.providers.tools import HELM, NODE_SERVERS, install_apt_packages

API_URL = "https://10.99.0.1:6443"  # The address that node.sh gives the node.
STATE = CACHE / "node"
APT_PACKAGES = (
    "buildah",
    "catatonit",
    "conntrack",
    "containerd",
    "containernetworking-plugins",
    "iproute2",
    "iptables",
    "mmdebstrap",
    "nftables",
    "openssl",
    "procps",
)


class NativeCluster(Cluster):
    """Commands run inside the node's network: they reach pods and Services, and nothing else."""

    name = "native"
    kubeconfig = STATE / "run" / "kubeconfig"
    tools = (NODE_SERVERS, HELM)
    can_switch_enforcement = True
    routes_to_pods = True

    def obstacle(self) -> str | None:
        if shutil.which("apt-get"):
            reason = complaint(*_node("check")) or super().obstacle()
        else:
            reason = "the native node needs Linux with apt"
        return reason and f"no Docker engine answers, and {reason}"

    def install_tools(self) -> None:
        super().install_tools()
        install_apt_packages(*APT_PACKAGES)

    def up(self) -> None:
        """Makes the base image while the tools are downloaded and the node starts."""

        def make_base_image() -> None:
            if not self.obstacle():  # The other thread reports it.
                install_apt_packages(*APT_PACKAGES)
                buildah.base_image()

        in_parallel(super().up, make_base_image)

    def api_client(self) -> httpx.Client | None:
        return _api_client() if self._is_inside() else None

    def outage(self) -> str | None:
        return complaint(*_node("status"))

    def down(self) -> None:
        if STATE.exists():
            call(*_node("down"))

    def set_enforcement(self, enforcing: bool) -> None:
        call(*_node("in"), "nft", switch_script(enforcing))

    def kill_container(self, container_id: str) -> None:
        call(*_node("ctr"), "tasks", "kill", "--signal=SIGKILL", container_id)

    @contextlib.contextmanager
    def alias(self, image: str, name: str) -> Iterator[None]:
        """Gives an image on the node another name, as a pull of that name would."""
        call(*_node("ctr"), "images", "tag", image, name)
        try:
            yield
        finally:
            call(*_node("ctr"), "images", "remove", name)

    def _start(self) -> None:
        announce("starting the native node")
        with tempfile.NamedTemporaryFile(dir=CACHE) as pause:
            export(buildah.pause_image()).write_archive(pause.file)
            pause.flush()
            call(*_node("up"), NODE_SERVERS.bin, sys.executable, pause.name)

    def _build(self, recipe: Recipe, name: str) -> str:
        reference = buildah.build(recipe, name)
        if reference not in call(*_node("ctr"), "images", "list", "--quiet").split():
            _import(reference)
        return reference

    def _wrap(self, command: Sequence[str]) -> Sequence[str]:
        return command if self._is_inside() else [*_node("in"), *command]

    def _is_inside(self) -> bool:
        """Says whether this process is already in the node's network."""
        return os.environ.get(RUN_MARKER) == self.name


def _import(reference: str) -> None:
    """Streams the layers that containerd lacks into it."""
    image = export(reference)
    command = [*_node("ctr"), "images", "import", "-"]
    with locked("imports"):  # Images that share a layer would otherwise each send it.
        known = call(*_node("ctr"), "content", "list", "--quiet").split()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as ctr:
            # ctr stops reading at the archive's end mark, before its padding. Its status counts.
            with contextlib.suppress(BrokenPipeError), ctr.stdin:
                image.write_archive(ctr.stdin, without=known)
    if ctr.returncode != 0:
        raise ClusterError(f"containerd could not import {reference}")


@functools.cache
def _api_client() -> httpx.Client:
    token = (STATE / "run" / "tokens.csv").read_text().partition(",")[0]
    client = httpx.Client(
        base_url=API_URL,
        headers={"Authorization": f"Bearer {token}"},
        verify=ssl.create_default_context(cafile=STATE / "run" / "api.crt"),
        trust_env=False,
        timeout=60,
    )
    atexit.register(client.close)
    return client


def _node(verb: str) -> list[str]:
    return ["bash", str(EQUIPMENT / "node.sh"), verb, str(STATE)]
