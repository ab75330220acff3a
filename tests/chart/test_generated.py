"""Files that are derived from others have not drifted. `make generate` rewrites them."""

import pytest
import yaml

from mothership import agents
from mothership.resources import AgentProfileSpec
from scripts import generate


@pytest.mark.parametrize("derive", generate.GENERATORS)
def test_generated_files_are_current(derive):
    for path, text in derive().items():
        assert path.read_text() == text, f"{path.name} is out of date: run `make generate`"


def test_the_chart_and_the_agents_folder_give_the_same_shippy():
    rendered = yaml.safe_load_all((generate.ROOT / "manifests" / "mothership.yaml").read_text())
    (profile,) = (each for each in rendered if each["kind"] == "AgentProfile")
    in_chart = AgentProfileSpec.model_validate(profile["spec"])
    assert in_chart == agents.read("shippy").profile
    assert not in_chart.direct_commands
