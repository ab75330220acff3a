"""What a valid transcript is, by AG-UI's rules and the protocol's docs, without broker code."""

from ag_ui.core import Event
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.properties.drawing import shaped, texts, values

AG_UI = TypeAdapter(Event)
ENDS = ("RUN_FINISHED", "RUN_ERROR")
PARTS = {"TEXT_MESSAGE": "messageId", "TOOL_CALL": "toolCallId"}


def open_after(events, already=frozenset()):
    """The messages and calls that are open after those events, or None if one is out of order."""
    now = set(already)
    for event in events:
        family, _, step = event["type"].rpartition("_")
        if family in PARTS:
            part = family, event[PARTS[family]]
            if (part in now) == (step in ("START", "RESULT")):
                return None
            if step in ("START", "END"):
                now ^= {part}
    return now


def check(events):
    """Each run starts once, ends once with nothing open, and holds all other events."""
    run, started, since = None, set(), []
    for event in events:
        AG_UI.validate_python(event)
        assert (run is None) == (event["type"] == "RUN_STARTED"), event
        if run is None:
            assert event["runId"] not in started
            started.add(run := event["runId"])
        elif event["type"] in ENDS:
            assert open_after(since) == set()
            assert event.get("runId", run) == run
            run, since = None, []
        else:
            since.append(event)
    assert open_after(since) is not None


def check_checks(events):
    """When a run ends, the latest message with each id has had one check since its end."""
    unchecked = set()
    for event in events:
        if event["type"] == "TEXT_MESSAGE_END":
            unchecked.add(event["messageId"])
        elif event.get("name") == "check":
            unchecked.remove(event["value"]["messageId"])
        elif event["type"] in ENDS:
            assert not unchecked


part_ids = st.sampled_from("ab")
words = texts.filter(bool)
top_level = st.sampled_from(["/a", "/", "/a~1b", "/__proto__"])
patches = st.fixed_dictionaries({"op": st.just("remove"), "path": top_level}) | (
    st.fixed_dictionaries({"op": st.just("add"), "path": top_level, "value": values})
)
runtime_events = st.one_of(
    shaped("TEXT_MESSAGE_START", messageId=part_ids, role=st.just("assistant")),
    shaped("TOOL_CALL_START", toolCallId=part_ids, toolCallName=st.just("shell")),
    shaped("TEXT_MESSAGE_CONTENT", messageId=part_ids, delta=words),
    shaped("TEXT_MESSAGE_END", messageId=part_ids),
    shaped("TOOL_CALL_ARGS", toolCallId=part_ids, delta=texts),
    shaped("TOOL_CALL_END", toolCallId=part_ids),
    shaped(
        "TOOL_CALL_RESULT",
        messageId=st.just("r"),
        toolCallId=part_ids,
        content=texts,
        role=st.just("tool"),
    ),
    shaped("STATE_SNAPSHOT", snapshot=values),
    shaped("STATE_DELTA", delta=st.lists(patches, max_size=2)),
    shaped("ATTACHMENT", name=st.sampled_from(["a.png", "año"]), content=st.just("aGk=")),
    shaped("PROPOSAL", text=st.just("Prefers knots.")),
)
endings = st.sampled_from(
    [{}, {"cancelled": True}, {"failure": {"code": "model_overloaded", "message": "Busy."}}]
)


def in_order(events, already=frozenset()):
    """Those of the events that an honest runtime could send."""
    kept = []
    for event in events:
        if open_after([*kept, event], already) is not None:
            kept.append(event)
    return kept


def outline(event):
    """An event in brief. For one of a runtime's, that is what the transcript should have."""
    match event["type"]:
        case "RUN_STARTED":
            return "RUN_STARTED", event["runId"]
        case "RUN_FINISHED":
            return "end", event["outcome"]["type"]
        case "RUN_ERROR":
            return "end", event["code"]
        case "ATTACHMENT":
            return "attachment", event["name"]
        case "PROPOSAL":
            return "fact", event["text"]
        case "CUSTOM":
            return event["name"], event["value"].get("name") or event["value"]["text"]
    return event
