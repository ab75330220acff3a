"""Checks the figures of an agent's message against what its conversation holds.

`check` is a pure function of the message and the `Evidence`. To follow it, read `reading.py` (what
the message says), `known.py` (what the conversation holds), and then `checking.py`.
"""

from mothership.figures.checking import MAX_ANSWER_CHARS, MAX_CHECKED_FIGURES, check, needs_evidence
from mothership.figures.evidence import MAX_EVIDENCE_CHARS, Evidence
from mothership.figures.markdown import Citation
from mothership.figures.moments import Moment
from mothership.figures.numbers import Number
from mothership.figures.reading import Reading, read
from mothership.figures.verdicts import Check, CheckedFigure, correction

__all__ = [
    "MAX_ANSWER_CHARS",
    "MAX_CHECKED_FIGURES",
    "MAX_EVIDENCE_CHARS",
    "Check",
    "CheckedFigure",
    "Citation",
    "Evidence",
    "Moment",
    "Number",
    "Reading",
    "check",
    "correction",
    "needs_evidence",
    "read",
]
