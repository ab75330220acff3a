"""Reads GeoPackages and Shapefiles, and lets GDAL see nothing else.

GDAL picks a driver by a file's content and name, looks at its neighbours, and has drivers that
open other files and URLs. So it is only given a copy, under a fixed name in an empty folder, of a
file whose signature has been checked. Both signatures hold a zero byte, which ends the text that
the other drivers search for their own marks.
"""

import contextlib
import re
import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely

from skylight_api.errors import BadFile
from skylight_api.reading.archives import SHAPEFILE_COMPANIONS, most_expanded
from skylight_api.reading.contents import Options
from skylight_api.reading.files import File, NotData
from skylight_api.reading.findings import listed, shown
from skylight_api.reading.layers import MAX_BYTES, Feature, Layer, check_size

SHX_HEADER_BYTES = 100
NEVER_AREAS = ("POINT", "MULTIPOINT", "LINESTRING", "MULTILINESTRING")
SQL_NAME = r"""(?:[\w\x80-\U0010ffff]+|(?:"[^"]*")+|(?:'[^']*')+|`[^`]+`|\[[^\]]+\])"""
SPATIAL_INDEX = re.compile(
    rf"""CREATE \s+ VIRTUAL \s+ TABLE \s+ {SQL_NAME} \s+ USING \s+ (["'`]?) rtree \1
    \s* \( [\w\s,"'`\[\]]+ \) \s*""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
"""The only virtual table that is allowed. Its names may be quoted in any of SQLite's ways."""


def shapefile(file: File, options: Options, folder: Path) -> Layer:
    if file.in_zip and options.layer and options.layer.casefold() != file.stem.casefold():
        raise NotData(f"It is not --layer {shown(options.layer)}.")
    copy = shutil.copyfile(file.path, folder / "layer.shp")
    for sibling in file.path.parent.iterdir():
        if sibling.stem == file.path.stem and sibling.suffix.lower() in SHAPEFILE_COMPANIONS:
            shutil.copyfile(sibling, copy.with_suffix(sibling.suffix.lower()))
    if not copy.with_suffix(".shx").exists():
        raise BadFile("The Shapefile lacks its .shx file. Zip it with its .shx, .dbf and .prj.")
    _measure_shapefile(copy)
    declares_encoding = copy.with_suffix(".cpg").exists()
    crs, features = _read(copy, encoding=None if declares_encoding else options.encoding)
    return Layer(file.name, file.stem, "Shapefile", crs or options.crs, features)


def geopackage(file: File, options: Options, folder: Path) -> Iterator[Layer]:
    copy = shutil.copyfile(file.path, folder / "layers.gpkg")
    names = _chosen(_layers(copy), options.layer)
    _measure_geopackage(copy, names, most_expanded(file))
    for name in names:
        crs, features = _read(copy, layer=name)
        label = file.name if len(names) == 1 else f"{file.name}/{name}"
        title = name if options.layer else file.stem
        yield Layer(label, title, "GeoPackage", crs or options.crs, features)


def _measure_shapefile(path: Path) -> None:
    """Check a Shapefile's size by its index, which may name one record many times."""
    index, table = path.with_suffix(".shx"), path.with_suffix(".dbf")
    features = max(index.stat().st_size - SHX_HEADER_BYTES, 0) // 8
    check_size(features)
    words = np.frombuffer(index.read_bytes()[SHX_HEADER_BYTES:], ">u4", 2 * features)[1::2]
    size = 2 * int(words.sum(dtype=np.int64))
    if size > 2 * path.stat().st_size + SHX_HEADER_BYTES:
        raise BadFile("The file is damaged or incomplete: its .shx lists more than its .shp holds.")
    fields = 0
    if table.exists():
        size += table.stat().st_size
        with table.open("rb") as stream:
            # Bytes 8 and 9 are the length of the header, which has 32 bytes for each field.
            fields = int.from_bytes(stream.read(10)[8:], "little") // 32
    check_size(features, features * fields, size)


def _measure_geopackage(path: Path, names: list[str], most_bytes: int) -> None:
    """Add up the cells, since a default or a formula gives every row a value that takes no room."""
    features = cells = size = 0
    try:
        with contextlib.closing(sqlite3.connect(path)) as package:
            package.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(most_bytes, MAX_BYTES))
            for name in names:
                described = package.execute(f"SELECT * FROM {_quoted(name)} LIMIT 0").description
                lengths = (f"length(CAST({_quoted(each[0])} AS BLOB))" for each in described)
                for row in package.execute(f"SELECT {', '.join(lengths)} FROM {_quoted(name)}"):
                    features, cells = features + 1, cells + len(row)
                    size += sum(filter(None, row))
                    check_size(features, cells, size)
                    if size > most_bytes:
                        raise BadFile(
                            f"The layer unpacks to more than {most_bytes / 2**20:,.0f} MiB, "
                            "which is the limit for a file of its size."
                        )
    except sqlite3.Error as error:
        raise BadFile(f"The file is damaged or incomplete: {error}.") from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _layers(path: Path) -> dict[str, str]:
    """Return each layer's kind of geometry.

    Views are refused, because a view is a query that the file would run.
    """
    try:
        with contextlib.closing(sqlite3.connect(path)) as package:
            schema = package.execute("SELECT type, name, rootpage, sql FROM sqlite_master")
            stored = set()
            for kind, name, page, sql in schema.fetchall():
                if kind == "table" and page:
                    stored.add(name)
                elif _is_computed(kind, str(name), str(sql)):
                    raise BadFile(f"{shown(name)} takes its rows from elsewhere, which is refused.")
            query = "SELECT table_name, upper(geometry_type_name) FROM gpkg_geometry_columns"
            layers = dict(package.execute(query).fetchall())
    except sqlite3.Error as error:
        raise BadFile(
            f"The file is damaged, or is not a GeoPackage of features: {error}."
        ) from None
    if views := layers.keys() - stored:
        raise BadFile(f"The layer {listed(views)} is not a stored table. Export it as one.")
    return layers


def _is_computed(kind: str, name: str, sql: str) -> bool:
    if kind.lower() == "view":
        return name.lower().startswith(("gpkg", "rtree"))
    return kind.lower() == "table" and not SPATIAL_INDEX.fullmatch(sql)


def _chosen(layers: dict[str, str], wanted: str | None) -> list[str]:
    """Choose the layers to read.

    Those of points and lines are read too, to count their features.
    """
    if not layers:
        raise NotData("The GeoPackage has no layer of features.")
    if wanted:
        if found := [name for name in layers if name.casefold() == wanted.casefold()]:
            return found
        raise BadFile(f"--layer {shown(wanted)} is not among the layers: {listed(layers)}.")
    areas = [name for name, kind in layers.items() if kind not in NEVER_AREAS]
    if len(areas) > 1:
        raise BadFile(f"There are several layers of areas: {listed(areas)}. Choose with --layer.")
    return sorted(layers, key=lambda name: name not in areas)


def _read(path: Path, **settings: str | None) -> tuple[str | None, list[Feature]]:
    try:
        # GDAL warns of faults in outlines, which are repaired and reported later.
        with warnings.catch_warnings(action="ignore"):
            about, _, shapes, columns = pyogrio.raw.read(
                path, force_2d=True, datetime_as_string=True, **settings
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        cause = str(error).replace(str(path.parent), "")
        raise BadFile(f"The file is damaged or incomplete: {cause}") from None
    except UnboundLocalError:
        # This is how pyogrio fails on a projection that is not UTF-8.
        raise BadFile("The projection cannot be read. Remove it and give it with --crs.") from None
    if shapes is None:
        raise BadFile("The file has no geometry.")
    fields = dict(zip(about["fields"], (column.tolist() for column in columns), strict=True))
    features = [
        Feature({name: cells[n] for name, cells in fields.items()}, geometry)
        for n, geometry in enumerate(shapely.from_wkb(shapes, on_invalid="fix"))
    ]
    undefined = re.match(r'\w+\["Undefined', about["crs"] or "")
    return None if undefined else about["crs"], features
