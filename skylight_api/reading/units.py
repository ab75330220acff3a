"""Detects the units in which a table writes its numbers, from its layout and its first rows."""

from dataclasses import dataclass

from skylight_api.database import Connection
from skylight_api.reading import headings
from skylight_api.reading.contents import Options, SpeedUnit
from skylight_api.reading.headings import Columns

KNOTS: dict[SpeedUnit, float] = {
    "kn": 1, "tenths": 0.1, "kmh": 1 / 1.852, "ms": 3600 / 1852, "mph": 1609.344 / 1852,
}  # fmt: skip
NAMES: dict[SpeedUnit, str] = {
    "kn": "knots", "tenths": "tenths of a knot", "kmh": "km/h", "ms": "m/s", "mph": "miles an hour",
}  # fmt: skip
AIS_STEPS_IN_A_DEGREE = 600_000

# A course of 511 means "not available", and NOAA's run up to 409.5.
_EVIDENCE = """
    SELECT coalesce(avg((abs(lat) > 91 OR abs(lon) > 360)::INT) > 0.5
            AND bool_and(lat % 1 = 0 AND lon % 1 = 0), false),
        coalesce(bool_and(sog % 1 = 0), true),
        coalesce(avg((cog > 511)::INT) FILTER (cog > 0 AND cog < 3600) > 0.5, false),
        coalesce(avg((message BETWEEN 1 AND 27)::INT) > 0.9, true)
    FROM (SELECT number(COLUMNS(['lat', 'lon', 'sog', 'cog', 'message'])) AS "\\0"
          FROM cells LIMIT 10000)
"""


@dataclass(frozen=True)
class Units:
    speed: SpeedUnit
    course_in_tenths: bool
    ais_coordinates: bool
    """Whether coordinates are in ten-thousandths of a minute, as AIS sends them."""
    ais_messages: bool
    """Whether `message` holds types of AIS message, and not, say, serial numbers."""

    def notes(self) -> list[str]:
        converted = [
            self.speed not in ("kn", "ignore") and f"Speeds were read as {NAMES[self.speed]}.",
            self.course_in_tenths and "Courses were read as tenths of a degree.",
            self.ais_coordinates and "Coordinates were read as ten-thousandths of a minute.",
        ]
        return [note for note in converted if note]

    def knots(self, speed: str) -> str:
        """Return SQL that converts a speed to knots."""
        if self.speed == "ignore":
            return "NULL::DOUBLE"
        return speed if self.speed == "kn" else f"round({speed} * {KNOTS[self.speed]}, 4)"

    def course(self, course: str) -> str:
        """Return SQL that converts a course to degrees."""
        return f"{course} / 10" if self.course_in_tenths else course

    def degrees(self, coordinate: str) -> str:
        """Return SQL that converts a latitude or a longitude to degrees."""
        return f"{coordinate} / {AIS_STEPS_IN_A_DEGREE}" if self.ais_coordinates else coordinate


def detect(connection: Connection, columns: Columns, options: Options) -> Units:
    """Decide the units from the view `cells`. A layout's unit holds only if the numbers fit it."""
    ((huge_coordinates, whole_speeds, huge_courses, ais_messages),) = connection.sql(
        _EVIDENCE
    ).fetchall()
    as_sent = columns.layout is headings.AISHUB and huge_coordinates
    in_tenths = as_sent or (columns.layout is headings.MARINE_TRAFFIC and whole_speeds)
    return Units(
        speed=options.speed_unit or columns.speed_unit or ("tenths" if in_tenths else "kn"),
        course_in_tenths=as_sent or huge_courses,
        ais_coordinates=as_sent,
        ais_messages=ais_messages,
    )
