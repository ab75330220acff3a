"""Writes the links that a sandbox chose, under the same rules as the page."""

import itertools
import re
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

from markdown_it.common.normalize_url import normalizeLink
from markupsafe import Markup

from mothership.broker.report.words import WORDS

_PANEL = re.compile(r"[a-z0-9][a-z0-9-]*(#(?P<fragment>.*))?")
_SIGN_IN = re.compile(r"(^|&)token=")
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)

# A popover asks without a script. In print, the button is simply the address.
_QUESTION = Markup(
    '<button class="address" popovertarget="link-{number}">{address}</button>'
    '<span popover id="link-{number}" role="dialog" aria-label="{words[leave]}">'
    "<strong>{words[leave]}</strong> <span>{words[leave_warning]}</span> <code>{address}</code>"
    ' <span><button popovertarget="link-{number}" popovertargetaction="hide" autofocus>'
    '{words[cancel]}</button> <a href="{address}" target="_blank" rel="noopener noreferrer">'
    "{words[open]} {host}</a></span></span>"
)


@dataclass(frozen=True)
class Links:
    """The links of one report."""

    language: str
    base: str
    """The page's address, with a final slash."""
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)

    def to_panel(self, address: str) -> str | None:
        """Return the whole address, if it leads to one of the page's panels."""
        path = address.removeprefix(self.base) if address.startswith(self.base) else None
        if path is None and address.startswith("/") and "#" in address:
            path = address[1:]
        found = _PANEL.fullmatch(path or "")
        if not found or _SIGN_IN.search(found["fragment"] or ""):
            return None
        return self.base + found[0]

    def to_other_site(self, address: str) -> Markup | None:
        """Return the whole address as a button that asks first, if it leads to another site.

        An address can carry what the conversation holds, and the sandbox may be hostile.
        """
        try:
            whole = urljoin(self.base, address) if address.startswith("//") else address
            host = urlsplit(whole := normalizeLink(whole)).hostname or ""
        except ValueError:
            return None
        if not _OUTSIDE.match(whole):
            return None
        words = WORDS[self.language]
        return _QUESTION.format(number=next(self._numbers), address=whole, host=host, words=words)

    def in_output(self, text: str) -> Markup:
        """Write a value that a command printed, as a link if it is an address."""
        if panel := self.to_panel(text):
            return Markup('<a href="{}">{}</a>').format(panel, text)
        # Encoding changes any other text, and output must be shown as it was printed.
        is_plain = _OUTSIDE.match(text) and normalizeLink(text) == text
        return (is_plain and self.to_other_site(text)) or Markup.escape(text)
