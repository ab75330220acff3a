"""Writes the report: the measurements, with what was left out and the rules that were used."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from statistics import median

from .fixes import Fix, hours, km
from .measuring import LEAST_RANGE_FIXES, RANGE_PERCENT, Measures, Rules
from .outliers import NOISE_KM, is_jump
from .reading import Reading

LISTED = 10
ODD_STEP_RATIO = 10


def describe_file(reading: Reading, file_zone: tzinfo) -> Iterator[str]:
    used = sum(map(len, reading.tracks.values()))
    yield f"Rows: {reading.rows}, of which {used} used and {reading.rows - used} left out"
    for reason, lines in reading.left_out.items():
        more = ", ..." if len(lines) > LISTED else ""
        yield f"  {len(lines)} with {reason} (line {', '.join(map(str, lines[:LISTED]))}{more})"
    yield f"Columns: {', '.join(reading.headings)}"
    if reading.zone_assumed:
        yield f"Times that name no zone were read as {file_zone}."
    if used < 0.8 * reading.rows:
        yield "WARNING: over a fifth of the rows were left out, so the figures may mislead."
    for animal in reading.without_fixes:
        yield f"WARNING: {animal} has no usable fix."
    for animal, track in reading.tracks.items():
        later = (reading.last_rows[animal] - track[-1].time) / timedelta(hours=1)
        if later:
            yield f"WARNING: the last {later:.1f} h of {animal}'s rows were left out."


def describe_animals(animals: Mapping[str, Measures], rules: Rules, days: bool) -> Iterator[str]:
    latest = max(each.track[-1].time for each in animals.values())
    for name, animal in animals.items():
        yield f"\n{name}"
        lines = [*_figures(animal, rules), *animal_warnings(animal, rules, latest)]
        for day, part in animal.days.items() if days else ():
            lines.append(f"{day}: {part.km:.2f} km in the {part.hours:.1f} h covered")
        yield from (f"  {line}" for line in lines)
    yield (
        f"\nRules: Times and days are in {rules.zone}. Distance joins fixes by straight lines, so"
        " the real path is longer. Daily distance leaves out gaps. Still means within"
        f" {rules.still_metres:g} m of one fix for {rules.still_hours:g} h or more. Home range is"
        f" the {RANGE_PERCENT}% minimum convex polygon, for this period only."
    )


def _figures(animal: Measures, rules: Rules) -> Iterator[str]:
    track, daily, area = animal.track, animal.km_a_day, animal.home_range_km2
    yield f"Fixes: {len(track)}"
    yield f"Period: {_span(track[0], track[-1], rules)}"
    across = sum(km(*gap) for gap in animal.gaps)
    if len(track) == 1:
        yield "Distance: unknown, with one fix"
        return
    yield f"Distance: {animal.km:.2f} km, of which {across:.2f} km across gaps"
    yield "Daily distance: " + (
        "unknown, with under 24 h covered" if daily is None else f"{daily:.2f} km on average"
    )
    yield "Home range: " + (
        f"unknown, with under {LEAST_RANGE_FIXES} fixes" if area is None else f"{area:.2f} km2"
    )
    yield f"Gaps of over {animal.gap_hours:g} h: {len(animal.gaps)}"
    yield from _latest([_span(*gap, rules) for gap in animal.gaps])
    yield f"Still spells: {len(animal.still)}"
    yield from _latest([_spell(spell, animal, rules) for spell in animal.still])


def _spell(spell: list[Fix], animal: Measures, rules: Rules) -> str:
    has_gap = any(hours(*step) > animal.gap_hours for step in pairwise(spell))
    return (
        f"{_span(spell[0], spell[-1], rules)}, {len(spell)} fixes"
        + (", with a gap" if has_gap else "")
        + (", NOT ENDED at the last fix" if spell[-1] == animal.track[-1] else "")
    )


def animal_warnings(animal: Measures, rules: Rules, latest: datetime) -> Iterator[str]:
    silent = (latest - animal.track[-1].time) / timedelta(hours=1)
    if silent > animal.gap_hours:
        yield f"WARNING: its last fix is {silent:.1f} h before the file's last."
    steps = {step: km(*step) for step in pairwise(animal.track)}
    moves = [length for length in steps.values() if length * 1000 > rules.still_metres]
    limit = max(NOISE_KM, ODD_STEP_RATIO * median(moves or [0]))
    odd = [step for step in steps if steps[step] > limit or is_jump(*step, rules.max_kmh)]
    if odd:
        longest = max(odd, key=steps.__getitem__)
        yield (
            f"WARNING: steps that are unusually long or fast: {len(odd)}. The figures include them,"
            f" and a bad fix would inflate those. The longest is {steps[longest]:.2f} km,"
            f" {_span(*longest, rules)}."
        )


def _latest(lines: list[str]) -> Iterator[str]:
    if len(lines) > LISTED:
        yield f"  The latest {LISTED}:"
    yield from (f"  {line}" for line in lines[-LISTED:])


def _span(start: Fix, end: Fix, rules: Rules) -> str:
    first, last = (f"{fix.time.astimezone(rules.zone):%Y-%m-%d %H:%M}" for fix in (start, end))
    return f"{first} to {last} ({hours(start, end):.1f} h)"
