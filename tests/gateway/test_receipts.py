"""The gateway stores an upstream's receipt, and a call works even if its receipt does not."""

import json

import pytest
from structlog.testing import capture_logs

from mothership.gateway import receipts
from mothership.receipts import MAX_HEADER_BYTES, RESPONSE_HEADER
from tests.support.upstream import orders

PATH = "/upstreams/directory/echo/receipt"
WITH_GAP = {"columns": [{"name": "a", "label": "Año"}], "rows": [[None], [62.0]]}
INVALID = {
    "{": "Invalid JSON",
    '{"title": "T", "id": "r7"}': "at id: Extra inputs",
    '{"title": "T", "upstream": "bank"}': "at upstream: Extra inputs",
    '{"title": "T", "link": "javascript:alert(1)"}': "at link",
    '{"title": "T", "figures": {"a\\r\\n\\u00f1": 1}}': "at figures.a\\r\\n\\xf1",
    '{"title": "Año"}': "ASCII",
    '{"title": "T", "link": "https://a.test/?t=TOKEN"}': "holds the user's token",
    '{"title": "T", "TOKEN": 1}': "invalid: Extra inputs",
    json.dumps({"title": "T", "warnings": ["w" * 1000] * 17}): f"{MAX_HEADER_BYTES:,} bytes",
}


@pytest.fixture
def fetch(gateway):
    async def fetch(header, status=200):
        response = await gateway.get(PATH, params={"header": header, "status": status})
        assert (response.status_code, response.text) == (status, "1")
        stored = response.headers.get(RESPONSE_HEADER)
        return json.loads(stored) if stored else response.headers.get(receipts.ERROR_HEADER)

    return fetch


async def test_a_receipt_is_stored_in_its_run_or_dropped_with_a_reason(
    broker, talk, fetch, monkeypatch, subtests
):
    async def stored():
        return (await talk.transcript()).custom("receipt")

    with subtests.test("no run is open"):
        assert "No run was in progress" in await fetch(orders(1))

    run_id = await talk.begin("sleep 600")
    with subtests.test("it is stored by the time that the sandbox has it"):
        first = await fetch(orders(84))
        assert await stored() == [first]
        assert (first["id"], first["upstream"]) == ("r1", "directory")
        assert first["figures"] == {"count": {"label": "Orders shipped", "value": 84}}

    with subtests.test("an empty cell and a measure keep their kinds"):
        second = await fetch(json.dumps({"title": "T", "table": WITH_GAP}))
        assert await stored() == [first, second]
        assert (second["id"], repr(second["table"]["rows"])) == ("r2", "[[None], [62.0]]")

    for header, reason in INVALID.items():
        with subtests.test(reason), capture_logs() as lines:
            told = await fetch(header)
            assert reason in told
            assert [line["reason"] for line in lines if "receipt" in line["event"]] == [told]

    with subtests.test("a failed call has none"):
        assert await fetch(orders(1), status=500) is None

    with subtests.test("a browser's call has none"):
        async with broker.http(talk.client.token) as http:
            path = "/v1/agents/shippy/upstreams/directory/settings/receipt"
            response = await http.get(path, params={"header": orders(1)})
        assert (response.text, RESPONSE_HEADER in response.headers) == ("not asked", False)

    with subtests.test("the limits"):
        monkeypatch.setattr(receipts, "MAX_PER_RUN", 2)
        monkeypatch.setattr(receipts, "MAX_PER_CONVERSATION", 3)
        assert await fetch(orders(1)) == "A run may have 2 receipts."
        await talk.chat.cancel(run_id)
        await talk.finish()
        await talk.begin("sleep 600")
        assert (await fetch(orders(1)))["id"] == "r3"
        assert "A conversation may have 3 receipts" in await fetch(orders(1))

    assert [each["id"] for each in await stored()] == ["r1", "r2", "r3"]
