"""Each agent reports a tool call in a shape of its own."""

import pytest
from acp import schema

from agent_runtime.harness.acp import calls

LS = {"kind": "execute", "rawInput": {"command": "ls", "title": "List"}}
SHOWN = ("shell", {"command": "ls"})
UNKNOWN = '{"exit_code": null, "output": "(no output)"}'
TEXT = {"content": [{"type": "content", "content": {"type": "text", "text": "(no output)"}}]}


@pytest.mark.parametrize(
    ("fields", "request_", "result"),
    [
        (
            LS | TEXT | {"rawOutput": {"details": {"exitCode": 0, "aggregated": ""}}},
            SHOWN,
            '{"exit_code": 0, "output": ""}',
        ),
        (LS | TEXT | {"rawOutput": {"details": {"exitCode": None}}}, SHOWN, UNKNOWN),
        (
            LS | {"rawOutput": {"output": "a", "metadata": {"exit": 3}}},
            SHOWN,
            '{"exit_code": 3, "output": "a"}',
        ),
        (LS | TEXT | {"rawOutput": {"exit_code": True}}, SHOWN, UNKNOWN),
        (
            {"kind": "execute", "rawInput": {"command": ["ls", "a b"]}, "rawOutput": "a b"},
            ("shell", {"command": "ls 'a b'"}),
            '{"exit_code": null, "output": "a b"}',
        ),
        (
            {"kind": "edit", "title": "write: path: a", "rawInput": {"path": "a\ud83d"}},
            ("write", {"path": "a?"}),
            "",
        ),
        (
            {"kind": "read", "title": "Read a", "rawOutput": {"exit_code": 0}},
            ("read", {"title": "Read a"}),
            '{"exit_code": 0}',
        ),
        (
            {"name": "read", "rawInput": {}, "status": "failed", "rawOutput": "No such file"},
            ("read", {}),
            '{"error": "No such file"}',
        ),
        ({"name": "files/look up", "rawInput": {}}, ("files_look_up", {}), ""),
    ],
)
def test_what_clients_are_shown(fields, request_, result):
    call = schema.ToolCallUpdate.model_validate({"toolCallId": "1"} | fields)

    assert (calls.request(call), calls.result(call, 1000)) == (request_, result)
