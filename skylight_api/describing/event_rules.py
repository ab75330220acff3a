"""Gives events their label and rule in the reader's language, and the rule's code."""

from functools import lru_cache
from typing import Any

from skylight_api.answering import area_visits, profiles
from skylight_api.detection import rules
from skylight_api.live import events as live
from skylight_api.satellites import rules as satellites
from skylight_api.wording import Language

LABELS = {
    **{each.text: each.label for each in rules.RULES.values()},
    **{each.rule: each.label for each in live.KINDS.values()},
    **dict.fromkeys(satellites.RULES.values(), satellites.LABEL),
    area_visits.RULE: area_visits.LABEL,
}
"""The label that goes with each rule. A table of events holds both only in English."""


def reword(row: dict[str, Any], language: Language) -> dict[str, Any]:
    """Change the row of an event, or of a profile, in place. Any other row stays as it is."""
    if "rule" in row:
        row |= _worded(language)[row["rule"]]
    elif "lists" in row:
        for history in filter(None, (row[part] for part in profiles.HISTORIES["local"])):
            for event in history["latest"]:
                reword(event, language)
    return row


@lru_cache(16)
def _worded(language: Language) -> dict[str, dict[str, str]]:
    return {
        rule: {"label": language.say(label), "rule": language.say(rule), "rule_code": rule.code}
        for rule, label in LABELS.items()
    }
