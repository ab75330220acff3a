"""Serves the `agent` command, turning its requests into events of the current run.

The *state* is JSON that the user's application sends with a message and that the agent may change.

Any command in the sandbox can connect, and may be hostile. It can read only the state, and emit
only these few bounded events.
"""

import asyncio
import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import jsonpatch
import jsonpointer
from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from agent_runtime import protocol
from agent_runtime.agent_cli import SOCKET
from agent_runtime.harness import Emit
from agent_runtime.state_check import StateCheck

State = dict[str, JsonValue]

MAX_OPERATIONS = 100


class Get(protocol.Model):
    type: Literal["get"]
    pointer: str


class Patch(protocol.Model):
    type: Literal["patch"]
    patch: State | Annotated[list[State], Field(max_length=MAX_OPERATIONS)]


class Remember(protocol.Model):
    type: Literal["remember"]
    text: str


Request = Get | Patch | Remember | protocol.Attachment
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


class RequestRefused(Exception):
    """A request cannot be carried out. The `agent` command prints the message."""


@dataclass
class ActiveRun:
    """The current run, and what it may still emit."""

    emit: Emit
    attachment_room: int
    """What is left of the conversation's quota for attachments."""
    facts: list[str]
    proposal_room: int | None
    state_bytes: int = 0
    """The size of the state events emitted so far."""


class AgentCliServer:
    def __init__(self, check: StateCheck | None = None) -> None:
        self._check = check
        self._state: State = {}
        self._run: ActiveRun | None = None

    @contextlib.contextmanager
    def during(self, run: protocol.Run, emit: Emit) -> Iterator[None]:
        """Accept requests for this run. If its message has no state, the last one is kept."""
        self._state = run.state if isinstance(run.state, dict) else self._state
        self._run = ActiveRun(emit, run.attachment_room, run.facts, run.proposal_room)
        try:
            yield
        finally:
            self._run = None

    async def listen(self) -> asyncio.Server:
        return await asyncio.start_unix_server(self._serve, SOCKET, limit=protocol.MAX_FRAME_BYTES)

    def answer(self, line: bytes) -> JsonValue:
        if self._run is None:
            raise RequestRefused("No message is being answered, so there is nobody to show it to.")
        try:
            request = REQUEST.validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise RequestRefused(f"{field}: {problem['msg']}") from None
        match request:
            case Get():
                return _at(self._state, request.pointer)
            case Patch():
                return self._change(self._run, request.patch)
            case Remember():
                return _propose(self._run, request.text)
            case protocol.Attachment():
                return _attach(self._run, request)

    def _change(self, run: ActiveRun, patch: State | list[State]) -> JsonValue:
        after = patched(self._state, patch)
        problems = self._check.problems(after, self._state) if self._check else []
        if problems:
            raise RequestRefused(
                "\n".join(["The patch is refused, and nothing changed:", *problems])
            )
        changes = _changes(self._state, after, _named(patch))
        events: list[protocol.StateSnapshot | protocol.StateDelta] = []
        if changes:
            events += [] if run.state_bytes else [protocol.StateSnapshot(snapshot=self._state)]
            events.append(protocol.StateDelta(delta=changes))
        size = sum(len(event.model_dump_json()) for event in events)
        if run.state_bytes + size > protocol.MAX_FRAME_BYTES:
            raise RequestRefused("The state has been changed too often for one message.")
        for event in events:
            run.emit(event)
        self._state, run.state_bytes = after, run.state_bytes + size
        return {"changed": [jsonpointer.unescape(change.path[1:]) for change in changes]}

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError, TimeoutError):
            async with asyncio.timeout(10):
                try:
                    reply = {"result": self.answer(await reader.readline())}
                except RequestRefused as refusal:
                    reply = {"error": str(refusal)}
                writer.write(json.dumps(reply).encode())
                await writer.drain()


def patched(state: State, patch: State | list[State]) -> State:
    """Apply a patch: an object is a merge patch (RFC 7396), and a list a JSON Patch (RFC 6902)."""
    if isinstance(patch, dict):
        return _bounded(_merged(state, patch))
    try:
        for operation in patch:  # One at a time, since each `copy` can double the size.
            state = _bounded(jsonpatch.apply_patch(state, [operation]))
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError) as error:
        raise RequestRefused(f"The patch does not apply: {str(error)[:300]}") from None
    return state


def _merged(target: JsonValue, patch: JsonValue) -> JsonValue:
    if not isinstance(patch, dict):
        return patch
    kept = target if isinstance(target, dict) else {}
    merged = kept | {key: _merged(kept.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if patch.get(key, True) is not None}


def _bounded(state: JsonValue) -> State:
    if not isinstance(state, dict):
        raise RequestRefused("The state must stay an object.")
    try:
        size = len(json.dumps(protocol.not_too_deep(state), allow_nan=False))
    except ValueError as error:
        raise RequestRefused(f"That cannot be the state: {error}.") from None
    if size > protocol.MAX_STATE_BYTES:
        raise RequestRefused(f"The state may have {protocol.MAX_STATE_BYTES >> 10} KiB at most.")
    return state


def _named(patch: State | list[State]) -> set[str]:
    """Return the top-level keys that a patch writes to."""
    if isinstance(patch, dict):
        return set(patch)
    paths = (jsonpointer.JsonPointer(str(each["path"])) for each in patch if each["op"] != "test")
    return {key for path in paths for key in path.parts[:1]}


def _changes(before: State, after: State, named: set[str]) -> list[protocol.Add | protocol.Remove]:
    """Return a delta that replaces whole top-level keys.

    A key that the patch names is sent even if it seems unchanged, because the user may have changed
    it in their application since the run began.
    """
    paths = {key: f"/{jsonpointer.escape(key)}" for key in before | after}
    return [
        protocol.Add(path=path, value=after[key]) if key in after else protocol.Remove(path=path)
        for key, path in paths.items()
        if key in named or key not in after or key not in before or after[key] != before[key]
    ]


def _at(state: State, pointer: str) -> JsonValue:
    try:
        found: JsonValue = jsonpointer.resolve_pointer(state, pointer)
    except jsonpointer.JsonPointerException:
        keys = ", ".join(f"/{key}" for key in state)[:500] or "nothing"
        raise RequestRefused(
            f"The state has nothing at {pointer[:200]!r}. It has: {keys}."
        ) from None
    return None if isinstance(found, jsonpointer.EndOfList) else found


def _propose(run: ActiveRun, text: str) -> JsonValue:
    if run.proposal_room is None:
        raise RequestRefused("The user has switched memory off.")
    if any(protocol.is_same_fact(text, fact) for fact in run.facts):
        return {"fact": text, "status": "already remembered"}
    if run.proposal_room <= 0:
        raise RequestRefused(
            "Too many facts wait for the user. They must accept or decline some first."
        )
    try:
        run.emit(protocol.Proposal(text=text))
    except ValidationError:
        limit = protocol.MAX_FACT_CHARS
        raise RequestRefused(
            f"A fact has 1 to {limit} characters, and none that is invisible."
        ) from None
    run.proposal_room -= 1
    return {"fact": text, "status": "proposed; it is not remembered until the user accepts it"}


def _attach(run: ActiveRun, attachment: protocol.Attachment) -> JsonValue:
    if attachment.cost > run.attachment_room:
        quota = protocol.ATTACHMENT_QUOTA_BYTES >> 20
        raise RequestRefused(f"This conversation's {quota} MiB for attachments are used up.")
    run.attachment_room -= attachment.cost
    run.emit(attachment)
    return {"attached": attachment.name, "size": len(attachment.content)}
