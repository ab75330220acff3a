"""Each figure of the soak can be other than zero."""

from dataclasses import replace

import pytest

from tests.soak.judging import Sighting, Story, judge

NONCE = "soaker-a.1.0"
START, END = {"type": "RUN_STARTED", "runId": NONCE}, {"type": "RUN_FINISHED"}
ERROR = {"type": "RUN_ERROR"}


def story(*events, **changes):
    numbered = list(enumerate(events, start=1))
    return replace(Story("soaker-a", "c", [NONCE], numbered, numbered, {NONCE: "pod"}), **changes)


def seen(expected, whole):
    return story(START, END, sightings=[Sighting("at the end", expected, whole)])


@pytest.mark.parametrize(
    ("told", "callers", "killed", "figure"),
    [
        (story(START, END), ["soaker-a"], [], None),
        (story(START, ERROR), [], ["pod"], None),
        (story(START, END), [], [], "lost"),
        (story(ERROR), [], ["pod"], "lost"),
        (story(START, END), ["soaker-a"] * 2, [], "twice"),
        (story(START, END, START, END), ["soaker-a"], [], "twice"),
        (story(START, ERROR), [], ["another"], "unfinished"),
        (story(START), [], ["pod"], "unfinished"),
        (story(START, END, END), ["soaker-a"], [], "unfinished"),
        (story(START, END, live=[(1, START), (1, START), (2, END)]), ["soaker-a"], [], "repeats"),
        (story(START, END), ["soaker-b"], [], "leaks"),
        (story(START, END | {"result": "soaker-b.2.0"}), ["soaker-a"], [], "leaks"),
        (story(START, END, shown_to_another="[]"), ["soaker-a"], [], "leaks"),
        (story(START, END, trouble="TimeoutError"), ["soaker-a"], [], "could not be held"),
        (story(START, END | {"result": "soaker-a.2.0"}), ["soaker-a"], [], "across conversations"),
        (seen([NONCE], {NONCE: True}), ["soaker-a"], [], None),
        (seen([NONCE], {}), ["soaker-a"], ["pod"], "uploads lost"),
        (seen([NONCE], {NONCE: False}), ["soaker-a"], ["pod"], "uploads lost"),
        (seen([], {NONCE: True}), ["soaker-a"], [], "outlived a close"),
        (story(START, END, missing_marks=[NONCE]), ["soaker-a"], [], "writes lost"),
        (story(START, END, missing_marks=[NONCE]), ["soaker-a"], ["pod"], None),
    ],
)
def test_a_fault_shows_in_its_figure(told, callers, killed, figure):
    faults = judge([told], {NONCE: callers}, killed, left=[])
    broken = [name for name, cases in faults.items() if cases]
    assert any(figure in name for name in broken) if figure else broken == []
