"""Erases a user from a cluster, by running commands in its pods with the caller's kubectl."""

import json
from collections.abc import Collection
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from mothership import kubectl
from mothership.erasure.report import Report
from mothership.errors import SetupError
from mothership.kubectl import Pod

ANNOTATION = "mothership.dev/erase"
"""On a service's pod: its command, as a JSON list. An empty list says that it keeps nothing."""
COMMAND = TypeAdapter(list[str])


def erase(namespace: str, release: str | None, user: str, skipped: Collection[str]) -> Report:
    """Run `mothership erase` in a broker's pod, then each service's command in its own pods.

    `skipped` names upstreams to leave alone.
    """
    broker = kubectl.find_broker(namespace, release)
    # The release's own services come first: one may hold data though no profile names it now.
    own = kubectl.OWN_LABELS | {kubectl.RELEASE_LABEL: kubectl.release_of(broker)}
    pods = {_name(pod): pod for pod in kubectl.pods(namespace, own) if _annotation(pod) is not None}
    command = "mothership", "erase", "--yes", "--json", "--", user
    report = Report.model_validate_json(kubectl.run(*kubectl.exec_in(broker), *command))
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


def _pods_behind(url: str, own_namespace: str) -> list[Pod]:
    """Return the pods of the Service at a URL. Raise unless each has an erase command."""
    parts = (urlsplit(url).hostname or "").split(".")
    namespace = parts[1] if len(parts) > 1 else own_namespace
    service = ""
    if len(parts) <= 2 or parts[2] == "svc":
        options = f"--namespace={namespace}", "--ignore-not-found", "--output=json"
        service = kubectl.run("get", *options, f"service/{parts[0]}")
    selector = json.loads(service)["spec"].get("selector") if service.strip() else None
    if not selector:
        raise SetupError(f"{url} is not served by pods of this cluster.")
    pods = kubectl.pods(namespace, selector)
    if not pods:
        raise SetupError(f"the Service {namespace}/{parts[0]} has no pod.")
    for pod in pods:
        if _annotation(pod) is None:
            raise SetupError(f"its pod {_name(pod)} has no annotation {ANNOTATION}.")
    return pods


def _erase_in(pod: Pod, user: str, report: Report) -> None:
    service = f"the pod {_name(pod)}"
    try:
        command = COMMAND.validate_json(_annotation(pod) or "")
    except ValidationError:
        report.leave(service, f"its annotation {ANNOTATION} is not a JSON list of strings.")
        return
    if command:
        report.run_command(service, ["kubectl", *kubectl.exec_in(pod), *command, user])


def _name(pod: Pod) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def _annotation(pod: Pod) -> str | None:
    text: str | None = pod["metadata"].get("annotations", {}).get(ANNOTATION)
    return text
