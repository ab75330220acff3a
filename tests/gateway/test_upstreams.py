from dataclasses import replace
from datetime import UTC, datetime

import pytest

from mothership.errors import BadRequest, Forbidden
from mothership.resources import Upstream
from mothership.sandboxes import UserToken
from mothership.upstreams import target

ECHO = "/upstreams/directory/echo"
UPSTREAM = Upstream(name="data", url="https://data.test/base/", paths=["/v1/events", "/v2/"])


@pytest.mark.parametrize(
    ("path", "url"),
    [
        ("/v1/events", "https://data.test/base/v1/events"),
        ("/v1/events/a.b/", "https://data.test/base/v1/events/a.b/"),
        ("/v2/año ?#", "https://data.test/base/v2/a%C3%B1o%20%3F%23"),
    ],
)
def test_an_allowed_path_stays_a_path_below_the_base(path, url):
    assert target(UPSTREAM, "GET", path) == url


@pytest.mark.parametrize("path", ["/", "/v1", "/v1/events-admin", "/V1/events", "/v22"])
def test_a_prefix_counts_only_in_whole_segments(path):
    with pytest.raises(Forbidden, match="only GET on /v1/events, /v2/"):
        target(UPSTREAM, "GET", path)


@pytest.mark.parametrize(
    "rest", ["..", "../x", "./x", "..;/x", ".. /x", "%2e%2e/x", "..\\x", "/x", "a\r\nb", "a\0"]
)
def test_a_path_that_a_server_might_resolve_elsewhere_is_refused(rest):
    with pytest.raises(BadRequest):
        target(UPSTREAM, "GET", f"/v2/{rest}")


def test_a_profile_can_allow_one_name_that_has_a_slash():
    upstream = Upstream(name="git", url="https://git.test", paths=["/projects/a%2Fb"])
    assert target(upstream, "GET", "/projects/a/b/x", "/projects/a%2Fb/x").endswith("/a%2Fb/x")
    with pytest.raises(Forbidden):
        target(upstream, "GET", "/projects/a/b/x")


async def test_an_encoded_dot_segment_is_refused_too(gateway):
    assert (await gateway.get(f"{ECHO}/%2e%2e%2fadmin")).status_code == 400


async def test_the_query_and_body_pass_and_the_sandboxs_headers_do_not(gateway):
    headers = {"x-user": "bob", "cookie": "a=b", "x-http-method-override": "DELETE"}
    response = await gateway.post(f"{ECHO}?q=a%26b&q=%C3%B1", json=[1], headers=headers)
    seen = response.json()
    assert (seen["user"], seen["query"], seen["body"]) == ("alice", "q=a%26b&q=%C3%B1", "[1]")
    assert "content-type" in seen["headers"]
    assert not {"x-api-key", *headers} & set(seen["headers"])


async def test_a_cookie_set_for_one_user_reaches_nobody(rig, broker, gateway):
    assert "set-cookie" not in (await gateway.get(ECHO)).headers
    async with broker.talk("bob") as talk:
        seen = (await (await rig.as_sandbox(broker, talk)).get(ECHO)).json()
    assert seen["user"] == "bob"
    assert "cookie" not in seen["headers"]


async def test_a_redirect_is_not_followed_with_the_users_token(gateway):
    response = await gateway.get(f"{ECHO}/redirect")
    assert response.status_code == 307
    assert response.headers["location"] == gateway.base_url.join("/upstreams/directory/whoami")
    assert (await gateway.send(response.next_request)).json()["user"] == "alice"


async def test_every_page_is_reached_by_links_that_hold_no_address_or_token(rig, talk, gateway):
    items, url = [], f"{ECHO}/pages"
    while url:
        response = await gateway.get(url)
        items += response.json()
        url = response.links.get("next", {}).get("url")
        assert response.headers["x-total-count"] == "3"
        assert response.links["last"]["url"] == gateway.base_url.join(f"{ECHO}/pages?page=3")
        assert rig.outside_url.removeprefix("http://") not in str(response.headers.raw)
        assert talk.client.token not in str(response.headers.raw)
    assert items == [1, 2, 3]


async def test_a_path_arrives_as_it_was_written_or_is_refused(gateway):
    for rest in ("group%2Fproject", "group/project", "a%2fb%3Ac:d%2B+", "Ships('a')/$count"):
        seen = (await gateway.get(f"{ECHO}/{rest}")).json()
        assert seen["written"] == f"/upstream/echo/{rest}"
    statuses = {
        f"{ECHO}%2Fa": 403,
        f"{ECHO}/a%2F..%2F..%2Fadmin": 400,
        f"{ECHO}/a%252Fb": 400,
        f"{ECHO}/%ff": 400,
        "/upstreams/directory%2Fecho/echo": 400,
    }
    assert {path: (await gateway.get(path)).status_code for path in statuses} == statuses


async def test_an_expired_sign_in_says_so(rig, talk, gateway):
    record = rig.sandboxes._records[await rig.sandbox_of(talk)]
    await talk.command("true")
    record.credentials = replace(record.credentials, user_token=UserToken("x", datetime.now(UTC)))
    response = await gateway.get(ECHO)
    assert (response.status_code, response.json()["code"]) == (401, "user_token_expired")


@pytest.mark.parametrize(
    "profile", [{"upstreams": [{"name": "down", "url": "http://127.0.0.1:0", "paths": ["/"]}]}]
)
async def test_an_upstream_that_is_down_is_named_without_its_address(gateway):
    response = await gateway.get("/upstreams/down")
    assert response.status_code == 502
    assert response.json()["detail"] == "The down service cannot be reached."
