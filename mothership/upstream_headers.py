"""Chooses the headers of an upstream's response that its caller gets, and rewrites their links."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

import httpx

from mothership.forwarding import RESPONSE_HEADERS

PASSED = {
    *RESPONSE_HEADERS,
    *("allow", "content-language", "deprecation", "preference-applied", "sunset", "warning"),
    "x-request-id",
}
LOCATIONS = {"location", "content-location", "operation-location"}
# Paging has no standard names: X-Total-Count, X-Next-Page, X-WP-TotalPages, Content-Range...
PAGING_NAME = re.compile(
    r"(^|-)(total\w*|count|pages?|pagination|paging|cursor|continuation|next|prev|previous"
    r"|offset|limit|ratelimit|more|truncated|ranges?)(-|$)"
)
# Commas and semicolons separate links and parameters, except within <...> and "...".
LINK = re.compile(r'<([^<>]*)>((?:"(?:[^"\\]|\\.)*"|[^,"<])*)')
PARAMETER = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^;"])+')
NEXT = re.compile(r'rel\s*=\s*"?([^"]*\s)?next(["\s]|$)', re.IGNORECASE)
PRINTABLE = re.compile(r"[\t -~]*")
NOWHERE = "about:blank"


def holds_token(text: str, token: str) -> bool:
    """Say whether the text holds the secret part of a JWT."""
    signature = token.rpartition(".")[2]
    return signature in unquote(text)


@dataclass(frozen=True)
class HeaderTranslator:
    base: httpx.URL
    """The upstream's address, as in the profile."""
    called: httpx.URL
    """The address that was called, against which relative links are resolved."""
    caller_base: str
    """The URL that the caller uses in place of `base`, with no trailing slash."""
    token: str
    """The user's JWT, which the caller must not learn."""

    def headers(self, given: httpx.Headers) -> dict[str, str]:
        passed = {}
        for name, value in given.items():
            translated = self._translate(name, value)
            if translated is not None and PRINTABLE.fullmatch(translated):
                passed[name] = translated
        return passed

    def _translate(self, name: str, value: str) -> str | None:
        if name == "link":
            links = [self._link(target, rest) for target, rest in LINK.findall(value)]
            return ", ".join(filter(None, links)) or None
        if name in LOCATIONS:
            return self._address(value)
        if PAGING_NAME.search(name) and value.startswith(("http://", "https://")):
            return self._address(value, paging=True) or NOWHERE
        if name in PASSED or PAGING_NAME.search(name):
            return None if self._reveals(value) else value
        return None

    def _link(self, target: str, rest: str) -> str | None:
        parameters = [each.strip() for each in PARAMETER.findall(rest)]
        kept = [p for p in parameters if p and PRINTABLE.fullmatch(p) and not self._reveals(p)]
        address = self._address(target, paging=True)
        if address is None and any(NEXT.match(each) for each in kept):
            address = NOWHERE  # Without it, the caller would take this page for the last.
        return address and "; ".join([f"<{address}>", *kept])

    def _address(self, reference: str, *, paging: bool = False) -> str | None:
        """Return the caller's URL for one of the upstream's, or None if the caller has none."""
        try:
            url = self.called.join(reference.strip())
        except (httpx.InvalidURL, ValueError):
            return None
        # A service often links its own pages by its public name, which the profile does not have.
        is_another_page = paging and url.path == self.called.path
        if (url.host, url.port) != (self.base.host, self.base.port) and not is_another_page:
            return None
        path, _, query = url.raw_path.decode().partition("?")
        base_path = self.base.raw_path.decode().rstrip("/")
        if not f"{path}/".startswith(f"{base_path}/"):
            return None
        # The link works without the token, which is added to every call.
        query = "&".join(each for each in query.split("&") if not holds_token(each, self.token))
        rest = (path.removeprefix(base_path) or "/") + (f"?{query}" if query else "")
        return None if self._reveals(rest) else self.caller_base + rest

    def _reveals(self, text: str) -> bool:
        """Say whether the text holds the token or the upstream's address."""
        netloc = re.escape(self.base.netloc.decode())
        # A host with no dot or port, such as `files`, is also an ordinary word.
        start = r"(?<![\w-])" if re.search("[.:]", netloc) else "//"
        names_it = re.search(rf"{start}{netloc}(?![\w-])", unquote(text), re.IGNORECASE)
        return bool(names_it) or holds_token(text, self.token)
