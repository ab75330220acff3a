"""How Claude models differ in their handling of thinking, by the family and version in their id.

A later version of a family is assumed to behave like the latest one listed here.
"""

import re

# A cloud puts text before and after the id. A date at the end is no minor version.
CLAUDE = re.compile(r"claude-([a-z]+)-([0-9]+)(?:[-.]([0-9]{1,2})(?![0-9]))?")

Versions = dict[str, tuple[int, int]]
"""For each family, the first version of which something is true."""

PROGRESS_IN_THINKING: Versions = {
    "opus": (5, 5),
    "sonnet": (5, 5),
    "fable": (5, 0),
    "mythos": (5, 1),
}
BOUND_THINKING: Versions = {
    "opus": (5, 5),
    "sonnet": (5, 5),
    "haiku": (5, 5),
    "fable": (5, 1),
    "mythos": (5, 1),
}


def writes_progress_in_thinking(model: str) -> bool:
    """Say whether the model's notes between tool calls come as thinking blocks.

    Those blocks are empty unless the request asks for the notes.
    """
    return _is_among(model, PROGRESS_IN_THINKING)


def binds_its_thinking(model: str) -> bool:
    """Say whether the model always thinks, and rejects thinking whose prefix has changed."""
    return _is_among(model, BOUND_THINKING)


def _is_among(model: str, first_versions: Versions) -> bool:
    found = CLAUDE.search(model)
    if found is None or found[1] not in first_versions:
        return False
    return (int(found[2]), int(found[3] or 0)) >= first_versions[found[1]]
