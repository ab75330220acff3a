"""Reads the tracks whose publishers have labelled each position as fishing or not."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

FIRST_DAY = pd.Timestamp("2024-03-10")
MID_ATLANTIC = -30
ICES = {
    "TRIP_ID": "trip",
    "DATE_TIME": "time",
    "LONGITUDE": "lon",
    "LATITUDE": "lat",
    "SPEED": "sog",
    "STATUS": "label",
}


@dataclass(frozen=True)
class Fleet:
    name: str
    positions: pd.DataFrame
    """`trip`, `time`, `lon`, `lat`, `sog` and `fishing`, sorted by trip and time."""
    small_boats: bool = True


def read(folder: Path) -> Iterator[Fleet]:
    portugal = pd.read_csv(folder / "PT_IPM_2017_GP2.csv").rename(columns=ICES)
    for gear, name in (("FPO", "Portuguese pots"), ("DRB", "Portuguese dredges")):
        yield Fleet(name, _tidied(portugal[portugal["GEAR"] == gear], ["fishing"]))

    italy = pd.read_csv(folder / "IT_CNR_2023_GP.csv").rename(columns=ICES)
    yield Fleet("Italian pots", _at_sea(_tidied(italy, ["setting", "hauling"])))

    ireland = pd.read_csv(folder / "IRL_FPO_WKSSFGEO2_Anon.csv").rename(
        columns={"TripID": "trip", "Time": "time", "Longitude": "lon", "Latitude": "lat"}
        | {"Speed": "sog", "FishingOperation": "label"}
    )
    ireland["sog"] *= 3600 / 1852  # Its speeds are in metres a second.
    yield Fleet("Irish pots", _at_sea(_tidied(ireland, ["FISHING"])))

    seiners = pd.read_csv(folder / "gfw_purse_seines_2014.csv").rename(
        columns={"mmsi": "trip", "timestamp": "time", "speed": "sog", "is_fishing": "label"}
    )
    yield Fleet("Purse seiners", _tidied(seiners, [1.0]), small_boats=False)


def _tidied(rows: pd.DataFrame, fishing: list[object]) -> pd.DataFrame:
    """Drop repeats, and move each trip by whole days so that all start on the same day.

    A position with no label keeps its place in the track, with `fishing` missing.
    """
    rows = rows.assign(time=pd.to_datetime(rows["time"]), trip=pd.factorize(rows["trip"])[0])
    rows = rows.drop_duplicates(["trip", "time"]).sort_values(["trip", "time"])
    first_day = rows.groupby("trip")["time"].transform("min").dt.normalize()
    return rows.assign(
        time=(rows["time"] - first_day + FIRST_DAY).astype("datetime64[us]"),
        fishing=np.where(rows["label"].isna(), np.nan, rows["label"].isin(fishing)),
    )[["trip", "time", "lon", "lat", "sog", "fishing"]]


def _at_sea(rows: pd.DataFrame) -> pd.DataFrame:
    """Move a track away from land, because its publisher has hidden where its coast really is."""
    return rows.assign(lon=rows["lon"] - round(rows["lon"].mean()) + MID_ATLANTIC)
