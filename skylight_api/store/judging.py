"""Says whether the rules of detection could judge the vessels in a search, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from skylight_api import columns
from skylight_api.columns import Columns
from skylight_api.detection import rules
from skylight_api.geometry import METRES_PER_NM, Mask
from skylight_api.wording import Text, joined


@dataclass(frozen=True)
class Need:
    """What a rule needs of a track."""

    spacing: int
    """The widest spacing of fixes that it can use, as `detection.presence` records it."""
    tracked: int
    """For how long the vessel must have been tracked."""
    zone: str
    """A condition on a row of presence, in SQL."""
    left_out: Text
    """Where the rule does not look."""


def _near_land(shore_metres: int, port_metres: int) -> Text:
    return Text(
        "within {} nm of shore or {} km of a port",
        "a menos de {} mn de la costa o {} km de un puerto",
    ).format(shore_metres // METRES_PER_NM, port_metres // 1000)


NEEDS = {
    "fishing": Need(
        rules.SPACINGS.index(rules.LONGEST_JUDGED_STEP),
        rules.STEADY,
        "NOT in_port",
        Text("within {} km of a port", "a menos de {} km de un puerto").format(
            rules.PORT_ENTRY_METRES // 1000
        ),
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
        Text("within {} nm of shore", "a menos de {} mn de la costa").format(
            rules.OPEN_SEA_METRES // METRES_PER_NM
        ),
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
SINGLE = Text("only a single position", "una sola posición")
FAR_APART = Text(
    "positions too far apart (the limit is {} h)", "posiciones muy espaciadas (el límite es {} h)"
)
BRIEF = Text(
    "too short a track (the rule needs {:g} h)", "una trayectoria muy corta (la regla exige {:g} h)"
)
DOUBTED = Text(
    "too little track once impossible or suspect positions are left out",
    "muy poca trayectoria al quitar las posiciones imposibles o dudosas",
)
NO_TYPE = Text("no declared type", "el tipo sin declarar")
ELSEWHERE = Text(
    "positions only {}, which the rule leaves out", "posiciones solo {}, que la regla excluye"
)
ONE_HAS = Text("{:,} vessel has {}", "{:,} buque tiene {}")
SEVERAL_HAVE = Text("{:,} vessels have {}", "{:,} buques tienen {}")
UNTYPED = Text(
    "{:,} of the {:,} vessels in this data declare no type. Apparent fishing cannot be detected"
    " for them.",
    "Buques de estos datos que no declaran su tipo: {:,} de {:,}. En ellos no se puede detectar"
    " pesca aparente.",
    "untyped_vessels",
)
ONE_UNTYPED = Text(
    "The only vessel in this data declares no type. Apparent fishing cannot be detected for it.",
    "El único buque de estos datos no declara su tipo. En él no se puede detectar pesca aparente.",
    "untyped_vessels",
)
INSHORE = Text(
    "Near the shore, a straight run from or to a stop or a port is taken for the way out or in, so"
    " fishing on it is missed.",
    "Cerca de la costa, un tramo recto desde o hacia una parada o un puerto se toma por la salida"
    " o la entrada, así que no se detecta la pesca en él.",
    "inshore_fishing",
)


@dataclass
class Verdict:
    reasons: list[Text] = field(default_factory=list)
    """For each rule that could judge no vessel, why not."""
    warnings: list[Text] = field(default_factory=list)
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
            found.reasons.append(
                Text(
                    "No {} could be detected: {}.",
                    "No se pudo aplicar la regla de {}: {}.",
                    "cannot_judge",
                ).format(label, _counted(obstacles))
            )
        elif name == "fishing" or asked:
            # Only the sparse tracks: that some vessels are in port is no news.
            others = (NO_TYPE, ELSEWHERE.format(NEEDS[name].left_out))
            sparse = {words: each for words, each in obstacles.items() if words not in others}
            if counted := _counted(sparse):
                found.warnings.append(
                    Text(
                        "The rule for {} could not judge every vessel: {}.",
                        "La regla de {} no pudo evaluar todos los buques: {}.",
                        "some_not_judged",
                    ).format(label, counted)
                )
        if name == "fishing" and asked and not blind[-1] and vessels["inshore"].any():
            found.warnings.append(INSHORE)
        if name == "fishing" and (untyped := int(vessels["untyped"].sum())):
            total = len(vessels["untyped"])
            found.warnings.append(UNTYPED.format(untyped, total) if total > 1 else ONE_UNTYPED)
    found.blind = all(blind)
    if not asked and not found.blind:
        # Inshore, some rule is always blind. A search of all types is chiefly one for fishing.
        found.reasons = found.reasons[:1] if blind[0] else []
    return found


def _obstacles(vessels: Columns, name: str) -> dict[Text, Mask]:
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
        is_gap = rules.SPACINGS[need.spacing] == rules.LONGEST_JUDGED_STEP
        limit = Text("under {}", "menos de {}").format(hours) if is_gap else hours
        tests[FAR_APART.format(limit)] = far_apart
    if name == "fishing":
        tests[NO_TYPE] = vessels["untyped"]
    tests[ELSEWHERE.format(need.left_out)] = ~vessels[name]
    tests[BRIEF.format(need.tracked / rules.HOUR)] = brief
    obstacles, explained = {}, np.zeros(len(vessels["single"]), dtype=bool)
    for words, stopped in tests.items():
        obstacles[words] = stopped & ~explained
        explained = explained | stopped
    return obstacles


def _counted(obstacles: dict[Text, Mask]) -> Text:
    counts = {words: int(stopped.sum()) for words, stopped in obstacles.items() if stopped.any()}
    return joined(
        ((ONE_HAS if n == 1 else SEVERAL_HAVE).format(n, words) for words, n in counts.items()),
        "; ",
    )
