"""However a server reads a path that is let through, it stays where the profile allows."""

import contextlib
import http.client
import itertools
import json
import posixpath
import re
from urllib.parse import unquote, urlsplit

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mothership.errors import BadRequest, Forbidden
from mothership.resources import Upstream
from mothership.upstreams import target
from tests.properties.drawing import seeded

UPSTREAM = Upstream(name="data", url="https://data.test/base/", paths=["/v1/events", "/v2/"])
ALLOWED = [["base", "v1", "events"], ["base", "v2"]]
# What servers and proxies are known to do to a path before they resolve its dot segments.
HABITS = [
    unquote,
    unquote,
    lambda path: path.replace("\\", "/"),
    lambda path: re.sub(r";[^/]*", "", path),
    lambda path: re.sub(r"[\t\r\n]", "", path),
    lambda path: path.partition("\0")[0],
    lambda path: re.sub(r"(?<=/\.\.)[. ]+(?=/|$)", "", path),
]

dots = st.sampled_from([".", "..", "..", "%2e%2e", ".%2E", "%252e%252e", ".\t.", "..."])
tails = st.sampled_from(["", "", "", ";", ";a=b", " ", "\0", "%00", "%20", "\n", "?", "#"])
names = st.sampled_from(["admin", "v1", "v2", "events", "", "@decoy.test", "a.b", "año"])
segments = st.tuples(dots | names | st.text(max_size=3), tails).map("".join)
steps = st.tuples(st.sampled_from(["/", "/", "/", "/", "\\", "%2f", "%5c", ""]), segments)
rests = st.lists(steps.map("".join), max_size=3).map("".join)


def readings(path):
    """Its segments, for each combination of habits."""
    paths = {path}
    for habit in HABITS:
        paths |= set(map(habit, paths))
    return [posixpath.normpath(each).strip("/").split("/") for each in paths]


def is_within(path, allowed):
    return all(any(parts[: len(each)] == each for each in allowed) for parts in readings(path))


@seeded(1500)
@given(
    method=st.sampled_from(["GET", "GET", "GET", "POST", "get"]),
    start=st.sampled_from(["/v1/events", "/v2", "/v1", "/"]),
    rest=rests,
)
def test_no_reading_of_an_allowed_path_leaves_the_profiles_paths(method, start, rest):
    try:
        sent = httpx.URL(target(UPSTREAM, method, start + rest))
    except (BadRequest, Forbidden):
        return
    path = sent.raw_path.decode()
    assert (method, sent.scheme, sent.netloc, sent.userinfo) == ("GET", "https", b"data.test", b"")
    assert (sent.query, sent.fragment) == (b"", "")
    assert unquote(path) == f"/base{start}{rest}"
    assert is_within(path, ALLOWED)


@seeded(150)
@given(st.lists(st.text("?#añ🚢. @:,=+~&-", max_size=5), max_size=3))
def test_an_ordinary_path_is_let_through(parts):
    path = "/".join(["/v2", *(f"{part}x" for part in parts)])
    assert httpx.URL(target(UPSTREAM, "GET", path)).path == f"/base{path}"


@pytest.fixture(scope="module")
def doors(portal, rig, broker):
    """For a sandbox and for a browser: the address, the credential and the allowed paths."""
    with portal.wrap_async_context_manager(broker.talk()) as talk:
        sandbox = portal.call(rig.as_sandbox, broker, talk).headers["x-api-key"]
        browser = f"{broker.url}/v1/agents/shippy"
        yield {
            "sandbox": (broker.gateway_url, sandbox, [["whoami"], ["echo"]]),
            "browser": (browser, talk.client.token, [["whoami"], ["settings"]]),
        }


@pytest.mark.parametrize("door", ["sandbox", "browser"])
@pytest.mark.slow
def test_the_same_holds_for_what_is_sent_on_the_wire(doors, door):
    """An ordinary HTTP client would tidy the path before the server saw it."""
    base, token, allowed = doors[door]
    statuses = set()

    @seeded(200)
    @given(
        start=st.sampled_from(["/echo", "/settings"]),
        rest=rests,
        odd=st.sampled_from(["", "", "", "%", "%ff", "%c0%ae", "?q=%"]),
    )
    def check(start, rest, odd):
        escaped = (chr(b) if 32 < b < 127 else f"%{b:02x}" for b in rest.encode())
        path = "".join(
            itertools.chain(urlsplit(base).path, "/upstreams/directory", start, escaped, odd)
        )
        with contextlib.closing(http.client.HTTPConnection(urlsplit(base).netloc)) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            response = connection.getresponse()
            status, body = response.status, response.read()
        statuses.add(status)
        assert status in (200, 400, 403, 404)
        if status == 200:
            written = json.loads(body)["written"].removeprefix("/upstream")
            assert is_within(written, allowed)
            assert written.lower().count("%2f") == path.partition("?")[0].partition("#")[0].count(
                "%2f"
            )

    check()
    assert statuses >= {200, 400, 403}
