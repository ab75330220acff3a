"""Finds bad fixes: positions that the animal could not have reached in the time."""

from itertools import groupby, pairwise

from .fixes import Fix, hours, km

# Between fixes that are seconds apart, a receiver's ordinary error looks like speed.
NOISE_KM = 0.5
LONGEST_BAD_RUN = 3


def is_jump(start: Fix, end: Fix, max_kmh: float) -> bool:
    """Say whether a step is too fast for the animal, and too long to be GPS noise."""
    return km(start, end) > max(NOISE_KM, max_kmh * hours(start, end))


def find_outliers(track: list[Fix], max_kmh: float) -> set[Fix]:
    """Return the fixes that are separated from the rest of the track by impossibly fast steps.

    More than LONGEST_BAD_RUN in a row are kept: they are a real journey, such as by vehicle.
    """
    rest = track
    while found := _cut_off(rest, max_kmh):
        rest = [fix for fix in rest if fix not in found]
    sound = set(rest)
    runs = (list(run) for is_sound, run in groupby(track, sound.__contains__) if not is_sound)
    return {fix for run in runs if len(run) <= LONGEST_BAD_RUN for fix in run}


def _cut_off(track: list[Fix], max_kmh: float) -> set[Fix]:
    """Split a track at its jumps, and return the short parts that have a longer neighbour."""
    runs = [track[:1]]
    for start, end in pairwise(track):
        if is_jump(start, end, max_kmh):
            runs.append([])
        runs[-1].append(end)
    lengths = [0, *map(len, runs), 0]
    return {
        fix
        for before, run, after in zip(lengths, runs, lengths[2:], strict=False)
        if len(run) <= LONGEST_BAD_RUN and len(run) < max(before, after)
        for fix in run
    }
