"""Removes the codes that programs print for a terminal. `web/src/transcript` does the same."""

import re

# Colours and cursor movements, then titles and links, then the choice of a character set.
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])")


def without_escapes(output: str) -> str:
    return _ESCAPES.sub("", output)
