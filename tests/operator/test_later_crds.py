"""Releases of different ages share the CRDs."""

from unittest.mock import create_autospec

import pytest
from pydantic import ValidationError

from mothership.jobs.crds import upgrade
from mothership.operator import crds
from mothership.resources import AgentProfileSpec
from mothership.sandboxes import objects
from mothership.sandboxes.kube_api import ApiRefusal, KubeApi
from scripts import generate
from tests.operator.samples import PROFILE, sandbox


def at(revision, version="5"):
    annotations = {crds.REVISION_ANNOTATION: str(revision)}
    return {"metadata": {"annotations": annotations, "resourceVersion": version}}


def with_novelty(node):
    if isinstance(node, dict):
        return {key: with_novelty(value) for key, value in node.items()} | {"novelty": "unset"}
    return list(map(with_novelty, node)) if isinstance(node, list) else node


@pytest.fixture
def api():
    return create_autospec(KubeApi, instance=True)


@pytest.mark.parametrize(("lead", "applied"), [(-1, ["5"]), (0, ["5"]), (1, []), (10, [])])
async def test_a_crd_is_applied_over_the_version_seen_unless_that_is_later(api, lead, applied):
    api.get.return_value = at(crds.REVISION + lead)
    await upgrade(api, crds.agent_profile())
    manifests = [call.args[1] for call in api.apply.call_args_list]
    assert [each["metadata"]["resourceVersion"] for each in manifests] == applied


async def test_a_later_release_that_wins_the_race_is_not_undone(api):
    api.get.side_effect = [at(crds.REVISION - 1), at(crds.REVISION + 1)]
    api.apply.side_effect = ApiRefusal("PATCH", "Conflict", "")
    assert "stays at revision" in await upgrade(api, crds.agent_profile())
    assert api.apply.call_count == 1


def test_a_crd_cannot_change_without_a_new_revision(monkeypatch):
    monkeypatch.setitem(crds.NAME_RULE, "message", "another")
    with pytest.raises(SystemExit, match="raise REVISION"):
        generate.definitions()
    monkeypatch.setattr(crds, "REVISION", crds.REVISION + 1)
    assert generate.definitions()


def test_unknown_fields_are_ignored_from_the_api_server_and_refused_from_a_person():
    spec = with_novelty(PROFILE.model_dump(mode="json"))
    assert objects.parse_profile({"spec": spec}) == PROFILE
    condition = {"type": "Ready", "status": "True", "reason": "Ready", "message": ""}
    conditions = [condition | {"lastTransitionTime": "2030-01-01T00:00:00Z"}]
    known = sandbox({"profile": PROFILE, "conditions": conditions})
    manifest = known.model_dump(mode="json", by_alias=True)
    later = manifest | {part: with_novelty(manifest[part]) for part in ("spec", "status")}
    assert objects.parse_sandbox(later) == known
    with pytest.raises(ValidationError, match="novelty"):
        AgentProfileSpec.model_validate(spec)
