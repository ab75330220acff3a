"""Loads the native harness as a sandbox does, sends it messages, and prints what happened.

usage: python -m tests.harness.first_messages GATEWAY_URL AGENT_DIR MESSAGE...
"""

import asyncio
import json
import sys
from pathlib import Path

from agent_runtime.__main__ import load_harness
from agent_runtime.harness import HarnessSetup
from agent_runtime.protocol import Run
from tests.harness.driving import CONFIG, KEY, Conversation


def sdk_modules():
    return {name for name in sys.modules if name.startswith("anthropic")}


async def main(gateway_url, agent_dir, *messages):
    harness = load_harness(HarnessSetup(CONFIG, Path(agent_dir), None, None, gateway_url, KEY))
    at_start, chat, answers = sdk_modules(), Conversation(harness, model=None), []
    for number, text in enumerate(messages, start=1):
        outcome = await chat.answer(Run(number=number, id=str(number), text=text))
        answers.append([outcome.text, outcome.code])
        if number == 1:
            later = sorted(sdk_modules() - at_start)
    print(json.dumps({"at_start": len(at_start), "in_first_message": later, "answers": answers}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
