"""Starts `mothership dev` as a real process, as root or as a user, with the outside services."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml
from anyio.from_thread import start_blocking_portal

from mothership.embedded.state import Instance, State
from tests.support import outside
from tests.support.installation import Installation
from tests.support.serving import serving

ROOT = Path(__file__).parents[2]
MOTHERSHIP = Path(sys.executable).with_name("mothership")
MODEL_KEY = "test-model-key-7f3a9c"
ORDINARY_UID = 61234


@dataclass(frozen=True)
class Embedded(Installation):
    state: Path
    process: subprocess.Popen


def clean_environment(**variables):
    """Nothing of the machine's: no model key, no proxy, no other instance's state."""
    return {"PATH": os.environ["PATH"], **variables}


@contextlib.contextmanager
def serving_process(command, **options):
    """Yields the process and the first address that it prints."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as process:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stdout)
            address = next(filter(None, found), None)
            assert address, f"{command} ended with code {process.wait()}"
            yield process, address[0]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.communicate(timeout=30)


def as_ordinary_user():
    """A prefix for root's command. Python may lie under /root, which a user cannot enter."""
    needed = [Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ROOT)]
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & 0o001}
    view = [word for path in sorted(closed) for word in ("--tmpfs", str(path))]
    for path in sorted(needed):
        view += ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]
    return [
        *("bwrap", "--dev-bind", "/", "/", *view, "--chdir", "/", "--cap-add", "ALL"),
        *("setpriv", f"--reuid={ORDINARY_UID}", f"--regid={ORDINARY_UID}", "--clear-groups"),
        "--inh-caps=-all",
    ]


def directory_upstream(outside_url):
    return {
        "name": "directory",
        "url": f"{outside_url}/upstream",
        "methods": ["GET", "POST"],
        "paths": ["/whoami", "/echo"],
        "browserPaths": ["/whoami", "/settings"],
    }


def copy_shippy(folder, contents=None, **spec):
    return copy_agent("shippy", folder, contents, **spec)


def copy_agent(name, folder, contents=None, **spec):
    """Without its services, which are slow to start. `contents` changes `agent.yaml` further."""
    shutil.copytree(ROOT / "agents" / name, folder)
    original = yaml.safe_load((folder / "agent.yaml").read_text())
    changed = original | {"services": {}} | (contents or {})
    (folder / "agent.yaml").write_text(yaml.safe_dump(changed, sort_keys=False))
    manifest = yaml.safe_load((folder / "profile.yaml").read_text())
    manifest["spec"] |= spec
    (folder / "profile.yaml").write_text(yaml.safe_dump(manifest))
    return folder


@contextlib.contextmanager
def serving_outside(jwks):
    """Yields the URL of the stand-ins. They run in a thread, so that a test may block."""
    with start_blocking_portal() as portal:
        app = outside.create_app(MODEL_KEY, "unused", jwks)
        with portal.wrap_async_context_manager(serving(app)) as url:
            yield url


@contextlib.contextmanager
def embedded(
    *, drop_root=False, executable=MOTHERSHIP, agent=None, beside=(), variables=None, home=None
):
    """By default with a copy of Shippy. `beside` are further agents.

    `variables` are added to the instance's environment. `home` holds its state and its caches,
    and is temporary unless it is given.
    """
    with contextlib.ExitStack() as stack:
        home = home or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        state = State(home / "state")
        with state.locked():
            state.publish(Instance(url="", issuer=""))
        outside_url = stack.enter_context(serving_outside(state.issuer().jwks()))
        agent = agent or copy_shippy(home / "agent", upstreams=[directory_upstream(outside_url)])
        if drop_root:
            for path in (home, *home.rglob("*")):
                os.chown(path, ORDINARY_UID, ORDINARY_UID)
        environment = clean_environment(
            HOME=str(home),
            TMPDIR=str(home),
            MOTHERSHIP_MODEL_URL=f"{outside_url}/model",
            MOTHERSHIP_MODEL_KEY=MODEL_KEY,
            MOTHERSHIP_PACKAGE_INDEX_URL=f"{outside_url}/index/simple/",
        )
        environment |= variables or {}
        dev = [executable, "dev", "--port=0", f"--state={state.folder}", f"--agent={agent}"]
        dev += [f"--agent={other}" for other in beside]
        process, url = stack.enter_context(
            serving_process(
                (as_ordinary_user() if drop_root else []) + dev, cwd=home, env=environment
            )
        )
        yield Embedded(url, state.issuer(), outside_url, state.folder, process)
