"""OpenClaw is configured so that it sends thinking settings that its model takes."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_runtime.harness.openclaw.settings import configuration
from tests.harness.driving import CONFIG
from tests.support.messages_rules import check_controls

# The ids for which OpenClaw 2026.9.6 always thinks, and those for which it can think adaptively.
MANDATORY = re.compile(r"claude-(opus-5-5|fable-5|mythos-5)")
ADAPTIVE = re.compile(r"claude-(opus-5|fable-5|mythos-5|opus-4-[678]|sonnet-5|sonnet-4-6)")


def configured(**changes):
    config, shell = CONFIG.model_copy(update=changes), SimpleNamespace(directory=Path("/workspace"))
    setup = SimpleNamespace(config=config, shell=shell, gateway_url="http://gateway.test")
    return configuration(setup, Path("/folder"), "password")


def thinking_sent(settings):
    """Follows `buildAnthropicGenerationParams` in that release."""
    (model,) = settings["models"]["providers"]["mothership"]["models"]
    identity = model.get("params", {}).get("canonicalModelId", model["id"])
    if not (model["reasoning"] or ADAPTIVE.match(identity)):
        return {}
    if settings["agents"]["defaults"]["thinkingDefault"] == "off" and not MANDATORY.match(identity):
        return {"type": "disabled"}
    return {"type": "adaptive" if ADAPTIVE.match(identity) else "enabled"}


@pytest.mark.parametrize("thinking", [True, False])
@pytest.mark.parametrize(
    "name", ["opus-4-6", "opus-5-5", "opus-5-6", "sonnet-5-5", "haiku-5-5", "fable-5-2"]
)
def test_the_model_takes_the_thinking_settings(name, thinking):
    sent = thinking_sent(configured(model=f"claude-{name}", thinking=thinking))

    check_controls({"model": f"claude-{name}", "thinking": sent}, {})
    assert sent["type"] == ("disabled" if (name, thinking) == ("opus-4-6", False) else "adaptive")
