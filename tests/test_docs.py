"""The pages, headings, source files and tests that the docs refer to exist."""

import re

import pytest

from tests.support.processes import ROOT

README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *DOCS]
SOURCE_FOLDERS = (
    "agent_runtime|agents|benchmarks|charts|manifests|mothership|scripts|skills"
    "|skylight_api|skylight_cli|tests|web"
)
# The tutorial's reader creates the first, the second is a placeholder, and the third is built.
NOT_IN_A_CHECKOUT = ("agents/my-ranger", "agents/NAME", "mothership/page")


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)$", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Return each relative link as its target file and its anchor, which may be empty."""
    found = re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def source_paths(text):
    """Return the paths from the repository's root that the text names, in prose or in commands."""
    paths = re.findall(rf"(?<![\w./-])(?:{SOURCE_FOLDERS})/[\w./-]*\w", text)
    return [path for path in paths if not path.startswith(NOT_IN_A_CHECKOUT)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(DOCS) - {target for target, _ in links(README)} == set()


def test_source_paths_are_found_in_prose_and_commands():
    text = "See `mothership/api.py`, run tests/cluster/run. Not ~/.cache/mothership/cluster."
    assert source_paths(text) == ["mothership/api.py", "tests/cluster/run"]


@pytest.mark.parametrize("page", [README, *DOCS], ids=lambda page: page.name)
def test_every_source_path_exists(page):
    assert [path for path in source_paths(page.read_text()) if not (ROOT / path).exists()] == []


def test_every_test_that_the_threat_model_names_exists():
    text = (ROOT / "docs/operators/threat-model.md").read_text()
    named = re.findall(r"`(\w+/test_\w+\.py)(?:::(\w+))?`", text)
    assert named
    for path, name in named:
        source = (ROOT / "tests" / path).read_text()
        assert not name or f"def {name}(" in source
