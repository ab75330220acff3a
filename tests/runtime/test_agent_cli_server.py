import json

import pytest

from agent_runtime import protocol
from agent_runtime.agent_cli_server import AgentCliServer, RequestRefused

DOUBLING = [{"op": "copy", "from": "", "path": f"/copy{n}"} for n in range(100)]
DEEP = json.loads("[" * 70 + "]" * 70)


def ask(agent_cli, **request):
    return agent_cli.answer(json.dumps(request).encode())


def running(agent_cli, events, **fields):
    return agent_cli.during(protocol.Run(number=1, id="1", text="", **fields), events.append)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"big": "x" * 300_000}, "256 KiB"),
        (DOUBLING, "256 KiB"),
        ({"deep": DEEP}, "nested 64 deep"),
        ({"zoom": float("nan")}, "cannot be the state"),
        ([{"op": "replace", "path": "", "value": 1}], "stay an object"),
        ([{"op": "add", "path": "/b", "value": 1}, {"op": "remove", "path": "/c"}], "not apply"),
        ([{"op": "fly"}], "not apply"),
        ([{"op": "add", "path": "/a/b/c", "value": 1}], "not apply"),
        ("zoom", "patch"),
    ],
)
def test_a_bad_patch_is_refused_and_changes_nothing(patch, cause):
    agent_cli, events = AgentCliServer(), []
    with running(agent_cli, events, state={"a": 1}):
        with pytest.raises(RequestRefused, match=cause):
            ask(agent_cli, type="patch", patch=patch)

        assert (ask(agent_cli, type="get", pointer=""), events) == ({"a": 1}, [])


def test_a_missing_part_names_those_that_there_are():
    with running(agent_cli := AgentCliServer(), [], state={"view": 1}):
        with pytest.raises(RequestRefused, match=r"nothing at '/drawn'\. It has: /view"):
            ask(agent_cli, type="get", pointer="/drawn")


def test_one_message_cannot_change_the_state_without_end():
    with running(agent_cli := AgentCliServer(), events := []):
        with pytest.raises(RequestRefused, match="too often"):
            for n in range(30):
                ask(agent_cli, type="patch", patch={"big": f"{n}" + "x" * 200_000})
    assert len(events) == 21


def test_a_command_left_in_the_background_shows_nothing_between_messages():
    with running(agent_cli := AgentCliServer(), []):
        pass
    with pytest.raises(RequestRefused, match="No message is being answered"):
        ask(agent_cli, type="patch", patch={"a": 1})


@pytest.mark.parametrize("name", ["", "a/b.png", "a\\b", "a\nb", "exe.\u202egnp", "x" * 201])
def test_an_attachments_name_is_a_plain_file_name(name):
    with running(agent_cli := AgentCliServer(), [], attachment_room=1 << 20):
        with pytest.raises(RequestRefused, match="name"):
            ask(agent_cli, type="ATTACHMENT", name=name, content="")


@pytest.mark.parametrize(
    "text",
    ["", "x" * 301, "a\nb", "a\u200bb", "\u202eabc", "a\U000e0041", "a\ufe0f", "a\u3164", "a\x1b"],
    ids=ascii,
)
def test_a_fact_that_the_user_could_not_see_whole_is_refused(text):
    with running(agent_cli := AgentCliServer(), events := [], proposal_room=1):
        with pytest.raises(RequestRefused, match="1 to 300 characters, and none that is invisible"):
            ask(agent_cli, type="remember", text=text)
    assert events == []


def test_facts_are_proposed_while_there_is_room_and_a_known_one_takes_none():
    with running(agent_cli := AgentCliServer(), events := [], facts=["Known."], proposal_room=1):
        assert ask(agent_cli, type="remember", text="Known.")["status"] == "already remembered"
        assert "until the user accepts" in ask(agent_cli, type="remember", text="Año 潮")["status"]
        with pytest.raises(RequestRefused, match="accept or decline some first"):
            ask(agent_cli, type="remember", text="More.")
    assert events == [protocol.Proposal(text="Año 潮")]
