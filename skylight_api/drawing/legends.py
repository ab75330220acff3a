"""Lays out the legend under a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

from skylight_api.drawing import svg
from skylight_api.wording import Language, Text

LINE = 22
SYMBOL_WIDTH = 22
SHADE_WIDTH = 62
COUNTED = Text("{}: {:,}", "{}: {:,}")
NUMBER = Text("{:,.10g}", "{:,.10g}")


@dataclass(frozen=True)
class Key:
    words: Text
    symbol: str = ""
    """Markup for a square of 16 pixels. A key with none is a note."""
    shades: Sequence[str] = ()
    """The colours of a scale, which is drawn under the words."""
    breaks: Sequence[float] = ()
    """The values at which one shade gives way to the next."""


@dataclass(frozen=True)
class Layer:
    """Something on the map, with the keys that explain it."""

    drawn: str = ""
    keys: Sequence[Key] = ()

    def __add__(self, other: "Layer") -> "Layer":
        return Layer(self.drawn + other.drawn, [*self.keys, *other.keys])


def write(keys: Sequence[Key], language: Language, width: float) -> tuple[str, int]:
    """Return the keys in lines of that width, and the height that they take."""
    drawn, x, y = [], 0.0, 0
    for key in keys:
        indent = SYMBOL_WIDTH if key.symbol else 0
        words = _shortened(language.say(key.words), width - indent)
        needed = width if key.shades else indent + svg.width_of(words)
        if x and x + needed > width:
            x, y = 0, y + LINE
        ink = svg.INK if key.symbol or key.shades else svg.FAINT_INK
        parts = [key.symbol, svg.text(indent, 13, words, fill=ink), _scale(key, language)]
        drawn.append(svg.moved(x, y, *parts))
        x += needed + 14
        y += 34 if key.shades else 0
    return "".join(drawn), y + LINE


def _scale(key: Key, language: Language) -> str:
    shades = (
        svg.tag("rect", x=n * SHADE_WIDTH, y=21, width=SHADE_WIDTH, height=11, fill=colour)
        for n, colour in enumerate(key.shades)
    )
    numbers = (
        svg.label(n * SHADE_WIDTH, 47, language.say(NUMBER.format(value)), text_anchor="middle")
        for n, value in enumerate(key.breaks, start=1)
    )
    return "".join([*shades, *numbers])


def _shortened(words: str, width: float) -> str:
    """Cut out the middle of words that are too wide. The end may hold a count or a caution."""
    kept = min(len(words), 200)
    short = words
    while svg.width_of(short[:300]) > width:
        kept -= 1
        short = f"{words[: kept - kept // 3]}…{words[len(words) - kept // 3 :]}"
    return short
