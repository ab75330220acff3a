"""What a command shows the user: attachments, and the state of their application."""

import hashlib
import json

import pytest

from mothership.errors import Refused


def attached(run):
    return [each["value"] for each in run.events if each["type"] == "CUSTOM"]


def of_state(run):
    return [e.get("snapshot", e.get("delta")) for e in run.events if e["type"].startswith("STATE_")]


@pytest.mark.also_as_root
async def test_an_attachment_outlives_its_sandbox_and_goes_with_its_conversation(
    installation, talk
):
    make = "head -c 2097152 /dev/urandom > 'año 1.PNG'"
    run = await talk.ask(f"!{make} && agent attach 'año 1.PNG' >/dev/null && sha256sum año*")
    (about,) = attached(run)
    await talk.client.close(talk.id)
    path = f"/v1/conversations/{talk.id}/attachments/{about['id']}"

    async with installation.http(talk.client.token) as own, installation.talk() as stranger:
        response = await own.get(path)
        for conversation in (talk.id, stranger.id):
            with pytest.raises(Refused, match="no such"):
                await stranger.client.read_attachment(conversation, about["id"])
        await talk.client.delete(talk.id)
        assert (await own.get(path)).status_code == 404

    assert (about["name"], about["mediaType"], about["size"]) == ("año 1.PNG", "image/png", 2 << 20)
    assert hashlib.sha256(response.content).hexdigest() in run.results[0]["output"]
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment;")


async def test_the_state_comes_with_the_message_and_changes_as_a_snapshot_and_deltas(talk):
    state = {"view": {"zoom": 3, "centre": [1, 2]}, "a/b": 1, "layers": ["events"]}
    merge = json.dumps({"view": {"zoom": 5}, "a/b": None})
    patch = json.dumps([{"op": "add", "path": "/layers/-", "value": "tracks"}])

    run = await talk.ask(
        f"!agent state get /view/zoom; agent state patch '{merge}'; agent state patch '{merge}';"
        f" echo '{patch}' | agent state patch -",
        state=state,
    )

    assert run.results[0]["output"].splitlines() == [
        *("3", '{"changed": ["view", "a/b"]}', '{"changed": ["view"]}', '{"changed": ["layers"]}')
    ]
    assert of_state(run) == [
        state,
        [
            {"op": "add", "path": "/view", "value": {"zoom": 5, "centre": [1, 2]}},
            {"op": "remove", "path": "/a~1b"},
        ],
        [{"op": "add", "path": "/view", "value": {"zoom": 5, "centre": [1, 2]}}],
        [{"op": "add", "path": "/layers", "value": ["events", "tracks"]}],
    ]
    assert json.loads(await talk.output("agent state get /layers")) == ["events", "tracks"]
