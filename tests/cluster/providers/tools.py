"""Installs the programs that a cluster needs, from conda-forge and from apt."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.cluster.providers.host import (
    CACHE,
    REPOSITORY,
    ClusterError,
    announce,
    call,
    complaint,
    locked,
)

KUBERNETES_VERSION = "1.34.3"


@dataclass(frozen=True)
class Tool:
    """Pinned conda-forge packages, in a folder of their own."""

    packages: tuple[str, ...]
    program: str | None = None
    """Without micromamba, any version of this program on PATH is used instead."""

    @property
    def bin(self) -> Path:
        return self._prefix / "bin"

    def program_path(self) -> str | None:
        assert self.program
        return shutil.which(self.program, path=self.bin) or shutil.which(self.program)

    def obstacle(self) -> str | None:
        if self._marker.exists() or shutil.which("micromamba") or self._has_substitute():
            return None
        wanted = f"micromamba or {self.program}" if self.program else "micromamba"
        return f"micromamba is needed to install {', '.join(self.packages)}; put {wanted} on PATH"

    def install(self) -> None:
        if reason := self.obstacle():
            raise ClusterError(reason)
        with locked(self._prefix.name):
            if self._marker.exists() or not shutil.which("micromamba"):
                return
            announce(f"installing {', '.join(self.packages)} with micromamba, in {CACHE / 'tools'}")
            shutil.rmtree(self._prefix, ignore_errors=True)
            install_conda_packages(self._prefix, *self.packages)
            self._marker.touch()

    @property
    def _prefix(self) -> Path:
        return CACHE / "tools" / "_".join(self.packages).replace("=", "-")

    @property
    def _marker(self) -> Path:
        """A file that exists only once the installation has finished."""
        return self._prefix / ".installed"

    def _has_substitute(self) -> bool:
        return self.program is not None and shutil.which(self.program) is not None


HELM = Tool(("kubernetes-helm=4.2.0",), program="helm")
KUBECTL = Tool((f"kubernetes-client={KUBERNETES_VERSION}",), program="kubectl")
KIND = Tool(("kubernetes-kind=0.31.0",), program="kind")
SEAWEEDFS = Tool(("seaweedfs=4.18",), program="weed")
NODE_SERVERS = Tool(
    (
        f"kubernetes-server={KUBERNETES_VERSION}",
        f"kubernetes-node={KUBERNETES_VERSION}",
        f"kubernetes-client={KUBERNETES_VERSION}",
        "etcd=3.4.16",
        "coredns=1.8.4",
        "runc=1.4.1",
    )
)


def install_conda_packages(prefix: Path, *arguments: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    with locked("conda"):  # They share micromamba's cache.
        call("micromamba", "create", "--yes", "--prefix", prefix, *channel, *arguments)


def install_apt_packages(*packages: str) -> None:
    with locked("apt"):
        missing = [package for package in packages if not _is_installed(package)]
        if not missing:
            return
        announce(f"installing {', '.join(missing)} with apt")
        # `make test` may be running that script, and two updates at once fail. It takes this lock.
        call("flock", REPOSITORY / "scripts/install-system", "apt-get", "update")
        options = ("--yes", "--no-install-recommends", "--option", "DPkg::Lock::Timeout=300")
        call("apt-get", "install", *options, *missing, env={"DEBIAN_FRONTEND": "noninteractive"})


def _is_installed(package: str) -> bool:
    query = ("dpkg-query", "--show", "--showformat=${db:Status-Status}", package)
    return complaint(*query) is None and call(*query) == "installed"
