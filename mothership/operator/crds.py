"""The two CustomResourceDefinitions, derived from the models in `mothership.resources`."""

from pydantic import BaseModel

from mothership.resources import (
    ACP_NEEDED,
    GROUP,
    NAME_PATTERN,
    VERSION,
    AgentProfileSpec,
    AgentProfileStatus,
    SessionSandboxSpec,
    SessionSandboxStatus,
)
from mothership.sandboxes.kube_api import Json, Kind
from mothership.sandboxes.objects import PROFILE, READY, SANDBOX

REVISION = 5
"""Raise it with every change. Old and new releases share the CRDs, so a change may only add."""
REVISION_ANNOTATION = f"{GROUP}/revision"

NAME_RULE = {
    "rule": f"self.metadata.name.matches('{NAME_PATTERN}')",
    "message": "the name must be at most 63 lowercase letters, digits and inner hyphens",
}
AGENT_RULE = {"rule": "self.agent == oldSelf.agent", "message": "agent cannot be changed"}
ACP_RULE = {"rule": "self.harness != 'acp' || has(self.acp)", "message": ACP_NEEDED}
FAILED_RULE = {"rule": "oldSelf != 'Failed' || self == 'Failed'", "message": "Failed is final"}


def definitions() -> list[Json]:
    return [agent_profile(), session_sandbox()]


def revision(definition: Json) -> int:
    return int(definition["metadata"].get("annotations", {}).get(REVISION_ANNOTATION, 0))


def session_sandbox() -> Json:
    spec, status = structural(SessionSandboxSpec), structural(SessionSandboxStatus)
    spec["x-kubernetes-validations"] = [AGENT_RULE, _set_once("user"), _set_once("conversation")]
    status["properties"]["phase"]["x-kubernetes-validations"] = [FAILED_RULE]
    columns = [
        _column("Agent", ".spec.agent"),
        _column("Phase", ".status.phase"),
        _column("Reason", f'.status.conditions[?(@.type=="{READY}")].reason'),
        _column("User", ".spec.user", priority=1),
        _column("Conversation", ".spec.conversation", priority=1),
        _column("Address", ".status.address", priority=1),
        _column("Expires", ".spec.expiresAt"),
    ]
    fields = {"spec": spec, "status": {**status, "default": {}}}
    return _definition(SANDBOX, "sbx", fields, columns, subresources={"status": {}})


def agent_profile() -> Json:
    columns = [
        _column("Harness", ".spec.harness"),
        _column("Model", ".spec.model"),
        _column("Image", ".spec.image"),
        _column("Evaluated", ".status.evaluated", type="boolean"),
        _column("Pool", ".spec.warmPool.size", type="integer"),
        _column("Warm", ".status.warm", type="integer"),
        _column("Problem", ".status.poolProblem", priority=1),
    ]
    spec = structural(AgentProfileSpec) | {"x-kubernetes-validations": [ACP_RULE]}
    fields = {"spec": spec, "status": structural(AgentProfileStatus)}
    scale = {"specReplicasPath": ".spec.warmPool.size", "statusReplicasPath": ".status.warm"}
    subresources = {"status": {}, "scale": scale}
    return _definition(PROFILE, "aprof", fields, columns, subresources=subresources)


def structural(model: type[BaseModel]) -> Json:
    """Return the model's JSON Schema as Kubernetes accepts it, with no references or nulls."""
    schema = model.model_json_schema()
    return _convert(schema, schema.pop("$defs", {}))


def _convert(schema: Json, models: Json) -> Json:
    schema = _inline(schema, models)
    dropped = ("title", "additionalProperties")
    node = {key: value for key, value in schema.items() if key not in dropped and value is not None}
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node["type"] == ["integer", "string"]:
        del node["type"]
        node["x-kubernetes-int-or-string"] = True
    if "items" in node:
        node["items"] = _convert(node["items"], models)
    if "properties" in node:
        fields = node["properties"].items()
        node["properties"] = {name: _convert(field, models) for name, field in fields}
        if "default" in node:
            node["default"] = {}  # The API server goes on to fill in each field's own default.
    return node


def _inline(schema: Json, models: Json) -> Json:
    """Resolve a reference, and an optional field's choice between its type and null."""
    schema = dict(schema)
    if "anyOf" in schema:
        (chosen,) = (choice for choice in schema.pop("anyOf") if choice != {"type": "null"})
        schema = {**chosen, **schema}
    if "$ref" in schema:
        name = schema.pop("$ref").rpartition("/")[2]
        schema = {**models[name], **schema}
    return schema


def _set_once(field: str) -> Json:
    return {
        "rule": f"!has(oldSelf.{field}) || (has(self.{field}) && self.{field} == oldSelf.{field})",
        "message": f"{field} cannot be changed or removed once it is set",
    }


def _column(name: str, path: str, **options: object) -> Json:
    return {"name": name, "type": "string", "jsonPath": path, **options}


def _definition(
    kind: Kind, short_name: str, fields: Json, columns: list[Json], **options: object
) -> Json:
    schema = {
        "type": "object",
        "description": fields["spec"]["description"],
        "required": ["spec"],
        "properties": fields,
        "x-kubernetes-validations": [NAME_RULE],
    }
    age = _column("Age", ".metadata.creationTimestamp", type="date")
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        **options,
        "additionalPrinterColumns": [*columns, age],
        "schema": {"openAPIV3Schema": schema},
    }
    names = {
        "kind": kind.name,
        "plural": kind.plural,
        "singular": kind.name.lower(),
        "shortNames": [short_name],
        "categories": ["mothership"],
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{kind.plural}.{GROUP}",
            "annotations": {REVISION_ANNOTATION: str(REVISION)},
        },
        "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
    }
