"""Embedded mode's sandboxes end with its process, and their files are there at its next start."""

import asyncio

import pytest

from tests.support import processes
from tests.support.saving import saved
from tests.support.talking import Talk, eventually

pytestmark = pytest.mark.slow


async def test_files_outlive_a_stop_in_the_middle_of_a_run_and_a_kill(tmp_path):
    agent = processes.copy_shippy(tmp_path / "agent", upstreams=[])
    with processes.embedded(agent=agent, home=tmp_path) as instance:
        async with instance.client("ana") as client:
            id = (await client.create("shippy")).id
            async with client.chat(id) as chat:
                await Talk(client, id, chat).begin("echo partial > a; touch written; sleep 600")

            async def has_written():
                return len(await client.files(id)) == 2

            await eventually(has_written)
            assert (await client.get(id)).files_kept_until is None

    with processes.embedded(agent=agent, home=tmp_path) as instance:
        async with instance.client("ana") as client:

            async def run_has_ended():
                return (await client.get(id)).open_run is None

            await eventually(run_has_ended)
            async with client.chat(id) as chat:
                talk = Talk(client, id, chat)
                assert await talk.output("cat a; rm written") == "partial\n"
                await saved(talk)
            await client.write_file(id, "b", b"acknowledged")
            instance.process.kill()
            await asyncio.to_thread(instance.process.wait)

    with processes.embedded(agent=agent, home=tmp_path) as instance:
        async with instance.client("ana") as client:
            assert [file.path for file in await client.files(id)] == ["a", "b"]
            assert await client.read_file(id, "b") == b"acknowledged"
            assert (await client.get(id)).unsaved is None
