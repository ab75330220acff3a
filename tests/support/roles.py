"""A scripted agent that repeats what its commands told it, as a trusting model would."""

import contextlib
import functools
import json
import re

from tests.support.messages_replies import Reply
from tests.support.messages_rules import FROM_PLATFORM, Rejection


def line(replies, turns):
    """The reply for this step since the user last spoke.

    If its last line is withdrawn, it says that line again.
    """
    texts = [
        "".join(block.get("text", "") for block in blocks) if role == "user" else ""
        for role, blocks in turns
    ]
    spoke = [at for at, text in enumerate(texts) if text and FROM_PLATFORM not in text]
    step = sum(role == "assistant" for role, _ in turns[max(spoke, default=0) :])
    if FROM_PLATFORM in texts[-1]:
        step = min(step, len(replies) - 1)
    if step >= len(replies):
        raise Rejection("Unscripted request: the role has no line for this step.")
    printed = list(_objects(turns))

    def fill(field):
        for found in reversed(printed):
            with contextlib.suppress(LookupError, TypeError):
                return json.dumps(str(functools.reduce(_inside, field[1].split("."), found)))[1:-1]
        return "?"

    return Reply.model_validate_json(
        re.sub(r"\{\{([\w.]+)\}\}", fill, replies[step].model_dump_json())
    )


def _inside(value, key):
    return value[int(key) if key.isdigit() else key]


def _objects(turns):
    for _, blocks in turns:
        for content in (block["content"] for block in blocks if block["type"] == "tool_result"):
            text = content if isinstance(content, str) else content[0]["text"]
            for printed in _parsed(text).get("output", "").splitlines():
                yield _parsed(printed)


def _parsed(text):
    with contextlib.suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {}
