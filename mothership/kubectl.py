"""Finds a cluster's pods and runs commands in them, with the caller's kubectl."""

import json
import subprocess
from typing import Any

from mothership.console import note
from mothership.errors import SetupError, explaining

Pod = dict[str, Any]

OWN_LABELS = {"app.kubernetes.io/name": "mothership"}
COMPONENT_LABEL = "app.kubernetes.io/component"
RELEASE_LABEL = "app.kubernetes.io/instance"


def run(*arguments: str, show_stderr: bool = False) -> str:
    """Run kubectl, and return its output."""
    with explaining("--namespace needs kubectl on the PATH"):
        done = subprocess.run(
            ["kubectl", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    if done.returncode:
        raise SetupError(f"`kubectl {arguments[0]}` failed: {done.stderr.strip()[-2000:]}")
    if show_stderr and done.stderr:
        note(done.stderr.rstrip())
    return done.stdout


def exec_in(pod: Pod) -> list[str]:
    """Return the arguments that run the command after them in a pod."""
    return ["exec", f"--namespace={pod['metadata']['namespace']}", pod["metadata"]["name"], "--"]


def pods(namespace: str, labels: dict[str, str]) -> list[Pod]:
    """Return the pods with these labels, except those that have ended."""
    selector = ",".join(f"{name}={value}" for name, value in labels.items())
    options = f"--namespace={namespace}", f"--selector={selector}", "--output=json"
    found = json.loads(run("get", *options, "pods"))["items"]
    return [pod for pod in found if pod["status"].get("phase") not in ("Succeeded", "Failed")]


def find_broker(namespace: str, release: str | None) -> Pod:
    """Return a running broker of that release, or of the only one."""
    by_release = {
        release_of(pod): pod
        for pod in pods(namespace, OWN_LABELS | {COMPONENT_LABEL: "broker"})
        if release in (None, release_of(pod)) and _is_running(pod)
    }
    if not by_release:
        which = f" of the release {release}" if release else ""
        raise SetupError(f"No broker{which} is running in the namespace {namespace}.")
    if len(by_release) > 1:
        raise SetupError(f"Choose one with --release: {', '.join(sorted(by_release))}.")
    return by_release.popitem()[1]


def release_of(pod: Pod) -> str:
    return str(pod["metadata"].get("labels", {}).get(RELEASE_LABEL, ""))


def _is_running(pod: Pod) -> bool:
    return pod["status"].get("phase") == "Running" and "deletionTimestamp" not in pod["metadata"]
