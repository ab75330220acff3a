"""The API's texts, in English and Spanish. Each is written once, where it is used."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError, numbers

ACCEPTED = re.compile(r"\s*(en|es)(?:-([a-z0-9]+))?[\w-]*\s*(?:;\s*q=([01](?:\.[0-9]*)?))?\s*")
"""One entry of `Accept-Language`, if it is for a language that the API has."""
MAX_HEADER_CHARS = 500


@dataclass(frozen=True)
class Language:
    """A reader's language, with the marks that their region uses in a Spanish number."""

    name: str
    group: str = ","
    decimal: str = "."

    @classmethod
    def accepted(cls, header: str) -> "Language":
        """Choose by an `Accept-Language` header. English is the default."""
        entries = map(ACCEPTED.fullmatch, header[:MAX_HEADER_CHARS].lower().split(","))
        offers = [(float(each[3] or 1), each[1], each[2]) for each in entries if each]
        weight, name, region = max(offers, key=lambda offer: offer[0], default=(0, "en", None))
        return _spanish_of(region) if weight and name == "es" else ENGLISH

    def say(self, text: str) -> str:
        """Return a `Text` in this language. Any other string, such as a name, stays as it is."""
        if self.name == "en" or not isinstance(text, Text):
            return str(text)
        if not text.parts:
            return text.spanish
        return _SpanishFormatter(self).format(text.spanish, *text.parts)


ENGLISH = Language("en")
SPANISH = Language("es", group=" ", decimal=",")
"""For a reader of an unknown region, to whom 1.234 could mean either number."""


class Text(str):
    """An English text that also knows its Spanish, and a warning's stable code.

    It is a `str`, so it can be an error's message. Joining it to another string loses the Spanish:
    use `format` or `joined`.
    """

    spanish: str
    code: str
    parts: tuple[object, ...]
    """What `format` has filled in. The Spanish is filled when its reader's region is known."""

    def __new__(
        cls, english: str, spanish: str, code: str = "", parts: tuple[object, ...] = ()
    ) -> "Text":
        text = super().__new__(cls, english)
        text.spanish, text.code, text.parts = spanish, code, parts
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.en, self.spanish, self.code, self.parts)

    @classmethod
    def untranslated(cls, text: object) -> "Text":
        return cls(str(text), str(text))

    @classmethod
    def of(cls, text: str) -> "Text":
        """Take a string that may be either the API's own words or a user's."""
        return text if isinstance(text, Text) else cls.untranslated(text)

    @property
    def en(self) -> str:
        return str(self)

    @property
    def es(self) -> str:
        return SPANISH.say(self)

    def format(self, *parts: object) -> "Text":  # type: ignore[override]
        """Fill each `{}` with a part, in the same language if the part is a `Text`."""
        return Text(self.en.format(*parts), self.spanish, self.code, parts)

    def coded(self, code: str) -> "Text":
        return Text(self.en, self.spanish, code, self.parts)

    def lower(self) -> "Text":
        """Return it as it is written inside a sentence. An initial "AIS" keeps its capitals."""
        english, spanish = (
            each if each[:2].isupper() else each[:1].lower() + each[1:]
            for each in (self.en, self.spanish)
        )
        parts = self.parts
        if self.spanish.startswith("{}") and parts and isinstance(parts[0], Text):
            parts = (parts[0].lower(), *parts[1:])
        return Text(english, spanish, self.code, parts)


def joined(texts: Iterable[str], separator: str = ", ") -> Text:
    """Join texts. The result has the code of the first."""
    parts = [Text.of(each) for each in texts]
    slots = separator.join(["{}"] * len(parts))
    return Text(slots, slots, parts[0].code if parts else "").format(*parts)


class _SpanishFormatter(string.Formatter):
    def __init__(self, language: Language) -> None:
        self._language = language
        self._marks = str.maketrans({",": language.group, ".": language.decimal})

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return f"“{value}”" if conversion == "r" else value

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, str):
            return self._language.say(value)
        written = format(value, format_spec)
        return written.translate(self._marks) if isinstance(value, int | float) else written


@lru_cache(64)
def _spanish_of(region: str | None) -> Language:
    try:
        locale = Locale("es", region and region.upper())
    except UnknownLocaleError:
        locale = Locale("es")
    return Language("es", numbers.get_group_symbol(locale), numbers.get_decimal_symbol(locale))
