"""What the person who loads files states about them, such as their provider. Results repeat it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Labels:
    credit: str | None = None
    """The provider to name in an answer."""
    coarse: bool = False
    """Whether the outlines are rough."""
    synthetic: bool = False
    """Whether the positions are made up."""
