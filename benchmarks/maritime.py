"""Loading, a search, hours inside and the CLI's start, at one and at ten million positions.

That is the part `files`. The part `feed` measures a feed's rate, and `minutes` its commits.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from benchmarks import feed, minutes, traffic
from benchmarks.figures import HEADING, Figure
from benchmarks.searching import ask, medians, search
from skylight_api.queries import EventAggregate
from skylight_api.scope import PUBLIC
from skylight_api.store import Store
from skylight_api.store.loading import Loader

PARTS = ("files", "feed", "minutes", "prepare")
SIZES = (1_000_000, 10_000_000)
SCRIPTS = Path(sys.executable).parent
KEY = ["mmsi", "time", "lon", "lat"]


def load(folder: Path) -> tuple[float, float]:
    """The whole command's seconds, and its peak of resident memory in GB."""
    # Linux counts a parent's memory in its child's peak, so a small process starts the command.
    measure = (
        "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [SCRIPTS / "skylight-api", "load", "--db", folder / "db", "--public", folder]
    began = time.perf_counter()
    kibibytes = subprocess.check_output([sys.executable, "-c", measure, *command])
    return time.perf_counter() - began, int(kibibytes) * 1024 / 1e9


def spatial_join(folder: Path, zone: geopandas.GeoDataFrame) -> pd.DataFrame:
    rows = pd.read_parquet(folder / "positions.parquet", columns=[*KEY, "sog", "cog"])
    points = geopandas.points_from_xy(rows["lon"], rows["lat"], crs=zone.crs)
    # With the zone on the left, GeoPandas prepares it. The other way round is many times slower.
    return zone.sjoin(geopandas.GeoDataFrame(rows, geometry=points), predicate="intersects")


def compare_searches(folder: Path, size: int) -> Figure:
    zone = geopandas.read_file(folder / "zone.geojson")
    ours, theirs = search(folder).to_pandas()[KEY], spatial_join(folder, zone)[KEY]
    pd.testing.assert_frame_equal(ours, theirs.sort_values(KEY).reset_index(drop=True))
    seconds, baseline = medians(5, lambda: search(folder), lambda: spatial_join(folder, zone))
    return Figure(f"Search: {len(ours):,} of {size:,} / GeoPandas", seconds, baseline, "s", 1 / 3)


def hours_inside(folder: Path, region: str) -> pa.Table:
    query = EventAggregate(regions=[region], types=["area_visit"], by=["vessel"])
    return ask(folder, lambda answerer: answerer.events(query))


def clipped_hours(folder: Path, waters: geopandas.GeoDataFrame) -> pd.Series:
    """Each vessel's hours inside. Only steps near the outline become lines, and few are cut."""
    rows = pd.read_parquet(folder / "positions.parquet", columns=KEY).sort_values(KEY[:2])
    mmsi, times, points = rows["mmsi"].to_numpy(), rows["time"].to_numpy(), rows[KEY[2:]].to_numpy()
    one, two, hours = points[:-1], points[1:], np.diff(times) / np.timedelta64(1, "h")
    low, high = waters.total_bounds.reshape(2, 2)
    near = ((np.maximum(one, two) >= low) & (np.minimum(one, two) <= high)).all(axis=1)
    near &= (mmsi[:-1] == mmsi[1:]) & (hours < 6)
    lines = shapely.linestrings(np.stack([one[near], two[near]], axis=1))
    steps = geopandas.GeoDataFrame({"mmsi": mmsi[1:][near], "hours": hours[near]}, geometry=lines)
    (outline,) = waters.geometry
    # The index prepares the outline that it is given.
    meeting, inside = (steps.sindex.query(outline, test) for test in ("intersects", "covers"))
    crossing = steps.iloc[np.setdiff1d(meeting, inside)]
    shares = crossing.intersection(outline).length / crossing.length
    parts = pd.concat([steps.iloc[inside], crossing.assign(hours=crossing["hours"] * shares)])
    return parts.groupby("mmsi")["hours"].sum()


def compare_hours(folder: Path, size: int, region: str) -> Figure:
    outline = folder.parent / f"{region}.geojson"
    traffic.write_waters(outline, region)
    Loader(Store(folder / "db"), PUBLIC).load([outline])
    waters = geopandas.read_file(outline)
    ours = hours_inside(folder, region).to_pandas().set_index("mmsi")["hours"]
    theirs = clipped_hours(folder, waters)
    # Ours are rounded to hundredths.
    pd.testing.assert_series_equal(ours, theirs, check_index_type=False, rtol=0, atol=0.01)
    seconds, baseline = medians(
        3, lambda: hours_inside(folder, region), lambda: clipped_hours(folder, waters)
    )
    return Figure(f"Hours in the {region}: {size:,} / GeoPandas", seconds, baseline, "s", 1 / 10)


def compare_starts(folder: Path) -> Figure:
    environment = {"PATH": os.environ["PATH"], "PYTHONPYCACHEPREFIX": str(folder / "compiled")}

    def starting(*command: str | Path) -> Callable[[], object]:
        return lambda: subprocess.run(command, env=environment, check=True, capture_output=True)

    seconds, baseline = medians(
        40,
        starting(SCRIPTS / "skylight", "events", "search", "--help"),
        starting(sys.executable, "-c", "import httpx"),
    )
    return Figure("Start of skylight / import httpx", seconds, baseline, "s", 1.5)


def measure(scratch: Path) -> Sequence[Figure]:
    folders = {size: scratch / str(size) for size in SIZES}
    for size, folder in folders.items():
        folder.mkdir()
        traffic.write_positions(folder / "positions.parquet", size)
        traffic.write_zone(folder / "zone.geojson")
    (small, _), (large, peak) = map(load, folders.values())
    return [
        Figure("Load and detection: 10 million / 1 million", large, small, "s", 12),
        Figure("Its peak memory / 2 GB", peak, 2, "GB", 1),
        *(compare_searches(folder, size) for size, folder in folders.items()),
        *(compare_hours(folders[SIZES[-1]], SIZES[-1], name) for name in traffic.WATERS),
        compare_starts(scratch),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one part; `prepare` measures nothing")
    parser.add_argument("--stores", type=Path, help="keep the stores for `minutes` in this folder")
    given = parser.parse_args()
    figures: list[Figure] = []
    if given.only in (None, "files"):
        with tempfile.TemporaryDirectory() as scratch:
            figures += measure(Path(scratch))
    if given.only in (None, "feed"):
        with tempfile.TemporaryDirectory() as scratch:
            figures += feed.measure(Path(scratch))
    if given.only in (None, "minutes", "prepare"):
        if given.stores:
            given.stores.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=given.stores) as scratch:
            stores = given.stores or Path(scratch) / "stores"
            minutes.prepare(stores)
            if given.only == "prepare":
                return
            figures += minutes.measure(stores, Path(scratch))
    print(f"On {os.cpu_count()} cores", HEADING, *figures, sep="\n")
    sys.exit(not all(figure.met for figure in figures))


if __name__ == "__main__":
    main()
