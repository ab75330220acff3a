"""The map's state without a browser: its rules in the page and in the agent, merges and links."""

import json
import subprocess

from agents.shippy import map_state
from tests.support.processes import ROOT, clean_environment

AREA = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}
PANAMA = {"regions": ["eez:8423"]}
CIRCLE = {"near": [-80, 6], "radius": 5}
MARCH = {"from": "2026-03-01", "to": "2026-03-31"}

VALID = [
    {},
    dict.fromkeys(map_state.KEYS),
    {"layers": [], "visible": 7},
    {"layers": ["effort", "tracks"], "timeline": {"measure": "count", "playing": True}},
    {"timeline": {"at": "2026-03-01T06:00:00.5-05:00"}},
    {"drawn": AREA | {"bbox": [0, 0, 1, 1]}, "filters": {"regions": [], "buffer": 2}},
    {"drawn": {"type": "MultiPolygon", "coordinates": [[[[181, 0, 9]] * 4]]}},
    {"filters": PANAMA | {"buffer": 0.5}, "time": MARCH},
    {"filters": {"verdicts": ["unmatched"], "event_types": ["detection"]}},
    {"filters": CIRCLE, "view": {"center": [180, -90]}},
    {"time": {"from": "2026-03-01T23:59:59Z", "to": "2026-03-01"}},
    {"time": {"from": "2026-03-02T01:00:00+05:00", "to": "2026-03-01"}},
    {"time": {"from": "2024-02-29"}},
]
INVALID = [
    {"drawn": AREA, "filters": PANAMA},
    {"drawn": AREA, "filters": CIRCLE},
    {"filters": PANAMA | CIRCLE},
    {"filters": {"near": [-80, 6]}},
    {"filters": {"radius": 5}},
    {"filters": {"buffer": 5}},
    {"filters": {"verdicts": ["unmatched"], "event_types": ["detection", "gap"]}},
    {"filters": CIRCLE | {"buffer": 5}},
    {"filters": {"flag": "CHN"}},
    {"filters": {"start": "2026-03-01"}},
    {"filters": {"flags": None}},
    {"filters": {"flags": [" "]}},
    {"filters": {"imo": "9074729\n"}},
    {"filters": {"mmsi": ["\N{ARABIC-INDIC DIGIT ONE}"]}},
    {"time": {"from": "2026-03-02", "to": "2026-03-01"}},
    {"time": {"from": "2026-03-01T23:00:00-05:00", "to": "2026-03-01"}},
    {"time": {"start": "2026-03-01"}},
    *(
        {"time": {"to": end}}
        for end in (
            *("2026-02-30", "20260301", "2026-03", "last week", "2026-03-01T10:00:00"),
            *("2026-03-01T24:00:00Z", "2026-03-01 10:00:00Z", "2026-03-01T10:00:00+0500"),
        )
    ),
    {"drawn": {"type": "Point", "coordinates": [0, 0]}},
    {"drawn": {"type": "Feature", "geometry": AREA}},
    *(
        {"drawn": {"type": "Polygon", "coordinates": rings}}
        for rings in ([], [[[0, 0]] * 3], [[[0]] * 4], [[[0, 91]] * 4], [[[361, 0]] * 4])
    ),
    {"view": {"center": [6.4, -100]}},
    {"view": {"center": [1, 2, 3]}},
    {"timeline": {"speed": 2}},
]
PROBES = [
    *(None, True, False, "", "x", "1", "true", "9074729", "2026-03-01", "x" * 200, "x" * 201),
    *(-1, 0, 0.5, 1, [], {}, [1, 2], ["1", "2"], [181, 0], [0, 91], ["1234567890"], [None]),
]
"""Values that are tried at every key, beside those that the key's own schema suggests."""
LIMITS = ("minimum", "maximum", "exclusiveMinimum")


def in_the_page(calls):
    command = ["node", ROOT / "web" / "testing" / "map-state.mjs"]
    given = json.dumps(calls).encode()
    return json.loads(subprocess.check_output(command, input=given, env=clean_environment()))


def values_for(schema, definitions):
    """Yield values that lie on either side of each rule of a JSON Schema."""
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    yield from [*PROBES, *schema.get("enum", [])]
    yield from (schema[limit] + step for limit in LIMITS if limit in schema for step in (-1, 0, 1))
    if isinstance(schema.get("items"), dict):
        yield from ([each] for each in values_for(schema["items"], definitions))
    if "maxItems" in schema:
        yield from (["1"] * (schema["maxItems"] + more) for more in (0, 1))
    for key, part in schema.get("properties", {}).items():
        yield from ({key: each} for each in values_for(part, definitions))


def states_for(schema):
    """Yield states that try each rule, with what a radius, a point or a buffer needs beside it."""
    beside = {"radius": CIRCLE, "near": CIRCLE, "buffer": PANAMA}
    for state in values_for(schema, schema.get("$defs", {})):
        if isinstance(state, dict):
            yield state
            filters = state.get("filters")
            for key in beside.keys() & (filters if isinstance(filters, dict) else {}):
                yield {"filters": beside[key] | filters}


def test_the_agents_check_refuses_exactly_what_the_page_would_not_show():
    (pages,) = in_the_page([["schema"]])
    agents = [model.model_json_schema() for model in (map_state.Query, map_state.Presentation)]
    derived = [state for schema in (pages, *agents) for state in states_for(schema)]
    states = [*VALID, *INVALID, *derived, {"filter": PANAMA}]

    readings = in_the_page([["read", state] for state in states])

    shown = [not (each["faults"] or each["ignored"]) for each in readings]
    assert shown[: len(VALID + INVALID)] == [True] * len(VALID) + [False] * len(INVALID)
    assert min(shown.count(True), shown.count(False)) > 200
    passed = [not map_state.problems(state, {"layers": []}) for state in states]
    assert [str(s)[:200] for s, a, b in zip(states, shown, passed, strict=True) if a != b] == []


def test_the_check_leaves_an_application_its_own_keys():
    assert map_state.problems({"theme": 1}, {}) == []
    assert map_state.problems({"layers": [], "theme": 2}, {"layers": [], "theme": 1}) == []
    assert map_state.problems({"view": {"tilt": 1, "zoom": 2}}, {"view": {"tilt": 1}}) == []


def test_a_merge_keeps_what_the_user_and_the_agent_each_changed():
    week, april = {"from": "2026-03-02", "to": "2026-03-08"}, MARCH | {"to": "2026-04-30"}
    china, gaps = {"flags": ["CHN"]}, {"event_types": ["gap"]}
    two = {"flags": ["CHN", "PAN"]}
    cases = [
        # The key; what the run began with; the user's; the agent's; the outcome.
        ("filters", PANAMA, PANAMA | china, PANAMA | gaps, PANAMA | china | gaps),
        ("filters", None, china, gaps, china | gaps),
        ("filters", PANAMA, {}, PANAMA | gaps, gaps),
        ("filters", PANAMA, PANAMA | china, None, china),
        ("filters", china, two, {"flags": ["ECU"]}, {"flags": ["ECU", "PAN"]}),
        ("filters", two, china, {"flags": ["PAN"]}, {"flags": ["PAN"]}),
        ("filters", {}, {"name": "mine"}, {"name": "theirs"}, {"name": "theirs"}),
        ("filters", CIRCLE, CIRCLE | {"near": [1, 6]}, CIRCLE | {"near": [-80, 2]}, None),
        ("layers", ["events"], ["events", "vessels"], ["effort"], ["effort", "vessels"]),
        ("time", MARCH, week, MARCH, week),
        ("time", MARCH, week, april, april),
        ("drawn", None, AREA, None, AREA),
        ("view", {"zoom": 1}, {"center": [1, 2]}, {"zoom": 1}, {"zoom": 1}),
    ]

    def call(key, *values):
        states = [{} if value is None else {key: value} for value in values]
        return ["merge", dict(zip(("base", "user", "agent"), states, strict=True)), [key]]

    outcomes = in_the_page([call(*case[:4]) for case in cases])

    assert outcomes == [{key: outcome or agent} for key, _, _, agent, outcome in cases]


def test_a_link_keeps_any_part_of_a_view_and_of_a_timeline():
    at = "2026-03-01T06:00:00+01:00"
    readings = [
        {"view": {"center": [-80.1, 0], "zoom": 0}, "timeline": {"measure": "count", "at": at}},
        {"view": {"center": [-80.1, 6.4]}, "timeline": {"measure": "hours"}},
        {"view": {"zoom": 0}, "timeline": {"at": at}},
        {"view": {}, "timeline": {}},
    ]
    layers = ["http://x/map#show=effort&types=gap", "http://x/map#show=tracks&types=tug"]

    links = in_the_page([["link", layers, reading] for reading in readings])
    states = in_the_page([["stateOf", link.partition("#")[2]] for link in links])

    assert [{key: state[key] or {} for key in ("view", "timeline")} for state in states] == readings
    assert states[0]["layers"] == ["effort", "tracks"]
    assert states[0]["filters"] == {"event_types": ["gap"], "vessel_types": ["tug"]}


def test_corners_that_enclose_no_area_are_told_from_those_that_do():
    shapes = [
        ("flat", [[0, 0], [100, 0], [200, 0]]),
        ("flat", [[100, 101], [0, 0], [300, 299], [200, 202]]),
        ("flat", [[5, 5]] * 3),
        ("crossed", [[0, 0], [100, 100], [100, 0], [0, 100]]),
        ("crossed", [[0, 0], [100, 0], [0, 100], [100, 100]]),
        (None, [[0, 0], [3, 0], [0, 3]]),
        (None, [[0, 0], [600, 0], [600, 10], [0, 10]]),
        (None, [[0, 0], [50, 0], [100, 0], [100, 100], [50, 20], [0, 100]]),
    ]

    assert in_the_page([["flawOf", corners] for _, corners in shapes]) == [f for f, _ in shapes]


def test_an_alert_made_from_a_map_of_detections_watches_detections():
    shown = [{"event_types": ["detection"]}, {"verdicts": ["unmatched"]}]
    queries = [{"layers": ["events", "effort"], "filters": each, "time": {}} for each in shown]

    searches = in_the_page([["searchOf", each] for each in queries])

    assert [(each["types"], each.get("verdicts")) for each in searches] == [
        *((["detection"], None), (["detection"], ["unmatched"]))
    ]
