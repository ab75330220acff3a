"""Erases a user from a cluster, by running commands in its pods with the caller's kubectl."""

import json
import subprocess
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from mothership.erasure.report import Report
from mothership.errors import SetupError, explaining

Json = dict[str, Any]

ANNOTATION = "mothership.dev/erase"
"""On a service's pod: its command, as a JSON list. An empty list says that it keeps nothing."""
COMPONENT_LABEL = "app.kubernetes.io/component"
RELEASE_LABEL = "app.kubernetes.io/instance"
COMMAND = TypeAdapter(list[str])


def erase(namespace: str, release: str | None, user: str, skipped: Collection[str]) -> Report:
    """Run `mothership erase` in a broker's pod, then each service's command in its own pods.

    `skipped` names upstreams to leave alone.
    """
    own = _pods(namespace, {"app.kubernetes.io/name": "mothership"})
    broker = _find_broker(own, namespace, release)
    output = _kubectl(*_exec(broker), "mothership", "erase", "--yes", "--json", "--", user)
    report = Report.model_validate_json(output)
    # The release's own services come first: one may hold data though no profile names it now.
    release = _label(broker, RELEASE_LABEL)
    pods = {
        _name(pod): pod
        for pod in own
        if _label(pod, RELEASE_LABEL) == release and _annotation(pod) is not None
    }
    upstreams, report.upstreams = report.upstreams, []
    for upstream in upstreams:
        if upstream.name not in skipped:
            try:
                pods |= {_name(pod): pod for pod in _pods_behind(upstream.url, namespace)}
            except SetupError as error:
                report.leave(upstream, str(error))
    for pod in pods.values():
        _erase_in(pod, user, report)
    return report


def _find_broker(pods: list[Json], namespace: str, release: str | None) -> Json:
    by_release = {
        _label(pod, RELEASE_LABEL): pod
        for pod in pods
        if _label(pod, COMPONENT_LABEL) == "broker"
        and release in (None, _label(pod, RELEASE_LABEL))
        and _is_running(pod)
    }
    if not by_release:
        which = f" of the release {release}" if release else ""
        raise SetupError(f"No broker{which} is running in the namespace {namespace}.")
    if len(by_release) > 1:
        raise SetupError(f"Choose one with --release: {', '.join(sorted(by_release))}.")
    return by_release.popitem()[1]


def _pods_behind(url: str, own_namespace: str) -> list[Json]:
    """Return the pods of the Service at a URL. Raise unless each has an erase command."""
    parts = (urlsplit(url).hostname or "").split(".")
    namespace = parts[1] if len(parts) > 1 else own_namespace
    service = ""
    if len(parts) <= 2 or parts[2] == "svc":
        options = f"--namespace={namespace}", "--ignore-not-found", "--output=json"
        service = _kubectl("get", *options, f"service/{parts[0]}")
    selector = json.loads(service)["spec"].get("selector") if service.strip() else None
    if not selector:
        raise SetupError(f"{url} is not served by pods of this cluster.")
    pods = _pods(namespace, selector)
    if not pods:
        raise SetupError(f"the Service {namespace}/{parts[0]} has no pod.")
    for pod in pods:
        if _annotation(pod) is None:
            raise SetupError(f"its pod {_name(pod)} has no annotation {ANNOTATION}.")
    return pods


def _erase_in(pod: Json, user: str, report: Report) -> None:
    service = f"the pod {_name(pod)}"
    try:
        command = COMMAND.validate_json(_annotation(pod) or "")
    except ValidationError:
        report.leave(service, f"its annotation {ANNOTATION} is not a JSON list of strings.")
        return
    if command:
        report.run_command(service, ["kubectl", *_exec(pod), *command, user])


def _pods(namespace: str, labels: dict[str, str]) -> list[Json]:
    """Return the pods with these labels, except those that have ended."""
    selector = ",".join(f"{name}={value}" for name, value in labels.items())
    options = f"--namespace={namespace}", f"--selector={selector}", "--output=json"
    pods = json.loads(_kubectl("get", *options, "pods"))["items"]
    return [pod for pod in pods if pod["status"].get("phase") not in ("Succeeded", "Failed")]


def _kubectl(*arguments: str) -> str:
    with explaining("--namespace needs kubectl on the PATH"):
        done = subprocess.run(
            ["kubectl", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    if done.returncode:
        raise SetupError(f"`kubectl {arguments[0]}` failed: {done.stderr.strip()[-2000:]}")
    return done.stdout


def _exec(pod: Json) -> list[str]:
    return ["exec", f"--namespace={pod['metadata']['namespace']}", pod["metadata"]["name"], "--"]


def _is_running(pod: Json) -> bool:
    return pod["status"].get("phase") == "Running" and "deletionTimestamp" not in pod["metadata"]


def _name(pod: Json) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def _label(pod: Json, name: str) -> str:
    return str(pod["metadata"].get("labels", {}).get(name, ""))


def _annotation(pod: Json) -> str | None:
    text: str | None = pod["metadata"].get("annotations", {}).get(ANNOTATION)
    return text
