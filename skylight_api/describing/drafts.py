"""A receipt before it is cut to size, with each text in English and Spanish."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from mothership.receipts import Period

Value = int | float | str | None


@dataclass(frozen=True)
class Text:
    en: str
    es: str

    @classmethod
    def untranslated(cls, text: object) -> "Text":
        return cls(str(text), str(text))

    def format(self, *parts: object) -> "Text":
        """Fill each `{}` with a part, in the same language if the part is a `Text`."""
        texts = [each if isinstance(each, Text) else Text.untranslated(each) for each in parts]
        return Text(
            self.en.format(*(each.en for each in texts)),
            self.es.format(*(each.es for each in texts)),
        )

    def lower(self) -> "Text":
        """Return it as it is written inside a sentence. An initial "AIS" keeps its capitals."""
        return Text(*(e if e[:2].isupper() else e[0].lower() + e[1:] for e in (self.en, self.es)))


def joined(texts: Iterable[Text], separator: str = ", ") -> Text:
    texts = list(texts)
    return Text(separator.join(e.en for e in texts), separator.join(e.es for e in texts))


@dataclass(frozen=True)
class DraftFigure:
    label: Text
    value: Value
    """A figure with no value is left out."""


@dataclass(frozen=True)
class DraftTable:
    columns: Mapping[str, Text]
    """Each column's label, by its name."""
    rows: Sequence[Sequence[Value | Text]]
    part: Text | None = None
    """Which of the result's rows these are, if they are not all."""


@dataclass(frozen=True)
class Draft:
    title: Text
    figures: Mapping[str, DraftFigure]
    table: DraftTable | None
    period: Period | None
    boundaries: Sequence[Text]
    filters: Sequence[Text]
    sources: Sequence[Text]
    warnings: Sequence[Text]
    cutoff: datetime | None
    link: str | None
