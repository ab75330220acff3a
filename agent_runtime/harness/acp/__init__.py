"""The harness for programs that speak the Agent Client Protocol. Start reading at `loop.py`."""

from agent_runtime.harness import Harness, HarnessSetup
from agent_runtime.harness.acp.launching import ProfileLauncher
from agent_runtime.harness.acp.loop import AcpHarness


def create(setup: HarnessSetup) -> Harness:
    return AcpHarness(setup, ProfileLauncher(setup))
