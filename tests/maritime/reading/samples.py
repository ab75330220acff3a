"""Writes small files and reads them as `skylight-api load` would."""

import io
import json
import tempfile
import zipfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

import geopandas
import pyarrow.parquet as pq
import pytest
import shapely

from skylight_api.errors import BadFile
from skylight_api.reading import read
from skylight_api.reading.contents import POSITIONS, Options, Positions

HEADER = "mmsi,time,lat,lon"
ROW = "351000001,2024-03-05T08:15:00,8.5,-79.5"
TRACK = f"{HEADER}\n{ROW}\n"
SQUARE = shapely.box(-80, 7, -79, 8)
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")


@dataclass
class Reader:
    folder: Path

    def write(self, content, name="upload"):
        if isinstance(content, Path):
            return content
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def all(self, content, name="upload", **options):
        """Holds every result to the contract on its way past."""
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        shares = []
        found = read(
            self.write(content, name), Options(**options), scratch, lambda _, n: shares.append(n)
        )
        assert all(0 <= share <= 1 for share in shares) and shares[-1] == 1
        for each in found:
            if isinstance(each, Positions):
                assert each.parquet.is_relative_to(scratch)
                assert pq.read_schema(each.parquet) == POSITIONS
                assert each.usable == len(rows(each))
                assert each.details == len(details(each)) or options.get("vessel_type")
        return found

    def one(self, content, name="upload", **options):
        [only] = self.all(content, name, **options)
        return only

    def rows(self, content, name="upload", **options):
        return rows(self.one(content, name, **options))

    def refusal(self, content, name="upload", **options):
        with pytest.raises(BadFile) as caught:
            self.all(content, name, **options)
        message = str(caught.value)
        assert message.startswith(content.name if isinstance(content, Path) else name)
        assert str(self.folder) not in message
        return message

    def layer(self, name, shapes, fields=None, crs="EPSG:4326", **settings):
        """A GeoPackage or a Shapefile, by its suffix."""
        path = self.folder / name
        geopandas.GeoDataFrame(fields, geometry=shapes, crs=crs).to_file(path, **settings)
        return path


def rows(positions):
    return [row for row in _stored(positions) if row["lon"] is not None]


def details(positions):
    return [row for row in _stored(positions) if row["lon"] is None and not row["station"]]


def stations(positions):
    return {row["mmsi"]: row["station"] for row in _stored(positions) if row["station"]}


def _stored(positions):
    return pq.read_table(positions.parquet).to_pylist()


def column(positions, field):
    return [row[field] for row in rows(positions)]


def counts(findings):
    return {finding.reason: finding.count for finding in findings}


def varying(field, values, **fixed):
    """A CSV with a row for each value, whose other cells are sound."""
    cells = dict(zip(HEADER.split(","), ROW.split(","), strict=True)) | fixed
    lines = [list(cells | {field: ""}), *((cells | {field: value}).values() for value in values)]
    return "".join(
        ",".join('"' + c.replace('"', '""') + '"' for c in line) + "\n" for line in lines
    )


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def parts(shapefile, inside=""):
    return {inside + p.name: p.read_bytes() for p in shapefile.parent.glob(f"{shapefile.stem}.*")}


def feature(geometry=SQUARE, **fields):
    drawn = geometry.__geo_interface__ if isinstance(geometry, shapely.Geometry) else geometry
    return {"type": "Feature", "properties": fields, "geometry": drawn}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def workbook(**sheets):
    """An Excel file with a sheet for each list of rows. A name that starts with _ is hidden."""
    listed, links, members = "", "", {}
    for n, (name, cells) in enumerate(sheets.items(), 1):
        state = "hidden" if name.startswith("_") else "visible"
        listed += f'<sheet name="{name}" sheetId="{n}" state="{state}" r:id="r{n}"/>'
        links += f'<Relationship Id="r{n}" Type="{OFFICE}/worksheet" Target="worksheets/{n}.xml"/>'
        lines = cells if isinstance(cells, str) else "".join(map(_sheet_row, cells))
        members[f"xl/worksheets/{n}.xml"] = f"<worksheet><sheetData>{lines}</sheetData></worksheet>"
    styles = '<xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="21"/>'
    return zipped(
        members
        | {
            "_rels/.rels": f'<Relationships><Relationship Id="r" Type="{OFFICE}/officeDocument"'
            ' Target="xl/workbook.xml"/></Relationships>',
            "xl/workbook.xml": f'<workbook xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            "xl/styles.xml": f"<styleSheet><cellXfs>{styles}</cellXfs></styleSheet>",
        }
    )


def _sheet_row(cells):
    return f"<row>{''.join(map(_sheet_cell, cells))}</row>"


def _sheet_cell(value):
    if isinstance(value, datetime):
        return f'<c s="1"><v>{(value - EXCEL_EPOCH) / timedelta(days=1)}</v></c>'
    if isinstance(value, timedelta):
        return f'<c s="2"><v>{value / timedelta(days=1)}</v></c>'
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return "<c/>" if value is None else f"<c><v>{value}</v></c>"
