"""A real API on loopback, the real CLI against it, and tracks to feed them."""

import contextlib
import csv
import io
import json
import math
import os
import socket
import threading
import time
import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import httpx
import uvicorn

from mothership import serving
from mothership.embedded.instance import issuer_app
from mothership.embedded.issuer import AUDIENCE
from skylight_api.scope import Owner
from skylight_api.settings import Settings
from skylight_api.store import Store
from skylight_api.store.loading import Loader
from skylight_api.web.app import create_app
from skylight_cli.__main__ import main
from tests.support.rig import shared_issuer

MIDNIGHT = datetime.fromisoformat("2024-03-10")
OPEN_SEA = (-100.0, 0.0)


@contextlib.contextmanager
def serving_in_thread(app):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = uvicorn.Server(serving.configure(app, drain_seconds=1))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    while not server.started and thread.is_alive():
        time.sleep(0.005)
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()


@contextlib.contextmanager
def serving_issuer():
    issuer = shared_issuer()
    with serving_in_thread(issuer_app(issuer.url, issuer.jwks())) as url:
        yield f"{url}/jwks.json"


@contextlib.contextmanager
def serving_api(store, jwks_url, folder, **settings):
    """`folder` takes the files that the test writes, and the CLI's results."""
    given = Settings(
        oidc_issuer=shared_issuer().url,
        oidc_audience=AUDIENCE,
        oidc_jwks_url=jwks_url,
        public_url="https://mothership.test",
        **settings,
    )
    with serving_in_thread(create_app(given, store)) as url:
        yield Api(url, store, folder)


def token(user="ana", **claims):
    return shared_issuer().sign(user, 3600, claims)


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str
    folder: Path

    @property
    def summary(self):
        assert (self.code, self.err) == (0, "")
        return json.loads(self.out)

    @property
    def result(self):
        return json.loads((self.folder / self.summary["file"]).read_text())

    @property
    def records(self):
        return self.result["records"]

    @property
    def error(self):
        assert self.code != 0
        assert self.out == ""
        return json.loads(self.err)

    def column(self, name):
        return [record[name] for record in self.records]


def run_cli(words, folder, **environment):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.dict(os.environ, environment, clear=True),
        contextlib.chdir(folder),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            code = main(list(map(str, words)))
        except SystemExit as exit:
            code = exit.code
    return Outcome(code, out.getvalue(), err.getvalue(), folder)


@dataclass(frozen=True)
class Api:
    url: str
    store: Store
    folder: Path

    def skylight(self, command, *words, user="ana", **claims):
        """`command` is split at spaces. Further words are taken as they are."""
        environment = {"SKYLIGHT_URL": self.url, "SKYLIGHT_TOKEN": token(user, **claims)}
        return run_cli([*command.split(), *words], self.folder, **environment)

    def request(self, method, path, user="ana", claims=None, **options):
        headers = {"Authorization": f"Bearer {token(user, **(claims or {}))}"}
        return httpx.request(
            method, self.url + path, headers=headers, timeout=120, verify=False, **options
        )

    def post(self, path, body, user="ana", **claims):
        return self.request("POST", path, user, claims, json=body)

    def loader(self, owner="public"):
        return Loader(self.store, Owner.parse(owner))

    def load(self, *tracks, owner="public", **options):
        rows = [row for track in tracks for row in getattr(track, "rows", track)]
        (report,) = self.loader(owner).load([write_csv(self.folder, rows)], **options)
        return report

    def load_regions(self, *features, owner="public", **options):
        path = self.geojson({"type": "FeatureCollection", "features": features})
        (report,) = self.loader(owner).load([path], **options)
        return report

    def geojson(self, document):
        path = self.folder / f"{uuid.uuid4().hex[:8]}.geojson"
        path.write_text(json.dumps(document))
        return path


def write_csv(folder, rows):
    path = folder / f"{uuid.uuid4().hex[:8]}.csv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def positions_of(*tracks):
    """As the store takes them, with the schema `POSITIONS`."""
    return [
        {"mmsi": row["MMSI"], "time": datetime.fromisoformat(row["BaseDateTime"])}
        | {"lon": row["LON"], "lat": row["LAT"], "sog": row["SOG"], "name": row["VesselName"]}
        | {"vessel_type": "fishing" if row["VesselType"] == 30 else "cargo"}
        for track in tracks
        for row in track.rows
    ]


def at(hours):
    """As the API writes that many hours after `MIDNIGHT`."""
    return f"{(MIDNIGHT + timedelta(hours=hours)).isoformat()}Z"


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def feature(geometry, **properties):
    return {"type": "Feature", "geometry": geometry, "properties": properties}


@dataclass
class Track:
    """A vessel that is steered leg by leg, and reports every few minutes."""

    mmsi: int
    position: tuple[float, float] = OPEN_SEA
    hour: float = 0
    name: str = "ALBATROSS"
    type: int | str = 30
    minutes: float = 5
    rows: list[dict] = field(default_factory=list)

    def sail(self, hours, knots, course=90, *, heard=True):
        if not self.rows:
            self._report(knots, course)
        for _ in range(round(hours * 60 / self.minutes)):
            degrees = knots * self.minutes / 60 / 60.04
            lon, lat = self.position
            lon += degrees * math.sin(math.radians(course)) / math.cos(math.radians(lat))
            self.position = (
                (lon + 180) % 360 - 180,
                lat + degrees * math.cos(math.radians(course)),
            )
            self.hour = round(self.hour + self.minutes / 60, 9)
            if heard:
                self._report(knots, course)
        if not heard:
            self._report(knots, course)
        return self

    def _report(self, knots, course):
        moment = MIDNIGHT + timedelta(seconds=round(self.hour * 3600))
        lon, lat = (round(each, 6) for each in self.position)
        self.rows.append(
            {"MMSI": self.mmsi, "BaseDateTime": moment.isoformat(), "LAT": lat, "LON": lon}
            | {"SOG": knots, "COG": course, "VesselName": self.name, "VesselType": self.type}
        )
