"""A linked token is kept secret, and goes to Skylight alone. The sign-in JWT never does."""

import base64
import shutil

import pytest

from skylight_api.scope import Owner
from tests.maritime.live.conftest import KEY, SECRET
from tests.maritime.support import serving_api, token

SEARCH = "events search --period yesterday"


def test_the_token_is_encrypted_and_never_returned(api, caplog):
    answers = [api.request("GET", "/v1/account").text, api.skylight(SEARCH).out]
    answers.append(api.request("PUT", "/v1/account", json={"token": f"{SECRET} x"}).text)
    files = [path.read_bytes() for path in api.folder.rglob("*") if path.is_file()]
    sealed = (api.store.partition(Owner("user", "ana")).folder / "account").read_bytes()

    assert answers[0] == '{"linked":true,"available":true}'
    for seen in (*map(str.encode, answers), *files, base64.urlsafe_b64decode(sealed)):
        assert SECRET.encode() not in seen
    assert SECRET not in caplog.text


def test_the_sign_in_jwt_is_never_sent_even_if_it_is_given_as_the_token(api, skylight):
    refused = api.request("PUT", "/v1/account", json={"token": token("ana", another=1)})
    assert api.skylight(SEARCH).code == 0

    assert "That is your sign-in token" in refused.json()["detail"]
    assert len(skylight.seen) == 3  # The link, the period, and the visits before it.
    assert all(SECRET in each and token().partition(".")[0] not in each for each in skylight.seen)


@pytest.mark.parametrize("way", ["UNAUTHENTICATED", "UNAUTHORIZED", "null"])
def test_an_expired_token_says_how_to_link_again(api, skylight, way):
    skylight.tokens, skylight.refuses_with = {"a-new-decoy"}, way

    error = api.skylight(SEARCH).error

    assert (error["code"], "skylight-api link" in error["message"]) == ("link_expired", True)
    assert api.request("PUT", "/v1/account", json={"token": "wrong"}).json()["code"] == "bad_token"
    assert api.request("PUT", "/v1/account", json={"token": "a-new-decoy"}).is_success
    assert api.skylight(SEARCH).summary["status"] == "nothing_found"


def test_unlinking_deletes_the_token(api):
    assert api.request("DELETE", "/v1/account").json()["linked"] is False
    assert api.skylight(SEARCH).result["provenance"]["source"] == "local"
    assert list(api.store.folder.rglob("account")) == []


def test_a_token_works_only_for_its_user_and_with_its_key(api, served, jwks_url):
    shutil.copytree(*(api.store.partition(Owner("user", name)).folder for name in ("ana", "bo")))
    settings = {"skylight_live_url": served.url, "skylight_token_key": KEY + "!"}

    assert api.skylight(SEARCH, user="bo").error["code"] == "link_expired"
    with serving_api(api.store, jwks_url, api.folder, **settings) as rekeyed:
        assert rekeyed.skylight(SEARCH).error["code"] == "link_expired"


def test_without_a_key_linking_is_off(api, served, jwks_url):
    settings = {"skylight_live_url": served.url, "state_directory": api.folder}
    with serving_api(api.store, jwks_url, api.folder, **settings) as keyless:
        refused = keyless.request("PUT", "/v1/account", "bo", json={"token": SECRET})

    assert "SKYLIGHT_TOKEN_KEY" in refused.json()["detail"]
    assert len(served.mock.seen) == 1
