"""Values that several of the chart's tests share."""

import json

OIDC = {"issuer": "https://issuer.invalid", "audience": "mothership"}
LOAD = {
    "schedule": "*/15 * * * *",
    "owner": "public",
    "files": ["/import/ais"],
    "volume": {"nfs": {"server": "files.invalid", "path": "/exports"}},
    "tokenUrl": "https://issuer.invalid/token",
    "clientId": "loader",
    "existingSecret": {"name": "loader", "key": "secret"},
}
FEED = {"address": "tcp://receiver.invalid:5011", "owner": "public"}
CREDENTIALS = json.dumps({"auths": {"registry.invalid": {"username": "a", "password": "decoy"}}})
EVALUATION = {
    "schedule": "@daily",
    "tokenUrl": "https://issuer.invalid/token",
    "existingSecret": {"name": "clients"},
}
COMPONENTS = {
    "broker": "broker",
    "operator": "operator",
    "skylight": "skylight",
    "skylight-load": "jobs",
    "evaluation": "jobs",
    "crds": "jobs",
    "test": "jobs",
}
"""The values that govern each component's pods."""


def scheduling(pool):
    term = {"matchExpressions": [{"key": "spot", "operator": "DoesNotExist"}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {
        "nodeSelector": {"pool": pool},
        "tolerations": [{"key": pool, "effect": "NoExecute", "tolerationSeconds": 10_000_000}],
        "affinity": {"nodeAffinity": required},
        "topologySpreadConstraints": [
            {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}
        ],
        "priorityClassName": pool,
    }


def extras(name):
    return {
        "extraEnv": [{"name": "EXTRA", "value": name}],
        "extraVolumes": [{"name": "extra", "configMap": {"name": name}}],
        "extraVolumeMounts": [{"name": "extra", "mountPath": f"/{name}"}],
    }


EVERYTHING = {
    **{each: {"scheduling": scheduling(each), **extras(each)} for each in COMPONENTS.values()},
    "sandboxes": {"scheduling": scheduling("sandboxes"), "blockDrains": True},
    "oidc": OIDC,
    "packageIndexUrl": "https://user:decoy@index.invalid/simple/",
    "model": {"key": "decoy"},
    "database": {"url": "postgresql://user:decoy@database.invalid/mothership"},
    "bucket": {"url": "s3://files/blue", "keyId": "blue", "secret": "decoy"},
    "registry": {
        "address": "registry.invalid:5000/team/",
        "credentials": CREDENTIALS,
        "existingSecrets": ["mine"],
    },
    "publicUrl": "https://agents.invalid",
    "ingress": {"enabled": True},
    "privateCa": {"certificates": "first line\nsecond line\n"},
    "evaluation": EVALUATION,
}
EVERYTHING["skylight"]["loads"] = {"ais": LOAD}
