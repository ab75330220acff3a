"""kubectl in one namespace of the test cluster."""

import json
from dataclasses import dataclass

from tests.cluster.providers import Cluster, ClusterError

# The tests poll these kinds. Where the cluster allows it they are read straight from the API,
# which takes a few percent of the CPU that starting kubectl does.
COLLECTIONS = {
    "agentprofile": ("apis/mothership.dev/v1alpha1", "agentprofiles"),
    "event": ("api/v1", "events"),
    "job": ("apis/batch/v1", "jobs"),
    "networkpolicy": ("apis/networking.k8s.io/v1", "networkpolicies"),
    "pod": ("api/v1", "pods"),
    "secret": ("api/v1", "secrets"),
    "service": ("api/v1", "services"),
    "sessionsandbox": ("apis/mothership.dev/v1alpha1", "sessionsandboxes"),
}
GROUPS = {plural: group for group, plural in COLLECTIONS.values()}
PARAMETERS = {"--selector": "labelSelector", "--field-selector": "fieldSelector"}


@dataclass(frozen=True)
class Kubectl:
    cluster: Cluster
    namespace: str

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        """Returns the output, or raises `ClusterError` with kubectl's error message."""
        result = self.cluster.run(
            "kubectl", f"--namespace={self.namespace}", *arguments, stdin=stdin
        )
        if result.returncode != 0:
            raise ClusterError(f"kubectl {arguments[0]} failed: {result.stderr}{result.stdout}")
        return result.stdout.strip()

    def get(self, resource: str, *more: str) -> dict | None:
        """Returns the object `KIND/NAME`, or None if it does not exist."""
        kind, _, name = resource.partition("/")
        if kind in COLLECTIONS and not more and self.cluster.api_client():
            return self._read(COLLECTIONS[kind][1], f"/{name}")
        found = self("get", resource, *more, "--ignore-not-found", "--output=json")
        return json.loads(found) if found else None

    def items(self, kinds: str, *options: str) -> list[dict]:
        """Lists the objects of one kind, or of several comma-separated kinds."""
        given = {name: value for name, _, value in (each.partition("=") for each in options)}
        if kinds in GROUPS and given.keys() <= PARAMETERS.keys() and self.cluster.api_client():
            return self._read(kinds, **{PARAMETERS[name]: given[name] for name in given})["items"]
        return json.loads(self("get", kinds, *options, "--output=json"))["items"]

    def live_pods(self, selector: str) -> list[dict]:
        found = self.items("pods", f"--selector={selector}")
        return [pod for pod in found if "deletionTimestamp" not in pod["metadata"]]

    def resident_mb(self, pod: str, field: str = "VmRSS") -> float:
        """Returns the memory of the pod's first process."""
        status = self("exec", pod, "--", "cat", "/proc/1/status")
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def apply(self, *manifests: dict) -> None:
        together = {"apiVersion": "v1", "kind": "List", "items": manifests}
        self("apply", "--filename=-", stdin=json.dumps(together))

    def patch(self, resource: str, changes: dict, *options: str) -> None:
        self("patch", resource, "--type=merge", f"--patch={json.dumps(changes)}", *options)

    def await_rollout(self, deployment: str) -> None:
        self("rollout", "status", f"deployment/{deployment}", "--timeout=240s")

    def _read(self, plural: str, suffix: str = "", **query: str) -> dict | None:
        path = f"/{GROUPS[plural]}/namespaces/{self.namespace}/{plural}{suffix}"
        answer = self.cluster.api_client().get(path, params=query)
        if answer.status_code == 404:
            return None
        found = answer.raise_for_status().json()
        found["metadata"].pop("managedFields", None)  # As kubectl does.
        return found
