"""Pure functions that build a sandbox's NetworkPolicy, Secret, Pod and Events."""

import math
from datetime import datetime

from agent_runtime import protocol
from mothership.operator import eviction
from mothership.operator.settings import OperatorSettings
from mothership.resources import AgentProfileSpec, Condition, to_bytes, to_millicores
from mothership.sandboxes import Credentials, objects, secret_data
from mothership.sandboxes.kube_api import Json
from mothership.sandboxes.objects import SANDBOX, SANDBOX_LABEL, SessionSandbox

CONTAINER = "runtime"
WRITABLE = {"workspace": protocol.WORKSPACE_DIR, "home": protocol.HOME_DIR, "tmp": "/tmp"}
# What a working sandbox uses under each harness. That of another ACP agent is unknown.
USUAL_MEMORY = {"native": "256Mi", "openclaw": "2Gi"}


def policy(sandbox: SessionSandbox, settings: OperatorSettings) -> Json:
    """Build the policy that lets brokers connect in, and the sandbox reach only the gateway."""
    namespace = {"kubernetes.io/metadata.name": settings.broker_namespace}
    brokers = {
        "namespaceSelector": {"matchLabels": namespace},
        "podSelector": {"matchLabels": settings.broker_labels},
    }
    spec = {
        "podSelector": {"matchLabels": {SANDBOX_LABEL: sandbox.name}},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [{"from": [brokers], "ports": [_tcp(protocol.RUNTIME_PORT)]}],
        "egress": [{"to": [brokers], "ports": [_tcp(settings.gateway_port)]}],
    }
    return objects.POLICY.manifest(_metadata(sandbox), spec=spec)


def secret(sandbox: SessionSandbox, credentials: Credentials) -> Json:
    return objects.SECRET.manifest(_metadata(sandbox), data=secret_data.for_keys(credentials))


def pod(
    sandbox: SessionSandbox, profile: AgentProfileSpec, settings: OperatorSettings, gateway_ip: str
) -> Json:
    environment = _environment(sandbox.name, profile, settings, gateway_ip)
    files = {"medium": "Memory", "sizeLimit": profile.resources.disk}
    spec = {
        "containers": [_container(profile, environment)],
        # The kubelet checks a disk volume's size only now and then. A full tmpfs fails the write.
        "volumes": [{"name": "files", "emptyDir": files}],
        "securityContext": _pod_security(settings),
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        # Kubernetes insists on a name server. On the pod's own loopback, a look-up fails at once.
        "dnsPolicy": "None",
        "dnsConfig": {"nameservers": ["127.0.0.1"]},
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "activeDeadlineSeconds": _longest_life(sandbox, profile),
        **settings.sandbox_scheduling.model_dump(exclude_defaults=True),
    }
    if settings.sandbox_pull_secrets:
        spec["imagePullSecrets"] = [{"name": name} for name in settings.sandbox_pull_secrets]
    if profile.runtime_class_name:
        spec["runtimeClassName"] = profile.runtime_class_name
    metadata = _metadata(sandbox)
    marks = eviction.marks(sandbox, settings)
    metadata["labels"] = settings.sandbox_pod_labels | metadata["labels"] | marks["labels"]
    metadata["annotations"] = settings.sandbox_pod_annotations | marks["annotations"]
    return objects.POD.manifest(metadata, spec=spec)


def event(sandbox: SessionSandbox, condition: Condition, warning: bool, now: datetime) -> Json:
    return objects.EVENT.manifest(
        {"generateName": f"{sandbox.name}-"},
        involvedObject={**_reference(sandbox), "namespace": sandbox.metadata.namespace},
        type="Warning" if warning else "Normal",
        reason=condition.reason,
        message=condition.message,
        source={"component": "mothership-operator"},
        firstTimestamp=now.isoformat(),
        lastTimestamp=now.isoformat(),
        count=1,
    )


def _pod_security(settings: OperatorSettings) -> Json:
    """Forbid root, and by default name no uid: OpenShift refuses any that it has not chosen."""
    security: Json = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    if settings.sandbox_run_as_user is not None:
        security["runAsUser"] = security["runAsGroup"] = settings.sandbox_run_as_user
    return security


def _longest_life(sandbox: SessionSandbox, profile: AgentProfileSpec) -> int:
    """Return the pod's `activeDeadlineSeconds`.

    It cannot be raised when the pod is claimed, so it includes the time in the pool.
    """
    stay = sandbox.expires_at - sandbox.metadata.creation_timestamp
    waiting = max(0, math.ceil(stay.total_seconds())) if objects.is_warm(sandbox) else 0
    return waiting + profile.timeouts.start_seconds + profile.timeouts.lifetime_seconds


def _reference(sandbox: SessionSandbox) -> Json:
    return {
        "apiVersion": SANDBOX.api_version,
        "kind": SANDBOX.name,
        "name": sandbox.name,
        "uid": sandbox.metadata.uid,
    }


def _metadata(sandbox: SessionSandbox) -> Json:
    return {
        "name": sandbox.name,
        "labels": {
            "app.kubernetes.io/name": "mothership",
            "app.kubernetes.io/component": "sandbox",
            SANDBOX_LABEL: sandbox.name,
            objects.AGENT_LABEL: sandbox.spec.agent,  # A warm pod's user is not known yet.
        },
        "ownerReferences": [{**_reference(sandbox), "controller": True}],
    }


def _tcp(port: int) -> Json:
    return {"protocol": "TCP", "port": port}


def _container(profile: AgentProfileSpec, environment: list[Json]) -> Json:
    return {
        "name": CONTAINER,
        "image": profile.image,
        "env": environment,
        "ports": [{"name": "link", "containerPort": protocol.RUNTIME_PORT}],
        # An exec probe would have the connection key in an environment that commands can read.
        "readinessProbe": {
            "httpGet": {"path": protocol.HEALTH_PATH, "port": protocol.RUNTIME_PORT},
            "periodSeconds": 1,
            "timeoutSeconds": 5,
        },
        "resources": _resources(profile),
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        # The kubelet always mounts this world-writable file from the node's disk, with no limit on
        # its size. Under /root the sandbox's user cannot get to it.
        "terminationMessagePath": "/root/termination-log",
        "volumeMounts": [
            {"name": "files", "subPath": folder, "mountPath": path}
            for folder, path in WRITABLE.items()
        ],
    }


def _resources(profile: AgentProfileSpec) -> Json:
    """Build requests and limits. Files are held in memory, so they add to the memory limit."""
    resources = profile.resources
    memory = f"{(to_bytes(resources.memory) + to_bytes(resources.disk)) >> 20}Mi"
    wanted = resources.memory_request or USUAL_MEMORY.get(profile.harness, resources.memory)
    return {
        # Kubernetes refuses a request that is above its limit.
        "requests": {
            "cpu": min(resources.cpu_request, resources.cpu, key=to_millicores),
            "memory": min(wanted, memory, key=to_bytes),
        },
        "limits": {"cpu": resources.cpu, "memory": memory},
    }


def _environment(
    name: str, profile: AgentProfileSpec, settings: OperatorSettings, gateway_ip: str
) -> list[Json]:
    network = protocol.ClusterNetwork(
        canary_host=gateway_ip,
        canary_port=settings.canary_port,
        # The runtime has to give its own reason before the start time-out gives a vaguer one.
        deadline_seconds=min(settings.isolation_seconds, profile.timeouts.start_seconds // 2),
    )
    config = protocol.RuntimeConfig(agent=profile.for_runtime(), network=network)
    gateway = objects.host_and_port(gateway_ip, settings.gateway_port)
    cores = math.ceil(to_millicores(profile.resources.cpu) / 1000)
    return [
        # Kubernetes would expand a $(VARIABLE) in the profile's text.
        {"name": protocol.CONFIG_VARIABLE, "value": config.model_dump_json().replace("$", "$$")},
        {"name": protocol.GATEWAY_URL_VARIABLE, "value": f"http://{gateway}"},
        # No pod is created until the canary has replied to the operator.
        {"name": protocol.CANARY_REPLIES_VARIABLE, "value": "true"},
        # NumPy and Arrow would start a thread for each of the node's cores, in every process.
        {"name": "OMP_NUM_THREADS", "value": str(cores)},
        _from_secret(protocol.SANDBOX_TOKEN_VARIABLE, name, secret_data.SANDBOX_TOKEN),
        _from_secret(protocol.CONNECTION_KEY_VARIABLE, name, secret_data.CONNECTION_KEY),
    ]


def _from_secret(variable: str, name: str, key: str) -> Json:
    """Pass one key of the Secret as a variable.

    The Secret is never mounted, because the broker later adds the user's JWT to it.
    """
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": key}}}
