"""Puts the lines of an NMEA log together into AIS messages, each with the time it was logged."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pyais.exceptions import AISBaseException
from pyais.messages import AISSentence, GatehouseSentence, NMEASentenceFactory, TagBlock

from skylight_api.reading.findings import Tally, shown

NOT_AIS = "The line is not an AIS message"
DAMAGED = "The message is damaged"
INCOMPLETE = "A part of the message is missing"
MAX_LINES_BETWEEN_PARTS = 50
"""Sequence numbers run only from 0 to 9, so a later part would be another vessel's."""
MAX_LINE_CHARACTERS = 2000
"""A sentence has at most 82, and a logger adds a few. The search takes the square of this."""
MAX_WAITING = 10_000

_SENTENCE = re.compile(r"(?:!..VD[MO]|\$PGHP),[^*]*\*[0-9A-Fa-f]{2}")
_TAG_BLOCK = re.compile(r"\\([^\\]+)\\")
_PADDING = ' \t\n,;"[]\ufeff'


@dataclass
class Message:
    line: int
    time: str | None
    parts: list[AISSentence] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"line {self.line}: {shown(self.parts[0].raw.decode())}"


def messages(lines: Iterable[str], unusable: Tally) -> Iterator[Message]:
    waiting: dict[object, Message] = {}
    for number, sentence, time, source in _sentences(lines, unusable):
        if sentence.frag_cnt == 1:
            yield Message(number, time, [sentence])
            continue
        key = (sentence.talker_id, sentence.channel, sentence.seq_id, sentence.frag_cnt, source)
        message = waiting.pop(key, None)
        if message and not _continues(message, sentence, number):
            unusable.add(INCOMPLETE, message.where)
            message = None
        message = message or Message(number, time)
        message.parts.append(sentence)
        message.time = message.time or time
        if len(message.parts) == sentence.frag_cnt:
            yield message
        else:
            waiting[key] = message
        if len(waiting) > MAX_WAITING:  # The oldest is far past being continued.
            unusable.add(INCOMPLETE, waiting.pop(next(iter(waiting))).where)
    for message in waiting.values():
        unusable.add(INCOMPLETE, message.where)


def _continues(message: Message, sentence: AISSentence, line: int) -> bool:
    in_turn = sentence.frag_num == message.parts[-1].frag_num + 1
    return in_turn and line - message.line <= MAX_LINES_BETWEEN_PARTS


def _sentences(
    lines: Iterable[str], unusable: Tally
) -> Iterator[tuple[int, AISSentence, str | None, int | None]]:
    """Yield each AIS sentence with its line number and time.

    A $PGHP stamp is for the next line alone. Carried further, it would invent times.
    """
    stamp = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        stamped, stamp = stamp, None
        found = _SENTENCE.search(line) if len(line) <= MAX_LINE_CHARACTERS else None
        sentence = _parse(found[0]) if found else None
        if isinstance(sentence, GatehouseSentence):
            stamp = f"{sentence.timestamp.isoformat()}Z"
        elif found and isinstance(sentence, AISSentence):
            time, group = _surroundings(line[: found.start()], line[found.end() :], stamped)
            yield number, sentence, time, group
        else:
            reason = DAMAGED if re.search(r"VD[MO],|PGHP,1,", line) else NOT_AIS
            unusable.add(reason, f"line {number}: {shown(line.strip())}")


def _parse(text: str) -> object:
    try:
        sentence = NMEASentenceFactory.produce(text.encode())
    except (AISBaseException, ValueError):
        return None
    return sentence if sentence.is_valid else None


def _surroundings(before: str, after: str, stamp: str | None) -> tuple[str | None, int | None]:
    """Read a sentence's time, wherever the logger put it, and the group in its tag block."""
    time = group = None
    for text in _TAG_BLOCK.findall(before):
        tags = TagBlock(text.encode())
        tags.init()
        if tags.is_valid:
            time = tags.receiver_timestamp or time
            group = tags.group.group_id if tags.group else group
    prefix = _TAG_BLOCK.sub("", before).strip(_PADDING)
    suffix = after.strip(_PADDING).rpartition(",")[2]
    return time or stamp or prefix or suffix or None, group
