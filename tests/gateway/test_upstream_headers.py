"""Which of an upstream's headers reach the caller, and in what form."""

import httpx
import pytest

from mothership.upstream_headers import HeaderTranslator

BASE = "http://data.team.svc:8080/api"
FRONT = "http://gateway/upstreams/data"
TOKEN = "head.claims.signature"


def translate(name, value):
    translator = HeaderTranslator(
        httpx.URL(BASE), httpx.URL(f"{BASE}/v1/items?page=1"), FRONT, TOKEN
    )
    return translator.headers(httpx.Headers({name: value}, encoding="utf-8")).get(name)


@pytest.mark.parametrize(
    ("given", "rest"),
    [
        (f"{BASE}/v1/items/a%2Fb?x=1%262", "/v1/items/a%2Fb?x=1%262"),
        ("/api/v1/jobs/7", "/v1/jobs/7"),
        ("items/7", "/v1/items/7"),
        ("//user:password@data.team.svc:8080/api/v1", "/v1"),
        (f"?access_token={TOKEN}&page=2", "/v1/items?page=2"),
        (f"/api/v1/{TOKEN}", None),
        ("/api/login?back=http%3A%2F%2Fdata.team.svc%3A8080%2F", None),
        ("/api/../admin", None),
        ("/api-admin", None),
        ("http://data.team.svc:9090/api/v1", None),
        ("https://bucket.test/api/file?signature=abc", None),
        ("http://[", None),
    ],
)
def test_a_location_leads_through_the_front_or_is_left_out(given, rest):
    assert translate("location", given) == (rest and FRONT + rest)


def test_each_link_is_rewritten_with_its_parameters():
    given = (
        f'<{BASE}/v1/items?ids=1,2>; rel="prev"; title="a, <b>; c"; anchor="{BASE}/v1",'
        ' <https://docs.test/items>; rel=help, <?page=9>; title="año";rel=last'
    )
    assert translate("link", given) == (
        f'<{FRONT}/v1/items?ids=1,2>; rel="prev"; title="a, <b>; c",'
        f" <{FRONT}/v1/items?page=9>; rel=last"
    )


def test_a_next_page_is_never_hidden():
    by_public_name = "<https://data.test/api/v1/items?page=2>; rel=next"
    assert translate("link", by_public_name) == f"<{FRONT}/v1/items?page=2>; rel=next"
    assert translate("link", '<http://other/2>; rel="next"') == '<about:blank>; rel="next"'
    assert translate("x-next-page", f"{BASE}/v1/items?page=2") == f"{FRONT}/v1/items?page=2"


@pytest.mark.parametrize(
    "name",
    [
        *("x-total-count", "x-total", "x-next-page", "x-per-page", "x-wp-totalpages"),
        *("x-pagination-page-count", "x-next-cursor", "content-range", "x-ratelimit-remaining"),
    ],
)
def test_paging_headers_pass_unless_they_hold_a_secret(name):
    assert translate(name, "12") == "12"
    assert translate(name, f"Bearer {TOKEN}") is None
    assert translate(name, "from data.team.svc:8080") is None


@pytest.mark.parametrize(
    "name", ["set-cookie", "server", "x-account", "refresh", "access-control-allow-origin"]
)
def test_other_headers_do_not(name):
    assert translate(name, "12") is None
