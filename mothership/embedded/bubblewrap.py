"""Builds the bubblewrap command that makes a sandbox on this machine."""

import contextlib
import importlib.util
import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agent_runtime import protocol
from mothership.embedded import packages, seccomp

GATEWAY_SOCKET = "/run/gateway.sock"
GATEWAY_URL = "http://127.0.0.1:8081"
LIBRARIES = "/opt/python"
NOBODY = 65534

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache"),
)
ETC = {
    "passwd": f"agent:x:{NOBODY}:{NOBODY}::{protocol.HOME_DIR}:/bin/bash\n",
    "group": f"agent:x:{NOBODY}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}


@dataclass(frozen=True)
class Layout:
    """The paths on the host that are mounted into a sandbox."""

    agent: Path
    etc: Path
    gateway_socket: Path
    packages: Path | None
    """The folder with the agent's Python packages that this environment lacks."""
    hidden: Path
    """The state folder. It is covered up if it lies inside a mounted folder."""


def python() -> str:
    """Return the base interpreter. A sandbox gets the virtual environment only as PYTHONPATH."""
    return str(Path(sys.executable).resolve())


def environment(layout: Layout) -> dict[str, str]:
    return {
        "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "LANG": "C.UTF-8",
        "PYTHONPATH": ":".join(f"{LIBRARIES}/{n}" for n in range(len(_libraries(layout)) + 1)),
        # As in a pod. Otherwise matplotlib runs this machine's fontconfig, which has no settings
        # in a sandbox and says so.
        "MPL_IGNORE_SYSTEM_FONTS": "1",
        protocol.GATEWAY_URL_VARIABLE: GATEWAY_URL,
    }


@contextlib.contextmanager
def invocation(
    layout: Layout, disk_bytes: int, *python_arguments: str
) -> Iterator[tuple[list[str], int]]:
    """Yield the command that runs Python in a new sandbox, and a descriptor it must inherit."""
    with tempfile.TemporaryFile() as call_filter:
        call_filter.write(seccomp.program())
        call_filter.seek(0)
        descriptor = call_filter.fileno()
        yield _command(layout, disk_bytes, descriptor, *python_arguments), descriptor


def _command(layout: Layout, disk_bytes: int, filter_fd: int, *python_arguments: str) -> list[str]:
    namespaces = ("--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts")
    identity, launcher = _identity()
    return [
        shutil.which("bwrap") or "bwrap",
        *(*namespaces, "--unshare-cgroup-try", "--hostname", "sandbox"),
        *("--as-pid-1", "--die-with-parent", "--cap-drop", "ALL", *identity),
        *("--seccomp", str(filter_fd)),
        *("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
        *_writable(disk_bytes),
        *_read_only(layout),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", protocol.WORKSPACE_DIR),
        # Without -P and -S it would import from the workspace and the home folder.
        *(*launcher, python(), "-P", "-S", *python_arguments),
    ]


def _identity() -> tuple[list[str], list[str]]:
    """Return the bubblewrap options and the command prefix that make the runtime `nobody`."""
    if os.geteuid() != 0:
        return ["--unshare-user", "--uid", str(NOBODY), "--gid", str(NOBODY)], []
    # In a user namespace, a sandbox started by root would still own root's files, such as the
    # host's /dev/null. So setpriv really changes the user, and then drops these capabilities.
    needed = ("CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP")
    return (
        [word for capability in needed for word in ("--cap-add", capability)],
        [
            *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
            *("--inh-caps=-all", "--bounding-set=-all"),
        ],
    )


def _writable(disk_bytes: int) -> Iterator[str]:
    yield from ("--dir", str(Path(protocol.HOME_DIR).parent))
    for path in (protocol.WORKSPACE_DIR, protocol.HOME_DIR, "/tmp", "/dev/shm"):
        yield from ("--perms", "1777", "--size", str(disk_bytes), "--tmpfs", path)


def _read_only(layout: Layout) -> Iterator[str]:
    prefix = Path(sys.base_prefix).resolve()
    interpreter = {Path(python()), *(prefix / part for part in ("lib", "lib64", "include"))}
    runtime = importlib.util.find_spec("agent_runtime")
    assert runtime is not None
    assert runtime.origin is not None
    mounts = [
        *((Path(path), Path(path)) for path in SYSTEM),
        *((path, path) for path in sorted(interpreter) if not path.is_relative_to("/usr")),
        (Path(runtime.origin).parent, Path(LIBRARIES, "0", "agent_runtime")),
        *((path, Path(LIBRARIES, str(n))) for n, path in enumerate(_libraries(layout), start=1)),
        *((layout.etc / name, Path("/etc", name)) for name in ETC),
        (layout.agent, Path(protocol.AGENT_DIR)),
        (layout.gateway_socket, Path(GATEWAY_SOCKET)),
    ]
    # Packages installed into the base interpreter are the user's own, and are hidden too.
    own_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))
    for source, destination in mounts:
        if not source.exists():
            continue
        yield from ("--dir", str(destination.parent), "--ro-bind", str(source), str(destination))
        for hidden in (layout.hidden, own_packages):
            if hidden.exists() and source.resolve() in hidden.parents:
                covered = str(destination / hidden.relative_to(source.resolve()))
                yield from ("--tmpfs", covered, "--remount-ro", covered)


def _libraries(layout: Layout) -> list[Path]:
    """List the folders of Python packages that a sandbox sees, in the order of its path."""
    in_use = packages.site_folders()
    return [layout.packages, *in_use] if layout.packages else in_use
