"""Reduces text to the form in which a search compares it.

The two databases disagree about case and know nothing of accents, so neither does this itself.
Stored questions are in this form: a change to it needs a migration that empties `runs.question`.
"""

import re
import unicodedata

# Other combining marks are kept, since in Hindi or Japanese they make another letter.
IGNORED = re.compile(
    "["
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"  # The accents of Latin, Greek and Cyrillic.
    "\u05b0-\u05bd\u064b-\u0652"  # The optional vowels of Hebrew and Arabic.
    "\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff"  # Invisible characters.
    "]+"
)
# Letters whose stroke Unicode does not treat as an accent, and the quotes that phones type.
PLAIN = str.maketrans("øłđħ\u0131\u2018\u2019“”", "oldhi''\"\"")
CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")


def fold(text: str) -> str:
    """Return the text in lower case, without accents, and with one space between words."""
    if not text.isascii():
        apart = unicodedata.normalize("NFKD", text).casefold()
        text = unicodedata.normalize("NFC", IGNORED.sub("", apart).translate(PLAIN))
    return " ".join(CONTROLS.sub(" ", text.lower()).split())
