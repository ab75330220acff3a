"""Manifests for what the test installation depends on: PostgreSQL and the outside world."""

import hashlib
import json

from tests.cluster.providers.host import REPOSITORY

OUTSIDE_PORT = 8000
POSTGRESQL_PORT = 5432


def postgresql(image: str, password: str) -> list[dict]:
    container = {"image": image, "env": [{"name": "PASSWORD", "value": password}]}
    return served("postgresql", POSTGRESQL_PORT, container)


def outside(broker_image: str, model_key: str, issuer_url: str, jwks: dict) -> list[dict]:
    """Serves the stand-ins of tests/support, from an image that has the packages they need."""
    sources = sorted((REPOSITORY / "tests" / "support").glob("*.py"))
    files = {path.name: path.read_text() for path in sources} | {"jwks.json": json.dumps(jwks)}
    container = {
        "image": broker_image,
        "workingDir": "/srv",
        "command": ["python", "-m", "tests.support.outside"],
        "args": [
            *("--port", str(OUTSIDE_PORT)),
            *("--model-key", model_key),
            *("--issuer-url", issuer_url),
            *("--jwks", "tests/support/jwks.json"),
        ],
        # A change to the files then replaces the pod.
        "env": [{"name": "FILES", "value": hashlib.sha256(json.dumps(files).encode()).hexdigest()}],
        "volumeMounts": [{"name": "files", "mountPath": "/srv/tests/support"}],
    }
    volumes = [{"name": "files", "configMap": {"name": "outside"}}]
    config_map = _manifest("v1", "ConfigMap", "outside", data=files)
    return [config_map, *served("outside", OUTSIDE_PORT, container, volumes=volumes)]


def secret(name: str, **values: str) -> dict:
    return _manifest("v1", "Secret", name, stringData=values)


def served(name: str, port: int, container: dict, **pod: object) -> list[dict]:
    """Returns a Deployment of one container, and a Service in front of it."""
    labels = {"app": name}
    probe = {"tcpSocket": {"port": port}, "periodSeconds": 1}
    # Without a request it would get no CPU at all while sandboxes start.
    resources = {"requests": {"cpu": "100m"}}
    pod_spec = {
        "containers": [
            {"name": name, "readinessProbe": probe, "resources": resources, **container}
        ],
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        **pod,
    }
    deployment = {
        "selector": {"matchLabels": labels},
        "strategy": {"type": "Recreate"},
        "template": {"metadata": {"labels": labels}, "spec": pod_spec},
    }
    return [
        _manifest("apps/v1", "Deployment", name, spec=deployment),
        _manifest("v1", "Service", name, spec={"selector": labels, "ports": [{"port": port}]}),
    ]


def _manifest(api_version: str, kind: str, name: str, **fields: object) -> dict:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}
