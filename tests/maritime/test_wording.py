"""The API's warnings, rules and errors, in plain English and in Spanish."""

import ast
import re
import string
from pathlib import Path

import httpx
import pytest

import skylight_api
from skylight_api.store import Store
from skylight_api.wording import Language, Text
from tests.maritime.support import Track, box, feature, polygon, serving_api, token

DOCS = Path(__file__).parents[2] / "docs"
BOW_TIE = polygon([[-101, -1], [-99, 1], [-99, -1], [-101, 1], [-101, -1]])
ENGLISH_WORDS = re.compile(r"\b(the|is|of|and|with|not|it|was|for|only|must)\b", re.IGNORECASE)


@pytest.fixture(scope="module")
def api(jwks_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wording")
    with serving_api(Store(folder / "store"), jwks_url, folder) as api:
        api.load(Track(351000001, (-99.5, 0), name="ALBA").sail(2, 3).sail(7, 1, heard=False))
        for west in (-101, 0):
            api.load_regions(feature(polygon(box(west, -1, west + 2, 1)), name="Banco"))
        yield api


def post(api, path, body, language):
    headers = {"Authorization": f"Bearer {token()}", "Accept-Language": language}
    return httpx.post(f"{api.url}/v1/{path}", json=body, headers=headers, verify=False)


def written_texts():
    """Yield the arguments of each `Text(...)` in the source."""
    for path in Path(skylight_api.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_text = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Text"
            if is_text and all(isinstance(each, ast.Constant) for each in node.args):
                yield [each.value for each in node.args]


def test_both_languages_of_each_text_take_the_same_parts():
    def slots(text):
        return sorted(each[1:3] for each in string.Formatter().parse(text) if each[1] is not None)

    texts = list(written_texts())
    assert len(texts) > 300
    assert [english for english, spanish, *_ in texts if slots(english) != slots(spanish)] == []


def test_each_code_is_documented():
    codes = {each[2] for each in written_texts() if len(each) == 3}
    documented = set(re.findall(r"`(\w+)`", (DOCS / "data/warnings.md").read_text()))
    assert codes - documented == set()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", "1,234.5 hours"),
        ("fr, de;q=0.5", "1,234.5 hours"),
        ("es;q=0", "1,234.5 hours"),
        ("es;q=0.5, en-GB", "1,234.5 hours"),
        ("es", "1.234,5 horas"),
        ("fr, es-PA;q=0.8, en;q=0.2", "1,234.5 horas"),
        ("es-../../x", "1,234.5 hours"),
        ("es-zz", "1.234,5 horas"),
    ],
)
def test_a_number_is_written_as_the_readers_region_does(header, expected):
    text = Text("{:,} hours", "{:,} horas").format(1234.5)
    assert Language.accepted(header).say(text) == expected


def test_a_result_has_the_same_codes_and_figures_in_both_languages(api):
    query = {"geometry": BOW_TIE, "from": "2024-03-09T00:00Z", "to": "2024-03-12T00:00Z"}
    responses = [post(api, "events/search", query, each) for each in ("en", "es")]
    english, spanish = (each.json() for each in responses)

    assert [each.headers["content-language"] for each in responses] == ["en", "es"]
    codes = english["provenance"]["warning_codes"]
    assert {"geometry_repaired", "some_days", "apparent_fishing"} <= set(codes)
    assert codes == spanish["provenance"]["warning_codes"]
    repaired = english["provenance"]["warnings"][codes.index("geometry_repaired")]
    assert "its edge crossed itself near longitude -100, latitude 0" in repaired
    (boundary,) = spanish["provenance"]["boundaries"]
    texts = [
        *spanish["provenance"]["warnings"],
        *map(boundary.get, ("name", "source", "precision")),
    ]
    texts += [each[name] for each in spanish["items"] for name in ("label", "rule")]
    assert [each for each in texts if ENGLISH_WORDS.search(each)] == []
    for ours, theirs in zip(english["items"], spanish["items"], strict=True):
        assert {name for name in ours if ours[name] != theirs[name]} == {"label", "rule"}
        assert ours["rule_code"]


def test_a_profiles_events_and_the_reason_for_no_coverage_are_in_spanish(api):
    (profile,) = post(api, "vessels/profile", {"name": "ALBA"}, "es").json()["items"]
    assert profile["fishing"]["latest"][0]["label"] == "pesca aparente"
    page = post(api, "events/search", {"near": [50, -50], "radius": 5}, "es").json()
    coverage = page["provenance"]["coverage"]
    assert (coverage["reason_code"], coverage["reason"][:16]) == ("no_data", "No hay datos AIS")


@pytest.mark.parametrize(
    ("body", "code", "english"),
    [
        ({"from": "0001-01-01T00:00Z"}, "invalid_request", "“from”: the year must be from 1900"),
        ({"from": "2024-03-10"}, "invalid_request", "a date and a time with a zone"),
        (
            {"from": "2024-03-10T00:00Z", "to": "2024-03-09T00:00Z"},
            "invalid_request",
            "ends before",
        ),
        ({"near": [0, 0], "radius": 5000}, "invalid_request", "must be at most 3,000"),
        ({"types": ["whaling"]}, "invalid_request", "it must be one of 'fishing'"),
        ({"mmsi": ["ALBA"]}, "invalid_request", "“mmsi.0”: it must be up to nine digits"),
        ({"imo": "12"}, "invalid_request", "“imo”: it must be seven digits"),
        ({"regions": ["Banco"]}, "ambiguous_region", "Banco"),
        ({"regions": ["Nada"]}, "unknown_region", "No region is called 'Nada'"),
        ({"flags": ["Xyzzy"]}, "unknown_flag", "No country is called"),
        ({"watchlist": "Nada"}, "unknown_watchlist", "Nada"),
        ({"types": ["area_visit"]}, "unanswerable", "area"),
        ({"source": "live"}, "linking_off", "Linking is off"),
        ({"geometry": polygon([[0, 0], [1, 1], [2, 2], [0, 0]])}, "bad_geometry", "area"),
        ({"geometry": {"type": "Polygon", "coordinates": [1]}}, "bad_geometry", "GeoJSON"),
        ({"geometry": {"coordinates": []}}, "bad_geometry", "GeoJSON"),
    ],
)
def test_an_error_is_in_plain_words_of_either_language(api, body, code, english):
    ours, theirs = (post(api, "events/search", body, each).json() for each in ("en", "es"))

    assert (ours["code"], theirs["code"]) == (code, code)
    assert english in ours["detail"]
    assert not re.search(r"body\.|Value error|Input should|pattern", ours["detail"])
    assert not re.search(rf"{ENGLISH_WORDS.pattern}|' or '", theirs["detail"], re.IGNORECASE)


def test_an_ambiguous_name_comes_with_choices_that_differ(api):
    problem = post(api, "events/search", {"regions": ["banco"]}, "es").json()
    assert (problem["field"], problem["given"]) == ("regions", "banco")
    assert len({(each["name"], each["detail"]) for each in problem["candidates"]}) == 2
