"""Decides which way round the Earth a ring goes, where an edge spans more than 180 degrees.

Such an edge normally crosses 180 degrees the short way, whichever way the ring runs: real outlines
come in both directions. A box, though, has the same corners as the rest of its band of latitude,
so it is read in the way that makes it run anticlockwise, as GeoJSON asks. So is any other ring
whose long edges would still be over 90 degrees long the short way, which no surveyed edge is.
"""

import numpy as np
from numpy.typing import NDArray

from skylight_api.errors import BadGeometry
from skylight_api.wording import Text

Floats = NDArray[np.float64]

SURELY_CROSSING = 270
"""An edge that spans at least this many degrees crosses 180, unless it is the side of a box."""


def unwrap(rings: list[Floats]) -> list[Floats]:
    """Let a polygon's longitudes run on past 180, so that no edge jumps across the map.

    The first ring is the shell. An empty ring stays empty.
    """
    shell = _unwrap(rings[0], None)
    return [shell, *(_unwrap(hole, shell) for hole in rings[1:])]


def is_ambiguous(ring: Floats) -> bool:
    """Whether the ring would enclose another area if it ran the other way."""
    return _spans_over_180(ring) and _can_be_wide(ring) and not _must_be_wide(ring)


def is_anticlockwise(ring: Floats) -> bool:
    """Whether the ring runs anticlockwise on a flat map."""
    return _signed_area(ring) > 0


def _unwrap(ring: Floats, shell: Floats | None) -> Floats:
    if not _spans_over_180(ring):
        # Adding zero turns -0.0 into 0.0, as below. A region's key is a hash of these bytes.
        return np.column_stack([ring[:, 0] + 0.0, ring[:, 1]])
    if _can_be_wide(ring) and (_must_be_wide(ring) or _is_meant_wide(ring, shell)):
        return _with_short_edges(ring)
    return _the_short_way(ring)


def _spans_over_180(ring: Floats) -> bool:
    return bool(len(ring) and np.ptp(ring[:, 0]) > 180)


def _can_be_wide(ring: Floats) -> bool:
    """Whether the ring has long edges that may be meant just as they are drawn on a flat map."""
    spans = np.abs(np.diff(ring[:, 0]))[_jumps(ring) != 0]
    if not len(spans):
        return False
    area, box = abs(_signed_area(ring)), np.ptp(ring[:, 0]) * np.ptp(ring[:, 1])
    is_box = area >= box * (1 - 1e-9)
    return bool(area > 1e-9 and (is_box or spans.max() < SURELY_CROSSING))


def _must_be_wide(ring: Floats) -> bool:
    """Whether the short way makes no sense, since it would wind round a pole or overshoot."""
    return bool(_jumps(ring).sum() != 0 or np.ptp(ring[:, 0]) >= 360)


def _is_meant_wide(ring: Floats, shell: Floats | None) -> bool:
    """Choose a shell's reading by its direction, and a hole's by which one fits its shell."""
    if shell is None or not len(shell):
        return is_anticlockwise(ring)
    wide, short = _fits(ring, shell), _fits(_the_short_way(ring), shell)
    return not is_anticlockwise(ring) if wide and short else wide


def _fits(hole: Floats, shell: Floats) -> bool:
    room = np.ptp(shell[:, 0])
    start = (hole[:, 0].min() - shell[:, 0].min()) % 360
    return bool(room >= 360 or start + np.ptp(hole[:, 0]) <= room)


def _with_short_edges(ring: Floats) -> Floats:
    """Cut the long edges in four, so that the outline means the same when it is read again."""
    long = np.flatnonzero(np.abs(np.diff(ring[:, 0])) > 180)
    shares = np.array([0.25, 0.5, 0.75])[:, None]
    added = ring[long, None] + shares * (ring[long + 1] - ring[long])[:, None]
    return np.insert(ring, np.repeat(long + 1, 3), added.reshape(-1, 2), axis=0)


def _jumps(ring: Floats) -> Floats:
    """For each edge, the turns of 360 degrees that would make it go the short way."""
    steps = np.diff(ring[:, 0])
    # A band round the world, or a cap on a pole, really has an edge of 360 degrees. What tells it
    # from a crossing is that the ring then turns along the meridian.
    along_meridian = steps == 0
    whole_width = (np.abs(steps) == 360) & (
        np.roll(along_meridian, 1) | np.roll(along_meridian, -1)
    )
    return np.where((np.abs(steps) > 180) & ~whole_width, -np.sign(steps), 0)


def _the_short_way(ring: Floats) -> Floats:
    """Take each edge the short way. A ring that then goes round the Earth encloses a pole."""
    lon, lat = ring.T
    turns = np.append(0, np.cumsum(_jumps(ring)))
    if np.abs(turns).max() > 2:
        raise BadGeometry(
            Text(
                "A ring winds round the Earth more than once.",
                "Un anillo da más de una vuelta a la Tierra.",
            )
        )
    unwrapped = np.column_stack([lon + 360 * turns, lat])
    if turns[-1] == 0:
        return unwrapped
    pole = np.copysign(90, lat.mean())
    return np.vstack([unwrapped, [[unwrapped[-1, 0], pole], [unwrapped[0, 0], pole]]])


def _signed_area(ring: Floats) -> float:
    lon, lat = (ring - ring[0]).T
    return float(np.sum(lon[:-1] * lat[1:] - lon[1:] * lat[:-1]) / 2)
