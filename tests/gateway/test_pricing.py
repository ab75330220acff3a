import json

import pytest

from mothership.gateway.usage import Meter, cost_usd
from mothership.resources import AgentProfileSpec, Price

OWN = Price(model="own", input=1, output=2, cache_read=0, cache_write=1)
NEGOTIATED = OWN.model_copy(update={"model": "claude-sonnet-5-5"})
PRICES = [*AgentProfileSpec(image="agent").prices, OWN, NEGOTIATED]
HOUR = {"cache_creation_input_tokens": 300, "cache_creation": {"ephemeral_1h_input_tokens": 100}}


@pytest.mark.parametrize(
    ("model", "usage", "millionths"),
    [
        ("claude-opus-4-6", {"input_tokens": 10, "output_tokens": 2}, 100),
        ("claude-opus-4-6", {"input_tokens": 0, **HOUR}, 200 * 6.25 + 100 * 10),
        ("claude-haiku-5-5", {"input_tokens": 100_000}, 10_000),
        ("claude-haiku-5-5", {"input_tokens": 100_000, "cache_read_input_tokens": 20}, 50_001),
        ("claude-opus-5-5", {"input_tokens": 10, "cache_read_input_tokens": 100}, 40 + 20),
        ("claude-fable-5-1", {"input_tokens": 1, "cache_read_input_tokens": 100}, 10 + 25),
        ("claude-sonnet-5-5", {"input_tokens": 1, "output_tokens": 1}, 1 + 2),
        ("own", {"input_tokens": 0}, 0),
        ("own", {"input_tokens": 1, **HOUR}, None),
        ("own", {}, None),
        ("unlisted", {"input_tokens": 1}, None),
    ],
)
def test_a_call_has_its_cost_or_none(model, usage, millionths):
    meter = Meter()
    meter.read_message(json.dumps({"type": "message", "usage": usage}).encode())
    expected = None if millionths is None else pytest.approx(millionths / 1e6)
    assert cost_usd(PRICES, model, meter.tokens) == expected
