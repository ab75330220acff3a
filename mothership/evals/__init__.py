"""Evaluates an agent as it is deployed, through real conversations.

A *suite* is an agent's `evals/` folder. A *scenario* has questions, called *turns*, and criteria to
score the answers by. Each turn starts one run. A *trial* is one attempt at a scenario. The *gate*
compares a candidate's results with a baseline's.

An agent's own checks import what they need from here.
"""

from mothership.evals.checks import Check, Preparation, Scene, Stage, Verdict
from mothership.evals.results import Call, Turn

__all__ = ["Call", "Check", "Preparation", "Scene", "Stage", "Turn", "Verdict"]
