"""Says whether the rules of detection could judge the vessels in a search, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM, Mask


@dataclass(frozen=True)
class Need:
    """What a rule needs of a track."""

    spacing: int
    """The widest spacing of fixes that it can use, as `detection.presence` records it."""
    tracked: int
    """For how long the vessel must have been tracked."""
    zone: str
    """A condition on a row of presence, in SQL."""
    left_out: str
    """Where the rule does not look."""


def _near_land(shore_metres: int, port_metres: int) -> str:
    return (
        f"within {shore_metres // METRES_PER_NM} nm of shore or {port_metres // 1000} km of a port"
    )


NEEDS = {
    "fishing": Need(
        rules.SPACINGS.index(rules.LONGEST_JUDGED_STEP),
        rules.STEADY,
        "NOT in_port",
        f"within {rules.PORT_ENTRY_METRES // 1000} km of a port",
    ),
    "rendezvous": Need(
        rules.SPACINGS.index(rules.MEETING_STEP),
        rules.RULES["rendezvous"].least,
        "at_sea AND past_approaches",
        _near_land(rules.COAST_METRES, rules.APPROACH_METRES),
    ),
    "loitering": Need(
        rules.SPACINGS.index(rules.LONGEST_STEP),
        rules.RULES["loitering"].least,
        "open_sea",
        f"within {rules.OPEN_SEA_METRES // METRES_PER_NM} nm of shore",
    ),
    "gap": Need(rules.SINGLE_FIX, 0, "at_sea", _near_land(rules.COAST_METRES, rules.PORT_METRES)),
}
"""Visits need only a position, so they are not here."""

SUMMARY = ", ".join(
    [
        "bool_and(untyped) AS untyped",
        "bool_or(may_fish) AS may_fish",
        f"min(spacing) = {rules.SINGLE_FIX} AND min(first) = max(last) AS single",
        "min(spacing) AS spacing",
        "max(tracked) AS tracked",
        "bool_or(may_fish AND NOT at_sea) AS inshore",
        *(
            f"bool_or(spacing <= {need.spacing} AND {need.zone}) AS {name}"
            for name, need in NEEDS.items()
        ),
    ]
)
"""SQL that reduces a vessel's rows of presence to what `verdict` needs, but for `doubted`."""
SINGLE, FAR_APART, BRIEF = "only a single position", "positions too far apart", "too short a track"
DOUBTED = "too little track once impossible or suspect positions are left out"
SPARSE = (DOUBTED, SINGLE, FAR_APART, BRIEF)
UNTYPED = (
    "{:,} of the {:,} vessels in this data declare no type. Apparent fishing cannot be detected"
    " for them."
)
INSHORE = (
    "Near the shore, a straight run from or to a stop or a port is taken for the way out or in, so"
    " fishing on it is missed."
)


@dataclass
class Verdict:
    reasons: list[str] = field(default_factory=list)
    """For each rule that could judge no vessel, why not."""
    warnings: list[str] = field(default_factory=list)
    """For each rule that could judge only some, how many it could not."""
    blind: bool = False
    """Whether no rule could judge any vessel."""


def verdict(vessels: Columns, asked: Sequence[str]) -> Verdict:
    """Judge the rows of `SUMMARY` for the types of event that were asked for, or else for all."""
    found, blind = Verdict(), []
    for name in asked or NEEDS:
        if name not in NEEDS or not len(vessels["spacing"]):
            blind.append(False)
            continue
        # A well-tracked cargo ship says nothing about the boat beside it that may be fishing.
        narrowed = name == "fishing" and vessels["may_fish"].any()
        obstacles = _obstacles(
            columns.take(vessels, vessels["may_fish"]) if narrowed else vessels, name
        )
        blind.append(bool(np.any(list(obstacles.values()), axis=0).all()))
        label = rules.RULES[name].label
        if blind[-1]:
            found.reasons.append(f"No {label} could be detected: {_counted(obstacles)}.")
        elif name == "fishing" or asked:
            # Only the sparse tracks: that some vessels are in port is no news.
            sparse = {words: each for words, each in obstacles.items() if words.startswith(SPARSE)}
            if counted := _counted(sparse):
                found.warnings.append(
                    f"The rule for {label} could not judge every vessel: {counted}."
                )
        if name == "fishing" and asked and not blind[-1] and vessels["inshore"].any():
            found.warnings.append(INSHORE)
        if name == "fishing" and (untyped := int(vessels["untyped"].sum())):
            found.warnings.append(UNTYPED.format(untyped, len(vessels["untyped"])))
    found.blind = all(blind)
    if not asked and not found.blind:
        # Inshore, some rule is always blind. A search of all types is chiefly one for fishing.
        found.reasons = found.reasons[:1] if blind[0] else []
    return found


def _obstacles(vessels: Columns, name: str) -> dict[str, Mask]:
    """Mark the vessels that a rule could not judge, each under the first thing that stops it."""
    need = NEEDS[name]
    far_apart, brief = vessels["spacing"] > need.spacing, vessels["tracked"] < need.tracked
    tests = {
        DOUBTED: vessels["doubted"] & (vessels["single"] | far_apart | brief),
        SINGLE: vessels["single"],
    }
    if need.spacing < rules.FAR_APART:
        hours = rules.SPACINGS[need.spacing] // rules.HOUR
        # A step of just that length is already a gap.
        under = "under " * (rules.SPACINGS[need.spacing] == rules.LONGEST_JUDGED_STEP)
        tests[f"{FAR_APART} (the limit is {under}{hours} h)"] = far_apart
    if name == "fishing":
        tests["no declared type"] = vessels["untyped"]
    tests[f"positions only {need.left_out}, which the rule leaves out"] = ~vessels[name]
    tests[f"{BRIEF} (the rule needs {need.tracked / rules.HOUR:g} h)"] = brief
    obstacles, explained = {}, np.zeros(len(vessels["single"]), dtype=bool)
    for words, stopped in tests.items():
        obstacles[words] = stopped & ~explained
        explained = explained | stopped
    return obstacles


def _counted(obstacles: dict[str, Mask]) -> str:
    counts = {words: int(stopped.sum()) for words, stopped in obstacles.items() if stopped.any()}
    return "; ".join(
        f"{count:,} {'vessel has' if count == 1 else 'vessels have'} {words}"
        for words, count in counts.items()
    )
