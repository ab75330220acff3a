"""The interface of a test cluster, and what all three kinds share."""

import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import httpx

from tests.cluster.providers.building import Recipe
from tests.cluster.providers.host import CACHE, REPOSITORY, ClusterError, announce
from tests.cluster.providers.tools import HELM, KUBECTL, Tool

RUN_MARKER = "MOTHERSHIP_TEST_CLUSTER"
"""Holds the cluster's name in every command that is run against it."""
BUILT = CACHE / "built"
"""Has a file for each image, which holds the reference of its last build."""


class Cluster(ABC):
    name: str
    kubeconfig: Path
    tools: tuple[Tool, ...] = (KUBECTL, HELM)
    can_switch_enforcement = False
    routes_to_pods = False
    """Whether commands reach the addresses of pods and Services without a port-forward."""

    def obstacle(self) -> str | None:
        """Returns why this cluster cannot start here, or None if it can. Installs nothing."""
        return next(filter(None, (tool.obstacle() for tool in self.tools)), None)

    def install_tools(self) -> None:
        for tool in self.tools:
            tool.install()

    @abstractmethod
    def outage(self) -> str | None:
        """Returns why the cluster is not up, or None if it is."""

    def is_up(self) -> bool:
        return self.outage() is None

    def up(self) -> None:
        """Installs what is missing and starts the cluster, unless it is running."""
        if reason := self.obstacle():
            raise ClusterError(reason)
        self.install_tools()
        if not self.is_up():
            self._start()

    @abstractmethod
    def down(self) -> None:
        """Removes whatever `up` started, if anything."""

    def build(
        self,
        dockerfile: str | Path,
        name: str,
        build_args: Mapping[str, str] | None = None,
        target: str | None = None,
    ) -> str:
        """Builds an image for the running cluster, and returns a reference tagged by content.

        The repository's root is the context, and a relative `dockerfile` starts there.
        """
        announce(f"building {name}")
        reference = self._build(Recipe(REPOSITORY / dockerfile, build_args or {}, target), name)
        BUILT.mkdir(parents=True, exist_ok=True)
        (BUILT / name).write_text(reference)
        return reference

    def last_built(self, name: str) -> str:
        """Returns the reference of an image that `make cluster-up` has built."""
        return (BUILT / name).read_text()

    def api_client(self) -> httpx.Client | None:
        """Returns a client of the API server, or None if this process has to use kubectl."""
        return None

    def set_enforcement(self, enforcing: bool) -> None:
        """Switches NetworkPolicy enforcement. It holds for new connections once this returns."""
        raise ClusterError(f"only the native node can switch enforcement, not the {self.name} one")

    def kill_container(self, container_id: str) -> None:
        """Sends SIGKILL to a container's first process, which no call to Kubernetes does."""
        raise NotImplementedError(f"the tests have no way into the nodes of an {self.name} cluster")

    def run(self, *command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs a command against the cluster and captures its output, whether or not it fails."""
        return subprocess.run(
            self._wrap(command),
            env=self.environment(),
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    def start(
        self, *command: str, env: Mapping[str, str] | None = None, **streams: int
    ) -> subprocess.Popen[bytes]:
        """Starts a command against the cluster, and does not wait for it."""
        environment = {**self.environment(), **(env or {})}
        try:
            return subprocess.Popen(self._wrap(command), env=environment, **streams)
        except OSError as error:
            raise ClusterError(f"cannot run {command[0]}: {error.strerror}") from error

    def exec(self, *command: str, env: Mapping[str, str] | None = None) -> NoReturn:
        """Replaces this process by a command that runs against the cluster."""
        replace_process(self._wrap(command), {**self.environment(), **(env or {})})

    def environment(self) -> dict[str, str]:
        return {**tool_environment(self.tools, self.kubeconfig), RUN_MARKER: self.name}

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _build(self, recipe: Recipe, name: str) -> str: ...

    def _api_outage(self) -> str | None:
        try:
            answer = self.run("kubectl", "get", "--raw=/readyz", "--request-timeout=10s")
        except FileNotFoundError:
            return "kubectl is not installed"
        if answer.returncode == 0:
            return None
        return f"the cluster in {self.kubeconfig} does not answer: {answer.stderr.strip()}"

    def _wrap(self, command: Sequence[str]) -> Sequence[str]:
        """Returns the command line that runs `command` where it can reach the cluster."""
        return command


def tool_environment(tools: Sequence[Tool], kubeconfig: Path) -> dict[str, str]:
    """Returns this process's environment, with the tools on PATH and only this kubeconfig."""
    overrides_kubeconfig = ("HELM_KUBE", "HELM_NAMESPACE", "KUBERNETES_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(overrides_kubeconfig)}
    path = os.pathsep.join([*(str(tool.bin) for tool in tools), *os.get_exec_path()])
    return {**kept, "PATH": path, "KUBECONFIG": str(kubeconfig)}


def replace_process(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    # Python ignores SIGPIPE, and the command's pipelines would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(command[0], list(command), env)
    except OSError as error:
        raise ClusterError(f"cannot run {command[0]}: {error.strerror}") from error
