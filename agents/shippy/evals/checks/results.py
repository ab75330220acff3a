"""Finds the results of the agent's searches, and reads the map links that results have."""

import base64
import contextlib
import json
import re
import zlib
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from mothership import figures
from mothership.errors import Refused
from mothership.evals import Scene

from .reference import Json, fetch

# An installation without a public URL gives links that start with the path.
LINK = re.compile(r"""(?:https?://[^\s<>()\[\]"'`#]+)?/map#[^\s<>()\[\]"'`]+""")
LISTS = {"regions", "vessels", "mmsi", "types", "vessel_types", "verdicts", "flags"}
MAX_GEOMETRY_BYTES = 1 << 20


@dataclass(frozen=True)
class SearchResult:
    file: str
    resource: str
    query: Json
    status: str
    link: str | None
    saved: Json | None = None
    """The file's contents. None if it was overwritten, or lies outside the workspace."""


async def search_results(scene: Scene) -> list[SearchResult]:
    """Collect results from command output and from files. The agent may have discarded either."""
    saved = await scene.cache.get("saved results", lambda: _saved(scene))
    printed = [e for e in await _printed(scene) if e.link not in {each.link for each in saved}]
    return printed + saved


async def _printed(scene: Scene) -> list[SearchResult]:
    results = []
    for line in (line for call in scene.commands for line in call.output.splitlines()):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            summary = json.loads(line)
            resource, query = await open_link(scene, summary["link"])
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
    # The result has only the path of a drawn outline, whose file may have changed since.
    # The link has the outline itself.
    drawn = {"geometry": read_link(link)[1].get("geometry")} if link else {}
    return SearchResult(path, resource, query | drawn, saved["status"], link, saved)


def card_links(scene: Scene) -> dict[str, str]:
    """Return the link of each receipt of the conversation, by its id.

    A card has none if the link is too long. That is not the agent's doing, so the link that the
    command printed stands in.
    """
    turns, links = [*scene.earlier, *scene.turns], {}
    for line in (
        line for turn in turns for call in turn.calls for line in call.output.splitlines()
    ):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            summary = json.loads(line)
            read_link(summary["link"])
            links[summary["receipt"]] = summary["link"]
    cards = {each.id: each.link or links.get(each.id) for turn in turns for each in turn.receipts}
    return {id: link for id, link in cards.items() if link}


def links_behind(scene: Scene) -> list[str]:
    """Return the links that the answer rests on: its own, and those of the cards that it cites.

    An answer with neither rests on all the cards beside it.
    """
    cards, cited = card_links(scene), figures.read(scene.markdown).visible.citations
    links = links_in(scene.answer) + [cards[e.receipt] for e in cited if e.receipt in cards]
    return list(dict.fromkeys(links or [cards[e.id] for e in scene.receipts if e.id in cards]))


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(link.rstrip(".,;:!?*") for link in LINK.findall(text)))


async def open_link(scene: Scene, link: str) -> tuple[str, Json]:
    """Do as `read_link`, and give private regions the ids that they have outside links."""
    resource, query = read_link(link)
    if any(each.startswith("private:") for each in query.get("regions", ())):
        with contextlib.suppress(Refused):
            found = await fetch(scene, "regions/search", {"regions": query["regions"]})
            query["regions"] = found.query["regions"]
    return resource, query


def read_link(link: str) -> tuple[str, Json]:
    """Return the link's resource and query, or raise `ValueError` if it has none."""
    given = parse_qs(urlsplit(link).fragment)
    query: Json = {name: values if name in LISTS else values[0] for name, values in given.items()}
    query |= {name: float(query[name]) for name in ("radius", "buffer") if name in query}
    if "near" in given:
        query["near"] = [float(each) for each in given["near"]]
    try:
        if "geometry" in query:
            packed = base64.urlsafe_b64decode(query["geometry"])
            text = zlib.decompressobj().decompress(packed, MAX_GEOMETRY_BYTES)
            query["geometry"] = json.loads(text)
        shown = query.pop("show")
        query.pop("cell", None)  # It changes how the records are drawn, and not which.
        return "events" if shown == "effort" else shown, query  # That layer is events on a grid.
    except (zlib.error, KeyError) as error:
        raise ValueError(f"{link} holds no query: {error!r}") from None
