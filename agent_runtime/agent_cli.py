"""The `agent` command, with which an agent attaches a file, proposes a fact or changes the state.

It sends one request to `agent_cli_server`, in the runtime. It imports only the standard library, so
that it starts quickly.
"""

import argparse
import base64
import json
import socket
import sys
from pathlib import Path
from typing import Any

# An abstract socket has no file for a command to replace, and is not visible outside the sandbox.
SOCKET = "\0mothership-agent"
MAX_ATTACHMENT_BYTES = 2 * 1024 * 1024


def parser() -> argparse.ArgumentParser:
    agent = argparse.ArgumentParser("agent", description="Show the user something.")
    commands = agent.add_subparsers(required=True)
    attach = commands.add_parser("attach", help="put a plot or a table into the conversation")
    attach.add_argument("file", type=Path, help="of up to 2 MiB; it outlives the sandbox")
    attach.set_defaults(request=_attach)
    remember = commands.add_parser("remember", help="propose a lasting fact about the user")
    remember.add_argument("text", nargs="+", help="one sentence; it counts once they accept it")
    remember.set_defaults(request=_remember)
    state = commands.add_parser("state", help="the state of the user's application")
    actions = state.add_subparsers(required=True)
    get = actions.add_parser("get", help="print it as JSON")
    get.add_argument("pointer", nargs="?", default="", help="only this part, such as /view")
    get.set_defaults(request=lambda arguments: {"type": "get", "pointer": arguments.pointer})
    patch = actions.add_parser("patch", help="change it")
    patch.add_argument(
        "json",
        nargs="?",
        default="-",
        help="an object to merge in, where null removes; or a JSON Patch; - reads standard input",
    )
    patch.set_defaults(request=_patch)
    return agent


def _attach(arguments: argparse.Namespace) -> dict[str, Any]:
    with arguments.file.open("rb") as file:
        content = file.read(MAX_ATTACHMENT_BYTES + 1)
    if len(content) > MAX_ATTACHMENT_BYTES:
        limit = MAX_ATTACHMENT_BYTES >> 20
        sys.exit(
            f"agent: {arguments.file} is over {limit} MiB. Attach less, or leave it to download."
        )
    encoded = base64.urlsafe_b64encode(content).decode()
    return {"type": "ATTACHMENT", "name": arguments.file.name, "content": encoded}


def _remember(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"type": "remember", "text": " ".join(" ".join(arguments.text).split())}


def _patch(arguments: argparse.Namespace) -> dict[str, Any]:
    text = sys.stdin.read(MAX_ATTACHMENT_BYTES) if arguments.json == "-" else arguments.json
    try:
        return {"type": "patch", "patch": json.loads(text)}
    except (ValueError, RecursionError) as error:
        sys.exit(f"agent: The patch is not JSON: {error}.")


def _ask(request: dict[str, Any]) -> Any:
    with socket.socket(socket.AF_UNIX) as runtime:
        runtime.connect(SOCKET)
        runtime.sendall(json.dumps(request).encode() + b"\n")
        with runtime.makefile("rb") as reply:
            return json.loads(reply.read() or '{"error": "That is too large."}')


def main() -> None:
    arguments = parser().parse_args()
    try:
        reply = _ask(arguments.request(arguments))
    except OSError as error:
        sys.exit(f"agent: {error}")
    if "error" in reply:
        sys.exit(f"agent: {reply['error']}")
    print(json.dumps(reply["result"], ensure_ascii=False))


if __name__ == "__main__":
    main()
