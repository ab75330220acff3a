"""Reads an agent's folder, and assembles the files that its sandboxes get.

Dockerfile.agent imports this package with only the runtime's requirements installed.
"""

from mothership.agents.assembling import assemble
from mothership.agents.documents import parse
from mothership.agents.folders import Agent, Manifest, find, read

__all__ = ["Agent", "Manifest", "assemble", "find", "parse", "read"]
