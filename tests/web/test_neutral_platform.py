"""The platform serves any agent and any panel, so its Python has no word for Shippy's."""

import re

import pytest

from tests.support.processes import ROOT

# `map(` is Python's own function, and `COST_MAP` is part of a LiteLLM variable's name.
SHIPPYS_WORDS = re.compile(
    r"(?<![a-z])((?<!COST_)maps?(?!\()|ships?|vessels?|maritime|skylight|ais)(?![a-z])",
    re.IGNORECASE,
)


def test_the_platform_names_no_map_or_ship():
    files = sorted((ROOT / "mothership").rglob("*.py"))
    found = [
        f"{path.relative_to(ROOT)}:{number}: {line.strip()}"
        for path in files
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if SHIPPYS_WORDS.search(line)
    ]
    assert files
    assert found == []


@pytest.mark.parametrize("line", ['get("/map")', "MAP_URL = 1", "# For a Ship.", "def vessel_of("])
def test_the_check_finds_such_a_word(line):
    assert SHIPPYS_WORDS.search(line)
