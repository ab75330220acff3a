"""Finds what the agent's searches returned, however it ran them."""

import contextlib
import json
from dataclasses import dataclass

from mothership.errors import Refused
from mothership.evals import Scene

from . import links
from .reference import Json


@dataclass(frozen=True)
class SearchResult:
    file: str
    resource: str
    query: Json
    status: str
    link: str | None
    saved: Json | None = None
    """The file's contents. None if it was overwritten, or lies outside the workspace."""


async def of(scene: Scene) -> list[SearchResult]:
    """Collect results from output and files, since either may have been discarded."""
    saved = await _saved(scene)
    printed = [each for each in _printed(scene) if each.link not in {e.link for e in saved}]
    return printed + saved


def _printed(scene: Scene) -> list[SearchResult]:
    results = []
    for line in (line for call in scene.commands for line in call.output.splitlines()):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            summary = json.loads(line)
            resource, query = links.read(summary["link"])
            results += [
                SearchResult(summary["file"], resource, query, summary["status"], summary["link"])
            ]
    return results


async def _saved(scene: Scene) -> list[SearchResult]:
    results = []
    files = await scene.user.files(scene.conversation)
    for file in sorted(files, key=lambda each: each.modified_at):
        if file.path.endswith(".json"):
            with contextlib.suppress(ValueError, LookupError, TypeError, Refused):
                content = await scene.user.read_file(scene.conversation, file.path)
                results.append(_result(file.path, json.loads(content)))
    return results


def _result(path: str, saved: Json) -> SearchResult:
    query, link = saved["query"], saved["link"]
    resource = str(query["command"]).split()[0]
    # The file only names a geometry's own file, which may have changed since. The link holds it.
    drawn = {"geometry": links.read(link)[1].get("geometry")} if link else {}
    return SearchResult(path, resource, query | drawn, saved["status"], link, saved)
