import signal
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from mothership.broker import provisioning, run_policy
from mothership.errors import Unavailable
from mothership.sandboxes import Binding, new_name
from tests.support.rig import NO_POOL, QUICK_SWEEP, signal_sandbox
from tests.support.talking import eventually

# For the tests of a sandbox that cannot be created. With a warm one at hand, none would be.
cold_start = pytest.mark.parametrize("profile", [NO_POOL])


async def unavailable(*_):
    raise Unavailable("The cluster is unavailable.")


async def gone(rig, name):
    async def is_gone():
        return await rig.sandboxes.get(name) is None

    await eventually(is_gone)


@pytest.mark.parametrize("profile", [{"timeouts": {"idleSeconds": 4}}])
@pytest.mark.slow
async def test_an_idle_sandbox_expires_and_the_next_message_gets_a_fresh_one(rig):
    async with (await rig.broker(**QUICK_SWEEP)).talk() as talk:
        await talk.command("touch old /tmp/old")
        name = await rig.sandbox_of(talk)
        assert (await talk.reaches("closed")).detail == "The sandbox expired."
        await gone(rig, name)
        assert await talk.output("find . /tmp -name old") == "./old\n"


async def test_activity_extends_a_sandbox_but_not_past_its_lifetime(rig):
    async with (await rig.broker()).talk() as talk:
        name = await rig.sandbox_of(talk)
        now = datetime.now(UTC)
        claimed_at = now - timedelta(hours=8) + timedelta(minutes=10)
        rig.alter(name, claimed_at=claimed_at, expires_at=now + timedelta(minutes=1))

        await talk.command("true")

        assert (await rig.sandboxes.get(name)).expires_at == now + timedelta(minutes=10)
        await rig.sandboxes.extend(name, now + timedelta(minutes=2))
        assert (await rig.sandboxes.get(name)).expires_at == now + timedelta(minutes=10)


async def test_a_sandbox_lost_since_the_last_sweep_costs_no_message(rig):
    async with (await rig.broker(sweep_seconds=3600)).talk() as talk:
        await rig.sandboxes.delete(await rig.sandbox_of(talk))
        assert await talk.output("echo fresh") == "fresh\n"


async def test_a_run_whose_runtime_dies_fails_and_is_not_run_again(rig):
    async with (await rig.broker()).talk() as talk:
        await talk.begin("touch ran; sleep 600")
        signal_sandbox(await rig.sandbox_of(talk), signal.SIGKILL)

        run = await talk.finish()

        assert run.outcome == "sandbox_failed"
        assert "RuntimeExited" in run.last["message"]
        assert await talk.output("ls") == ""


async def test_the_sweep_deletes_a_sandbox_that_no_row_names(rig):
    async with (await rig.broker(**QUICK_SWEEP)).talk() as talk:
        own, stray = await rig.sandbox_of(talk), new_name()
        await rig.sandboxes.create(stray, Binding("shippy", "someone", talk.id))
        await gone(rig, stray)
        assert await rig.sandboxes.get(own) is not None


async def test_a_stale_listing_is_checked_before_a_sandbox_is_given_up(rig, monkeypatch):
    sweeps = []

    def nothing():
        sweeps.append(1)
        return []

    async def swept_twice():
        return len(sweeps) > 2

    async with (await rig.broker(**QUICK_SWEEP)).talk() as talk:
        await talk.command("touch kept")
        monkeypatch.setattr(rig.sandboxes, "all_seen", nothing)
        await eventually(swept_twice)
        assert await talk.output("ls") == "kept\n"


@cold_start
async def test_a_message_is_acknowledged_while_sandboxes_cannot_be_made(rig, monkeypatch):
    monkeypatch.setattr(provisioning, "RETRY_SECONDS", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(rig.sandboxes, "create", unavailable)
        talk = await rig.stack.enter_async_context((await rig.broker()).talk())
        await talk.chat.send("!echo at last")
        await talk.until("RUN_STARTED")

        async def says_why():
            return (await talk.client.get(talk.id)).detail == "The cluster is unavailable."

        await eventually(says_why)
    assert (await talk.finish()).results == [{"exit_code": 0, "output": "at last\n"}]


@pytest.mark.parametrize("profile", [{"directCommands": False}])
async def test_a_profile_can_switch_commands_off(rig):
    async with (await rig.broker()).talk() as talk:
        run = await talk.ask("!touch ran")
        assert (run.types, run.outcome) == (["RUN_STARTED", "RUN_ERROR"], "commands_off")
        assert await talk.client.files(talk.id) == []


async def test_without_a_model_it_says_so_and_commands_still_work(rig):
    async with (await rig.broker(model_url=None, model_key=None)).talk() as talk:
        run = await talk.ask("Hello?")
        assert run.outcome == "no_model"
        assert "MOTHERSHIP_MODEL_KEY" in run.last["message"]
        assert await talk.output("echo fine") == "fine\n"
        assert not (await talk.client.config()).model_set


@pytest.mark.parametrize("profile", [{"timeouts": {"commandSeconds": 1}}])
async def test_a_command_is_stopped_at_its_limit_with_its_output_so_far(rig):
    async with (await rig.broker()).talk() as talk:
        assert await talk.command("echo so far; sleep 600") == {
            "exit_code": 124,
            "output": "so far\n\n[stopped after the limit of 1 seconds]",
        }


@pytest.mark.parametrize("profile", [{"timeouts": {"runSeconds": 1}}])
async def test_a_run_is_stopped_at_its_limit(rig):
    async with (await rig.broker()).talk() as talk:
        assert (await talk.ask("!sleep 600")).outcome == "time_limit"


async def test_an_upload_extends_a_sandbox_and_a_download_does_not(rig):
    async with (await rig.broker()).talk() as talk:
        name, soon = await rig.sandbox_of(talk), datetime.now(UTC) + timedelta(minutes=1)
        rig.alter(name, expires_at=soon)
        await talk.client.files(talk.id)
        assert (await rig.sandboxes.get(name)).expires_at == soon
        await talk.client.write_file(talk.id, "a", b"")
        assert (await rig.sandboxes.get(name)).expires_at > soon + timedelta(minutes=28)


@cold_start
async def test_a_run_ends_even_if_its_sandbox_can_never_be_made(rig, monkeypatch):
    monkeypatch.setattr(provisioning, "GIVE_UP_SECONDS", 0.5)
    monkeypatch.setattr(rig.sandboxes, "create", unavailable)
    async with (await rig.broker()).talk() as talk:
        run = await talk.ask("!true")
    assert run.last["message"] == "The sandbox failed. Unavailable: The cluster is unavailable."


@cold_start
async def test_a_run_ends_even_if_its_sandbox_stays_pending(rig, monkeypatch):
    get = rig.sandboxes.get

    async def stuck(name):
        long_ago = datetime.now(UTC) - timedelta(hours=1)
        return replace(await get(name), phase="Pending", claimed_at=long_ago)

    monkeypatch.setattr(rig.sandboxes, "get", stuck)
    async with (await rig.broker(sweep_seconds=3600)).talk() as talk:
        await talk.reaches("failed")
        assert "StartTimeout" in (await talk.ask("!true")).last["message"]


async def test_a_run_ends_even_if_its_runtime_never_answers(rig, monkeypatch, tmp_path):
    monkeypatch.setattr(run_policy, "UNREACHABLE_SECONDS", 0.1)
    async with (await rig.broker()).talk() as talk:
        rig.alter(await rig.sandbox_of(talk), address=str(tmp_path / "nothing"))
        assert "does not answer" in (await talk.ask("!true")).last["message"]
        assert await talk.output("echo fresh") == "fresh\n"


async def test_a_run_ends_even_if_the_cluster_never_returns(rig, monkeypatch):
    monkeypatch.setattr(run_policy, "OUTAGE_SECONDS", 0.1)
    async with (await rig.broker()).talk() as talk:
        await talk.reaches("ready")
        monkeypatch.setattr(rig.sandboxes, "get", unavailable)
        assert (await talk.ask("!true")).outcome == "success"  # On what was last seen.

        monkeypatch.setattr(rig.sandboxes, "seen", lambda _: None)
        assert "The cluster is unavailable." in (await talk.ask("!true")).last["message"]
