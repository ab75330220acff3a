import pytest

from mothership.client import Client
from mothership.errors import Refused
from tests.support.talking import raw_socket


async def test_health_and_config_need_no_token(installation):
    async with installation.http() as http:
        assert (await http.get("/healthz")).status_code == 200
        assert (await http.get("/readyz")).status_code == 200
        config = (await http.get("/v1/config")).json()
    assert (config["issuer"], config["model_set"]) == (installation.issuer.url, True)


async def test_a_missing_bad_or_expired_token_is_a_401_that_says_which(installation):
    tokens = {
        None: "Authorization",
        "nonsense": "not a JWT",
        installation.token(seconds=-1): "expired",
    }
    for token, cause in tokens.items():
        async with installation.http(token) as http:
            response = await http.get("/v1/conversations")
        assert response.status_code == 401
        assert response.headers["content-type"] == "application/problem+json"
        assert cause in response.json()["detail"]


async def test_an_unknown_agent_is_refused_with_the_known_ones(installation):
    async with installation.client() as client:
        assert "shippy" in [agent.name for agent in await client.agents()]
        with pytest.raises(Refused, match=r"no agent 'skippy'.*shippy") as refusal:
            await client.create("skippy")
        assert refusal.value.status == 404
        assert await client.conversations() == []


async def test_conversations_are_searched_and_paged_by_last_activity(installation):
    token = installation.token()
    async with Client(installation.url, token) as client, installation.http(token) as http:
        for title in ("Año 1", "other", "AÑO 2"):
            await client.close((await client.create("shippy", title)).id)
        oldest = (await client.conversations())[-1]
        await client.rename(oldest.id, "Año 3")

        async def get(**query):
            return await http.get("/v1/conversations", params=query)

        asked = {"q": "ano", "order": "updated", "limit": 1}
        first = (await get(**asked)).json()
        second = (await get(**asked, after=first["next"])).json()
        assert [each["title"] for each in first["items"] + second["items"]] == ["Año 3", "AÑO 2"]
        assert second["next"] is None
        assert [each.title for each in await client.conversations("ano")] == ["AÑO 2", "Año 3"]
        for wrong in ({"order": "title"}, {"q": "x" * 1001}):
            assert (await get(**wrong)).status_code == 422


async def test_a_conversation_is_titled_listed_renamed_and_deleted(talk):
    await talk.command("echo   hello")
    (listed,) = await talk.client.conversations()
    assert (listed.id, listed.title, listed.sandbox) == (talk.id, "!echo hello", "ready")
    assert (await talk.client.rename(talk.id, "Tides")).title == "Tides"

    await talk.client.delete(talk.id)

    assert await talk.client.conversations() == []
    with pytest.raises(Refused) as refusal:
        await talk.finish()
    assert refusal.value.status == 404


async def test_another_users_conversation_looks_like_none_at_all(installation, talk):
    await talk.client.write_file(talk.id, "secret.txt", b"mine")
    stranger = installation.token()
    calls = [
        *(("GET", path) for path in ("", "/events", "/usage", "/files", "/files/secret.txt")),
        *(("PATCH", ""), ("POST", "/close"), ("PUT", "/files/secret.txt"), ("DELETE", "")),
    ]
    async with installation.http(stranger) as http:
        absent = await http.get("/v1/conversations/00000000-0000-0000-0000-000000000000")
        for method, path in calls:
            url = f"/v1/conversations/{talk.id}{path}"
            response = await http.request(method, url, json={"title": "Taken"})
            assert (response.status_code, response.json()) == (404, absent.json()), (method, path)
        assert (await http.get("/v1/conversations")).json() == {"items": [], "next": None}
    async with raw_socket(installation.url, talk.id, stranger) as socket:
        assert (await socket.closed()).code == 4404
    assert await talk.output("cat secret.txt") == "mine"


@pytest.mark.also_as_root
async def test_close_takes_the_files_and_the_token_and_leaves_the_transcript(talk):
    old_token = await talk.output("touch kept.txt; printf $MOTHERSHIP_SANDBOX_TOKEN")
    before = await talk.transcript()

    assert (await talk.client.close(talk.id)).sandbox == "closed"

    assert await talk.transcript() == before
    assert await talk.output("ls -A") == ""
    whoami = ("GET", "/upstreams/directory/whoami")
    assert (await talk.request(*whoami))[0] == 200
    assert (await talk.request(*whoami, {"Authorization": f"Bearer {old_token}"}))[0] == 401


async def test_close_during_a_run_ends_it_as_failed(talk):
    await talk.begin("sleep 600")
    await talk.client.close(talk.id)
    assert (await talk.finish()).outcome == "sandbox_closed"


async def test_each_kind_of_token_works_in_one_place_only(installation, talk):
    sandbox_token = await talk.output("printf $MOTHERSHIP_SANDBOX_TOKEN")
    async with installation.http(sandbox_token) as http:
        assert (await http.get("/v1/conversations")).status_code == 401
    as_user = {"Authorization": f"Bearer {installation.token()}"}
    assert (await talk.request("GET", "/upstreams/directory/whoami", as_user))[0] == 401
    assert (await talk.request("GET", "/v1/conversations"))[0] == 404
