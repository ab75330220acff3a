"""A backup, restored into a fresh install, opens whole. The commands are those of the docs."""

import json
import re
import shlex
import uuid
from dataclasses import dataclass

import pytest

from tests.cluster import releases
from tests.cluster.installing import NAMESPACE
from tests.cluster.providers.host import REPOSITORY
from tests.cluster.test_loading import POSITIONS, positions_seen
from tests.cluster.waiting import eventually
from tests.support import saving
from tests.support.model import call, say
from tests.support.talking import Run, Talk, as_json

pytestmark = pytest.mark.cluster

NAME = "mothership-restored"
POSTGRESQL_NAME = "mothership-restored-pg"
# The quota keeps its sandbox starting.
TOO_LARGE = {"resources": {"memory": "9999Gi"}, "timeouts": {"startSeconds": 600}}
# The server's own programs are of its version, and reach it on any kind of cluster.
POSTGRESQL_PROGRAMS = "".join(
    f'{program}() {{ kubectl -n {NAMESPACE} exec -i deployment/postgresql -- {program} "$@"; }}\n'
    for program in ("pg_dump", "pg_restore")
)
SQUARE = [[-80.1, 5.9], [-79.9, 5.9], [-79.9, 6.1], [-80.1, 6.1], [-80.1, 5.9]]
AREA = {"name": "Bahía", "geometry": {"type": "Polygon", "coordinates": [SQUARE]}}


@pytest.fixture
def follow(cluster, tmp_path):
    """Runs the commands under a heading."""

    def follow(heading, database=""):
        page = (REPOSITORY / "docs/operators/backup.md").read_text()
        commands = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
        variables = f"NAMESPACE={NAMESPACE} NAME={NAME} DATABASE_URL={database}"
        script = f"cd {shlex.quote(str(tmp_path))}; {variables}\n{POSTGRESQL_PROGRAMS}{commands}"
        done = cluster.run("bash", "-euc", script)
        assert done.returncode == 0, done.stderr

    return follow


@dataclass(frozen=True)
class Saved:
    """What a user could read of a finished conversation."""

    id: str
    events: list
    attachment: bytes
    traces: list
    usage: list
    facts: list

    @classmethod
    async def read(cls, client, id):
        events = [as_json(entry) for entry in await client.events(id)]
        (about,) = (each["value"] for each in events if each.get("name") == "attachment")
        attachment = await client.read_attachment(id, about["id"])
        traces, usage = await client.runs(id), await client.usage(id)
        return cls(id, events, attachment, traces, usage, await client.facts())


async def fill(model, finished, running, waiting):
    work = "head -c 300000 /dev/urandom >año.bin; agent attach año.bin; agent remember Likes Ñ."
    run = await finished.ask(await model.script(call("shell", command=work), say("Cormorán.")))
    assert run.outcome == "success"
    await finished.client.accept_fact((await finished.client.facts())[0].id)
    assert (await saving.saved(finished)).files_kept_until
    await running.begin("sleep 100")
    await waiting.chat.send("!echo twice")
    await waiting.until("RUN_STARTED")
    saved = await Saved.read(finished.client, finished.id)
    assert (len(saved.attachment), len(saved.traces), len(saved.facts)) == (300_000, 1, 1)
    assert saved.usage[0].output_tokens > 0
    return saved


async def check(model, restored, user, saved, *interrupted):
    async with restored.client(user) as client, restored.client() as stranger:
        assert await Saved.read(client, saved.id) == saved
        assert await stranger.conversations() == []

        async def all_closed():
            return [each.sandbox for each in await client.conversations()] == ["closed"] * 3

        await eventually(all_closed)
        for id in interrupted:
            entries = await client.events(id)
            run = Run([as_json(entry) for entry in entries])
            assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))
            assert (run.types.count("RUN_STARTED"), run.types[-1]) == (1, "RUN_ERROR")
            assert run.outcome == "sandbox_closed"

        # A backup has no workspaces, or files that were closed since would come back.
        assert (await client.get(saved.id)).files_kept_until is None
        assert await client.files(saved.id) == []
        async with client.chat(saved.id) as chat:
            marker = await model.script(say("Still here."))
            talk = Talk(client, saved.id, chat)
            assert (await talk.ask(marker)).text == "Still here."
            assert await talk.output("ls -A") == ""
        sent = json.dumps((await model.requests(marker))[-1].body, ensure_ascii=False)
        assert ("Cormorán." in sent, "Likes Ñ." in sent) == (True, True)


async def test_postgresql(system, installation, model, converse, add_profile, follow):
    user, stuck = f"ana-{uuid.uuid4().hex}", add_profile(**TOO_LARGE)
    talks = [await converse(agent, user) for agent in ("shippy", "shippy", stuck)]
    saved = await fill(model, *talks)
    follow("Back up PostgreSQL", releases.database_url())

    with releases.new_database(system) as database:
        url = releases.database_url(database)
        values = releases.small_values(system, database={"url": url})
        values["profiles"][stuck] = values["profiles"]["shippy"]
        follow("Restore PostgreSQL", url)
        with releases.installed(system, POSTGRESQL_NAME, values):
            async with releases.serving(system, installation, POSTGRESQL_NAME) as restored:
                await check(model, restored, user, saved, talks[1].id, talks[2].id)


@pytest.mark.independent
async def test_sqlite_and_the_maritime_store(system, installation, model, add_volume, follow):
    user, values = f"ana-{uuid.uuid4().hex}", releases.small_values(system, skylight={})
    shippy = values["profiles"]["shippy"]
    for _ in range(4):
        add_volume()

    values["profiles"]["stuck"] = shippy | TOO_LARGE
    with releases.installed(system, NAME, values):
        async with (
            releases.serving(system, installation, NAME) as old,
            old.talk(user) as finished,
            old.talk(user) as running,
            old.talk(user, "stuck") as waiting,
        ):
            load = f"cat >/tmp/a.csv && skylight-api load --db /data --owner user:{user} /tmp/a.csv"
            api = f"deployment/{NAME}-skylight"
            system("exec", "-i", api, "--", "sh", "-c", load, stdin=POSITIONS)
            await finished.client.upstream("shippy", "skylight/v1/areas/add", "POST", AREA)
            areas = await finished.client.upstream("shippy", "skylight/v1/areas")
            saved = await fill(model, finished, running, waiting)
            follow("Back up SQLite")
            follow("Back up the store")

    values["profiles"]["stuck"] = shippy
    with releases.installed(system, NAME, values):
        follow("Restore SQLite")
        follow("Restore the store")
        async with releases.serving(system, installation, NAME) as restored:
            await check(model, restored, user, saved, running.id, waiting.id)
            async with restored.talk(user) as talk, restored.client() as stranger:
                assert await positions_seen(talk) == [-80.0, -79.975, -79.95]
                assert await talk.client.upstream("shippy", "skylight/v1/areas") == areas
                assert AREA["name"] in str(areas)
                assert AREA["name"] not in str(
                    await stranger.upstream("shippy", "skylight/v1/areas")
                )
