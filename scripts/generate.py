"""Rewrites the files that are derived from others. Run it with `make generate`."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import yaml

from mothership import api
from mothership.operator import crds
from mothership.resources import AgentProfileSpec

ROOT = Path(__file__).resolve().parents[1]
CHART = ROOT / "charts" / "mothership"
SUBCHART = CHART / "charts" / "skylight"
SHIPPY = "agents/shippy/profile.yaml"
END_MARKER = "# End of the generated lines.\n"
NOTICE = "# Written by `make generate`, from {}. Do not edit it here.\n"


def definitions() -> dict[Path, str]:
    notice = NOTICE.format("mothership/resources.py")
    both = {each["spec"]["names"]["plural"]: _yaml(each) for each in crds.definitions()}
    for plural, text in both.items():
        _require_new_revision(CHART / "crds" / f"{plural}.yaml", yaml.safe_load(text))
    files = {CHART / "crds" / f"{plural}.yaml": notice + text for plural, text in both.items()}
    return {**files, ROOT / "manifests" / "crds.yaml": notice + "---\n".join(both.values())}


def values_schema() -> dict[Path, str]:
    """Update the `definitions` in the schemas of the chart and of its subchart.

    In the chart's, those with capitalised names are generated from a profile's model. The subchart
    gets a copy of the others, because Helm resolves no reference from one schema to another.
    """
    path = CHART / "values.schema.json"
    schema = json.loads(path.read_text())
    profile = AgentProfileSpec.model_json_schema(ref_template="#/definitions/{model}")
    kept = {name: each for name, each in schema["definitions"].items() if name[0].islower()}
    schema["definitions"] = {**kept, **profile.pop("$defs"), "AgentProfileSpec": profile}
    subchart_path = SUBCHART / "values.schema.json"
    subchart = json.loads(subchart_path.read_text()) | {"definitions": kept}
    return {path: _json(schema), subchart_path: _json(subchart)}


def shippy_profile() -> dict[Path, str]:
    """Copy Shippy's profile into the chart's values, and its upstream into the subchart.

    The profile is copied as text, to keep its comments. The upstream is separate because its URL
    depends on the release.
    """
    source = (ROOT / SHIPPY).read_text()
    notice = NOTICE.format(SHIPPY)
    spec = textwrap.dedent(source.partition("\nspec:\n")[2])
    spec = re.sub(r"^upstreams:\n( .*\n)+", "", spec, flags=re.MULTILINE)
    before, _, rest = (CHART / "values.yaml").read_text().partition(f"    {notice}")
    _, _, after = rest.partition(END_MARKER)
    values = before + textwrap.indent(notice + spec + END_MARKER, "    ") + after

    (upstream,) = yaml.safe_load(source)["spec"]["upstreams"]
    del upstream["url"]
    template = '{{- define "skylight.upstream" -}}\n' + notice + _yaml(upstream) + "{{- end -}}\n"
    return {CHART / "values.yaml": values, SUBCHART / "templates" / "_upstream.tpl": template}


def websocket_schema() -> dict[Path, str]:
    return {ROOT / "docs" / "websocket.schema.json": _json(api.websocket_schema())}


def plain_manifests() -> dict[Path, str]:
    """Render the chart for those who use no Helm. `tests.cluster` installs helm if needed."""
    helm = [sys.executable, "-m", "tests.cluster", "helm", "template", "mothership", str(CHART)]
    options = [
        "--namespace=mothership",
        "--no-hooks",
        f"--values={CHART / 'ci' / 'minimal-values.yaml'}",
        "--set=model.existingSecret.name=mothership-model",
    ]
    rendered = subprocess.check_output([*helm, *options], cwd=ROOT, text=True)
    return {ROOT / "manifests" / "mothership.yaml": NOTICE.format("charts/mothership") + rendered}


def _require_new_revision(path: Path, new: dict) -> None:
    old = yaml.safe_load(path.read_text())
    if old["spec"] != new["spec"] and crds.revision(old) >= crds.revision(new):
        sys.exit(f"{path.name} changes, so raise REVISION in mothership/operator/crds.py.")


def _yaml(document: object) -> str:
    # The round trip through JSON copies shared objects, which YAML would write as anchors.
    return yaml.safe_dump(json.loads(json.dumps(document)), sort_keys=False, width=100)


def _json(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


# The manifests come last, because they are rendered from the chart that the others write.
GENERATORS = (definitions, values_schema, shippy_profile, websocket_schema, plain_manifests)


def main() -> None:
    for generate in GENERATORS:
        for path, text in generate().items():
            path.write_text(text)


if __name__ == "__main__":
    main()
