"""Finds broken guarantees in what users saw, what is stored and what the upstream counted."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field

from tests.support.talking import LAST_EVENTS

USER = re.compile(r"soaker-\w+")
CONVERSATION = re.compile(r"soaker-\w+\.\d+")
"""The start of a nonce, which all of one conversation's share."""


@dataclass(frozen=True)
class Sighting:
    """The uploads that a conversation was seen to have, by a download or by a command."""

    when: str
    expected: list[str]
    whole: dict[str, bool]
    """Whether each one that was there had the right contents."""


@dataclass
class Story:
    """One conversation. Each nonce starts with its user's name, and is its message's id."""

    user: str
    id: str = ""
    acknowledged: list[str] = field(default_factory=list)
    live: list[tuple[int, dict]] = field(default_factory=list)
    """The events that came over its sockets."""
    stored: list[tuple[int, dict]] = field(default_factory=list)
    sandboxes: dict[str, str] = field(default_factory=dict)
    """By nonce."""
    uploaded: list[str] = field(default_factory=list)
    """The uploads that were acknowledged since it was last closed, by nonce."""
    sightings: list[Sighting] = field(default_factory=list)
    marked: list[str] = field(default_factory=list)
    """The runs that finished since it was last closed. Each added its nonce to a file."""
    missing_marks: list[str] = field(default_factory=list)
    """Those whose nonce a later run did not find there."""
    sleeps: int = 0
    shown_to_another: str = ""
    trouble: str = ""

    def endings(self):
        """Returns the last events of each run, by nonce. There should be one."""
        found, nonce = {}, None
        for _, event in self.stored:
            if event["type"] == "RUN_STARTED":
                nonce = event["runId"]
                found[nonce] = []
            elif event["type"] in LAST_EVENTS:
                found.setdefault(nonce, []).append(event)
        return found


def judge(stories, executions, killed, left):
    """Returns the cases of each fault. `executions` has the user of each execution, by nonce."""
    faults = {
        "conversations that could not be held": [s.trouble for s in stories if s.trouble],
        "acknowledged messages lost": [],
        "messages stored or run twice": [],
        "runs unfinished, though their pod lived": [],
        "gaps or repeats in events": [s.id for s in stories if not _is_unbroken(s)],
        "leaks across users": [leak for s in stories for leak in _leaks(s, executions)],
        "leaks across conversations": [s.id for s in stories if len(_conversations_in(s)) > 1],
        "acknowledged uploads lost": [case for s in stories for case in _lost_uploads(s)],
        "files that outlived a close or strayed": [case for s in stories for case in _strays(s)],
        "writes lost, though their pod lived": [
            mark for s in stories for mark in s.missing_marks if s.sandboxes.get(mark) not in killed
        ],
        "objects or bytes left behind": left,
    }
    for story in stories:
        starts = Counter(e["runId"] for _, e in story.stored if e["type"] == "RUN_STARTED")
        for nonce in story.acknowledged:
            ends, runs = story.endings().get(nonce, []), len(executions.get(nonce, []))
            finished = [end["type"] for end in ends] == ["RUN_FINISHED"]
            if not starts[nonce] or (finished and not runs):
                faults["acknowledged messages lost"].append(nonce)
            if starts[nonce] > 1 or runs > 1:
                faults["messages stored or run twice"].append(nonce)
            if not finished and not (len(ends) == 1 and story.sandboxes.get(nonce) in killed):
                where = story.sandboxes.get(nonce)
                faults["runs unfinished, though their pod lived"].append(f"{where}: {ends}")
    return faults


def _is_unbroken(story):
    numbers = [seq for seq, _ in story.stored]
    return numbers == list(range(1, len(numbers) + 1)) and story.live == story.stored


def _lost_uploads(story):
    return [
        f"{nonce} {seen.when}"
        for seen in story.sightings
        for nonce in seen.expected
        if not seen.whole.get(nonce)
    ]


def _strays(story):
    return [
        f"{name} {seen.when}, in {story.id}"
        for seen in story.sightings
        for name in seen.whole
        if name not in seen.expected
    ]


def _conversations_in(story):
    return set(CONVERSATION.findall(json.dumps(story.live + story.stored)))


def _leaks(story, executions):
    callers = {user for nonce in story.acknowledged for user in executions.get(nonce, [])}
    named = set(USER.findall(json.dumps(story.live + story.stored)))
    strangers = [*sorted((callers | named) - {story.user}), story.shown_to_another]
    return [f"{story.id}: {each}" for each in strangers if each]
