"""The native harness: a loop on the `anthropic` SDK. Start reading at `loop.py`."""

from agent_runtime.harness import Harness, HarnessSetup
from agent_runtime.harness.native.loop import NativeHarness


def create(setup: HarnessSetup) -> Harness:
    return NativeHarness(setup)
