"""Cuts a draft to the bounds of a receipt. Whatever is left out, the receipt says so.

Names come from users and vessels, so a text may have any length and any characters.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mothership import receipts
from mothership.receipts import Column, Figure, Picture, Receipt, Table
from skylight_api.describing import words
from skylight_api.describing.drafts import Draft, DraftPicture, DraftTable, Value
from skylight_api.wording import Text

LARGEST_NUMBER = 2**53
MORE = Text("And {} more, which the result's file has.", "Y {} más, en el archivo del resultado.")
MORE_WARNINGS = Text(
    "{} more warnings do not fit here. Ask for them before you rely on this result.",
    "Hay {} advertencias más que no caben aquí. Pídalas antes de fiarse de este resultado.",
)
NO_LINK = Text(
    "The map link is too long for this card. The result's file has it.",
    "El enlace al mapa es demasiado largo para esta ficha. Está en el archivo del resultado.",
)
NO_TABLE = Text(
    "The table is too large for this card. The result's file has its rows.",
    "La tabla es demasiado grande para esta ficha. Sus filas están en el archivo del resultado.",
)


@dataclass(frozen=True)
class Room:
    """What a receipt may hold. A text's size is that of its JSON, in which "é" takes six bytes."""

    lasting_picture: bool = True
    link: bool = True
    table: bool = True
    translated_warnings: bool = True
    texts: int = receipts.MAX_TEXTS
    """How many boundaries, how many filters and how many sources."""
    text_bytes: int = receipts.MAX_SENTENCE_CHARS
    warning_bytes: int = receipts.MAX_SENTENCE_CHARS


def _rooms() -> Iterator[Room]:
    """Yield ever smaller rooms. Warnings are cut last, and any draft fits in the last room."""
    room = Room()
    yield room
    yield (room := replace(room, texts=5, text_bytes=300))
    yield (room := replace(room, lasting_picture=False))
    yield (room := replace(room, link=False))
    yield (room := replace(room, table=False))
    yield (room := replace(room, translated_warnings=False))
    yield replace(room, texts=3, text_bytes=150, warning_bytes=300)


def fit(draft: Draft) -> Receipt:
    for room in _rooms():
        receipt = _Writer(room).receipt(draft)
        if len(receipt.to_header()) <= receipts.MAX_HEADER_BYTES:
            break
    return receipt


@dataclass
class _Writer:
    """Writes a draft in English, and collects the Spanish of each text that it writes."""

    room: Room
    spanish: dict[str, str] = field(default_factory=dict)

    def receipt(self, draft: Draft) -> Receipt:
        notes, table, link = [], draft.table, draft.link
        if table and not self.room.table:
            notes, table = [NO_TABLE], None
        if link and not link.startswith(("http://", "https://", "/map#")):
            link = None  # A mistake in the public URL must not cost the whole receipt.
        if link and not (self.room.link and len(link) <= receipts.MAX_LINK_CHARS):
            notes, link = [*notes, NO_LINK], None
        return Receipt(
            title=self._label(draft.title),
            figures=dict(self._figures(draft)),
            table=self._table(table) if table else None,
            period=draft.period,
            boundaries=self._list(draft.boundaries),
            filters=self._list(draft.filters),
            sources=self._list(draft.sources),
            warnings=self._warnings(draft.warnings, notes),
            cutoff=draft.cutoff,
            link=link,
            picture=self._picture(draft.picture) if draft.picture else None,
            translations={"es": self.spanish},  # Last, since the lines above fill it.
        )

    def _figures(self, draft: Draft) -> Iterator[tuple[str, Figure]]:
        for name, figure in draft.figures.items():
            if (value := self._value(figure.value)) is not None:
                label = self._label(figure.label)
                yield name, Figure(label=label, value=value, unit=self._unit(name))

    def _table(self, table: DraftTable) -> Table:
        columns = [
            Column(name=name, label=self._label(label), unit=self._unit(name))
            for name, label in table.columns.items()
        ]
        rows = [[self._value(cell) for cell in row] for row in table.rows]
        caption = self._label(table.part) if table.part else None
        return Table(columns=columns, rows=rows, complete=caption is None, caption=caption)

    def _unit(self, name: str) -> str | None:
        return self._label(Text.of(words.UNITS[name])) if name in words.UNITS else None

    def _picture(self, picture: DraftPicture) -> Picture:
        path = picture.path + (picture.lasting if self.room.lasting_picture else "")
        return Picture(path=path, description=self._label(picture.description))

    def _value(self, value: Value) -> Value:
        if isinstance(value, str):
            return self._label(Text.of(value))
        return value if value is not None and abs(value) < LARGEST_NUMBER else None

    def _list(self, texts: Sequence[Text]) -> list[str]:
        kept = _first(texts, self.room.texts, MORE)
        return [self._write(each, self.room.text_bytes) for each in kept]

    def _warnings(self, warnings: Sequence[Text], notes: Sequence[Text]) -> list[str]:
        kept = _first(warnings, receipts.MAX_TEXTS - len(notes), MORE_WARNINGS)
        if not self.room.translated_warnings:
            kept = [Text.untranslated(each.en) for each in kept]
        return [self._write(each, self.room.warning_bytes) for each in (*kept, *notes)]

    def _label(self, text: Text) -> str:
        return self._write(text, receipts.MAX_LABEL_CHARS)

    def _write(self, text: Text, size: int) -> str:
        english, spanish = _clipped(text.en, size), _clipped(text.es, size)
        if spanish != english:
            self.spanish[english] = spanish
        return english


def _first(texts: Sequence[Text], most: int, more: Text) -> list[Text]:
    """Keep at most that many texts. If some must go, the last one says how many."""
    if len(texts) <= most:
        return list(texts)
    return [*texts[: most - 1], more.format(len(texts) - most + 1)]


def _clipped(text: str, size: int) -> str:
    """Replace unprintable characters, and cut the text to that many bytes of JSON with "…"."""
    text = text[:size]
    if not text.isprintable():
        text = "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)
    if _size(text) <= size:
        return text or "?"
    kept, used = [], _size("…")
    for character in text:
        used += _size(character) - _size("")
        if used > size:
            break
        kept.append(character)
    return "".join(kept) + "…"


def _size(text: str) -> int:
    return len(json.dumps(text))
