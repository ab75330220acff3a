"""The format of a *pack*: consecutive events of one ended run, compressed into one row.

A streamed token is an event of about 100 bytes, of which all but the token repeats the event
before. So a pack has a line for each *group*: a whole event, or else the start that consecutive
pieces of one text share, followed by those pieces. No JSON is parsed, so every event comes back
byte for byte.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from mothership.store.records import StoredEvent
from mothership.store.tables import conversations, metadata

PACK_EVENTS = 1000
PACK_BYTES = 256 * 1024
"""With `PACK_EVENTS`, the most that one pack stands for. A larger event has a pack to itself."""

# Every event's JSON starts with its type, and a streamed one ends with its piece.
RUN_STARTED = '{"type":"RUN_STARTED"'
RECEIPT = '{"type":"CUSTOM","name":"receipt"'
STATE_EVENT = '{"type":"STATE_'
GIVEN_STATE = ',"state":{'
STREAMED = ('{"type":"TEXT_MESSAGE_CONTENT",', '{"type":"TOOL_CALL_ARGS",')
BEFORE_PIECE, AFTER_PIECE = ',"delta":"', '"}'
# JSON has no raw control characters but white space.
BETWEEN_GROUPS, BETWEEN_PIECES = "\x1e", "\x1f"

# What most runs have in common, so that a short one compresses too. Stored packs cannot be read
# without these exact bytes: never change them.
DICTIONARY = (
    b'{"type":"RUN_ERROR","timestamp":1,"message":"The ","code":"sandbox_"}'
    b'{"type":"STATE_SNAPSHOT","snapshot":{"type":"STATE_DELTA","delta":[{"op":"add","path":"/'
    b'{"type":"CUSTOM","name":"receipt","value":{"title":"","figures":{"count":{"label":"'
    b'{"type":"TOOL_CALL_START","toolCallId":"toolu_","toolCallName":"shell"}\x1e'
    b'{"type":"TOOL_CALL_ARGS","toolCallId":"call_","delta":"\x1f{\\"command\\": \\"\x1e'
    b'{"type":"TOOL_CALL_END","toolCallId":"\x1e{"type":"TOOL_CALL_RESULT","messageId":"_result",'
    b'"toolCallId":"","content":"{\\"exit_code\\": 0, \\"output\\": \\"\\\\n\\"}","role":"tool"}'
    b'{"text":"","verdict":"found"},{"text":"","verdict":"verified","start":,"end":,"receipt":"r'
    b'{"type":"RUN_STARTED","timestamp":1,"threadId":"","runId":"","input":{"threadId":"","state":{'
    b'","messages":[{"id":"","role":"user","content":""}],"tools":[],"context":[]}}\x1e'
    b'{"type":"TEXT_MESSAGE_START","messageId":"msg_","role":"assistant"}\x1e'
    b'{"type":"TEXT_MESSAGE_CONTENT","messageId":"msg_","delta":"\x1f the\x1f of\x1f and\x1f in\x1e'
    b'{"type":"TEXT_MESSAGE_END","messageId":"msg_"}\x1e'
    b'{"type":"CUSTOM","name":"check","value":{"messageId":"msg_","figures":[],"complete":true}}'
    b'\x1e{"type":"RUN_FINISHED","timestamp":1,"threadId":"","outcome":{"type":"success"}}'
)

packs = sa.Table(
    "packs",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("last_seq", sa.BigInteger),
    sa.Column("first_seq", sa.BigInteger, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),  # That of its events together.
    sa.Column("state_seq", sa.BigInteger),  # Its last event that sets or changes the state.
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("conversation_id", "last_seq"),
)


class Row(NamedTuple):
    """An event that is not packed yet."""

    seq: int
    size: int
    json: str


@dataclass(slots=True)
class Group:
    """One whole event, or consecutive events that differ only in their piece of a text."""

    seq: int
    """That of its first event."""
    start: str
    """The whole event, or the JSON that comes before each piece."""
    pieces: list[str]
    """Still escaped as JSON. A whole event has none."""

    @property
    def last_seq(self) -> int:
        return self.seq + max(len(self.pieces), 1) - 1

    @property
    def chars(self) -> int:
        """The length of its events together."""
        if not self.pieces:
            return len(self.start)
        return len(self.pieces) * (len(self.start) + len(AFTER_PIECE)) + sum(map(len, self.pieces))

    def events(self) -> list[StoredEvent]:
        if not self.pieces:
            return [StoredEvent(self.seq, self.start)]
        numbered = enumerate(self.pieces, self.seq)
        return [StoredEvent(seq, f"{self.start}{piece}{AFTER_PIECE}") for seq, piece in numbered]

    def joined(self) -> StoredEvent:
        """Return one event that has all the pieces."""
        rest = "".join(self.pieces) + AFTER_PIECE if self.pieces else ""
        return StoredEvent(self.seq, self.start + rest)

    def within(self, after: int, until: int) -> "Group":
        """Return the part of it that lies in that range, which it must overlap."""
        first = max(self.seq, after + 1)
        return Group(first, self.start, self.pieces[first - self.seq : until + 1 - self.seq])


def group(rows: Iterable[Row]) -> list[Group]:
    """Put consecutive events into groups."""
    groups: list[Group] = []
    for seq, _, event in rows:
        place = event.find(BEFORE_PIECE) if event.startswith(STREAMED) else -1
        start, rest = event[: place + len(BEFORE_PIECE)], event[place + len(BEFORE_PIECE) :]
        if place < 0 or not rest.endswith(AFTER_PIECE):
            groups.append(Group(seq, event, []))
            continue
        if not (groups and groups[-1].start == start and groups[-1].last_seq == seq - 1):
            groups.append(Group(seq, start, []))
        groups[-1].pieces.append(rest.removesuffix(AFTER_PIECE))
    return groups


def divide(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Divide consecutive events between packs.

    Each run starts a pack and each receipt has its own, so either is read without its neighbours.
    """
    taken: list[Row] = []
    size = 0
    for row in rows:
        is_full = len(taken) == PACK_EVENTS or size + row.size > PACK_BYTES
        starts_pack = is_full or row.json.startswith((RUN_STARTED, RECEIPT))
        follows_gap = taken and row.seq > taken[-1].seq + 1  # Only a damaged database has one.
        if taken and (starts_pack or follows_gap or taken[-1].json.startswith(RECEIPT)):
            yield taken
            taken, size = [], 0
        taken.append(row)
        size += row.size
    if taken:
        yield taken


def to_lines(rows: Sequence[Row]) -> bytes:
    """Return what a pack of those events holds, before it is compressed."""
    lines = (BETWEEN_PIECES.join([each.start, *each.pieces]) for each in group(rows))
    return BETWEEN_GROUPS.join(lines).encode()


def compress(lines: bytes) -> bytes:
    compressor = zlib.compressobj(zdict=DICTIONARY)
    return compressor.compress(lines) + compressor.flush()


def unpack(first_seq: int, data: bytes) -> list[Group]:
    """Return a pack's groups. Raise `zlib.error` if it is damaged."""
    decompressor = zlib.decompressobj(zdict=DICTIONARY)
    lines = decompressor.decompress(data)
    if not decompressor.eof:
        raise zlib.error("the pack is cut short")
    groups, seq = [], first_seq
    for line in lines.decode().split(BETWEEN_GROUPS):
        start, *pieces = line.split(BETWEEN_PIECES)
        groups.append(Group(seq, start, pieces))
        seq += len(pieces) or 1
    return groups
