"""Checks the figures of an agent's message against what its conversation holds."""

from mothership.figures.verdicts import Check, CheckedFigure, correction

__all__ = ["Check", "CheckedFigure", "correction"]
