"""The `skylight-api` command."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from getpass import getpass
from pathlib import Path
from typing import Annotated, Literal

import typer

from mothership import programs
from mothership.login import DEFAULT_AGENT, DEFAULT_STATE
from mothership.login import StateOption as State
from skylight_api.alerting import withdrawing
from skylight_api.cli import remote, showing, stores
from skylight_api.errors import BadFile, BadStore, MothershipError, TooLarge
from skylight_api.reading.contents import Labels, Options, RegionType, Sensor, SpeedUnit, VesselType
from skylight_api.scope import PUBLIC, Owner
from skylight_api.store import Store, erasing
from skylight_api.store.loading import Loader
from skylight_api.store.opening import open_store

WHERE, READING, LABELS = "Where", "For a file that is ambiguous", "What results say of the data"
DB_HELP = "The store's folder, or s3://BUCKET/PREFIX."
HAD_NOTHING = 3
"""The exit code that tells `mothership erase` that the user had no data here."""
DATA_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".parquet", ".nmea", ".nm4", ".log", ".ais", ".geoparquet"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".gpx", ".kml", ".kmz"),
    *(".geojson", ".json", ".gpkg", ".shp", ".zip", ".gz", ".zst", ".bz2"),
}


def _option(
    panel: str, metavar: str | None, help: str, *names: str, envvar: str | None = None
) -> object:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, envvar=envvar)


Db = Annotated[str | None, _option(WHERE, "DB", DB_HELP, "--db")]
Url = Annotated[str | None, _option(WHERE, "URL", "A running API, in place of --db.", "--url")]
Token = Annotated[
    str | None, _option(WHERE, "JWT", "Your sign-in token, for --url.", envvar="SKYLIGHT_TOKEN")
]
LinkUrl = Annotated[
    str | None, _option(WHERE, "URL", "Mothership's address; by default, embedded mode's.", "--url")
]
Public = Annotated[bool, _option(WHERE, None, "Data that every user sees.", "--public")]
OwnerText = Annotated[
    str | None, _option(WHERE, "user:ID|org:ID", "Data that only this owner sees.", "--owner")
]

app = typer.Typer(
    help="Serve maritime data, and load it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def serve() -> None:
    """Serve the store in SKYLIGHT_DB or, without it, the demo."""
    with programs.importing():
        from skylight_api import serving

    stores.remember()
    serving.serve()


@app.command()
def load(
    files: Annotated[
        list[Path], typer.Argument(exists=True, help="Positions, detections, areas, or folders.")
    ],
    db: Db = None,
    url: Url = None,
    token: Token = None,
    public: Public = False,
    owner: OwnerText = None,
    each: Annotated[
        bool, typer.Option("--each", help="Load each file by itself, and go on past a bad one.")
    ] = False,
    credit: Annotated[str | None, _option(LABELS, "TEXT", "The provider to name.")] = None,
    coarse: Annotated[bool, _option(LABELS, None, "The outlines are rough.", "--coarse")] = False,
    synthetic: Annotated[bool, _option(LABELS, None, "It is made up.", "--synthetic")] = False,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, _option(READING, None, "For dates like 01/02/2026.")
    ] = None,
    tz: Annotated[str, _option(READING, "ZONE", "The zone of times that name none.")] = "UTC",
    column: Annotated[
        list[str] | None, _option(READING, "FIELD=HEADING", "Such as vessel=Boat. Repeatable.")
    ] = None,
    vessel: Annotated[
        str | None, _option(READING, "ID", "The MMSI or any id, for the track of one vessel.")
    ] = None,
    vessel_type: Annotated[
        VesselType | None, _option(READING, None, "The type of vessels that declare none.")
    ] = None,
    speed_unit: Annotated[
        SpeedUnit | None, _option(READING, None, "If the layout does not show it.")
    ] = None,
    sensor: Annotated[
        Literal[Sensor, "ais"] | None, _option(READING, None, "What made the points.")
    ] = None,
    encoding: Annotated[str | None, _option(READING, "NAME", "If not UTF-8.")] = None,
    crs: Annotated[str | None, _option(READING, "EPSG:N", "If the file has none.", "--crs")] = None,
    layer: Annotated[str | None, _option(READING, "NAME", "One layer, or one sheet.")] = None,
    name_field: Annotated[str | None, _option(READING, "NAME", "The regions' names.")] = None,
    region_type: Annotated[RegionType | None, _option(READING, None, "The regions' type.")] = None,
) -> None:
    """Load files and detect events. Either all of the files are loaded, or none."""
    options = Options(
        date_order=date_order,
        tz=tz,
        crs=crs,
        layer=layer,
        name_field=name_field,
        region_type=region_type,
        columns=dict(map(_column, column or [])),
        vessel=vessel,
        vessel_type=vessel_type,
        speed_unit=speed_unit,
        encoding=encoding,
        sensor=sensor,
    )
    paths = [path for given in files for path in _expand(given)]
    labels, refused = Labels(credit, coarse, synthetic), 0
    with _open_loader(db, url, token, public, owner) as loader:
        for batch in [[path] for path in paths] if each else [paths]:
            try:
                with showing.progress_bar() as progress:
                    reports = loader.load(batch, options, labels, progress)
            except MothershipError as error:
                if not each or error.code not in (BadFile.code, TooLarge.code):
                    raise
                refused += 1
                showing.lines([str(error)])
            else:
                showing.lines(line for report in reports for line in report.lines())
    showing.lines([] if paths else ["There are no files."])
    if refused:
        raise BadFile(f"{refused} of the {len(paths)} files were refused. The others are loaded.")


@app.command()
def feed(
    address: Annotated[str, typer.Argument(metavar="tcp://HOST:PORT", help="An NMEA server.")],
    db: Db = None,
    public: Public = False,
    owner: OwnerText = None,
    name: Annotated[
        str | None, _option(LABELS, "TEXT", "The feed's name. By default, its address.")
    ] = None,
    credit: Annotated[str | None, _option(LABELS, "TEXT", "The provider to name.")] = None,
    synthetic: Annotated[bool, _option(LABELS, None, "It is made up.", "--synthetic")] = False,
    tz: Annotated[str, typer.Option(metavar="ZONE", help="Of times that name no zone.")] = "UTC",
    every: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, max=300, help="How often to commit.")
    ] = 3,
    silence: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, max=300, help="Reconnect after this.")
    ] = 60,
    quota_mib: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop when the owner has this much.")
    ] = None,
    metrics: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to serve Prometheus metrics.")
    ] = None,
) -> None:
    """Follow a live NMEA stream until stopped, and commit its positions every few seconds."""
    from skylight_api import feeding

    source = feeding.Address.parse(address)
    labels = Labels(credit, synthetic=synthetic)
    given = feeding.Feed(source, name or str(source), labels, tz, every, silence)
    if not db:
        raise typer.BadParameter("Say where the store is, with --db.")
    with _open_loader(db, None, None, public, owner) as loader:
        assert isinstance(loader, Loader)
        feeding.run(given, replace(loader, quota_bytes=quota_mib and quota_mib << 20), metrics)


@app.command()
def loads(
    db: Db = None,
    url: Url = None,
    token: Token = None,
    public: Public = False,
    owner: OwnerText = None,
) -> None:
    """List an owner's loads."""
    with _open_loader(db, url, token, public, owner, existing=True) as loader:
        showing.lines(showing.table_of(loader.loads()))


@app.command()
def remove(
    number: Annotated[int, typer.Argument(help="From `skylight-api loads`.")],
    db: Db = None,
    url: Url = None,
    token: Token = None,
    public: Public = False,
    owner: OwnerText = None,
) -> None:
    """Remove a load, and the events that rested on it."""
    with _open_loader(db, url, token, public, owner, existing=True) as loader:
        showing.lines([f"Removed load {number}, {loader.remove(number).name}."])
        if isinstance(loader, Loader):
            withdrawing.everywhere(loader.store)


@app.command()
def erase(
    db: Annotated[str, _option(WHERE, "DB", DB_HELP, "--db")],
    owner: Annotated[str, _option(WHERE, "user:ID|org:ID", "Whose data goes.", "--owner")],
) -> None:
    """Remove all that an owner has loaded, saved or linked. It cannot be undone."""
    whose = Owner.parse(owner)
    with open_store(db) as store:
        _require(store)
        showing.lines(showing.account_of(whose, erasing.erase(store, whose)))
        withdrawing.everywhere(store, erased=whose)


@app.command()
def erase_user(user: Annotated[str, typer.Argument(help="The `sub` of their tokens.")]) -> None:
    """Erase a user from every store of this service. `mothership erase` runs it."""
    whose, had_anything = Owner.parse(f"user:{user}"), False
    found, missing = stores.find()
    for location in found:
        with open_store(location) as store:
            erased = erasing.erase(store, whose)
        if erased.files:
            had_anything = True
            showing.lines(showing.account_of(whose, erased))
    if missing:
        raise BadStore(" ".join(missing))
    if not had_anything:
        raise typer.Exit(HAD_NOTHING)
    print("What they loaded or saved for an organisation belongs to it, and stays.")


@app.command()
def link(url: LinkUrl = None, token: Token = None, state: State = DEFAULT_STATE) -> None:
    """Link your Skylight account. Its API key is asked for, or read from standard input."""
    secret = getpass("Skylight API key or token: ") if sys.stdin.isatty() else sys.stdin.read()
    with remote.connect(*_address(url, token, state)) as http:
        remote.call(http, "PUT", "/v1/account", json={"token": secret.strip()})
    print("Linked. Your queries now go to Skylight, except those with --source local.")


@app.command()
def unlink(url: LinkUrl = None, token: Token = None, state: State = DEFAULT_STATE) -> None:
    """Delete your Skylight token from the API."""
    with remote.connect(*_address(url, token, state)) as http:
        remote.call(http, "DELETE", "/v1/account")
    print("Unlinked. Your queries now go to the local store.")


@contextlib.contextmanager
def _open_loader(
    db: str | None,
    url: str | None,
    token: str | None,
    public: bool,
    owner_text: str | None,
    *,
    existing: bool = False,
) -> Iterator[Loader | remote.RemoteLoader]:
    """Open an owner's loads, in a folder or behind a running API."""
    if public == (owner_text is not None):
        raise typer.BadParameter("Say who may see the data: either --public or --owner.")
    owner = PUBLIC if owner_text is None else Owner.parse(owner_text)
    if url and not db:
        with remote.connect(url, token) as http:
            yield remote.RemoteLoader(http, owner)
    elif db and not url:
        with open_store(db) as store:
            if existing:
                _require(store)
            yield Loader(store, owner)
    else:
        raise typer.BadParameter("Say where the store is: either --db or --url.")


def _require(store: Store) -> None:
    if not store.exists():
        raise BadStore(f"There is no store at {store}.")


def _address(url: str | None, token: str | None, state: Path) -> tuple[str, str]:
    from mothership.login.access import find_access

    access = find_access(url, token, state)
    return f"{access.url}/v1/agents/{DEFAULT_AGENT}/upstreams/skylight", access.token()


def _column(text: str) -> tuple[str, str]:
    field, equals, heading = text.partition("=")
    if not (field and equals and heading):
        raise typer.BadParameter(f"{text!r} is not FIELD=HEADING.", param_hint="--column")
    return field, heading


def _expand(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = sorted(each for each in path.iterdir() if not each.name.startswith("."))
    data = [each for each in visible if each.is_file() and each.suffix.lower() in DATA_SUFFIXES]
    shapefiles = {each.stem for each in data if each.suffix.lower() == ".shp"}
    others = [each for each in visible if each not in data and each.stem not in shapefiles]
    showing.lines([f"{each}: skipped, since it is not named like a data file." for each in others])
    return data


def main() -> None:
    programs.run(app, "skylight-api")
