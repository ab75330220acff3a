"""Refuses a table whose speeds cannot be in the unit that they were read in."""

from dataclasses import dataclass

import pyarrow as pa

from skylight_api.database import Connection
from skylight_api.errors import BadFile
from skylight_api.reading.contents import SpeedUnit
from skylight_api.reading.units import KNOTS, NAMES

SAMPLE_ROWS = 100_000
FASTEST_KNOTS = 60
"""The fastest ferries make about 50."""
LEAST_STEPS = 3
NOT_AVAILABLE = "(abs(knots - 102.3) < 0.15 OR knots = 1023 OR NOT isfinite(knots))"
"""AIS sends 102.3 for no speed, and 102.2 for any higher one."""

# The MMSI of a rescue aircraft starts with 111.
_SAMPLE = f"FROM sample WHERE NOT {NOT_AVAILABLE} AND coalesce(mmsi // 1000000, 0) != 111"
_FLEET = f"""
    SELECT count(*), count(*) FILTER (usual > {FASTEST_KNOTS}),
        sum(reports) FILTER (usual > {FASTEST_KNOTS}),
        median(usual) FILTER (usual > {FASTEST_KNOTS})
    FROM (SELECT median(knots) AS usual, count(*) AS reports {_SAMPLE} AND knots >= 1
          GROUP BY mmsi, tracker)
"""
# Only steps under way at a steady speed can be compared. No vessel may outvote a fleet.
_STEPS = f"""
    WITH steps AS (
        SELECT mmsi, tracker, time, (knots + lag(knots) OVER track) / 2 AS reported,
            abs(knots - lag(knots) OVER track) AS change,
            epoch(time - lag(time) OVER track) AS seconds,
            lat - lag(lat) OVER track AS north,
            ((lon - lag(lon) OVER track + 540) % 360 - 180) * cos(radians(lat - north / 2)) AS east,
            60 * sqrt(north ** 2 + east ** 2) / (seconds / 3600) AS made
        {_SAMPLE} WINDOW track AS (PARTITION BY mmsi, tracker ORDER BY time)
    ), compared AS (
        FROM steps WHERE seconds BETWEEN 10 AND 4 * 3600 AND change < reported / 4
            AND made BETWEEN 1.5 AND {FASTEST_KNOTS}
        QUALIFY row_number() OVER (PARTITION BY mmsi, tracker ORDER BY hash(time)) <= 200
    )
    SELECT count(*), quantile_cont(reported / made, 0.25), quantile_cont(reported / made, 0.75),
        median(reported), quantile_cont(made, 0.9) / quantile_cont(made, 0.1)
    FROM compared
"""


@dataclass(frozen=True)
class _Comparison:
    """The reported speeds as multiples of the speed between fixes."""

    steps: int
    low: float
    high: float
    """The quartiles of the multiples."""
    usual_knots: float
    range_of_speeds: float

    @property
    def varied(self) -> bool:
        """Whether the speeds vary. At one speed, a vessel that zigzags keeps a multiple too."""
        return self.steps >= 20 and self.range_of_speeds >= 1.5

    def is_near(self, multiple: float) -> bool:
        if multiple > 5:
            # A winding track raises the multiple, so only its lower quartile says anything.
            return abs(self.low / multiple - 1) < 0.25 and self.usual_knots >= 15
        if abs(multiple - 1) < 0.25:
            margin = 0.05 if self.varied else 0
        else:
            margin = 0.15 if self.varied or multiple < 0.2 else 0.015
        return 1 - margin < self.low / multiple and self.high / multiple < 1 + margin

    @property
    def is_in_no_known_unit(self) -> bool:
        constant = self.varied and self.high / self.low < 1.15 and not 0.7 < self.low < 1.4
        return constant or (self.low > 12 and self.usual_knots >= 15)


class SpeedCheck:
    """Gathers a table's first positions that report a speed, and judges their unit once."""

    def __init__(self, connection: Connection, unit: SpeedUnit, *, insisted: bool) -> None:
        self._connection, self._unit, self._insisted = connection, unit, insisted
        self._sample: list[pa.Table] = []
        self._room = SAMPLE_ROWS
        self.notes: list[str] = []

    def add(self, positions: pa.Table) -> None:
        """Take rows with `mmsi`, `tracker`, `time`, `lon`, `lat` and an unbounded `knots`."""
        if self._room and positions["knots"].null_count < len(positions):
            self._sample.append(positions.slice(0, self._room))
            self._room -= len(self._sample[-1])
            if not self._room:
                self.finish()

    def finish(self) -> None:
        """Raise `BadFile` if the unit is wrong. If the user insists on it, only note the doubt."""
        if not self._sample:
            return
        self._connection.register("sample", pa.concat_tables(self._sample))
        self._sample = []
        doubt, likely = self._against_the_track() or self._against_any_fleet() or (None, None)
        if doubt and self._insisted:
            self.notes.append(f"{doubt} They were kept, as --speed-unit says.")
        elif doubt:
            fix = (
                f"They look like {NAMES[likely]}: load the file with --speed-unit {likely}."
                if likely
                else f"Give their unit with --speed-unit {'|'.join(KNOTS)}."
            )
            raise BadFile(f"{doubt} {fix} To use only the fixes, give --speed-unit ignore.")

    def _against_the_track(self) -> tuple[str, SpeedUnit | None] | None:
        (row,) = self._connection.sql(_STEPS).fetchall()
        found = _Comparison(*row)
        if found.steps < LEAST_STEPS:
            return None
        others = (unit for unit in KNOTS if unit != self._unit)
        likely = next((u for u in others if found.is_near(KNOTS[self._unit] / KNOTS[u])), None)
        if not likely and not found.is_in_no_known_unit:
            return None
        return (
            f"Read as {NAMES[self._unit]}, the speeds are {found.low:.3g} times "
            "the speed from one fix to the next."
        ), likely

    def _against_any_fleet(self) -> tuple[str, SpeedUnit | None] | None:
        ((moving, fast, reports, knots),) = self._connection.sql(_FLEET).fetchall()
        # A single fast sender among others is a faulty unit or an aircraft.
        if not fast or reports < 2 or fast <= moving / (2 if fast < 3 else 5):
            return None
        return (
            f"Read as {NAMES[self._unit]}, the speeds cannot be right: {fast:,} of the "
            f"{moving:,} vessels under way would make about {knots:,.0f} kn."
        ), None
