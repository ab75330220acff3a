"""The commands and their flags. An error suggests the nearest valid command or flag."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from skylight_cli import periods
from skylight_cli.errors import Usage, unknown

RESOURCES = {
    "events": "apparent fishing, rendezvous, loitering, gaps, visits, detections",
    "vessels": "who was in an area, or all about one vessel",
    "regions": "EEZs, protected areas and areas of interest",
    "tracks": "AIS positions",
}
LISTS = {"areas": "your areas of interest", "watchlists": "your watch lists"}
SUBJECTS = RESOURCES | LISTS | {"alerts": "standing searches for events, and what they have found"}
COMMANDS = {
    **dict.fromkeys(RESOURCES, ("search", "aggregate")),
    "vessels": ("search", "aggregate", "profile"),
    **dict.fromkeys(LISTS, ("list", "add", "remove", "removed", "restore")),
    "alerts": ("list", "add", "remove", "fired"),
    "schema": (),
}
VESSEL_TYPES = ("fishing", "cargo", "tanker", "passenger", "tug", "pleasure", "military", "other")
TYPES = {
    "events": (
        *("fishing", "rendezvous", "loitering", "gap", "area_visit", "port_visit"),
        *("dark_rendezvous", "speed_range", "detection"),
    ),
    "vessels": VESSEL_TYPES,
    "tracks": VESSEL_TYPES,
    "regions": ("eez", "mpa", "area"),
}
GROUPINGS = ("day", "month", "type", "flag", "vessel", "region", "cell")
OWN_GROUPINGS = {"regions": ("type", "flag"), "events": (*GROUPINGS, "verdict")}
VERDICTS = ("matched", "unmatched", "unknown")

OVERVIEW = "\n".join(
    [
        "usage: skylight COMMAND ACTION [FLAGS]\n",
        *(f"  {f'{c} ' + '|'.join(COMMANDS[c]):44}{what}" for c, what in SUBJECTS.items()),
        f"  {'schema [COMMAND]':44}what each field of a result means\n",
        "The result goes to a JSON file, and a summary to standard output.",
        "`skylight COMMAND ACTION --help` lists the flags.",
    ]
)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str) -> None:
        self.flags: list[str] = []
        super().__init__(prog, allow_abbrev=False)

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        self.flags += [name for name in names if name.startswith("--")]
        return super().add_argument(*names, **options)

    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def one(self, flag: str, metavar: Any, help: str, **options: Any) -> None:
        self.add_argument(flag, metavar=metavar, help=help, action=Once, **options)

    def many(
        self, flag: str, dest: str, metavar: str, help: str, read: Callable[[str], str]
    ) -> None:
        """Add a flag that can be repeated, or given a comma-separated list."""
        self.add_argument(
            flag,
            dest=dest,
            metavar=metavar,
            help=help,
            action="extend",
            type=lambda text: [read(each.strip()) for each in text.split(",")],
        )

    def choices(self, flag: str, dest: str, help: str, known: Sequence[str]) -> None:
        def read(text: str) -> str:
            word = re.sub(r"[ -]", "_", text.lower()).removeprefix("apparent_")
            if word not in known:
                raise unknown(f"{flag} value", text, known)
            return word

        self.many(flag, dest, flag[2:].upper(), f"{help}: {', '.join(known)}", read)


class Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            raise Usage(f"{flag} can be given only once.")
        if value == "":
            raise Usage(f"{flag} is empty.")
        setattr(namespace, self.dest, value)


def parse(words: Sequence[str]) -> argparse.Namespace:
    if not words or {"-h", "--help", "help"} & {*words[: 1 if words[0] == "schema" else 2]}:
        print(OVERVIEW)
        raise SystemExit(0 if words else Usage.exit_code)
    command, *rest = words
    if command not in COMMANDS:
        raise unknown("command", command, COMMANDS)
    action = _action(command, rest)
    parser = Parser(f"skylight {command} {action}".strip())
    if action == "profile":
        _add_profile(parser)
    elif command in RESOURCES:
        _add_query(parser, command, action)
    elif command in LISTS:
        _add_list(parser, command, action)
    elif command == "alerts":
        _add_alerts(parser, action)
    else:
        parser.add_argument("about", nargs="?", metavar="COMMAND", type=_documented)
    flags = (word.partition("=")[0] for word in rest if re.match(r"--?[A-Za-z]", word))
    if wrong := next((flag for flag in flags if flag not in ("-h", *parser.flags)), None):
        raise unknown(f"flag of `{parser.prog}` called", wrong, parser.flags)
    given, extra = parser.parse_known_args(rest, argparse.Namespace(command=command, action=action))
    if extra:
        raise Usage(f"{extra[0]!r} belongs to no flag. Put a value that has spaces in quotes.")
    _check_pairs(vars(given))
    return given


def _check_pairs(flags: dict[str, Any]) -> None:
    """Refuse a flag that lacks its partner. The API would too, but not in terms of flags."""
    has = {name for name, value in flags.items() if value is not None}
    if len({"near", "radius"} & has) == 1:
        raise Usage("Give both --near LON LAT and --radius NM. To grow a region, use --buffer NM.")
    if len({"regions", "geometry", "near"} & has) > 1:
        raise Usage("Give --region, --geometry or --near, not several: a search has one area.")
    if "buffer" in has and not {"regions", "geometry"} & has:
        raise Usage("--buffer grows a --region or a --geometry. Around a point, use --near.")
    if flags["action"] == "aggregate" and "cell" not in (flags["by"] or ()):
        if "cell" in has:
            raise Usage("--cell needs --by cell.")
        if "geojson" in has:
            raise Usage("Only cells have a shape, so --geojson needs --by cell. Or use --csv.")
    if flags["action"] == "profile" and not {"vessels", "mmsi", "imo", "name"} & has:
        raise Usage("Name the vessel, with --vessel, --mmsi, --imo or --name.")


def _action(command: str, rest: list[str]) -> str:
    actions = COMMANDS[command]
    if actions and (not rest or rest[0].startswith("-")):
        raise Usage(f"`skylight {command}` needs an action: {' or '.join(actions)}.")
    if actions and rest[0] not in actions:
        raise unknown(f"action of `skylight {command}` called", rest[0], actions)
    return rest.pop(0) if actions else ""


def _add_conditions(parser: Parser, resource: str) -> None:
    parser.add_argument(
        "--region",
        dest="regions",
        metavar="NAME_OR_ID",
        action="append",
        help="an EEZ, a protected area or an area of interest; repeat it for several",
    )
    parser.one("--geometry", "FILE", "GeoJSON polygons, in place of a region", type=Path)
    parser.one("--buffer", "NM", "grow the region or the geometry by this much", type=_above_zero)
    parser.one("--near", ("LON", "LAT"), "a point, in place of a region", nargs=2, type=finite)
    parser.one("--radius", "NM", "how far from that point, in nautical miles", type=_above_zero)
    parser.choices("--type", "types", "only these types", TYPES[resource])
    parser.many("--flag", "flags", "COUNTRY", "only these countries, by ISO code or name", str)
    if resource == "regions":
        parser.one("--name", "TEXT", "words in the name of the region or of its country")
        parser.one(
            "--at", ("LON", "LAT"), "only regions that hold this point", nargs=2, type=finite
        )
    else:
        _add_activity(parser, resource)


def _add_query(parser: Parser, resource: str, action: str) -> None:
    _add_conditions(parser, resource)
    if action == "aggregate":
        parser.choices("--by", "by", "what to group by", OWN_GROUPINGS.get(resource, GROUPINGS))
    gridded = action == "aggregate" and resource != "regions"
    if gridded:
        parser.one("--cell", "DEGREES", "the side of a cell; 0.1 by default", type=_above_zero)
    _add_source(parser)
    parser.one("--limit", "N", "stop after N records; the result says so", type=_positive)
    _add_files(parser, located=action == "search" or gridded)


def _add_profile(parser: Parser) -> None:
    _add_identifiers(parser)
    _add_period(parser)
    _add_source(parser)
    _add_files(parser, located=True)


def _add_source(parser: Parser) -> None:
    parser.one("--source", "local|live", "by default live, if you have linked a Skylight account")


def _add_activity(parser: Parser, resource: str) -> None:
    _add_period(parser)
    _add_identifiers(parser)
    parser.one("--watchlist", "NAME", "only vessels that were on this watch list at the time")
    parser.one("--not-on", "WATCHLIST", "only vessels that were not on it at the time")
    if resource == "events":
        parser.choices("--vessel-type", "vessel_types", "only vessels of these types", VESSEL_TYPES)
        parser.choices("--verdict", "verdicts", "only satellite detections that are", VERDICTS)


def _add_period(parser: Parser) -> None:
    parser.one("--period", "WHEN", f"both ends at once: {periods.FORMS}")
    parser.one("--from", "WHEN", "from the start of this", dest="start")
    parser.one("--to", "WHEN", "to the end of this; a bare date is the whole day", dest="end")
    parser.one("--tz", "ZONE", "the zone of dates and days, such as America/Panama; UTC by default")


def _add_identifiers(parser: Parser) -> None:
    _add_vessel(parser, "only this vessel, by its vessel_id, MMSI, IMO number or call sign")
    parser.many("--mmsi", "mmsi", "MMSI", "only the vessels that used these MMSIs", _mmsi)
    parser.one("--imo", "NUMBER", "only the vessel with this IMO number", type=_imo)
    parser.one("--name", "TEXT", "only vessels with this in their name")


def _add_vessel(parser: Parser, help: str) -> None:
    parser.add_argument(
        "--vessel",
        dest="vessels",
        metavar="ID",
        action="extend",
        type=_vessel_ids,
        help=f"{help}; repeat it for several",
    )


def _add_list(parser: Parser, command: str, action: str) -> None:
    if action not in ("list", "removed"):
        parser.add_argument("name", metavar="NAME")
        parser.one("--owner", "OWNER", "user (the default), org, or org:ID")
    if command == "watchlists" and action in ("add", "remove"):
        _add_entries(parser, action)
    if (command, action) == ("areas", "add"):
        parser.one("--geometry", "FILE", "GeoJSON polygons", type=Path, required=True)
    if (command, action) == ("areas", "add") or action == "restore":
        parser.add_argument(
            "--replace", action="store_true", help="take the place of one of that name"
        )
    _add_files(parser, located=False)


def _add_alerts(parser: Parser, action: str) -> None:
    if action != "list":
        parser.add_argument("alert", metavar="NAME", nargs="?" if action == "fired" else None)
    if action == "add":
        parser.description = "It fires once for each new event that this search finds."
        _add_conditions(parser, "events")
        parser.one("--source", "local", "an alert searches only the local store")
    if action == "fired":
        parser.description = "Newest first. Without a name, what all of your alerts have found."
        parser.add_argument("--unread", action="store_true", help="only what you have not read")
        parser.one("--owner", "OWNER", "only the alerts of user, org, or org:ID")
        parser.one("--limit", "N", "stop after N records; the result says so", type=_positive)
    elif action != "list":
        parser.one("--owner", "OWNER", "user (the default), org, or org:ID")
    _add_files(parser, located=False)


def _add_entries(parser: Parser, action: str) -> None:
    # The API needs an MMSI as it was typed, to notice seven digits that are an IMO number.
    parser.many("--mmsi", "mmsi", "MMSI", "vessels by MMSI", _digits)
    parser.many("--imo", "imo", "NUMBER", "vessels by IMO number", _imo)
    _add_vessel(parser, "a vessel by its MMSI, IMO number or tracker id")
    parser.one("--file", "FILE", "vessels from CSV or Excel, with any dates of listing", type=Path)
    parser.one("--date-order", "dmy|mdy", "for dates like 01/02/2026", choices=("dmy", "mdy"))
    parser.one("--encoding", "NAME", "of a CSV file that is not UTF-8")
    if action == "add":
        parser.description = "With a period, the vessels are listed only during it."
        _add_period(parser)
    else:
        parser.description = "Without any vessels, the whole list is removed."


def _add_files(parser: Parser, *, located: bool) -> None:
    parser.one("--out", "FILE", "the JSON result; by default in results/", type=_json_file)
    parser.one("--csv", "FILE", "write the records as CSV too", type=Path)
    if located:
        parser.one("--geojson", "FILE", "write the records as GeoJSON too", type=Path)


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _above_zero(text: str) -> float:
    if not re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,20}", text) or not float(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0, such as 12 or 0.5")
    return float(text)


def _vessel_ids(text: str) -> list[str]:
    """Split a list of numbers at its commas. Any other text is one id, which may hold a comma."""
    parts = [each.strip() for each in text.split(",")]
    return parts if all(each.isdecimal() for each in parts) else [text]


def _mmsi(text: str) -> str:
    return _digits(text).zfill(9)


def _digits(text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise Usage(
            f"An MMSI is nine digits, and {text!r} is not. For a name, use --name."
            " For any other id, use --vessel."
        )
    return text


def _imo(text: str) -> str:
    if not (found := re.fullmatch(r"(?:IMO ?)?([0-9]{7})", text, re.IGNORECASE)):
        raise Usage(f"An IMO number is seven digits, and {text!r} is not.")
    return found[1]


def _positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise Usage(f"--limit takes a whole number from 1, and {text!r} is not one.")
    return int(text)


def _json_file(text: str) -> Path:
    if (suffix := Path(text).suffix.lower()) in (".csv", ".geojson"):
        raise Usage(f"--out is always JSON. For {text}, use --{suffix[1:]}.")
    return Path(text)


def _documented(text: str) -> str:
    if text not in SUBJECTS:
        raise unknown("command", text, SUBJECTS)
    return text
