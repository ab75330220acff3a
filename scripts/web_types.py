"""Writes the web page's API types, from the broker's and the maritime API's own schemas.

Run it with `make generate`. Descriptions are left out, so rewording a docstring changes nothing.
"""

import json
import subprocess
import textwrap
from pathlib import Path
from typing import Any
from unittest.mock import Mock

from pydantic import BaseModel

from mothership import api
from mothership.broker import app as broker
from mothership.figures.verdicts import Check
from mothership.receipts import StoredReceipt
from skylight_api import countries
from skylight_api.web import app as maritime

Schema = dict[str, Any]

WEB = Path(__file__).resolve().parents[1] / "web"
NOTICE = "// Written by `make generate`, from {}. Do not edit it here.\n"

# The types that the page uses. The generator adds every type that these refer to.
BROKER_TYPES = [
    "Config",
    "Page_Agent_",
    "Conversation",
    "File",
    "Trace",
    "TranscriptPage",
    "Fact",
    "MemorySettings",
    "NewFeedback",
    "Feedback",
    "StoredReceipt",
    "Check",
    "Preview",
    "ClientFrame",
    "ServerFrame",
]
MARITIME_TYPES = [
    "Page_Event_",
    "Vessel",
    "Position",
    "Region",
    "Account",
    "Profile",
    "AlertList",
    "FiredPage",
]
# These names are already taken, by the browser or by the page.
RENAMED = {
    "Conversation": "ConversationSummary",
    "Error": "ErrorFrame",
    "Event": "VesselEvent",
    "File": "WorkspaceFile",
}


def files() -> dict[Path, str]:
    """Return the text of each generated file."""
    return {
        WEB / "src/api/generated.ts": _broker_types(),
        WEB / "src/panels/map/data/generated.ts": _maritime_types(),
        WEB / "src/panels/map/words/generated.ts": _country_codes(),
    }


def _broker_types() -> str:
    # A schema depends only on the app's routes, so the app needs no real services.
    http = broker.create_app(Mock()).openapi()["components"]["schemas"]
    models = (
        api.websocket_schema()["$defs"] | http | _event_value(StoredReceipt) | _event_value(Check)
    )
    # AG-UI publishes TypeScript types for its events.
    models["EventFrame"]["properties"]["event"] = {"tsType": "AGUIEvent"}
    models["Entry"]["properties"]["event"] = {"tsType": "AGUIEvent"}
    # The generator would read this model's empty schema as an object.
    models["JsonValue"] = {"tsType": "unknown"}
    heading = NOTICE.format("the broker's OpenAPI and WebSocket schemas")
    heading += '\nimport type { AGUIEvent } from "@ag-ui/core";\n'
    return _typescript("BrokerType", heading, models, BROKER_TYPES)


def _event_value(model: type[BaseModel]) -> dict[str, Schema]:
    """Describe a custom event's value, which is stored with every field that is not `None`."""
    schema = model.model_json_schema()
    models: dict[str, Schema] = schema.pop("$defs") | {model.__name__: schema}
    for each in models.values():
        fields = each["properties"]
        each["required"] = [name for name in fields if fields[name].get("default", ...) is not None]
        for field in fields.values():
            # The generator would write a tuple type for each length.
            field.pop("minItems", None)
            field.pop("maxItems", None)
    return models


def _maritime_types() -> str:
    models = maritime.create_app(Mock(), Mock()).openapi()["components"]["schemas"]
    heading = NOTICE.format("the maritime API's OpenAPI schema")
    return _typescript("MaritimeType", heading, models, MARITIME_TYPES)


def _country_codes() -> str:
    """List the two-letter code of each three-letter one. A browser names only the former."""
    pairs = [f'{code}:"{countries.names(code)[1]}",' for code in sorted(countries.all_names())]
    table = textwrap.indent(textwrap.fill(" ".join(pairs), 98), "  ")
    heading = NOTICE.format("the maritime API's countries")
    return f"{heading}\nexport const ALPHA_2: Record<string, string> = {{\n{table}\n}};\n"


def _typescript(title: str, heading: str, models: dict[str, Schema], wanted: list[str]) -> str:
    """Run json-schema-to-typescript on the wanted models."""
    definitions = {
        name: _simplified(model) | {"title": RENAMED.get(name, name.replace("_", ""))}
        for name, model in models.items()
    }
    references = [{"$ref": f"#/$defs/{name}"} for name in wanted]
    schema = {"title": title, "anyOf": references, "$defs": definitions}
    command = [
        WEB / "node_modules/.bin/json2ts",
        f"--bannerComment={heading}",
        "--no-additionalProperties",
    ]
    return subprocess.check_output(command, input=json.dumps(schema), text=True, cwd=WEB)


def _simplified(schema: Any) -> Any:
    """Prepare a schema for the generator, which makes a comment or an alias of each annotation."""
    if isinstance(schema, list):
        return [_simplified(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return {"$ref": schema["$ref"].replace("#/components/schemas/", "#/$defs/")}
    if "patternProperties" in schema:
        (values,) = schema["patternProperties"].values()
        return {"type": "object", "additionalProperties": _simplified(values)}
    dropped = ("title", "description", "default", "discriminator", "properties")
    result = {key: _simplified(value) for key, value in schema.items() if key not in dropped}
    if "properties" in schema:
        fields = schema["properties"]
        result["properties"] = {name: _simplified(field) for name, field in fields.items()}
        # A frame's `type` has a default, which makes it optional, but it is always sent.
        constants = [name for name, field in fields.items() if "const" in field]
        result["required"] = [*schema.get("required", []), *constants]
    return result


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
