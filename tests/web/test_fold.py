"""The page folds events into runs exactly as the platform's Python does."""

import json
import subprocess

import pytest

from tests.support.processes import ROOT, clean_environment

FILES = sorted((ROOT / "tests" / "transcripts").glob("*.json"))
CASES = {path.stem: json.loads(path.read_bytes()) for path in FILES}
assert CASES


@pytest.fixture(scope="module")
def folded():
    events = {name: case["events"] for name, case in CASES.items()}
    command = ["node", ROOT / "web" / "testing" / "fold.mjs"]
    printed = subprocess.check_output(
        command, input=json.dumps(events).encode(), env=clean_environment()
    )
    return json.loads(printed)


@pytest.mark.parametrize("name", CASES)
def test_the_pages_fold_gives_the_expected_runs(folded, name):
    assert folded[name] == CASES[name]["runs"]
