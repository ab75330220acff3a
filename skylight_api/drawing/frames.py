"""Chooses the part of the Earth that a picture shows, and turns degrees into pixels.

Meridians and parallels are straight and evenly spaced, and shapes are true at the middle latitude.
So a grid's cells are rectangles, the poles can be shown, and 180° is a meridian like any other.
"""

import math
from dataclasses import dataclass

import numpy as np

from skylight_api import geometry
from skylight_api.geometry import Box, Floats

WIDTH = 720
LEAST_HEIGHT, MOST_HEIGHT = 320, 480
MARGIN = 1.25
LEAST_DEGREES = 0.1
"""The shoreline is too rough for a closer look."""
AROUND_A_POINT = 2.0
"""Degrees. A single place says most with some coast in sight."""
LEAST_SQUEEZE = 0.25
WORLD = (-180.0, -60.0, 180.0, 75.0)


@dataclass(frozen=True)
class Frame:
    lon: float
    lat: float
    """With `lon`, the middle."""
    across: float
    """Pixels in a degree of longitude."""
    up: float
    """Pixels in a degree of latitude."""
    height: int

    @classmethod
    def around(cls, boxes: Floats) -> "Frame":
        """Fit the frame to boxes, none of which crosses 180°. The frame may."""
        west, south, east, north = geometry.extent(boxes) if len(boxes) else WORLD
        wide, tall = east - west + 360 * (west > east), north - south
        least = LEAST_DEGREES if wide or tall else AROUND_A_POINT
        lon, lat = (west + wide / 2 + 180) % 360 - 180, (south + north) / 2
        wide, tall = min(max(wide * MARGIN, least), 360), min(max(tall * MARGIN, least), 180)
        squeeze = max(math.cos(math.radians(lat)), LEAST_SQUEEZE)
        up = min(WIDTH / (wide * squeeze), MOST_HEIGHT / tall)
        height = round(max(tall * up, LEAST_HEIGHT))
        furthest = max(90 - height / up / 2, 0)  # Nothing lies beyond a pole.
        lat = min(max(lat, -furthest), furthest)
        return cls(lon, lat, max(up * squeeze, WIDTH / 360), up, height)

    @property
    def box(self) -> Box:
        """What it shows. The longitudes run on past 180."""
        wide, tall = WIDTH / self.across / 2, self.height / self.up / 2
        return self.lon - wide, self.lat - tall, self.lon + wide, self.lat + tall

    @property
    def turns(self) -> list[int]:
        """What to add to longitudes, for each copy of the world that the frame reaches into."""
        west, _, east, _ = self.box
        return [turn for turn in (-360, 0, 360) if west < turn + 180 and east > turn - 180]

    def nearest(self, lon: Floats) -> Floats:
        """Return the same longitudes as they run in this frame."""
        return np.asarray((lon - self.lon + 180) % 360 - 180 + self.lon)

    def pixels(self, lon: Floats, lat: Floats) -> Floats:
        """Return a row of x and y for each place. The longitudes are taken as they are."""
        x = WIDTH / 2 + (lon - self.lon) * self.across
        return np.column_stack([x, self.height / 2 - (lat - self.lat) * self.up])

    def place(self, lon: Floats, lat: Floats) -> Floats:
        return self.pixels(self.nearest(lon), lat)

    def shows(self, lon: Floats, lat: Floats) -> geometry.Mask:
        x, y = self.place(lon, lat).T
        return np.asarray((x >= 0) & (x <= WIDTH) & (y >= 0) & (y <= self.height))
