"""Decides whether a candidate may take a baseline's place."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from mothership.console import note
from mothership.evals.results import Outcome, Results, at_least

# A score may fall by this many standard errors, and always by the slack. Many scenarios are
# compared at once, so each gets a wider margin than their mean does.
SCENARIO_ERRORS, OVERALL_ERRORS = 3, 2
SCENARIO_SLACK, OVERALL_SLACK = 0.05, 0.01
MOST_NOISE = 0.25
"""However erratic the baseline is, a larger fall is never explained as noise."""
NO_BASELINE = "No trial of the baseline was measured. Run it again, or go without a baseline."


@dataclass(frozen=True)
class Change:
    """The candidate's score minus the baseline's."""

    amount: float
    allowed: float
    """The drop that noise explains."""

    @property
    def regressed(self) -> bool:
        return not at_least(self.amount, -self.allowed)

    def __str__(self) -> str:
        return f"fell by {-self.amount:.2f}, and noise explains {self.allowed:.2f}"


@dataclass(frozen=True)
class Comparison:
    changes: dict[str, Change]
    """For the scenarios that are the same in both, and that the baseline measured."""
    overall: Change | None
    objections: list[str]


def decide(candidate: Results, baseline: Results | None) -> bool:
    """Print the gate's objections and its decision. Return whether the candidate passes."""
    comparison = compare(candidate, baseline)
    for objection in comparison.objections:
        note(objection)
    if candidate.caveat:
        note(candidate.caveat)
    compared = f"{len(comparison.changes)} of {len(candidate.scenarios)} scenarios had a baseline"
    note(f"The gate {'is closed' if comparison.objections else 'is open'}: {compared}.")
    return not comparison.objections


def compare(candidate: Results, baseline: Results | None) -> Comparison:
    earlier = {each.name: each for each in baseline.scenarios} if baseline else {}
    same = [
        (_measured(earlier[new.name]), new)
        for new in candidate.scenarios
        if new.name in earlier and earlier[new.name].digest == new.digest
    ]
    pairs = [(old, new) for old, new in same if old]
    changes, overall = _changes(pairs)
    known_weak = {old.name for old, _ in pairs if old.shortfalls}
    objections = [
        f"{each.name}: {objection}"
        for each in candidate.scenarios
        for objection in dict.fromkeys(_objections(each, changes, known_weak))
    ]
    objections += [f"{new.name}: {NO_BASELINE}" for old, new in same if old is None]
    judging = candidate.judge, candidate.anthropic_models
    if baseline and (baseline.judge, baseline.anthropic_models) != judging:
        objections.append("The baseline had another judge, or another kind of model server.")
    missing = earlier.keys() - {each.name for each in candidate.scenarios}
    objections += [f"{name}: The baseline has it, and it was not run." for name in sorted(missing)]
    if overall and overall.regressed:
        objections.append(f"The mean score {overall}.")
    return Comparison(changes, overall, objections)


def _measured(outcome: Outcome) -> Outcome | None:
    """Leave out a baseline's faulty trials, which would lower the bar and widen the noise."""
    trials = [trial for trial in outcome.trials if not trial.faults]
    return outcome.model_copy(update={"trials": trials, "repeats": len(trials)}) if trials else None


def _objections(
    outcome: Outcome, changes: dict[str, Change], known_weak: set[str]
) -> Iterator[str]:
    yield from outcome.faults + outcome.critical_failures
    if outcome.name not in known_weak:
        yield from outcome.shortfalls
    change = changes.get(outcome.name)
    if change and change.regressed:
        yield f"Its score {change}."


def _changes(pairs: list[tuple[Outcome, Outcome]]) -> tuple[dict[str, Change], Change | None]:
    """Compute each scenario's change, and that of their mean.

    Noise is estimated from the baseline alone, so an erratic candidate cannot widen its own margin.
    """
    if not pairs:
        return {}, None
    variances = [statistics.variance(old.scores) if old.repeats > 1 else 0 for old, _ in pairs]
    pooled = statistics.fmean(variances)  # A few repeats often show no noise where there is some.
    changes, squares = {}, 0.0
    for (old, new), variance in zip(pairs, variances, strict=True):
        share = 1 / old.repeats + 1 / new.repeats
        error = math.sqrt(max(variance, pooled) * share)
        changes[new.name] = Change(
            new.score - old.score, min(MOST_NOISE, max(SCENARIO_SLACK, SCENARIO_ERRORS * error))
        )
        squares += variance * share
    mean = statistics.fmean(change.amount for change in changes.values())
    return changes, Change(
        mean, max(OVERALL_SLACK, OVERALL_ERRORS * math.sqrt(squares) / len(pairs))
    )
