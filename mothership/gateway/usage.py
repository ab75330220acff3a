"""Counts a model call's tokens from its response, as that passes through, and prices them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mothership.resources import LIST_PRICES, Price

HOUR_WRITES = "ephemeral_1h_input_tokens"


@dataclass
class Meter:
    tokens: dict[str, int] = field(default_factory=dict)
    complete: bool = False
    """False if the response ended before its final count."""
    pending: bytes = b""
    """The start of an event that has not ended yet."""

    def read_stream(self, chunk: bytes) -> bytes:
        """Count a chunk. Return only complete events, so that an error can follow them cleanly."""
        received = (self.pending + chunk).replace(b"\r\n", b"\n")
        events, end, self.pending = received.rpartition(b"\n\n")
        for line in events.splitlines():
            if line.startswith(b"data:") and b'"usage"' in line:
                self.read_message(line.removeprefix(b"data:"))
        return events + end

    def read_message(self, text: bytes) -> None:
        """Take the counts from a whole message, or from one event of a stream."""
        try:
            data = json.loads(text)
        except ValueError:
            return
        match data:
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                pass
            case {"type": "message" | "message_delta", "usage": dict(usage)}:
                self.complete = True
            case _:
                return
        # Later counts are totals, not increments.
        by_lifetime = usage.get("cache_creation")
        counts = usage | by_lifetime if isinstance(by_lifetime, dict) else usage
        self.tokens |= {kind: count for kind, count in counts.items() if isinstance(count, int)}


def cost_usd(prices: Sequence[Price], model: str, tokens: Mapping[str, int]) -> float | None:
    """Price the counted tokens, at the profile's prices or else at Anthropic's list prices.

    Return None if there is no count, or no price for one of the kinds of token.
    """
    if not any(each.model == model for each in prices):
        prices = LIST_PRICES
    if "input_tokens" not in tokens:
        return None
    fresh, output = tokens["input_tokens"], tokens.get("output_tokens", 0)
    read = tokens.get("cache_read_input_tokens", 0)
    written, for_an_hour = tokens.get("cache_creation_input_tokens", 0), tokens.get(HOUR_WRITES, 0)
    prompt = max(1, fresh + read + written)
    applicable = (each for each in prices if each.model == model and prompt > each.prompt_over)
    price = max(applicable, key=lambda each: each.prompt_over, default=None)
    if price is None or (for_an_hour and price.cache_write_hour is None):
        return None
    millionths = (
        fresh * price.input
        + output * price.output
        + read * price.cache_read
        + (written - for_an_hour) * price.cache_write
        + for_an_hour * (price.cache_write_hour or 0)
    )
    return millionths / 1_000_000
