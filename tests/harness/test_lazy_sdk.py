"""A sandbox imports only a part of the SDK. The other tests here share a process with all of it."""

import asyncio
import importlib.metadata
import json
import subprocess
import sys

from agent_runtime import lazy_sdk
from tests.support.model import call, cut, fail, fail_midway, say
from tests.support.processes import ROOT


def test_the_installed_sdk_is_the_tested_one():
    advice = "Set TESTED_VERSION to the new version, and run the tests."
    assert importlib.metadata.version("anthropic") == lazy_sdk.TESTED_VERSION, advice


def test_another_version_of_the_sdk_is_imported_as_usual(monkeypatch):
    monkeypatch.setattr(lazy_sdk, "TESTED_VERSION", "0.0.1")
    finders = list(sys.meta_path)
    lazy_sdk.install()
    assert sys.meta_path == finders


async def test_a_part_of_the_sdk_is_enough_and_a_first_message_waits_for_no_more(model, agent_dir):
    scripts = [
        [call("read_skill", name="tides"), say("At noon.", thinking="Hm.")],
        [fail(429), fail(529), fail(500), say("Aye.")],
        [fail(401)],
        [fail_midway("At n")],
        [cut("At n")],
    ]
    messages = [await model.script(*replies) for replies in scripts]
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.harness.first_messages"),
        *(model.url.removesuffix("/model"), agent_dir, *messages),
        cwd=ROOT,
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        stdout=asyncio.subprocess.PIPE,
    )
    report = json.loads((await process.communicate())[0])

    assert report["answers"] == [
        ["At noon.", None],
        ["Aye.", None],
        ["", "model_rejected"],
        ["At n", "model_overloaded"],
        ["At n", "model_stream_cut"],
    ]
    assert report["at_start"] < 300
    assert report["in_first_message"] == []


def test_no_event_of_a_stream_has_an_emptied_type():
    """Pydantic has no schema for a plain class, and would fail."""
    program = (
        "import pydantic, agent_runtime.lazy_sdk as lazy; lazy.install()\n"
        "from anthropic.types import RawMessageStreamEvent\n"
        "pydantic.TypeAdapter(RawMessageStreamEvent).json_schema()"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, env={}, check=True)
