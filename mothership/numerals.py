"""Writes numbers with the marks of a reader's region. The page's `regional.ts` does the same."""

import re
from dataclasses import dataclass
from decimal import Decimal

_IN_ENGLISH = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_IN_SPANISH = re.compile(r"\d+(?:\s\d{3}(?!\d))*(?:,\d+)?")


@dataclass(frozen=True)
class Numerals:
    group: str
    """The mark between thousands."""
    decimal: str

    def write(self, value: int | float) -> str:
        """Write a number with all of its digits."""
        return self._from_english(f"{Decimal(repr(value)):,f}".removesuffix(".0"))

    def in_spanish(self, spanish: str, english: str) -> str:
        """Rewrite the numbers of a translation, which is stored with numbers such as 1 234,5.

        Only a number that the English text has too is rewritten, so a name like "Zone 1,5" stays.
        """
        numbers = set(_IN_ENGLISH.findall(english))

        def rewrite(found: re.Match[str]) -> str:
            as_english = re.sub(r"\s", ",", found[0].replace(",", "."))
            return self._from_english(as_english) if as_english in numbers else found[0]

        return _IN_SPANISH.sub(rewrite, spanish)

    def _from_english(self, number: str) -> str:
        return number.translate(str.maketrans({",": self.group, ".": self.decimal}))


# A space between thousands cannot be misread, unlike the point that some countries use.
USUAL = {"en": Numerals(",", "."), "es": Numerals("\N{NARROW NO-BREAK SPACE}", ",")}
"""By language, for a reader whose region is unknown."""
