"""Countries by ISO 3166 alpha-3 code: their names, and the MMSIs that they issue."""

import re
import unicodedata
from functools import cache
from itertools import accumulate

import countryinfo
from babel import Locale
from pyais.constants import COUNTRY_MAPPING

from skylight_api.wording import Text

LANGUAGES = ("en", "es", "fr", "pt")
# The words that Marine Regions uses, where the country tables have another or none.
ADJECTIVES = {
    "ARG": "Argentinian", "ATG": "Antiguan and Barbudan", "BIH": "Bosnian and Herzegovinian",
    "COD": "Congolese Democratic Republic of", "COG": "Congolese Republic of",
    "CPV": "Cape Verdean", "CYP": "Cypriote", "DJI": "Djiboutian", "DOM": "Dominican Republic",
    "DMA": "Dominican", "ECU": "Ecuadorian", "GNB": "Bissau-Guinean", "ISL": "Icelandic",
    "KAZ": "Kazakh", "KNA": "Kittitian and Nevisian", "MCO": "Monégasque", "MDG": "Madagascan",
    "MDV": "Maldivian", "MMR": "Myanma", "PHL": "Philippine", "STP": "São Toméan",
    "SUR": "Surinamese", "SVN": "Slovenian", "TLS": "Timorese", "VUT": "Vanuatuan",
    "TTO": "Trinidadian and Tobagonian",
}  # fmt: skip
ZONE = re.compile(r"(?P<adjective>.+) Exclusive Economic Zone(?P<part> \(.+\))?")


def fold(text: str) -> str:
    """Remove case, accents and punctuation. Names are compared in this form."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", bare))


def squeeze(text: str) -> str:
    """Fold a vessel's name and remove its spaces, which crews and providers place as they like."""
    return fold(text).replace(" ", "")


def holds_name(name: str, sought: str) -> bool:
    """Whether a vessel's name has the sought text in it, however either is spaced.

    A match that runs over a space must start or end with a word, so ANA is not in SAN ANTONIO.
    """
    words, text = fold(name).split(), squeeze(sought)
    if not text:
        return sought in name
    whole = "".join(words)
    if text not in whole:
        return False
    edges = accumulate(map(len, words), initial=0)
    at_an_edge = any(whole.startswith(text, at) or whole.endswith(text, 0, at) for at in edges)
    return at_an_edge or any(text in word for word in words) or fold(sought) in " ".join(words)


def code(text: str) -> str | None:
    """The country with that code, name or adjective."""
    return _index().get(fold(text))


def name(country: str) -> str:
    return _names().get(country, [country])[0]


def worded(country: str) -> Text:
    """Return a country's name in both languages."""
    alpha2 = next(iter(names(country)[1:]), "")
    return Text(name(country), Locale("es").territories.get(alpha2, name(country)))


def zone(name: str) -> Text:
    """Give its Spanish to an EEZ that is named as Marine Regions does. Other names have none."""
    match = ZONE.fullmatch(name)
    if not match or not (country := code(match["adjective"])):
        return Text.of(name)
    return Text(name, f"Zona económica exclusiva de {worded(country).es}{match['part'] or ''}")


def names(country: str) -> list[str]:
    """Return a country's English name, then its codes, its adjective and its other names."""
    return _names().get(country, [])


def all_names() -> dict[str, str]:
    return {country: spellings[0] for country, spellings in _names().items()}


def flag(mmsi: int) -> str | None:
    """The state that issued a ship's MMSI. Other stations' numbers give none."""
    return _issuers().get(mmsi // 1_000_000)


@cache
def _issuers() -> dict[int, str | None]:
    return {digits: code(alpha2) for digits, (alpha2, _) in COUNTRY_MAPPING.items()}


@cache
def _names() -> dict[str, list[str]]:
    """Build the table of each country's names.

    The most populous come first, so that "French" is France and not one of its territories.
    """
    facts = (country.info() for country in countryinfo.all_countries())
    known = [each for each in facts if each.get("ISO", {}).get("alpha3")]
    locales = [Locale(language) for language in LANGUAGES]
    table: dict[str, list[str]] = {}
    for each in sorted(known, key=lambda each: -(each.get("population") or 0)):
        spellings = [
            *(each["name"], each["ISO"]["alpha2"], each["ISO"]["alpha3"]),
            *(each.get("nativeName"), each.get("demonym"), ADJECTIVES.get(each["ISO"]["alpha3"])),
            *(each.get("altSpellings") or []),
            *(locale.territories.get(each["ISO"]["alpha2"]) for locale in locales),
        ]
        table.setdefault(each["ISO"]["alpha3"], []).extend(filter(None, spellings))
    return table


@cache
def _index() -> dict[str, str]:
    spelt = {fold(each): country for country in reversed(_names()) for each in _names()[country]}
    official = {fold(each): country for country, known in _names().items() for each in known[:3]}
    return spelt | {fold(word): country for country, word in ADJECTIVES.items()} | official
