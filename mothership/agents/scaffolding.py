"""Starts a new agent's folder from the template beside this file."""

import re
from pathlib import Path

from mothership.errors import SetupError, explaining
from mothership.resources import NAME_PATTERN

TEMPLATE = Path(__file__).with_name("template")
PLACEHOLDER = "AGENT_NAME"


def scaffold(folder: Path) -> list[Path]:
    """Copy the template into a new or empty folder, and return the files written."""
    name = name_for(folder)
    sources = sorted(path for path in TEMPLATE.rglob("*") if path.is_file())
    copies = {folder / source.relative_to(TEMPLATE): source for source in sources}
    with explaining(f"{folder} cannot be made"):
        if folder.exists() and any(folder.iterdir()):
            raise SetupError(f"{folder} is not empty. Nothing in it was changed.")
        for copy, source in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("x", encoding="utf-8") as file:
                file.write(source.read_text(encoding="utf-8").replace(PLACEHOLDER, name))
    return list(copies)


def name_for(folder: Path) -> str:
    """Derive an agent's name from its folder's."""
    name = re.sub(r"[\s_.]+", "-", folder.resolve().name.lower())
    if not re.fullmatch(NAME_PATTERN, name):
        raise SetupError(
            f"An agent is named after its folder, and {name!r} cannot be a name. Use up to 63"
            " letters from a to z, digits and hyphens, with no hyphen at either end."
        )
    return name
