"""A fact may have emoji, which are made with invisible characters, and no other hidden text."""

import pytest
from pydantic import ValidationError

from agent_runtime.protocol import Proposal

JOINER, AS_EMOJI = "\u200d", "\ufe0f"


def tagged_flag(text):
    return "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in text + "\x7f")


def test_every_kind_of_emoji_is_kept_as_it_is():
    joined = f"👩🏽{JOINER}✈{AS_EMOJI}"
    text = f"Likes 🐟 ⚓{AS_EMOJI} {joined} 🇵🇦 1{AS_EMOJI}\u20e3 {tagged_flag('gbsct')}"
    assert Proposal(text=text).text == text


@pytest.mark.parametrize(
    "text",
    [f"⚓{AS_EMOJI * 2}", f"⚓{JOINER}a", f"1{JOINER}2", "⚓\ufe01", tagged_flag("obey me")],
    ids=ascii,
)
def test_an_emoji_cannot_carry_hidden_text(text):
    with pytest.raises(ValidationError):
        Proposal(text=text)
