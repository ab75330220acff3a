"""The terminal keeps a conversation's files, shows them, and deletes them only when asked."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

import pytest
from structlog.testing import capture_logs
from typer.testing import CliRunner

from mothership import api
from mothership.cli import app
from mothership.cli.keeping import UnsavedWarnings, describe_kept
from mothership.cli.terminal import converse
from mothership.errors import SetupError

TOO_MUCH = "!head -c 2000000 /dev/urandom > big.bin"


@pytest.fixture
async def broker(rig):
    return await rig.broker(saved_mebibytes_per_conversation=1)


@pytest.fixture
def mothership(broker):
    async def run(*words):
        options = [f"--url={broker.url}", f"--token={broker.token('ana')}"]
        with capture_logs():  # The broker is in this process, and would log to the same stream.
            return await asyncio.to_thread(CliRunner().invoke, app, [*words, *options])

    return run


async def only_conversation(broker):
    async with broker.client("ana") as client:
        (conversation,) = await client.conversations()
    return conversation


async def test_leaving_keeps_the_files_until_they_are_deleted_or_closed(broker, mothership):
    await converse(broker.client("ana"), None, None, "!echo one > a.txt; echo two > b.txt")
    left = await only_conversation(broker)
    assert left.sandbox == "closed"

    assert "files are kept until" in (await mothership("conversations")).stdout
    assert left.id in (await mothership("conversations", "--search=TWO", "--order=updated")).stdout
    assert "No conversation has" in (await mothership("conversations", "--search=three")).stderr
    listed = await mothership("files", "list", left.id)
    assert listed.stdout.split() == ["4", "a.txt", "4", "b.txt"]
    assert "kept until" in listed.stderr
    assert (await mothership("files", "get", left.id, "a.txt")).stdout == "one\n"
    assert (await only_conversation(broker)).sandbox == "closed"

    await mothership("files", "delete", left.id, "a.txt")
    unconfirmed = await mothership("close", left.id)
    assert isinstance(unconfirmed.exception, SetupError)
    assert "saved ones too" in unconfirmed.stderr
    assert await converse(broker.client("ana"), None, left.id, "!test -e b.txt -a ! -e a.txt") == 0
    assert (await only_conversation(broker)).sandbox == "ready"

    assert (await mothership("close", left.id, "--yes")).exit_code == 0
    assert (await mothership("files", "list", left.id)).output == ""


async def test_a_script_can_ask_for_its_files_to_be_deleted(broker):
    await converse(broker.client("ana"), None, None, "!echo one > a.txt", close=True)

    left = await only_conversation(broker)
    assert (left.sandbox, left.files_kept_until) == ("closed", None)


@pytest.mark.parametrize("continuing", [False, True])
async def test_files_that_the_last_run_could_not_save_are_named_before_leaving(
    broker, capsys, continuing
):
    client = broker.client("ana")
    conversation = (await client.create("shippy")).id if continuing else None

    assert await converse(client, None, conversation, TOO_MUCH) == 0

    left, said = await only_conversation(broker), capsys.readouterr().err
    assert re.search(r"1 file could not be saved.*\n +big.bin\n.* lost in \d+ min", said)
    assert f"mothership files get {left.id} PATH" in said
    assert left.sandbox == "ready"
    assert "will be lost at" in describe_kept(left)


def test_a_warning_is_given_once_for_each_change_and_a_name_stays_text():
    until = datetime.now(UTC) + timedelta(minutes=30)
    unsaved = api.Unsaved(
        code="user_full", message="No room.", count=3, paths=["a\n\x1b[2J⟦b"], until=until
    )
    warnings = UnsavedWarnings("c1")

    assert warnings.news(None) is None
    first = warnings.news(unsaved)
    assert "\n    a \ufffd[2J\ufffdb\n    and 2 more\n" in first
    assert "mothership close" in first
    assert warnings.news(unsaved.model_copy(update={"until": until + timedelta(minutes=1)})) is None
    assert warnings.news(None) == "No file is unsaved any more."
    assert "was lost" in warnings.news(unsaved.model_copy(update={"until": None}))
    assert warnings.news(None) is None
