"""A real PostgreSQL server, or PgBouncer, on loopback, for the length of a block."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import asyncpg

MEMORY = "/dev/shm"
NOBODY = 65534
USER = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}  # Both servers refuse root.


@dataclass(frozen=True)
class Server:
    url: str
    start: Callable[[], None]
    crash: Callable[[], None]

    async def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        await self.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    async def execute(self, statement):
        connection = await asyncpg.connect(f"{self.url}/postgres")
        try:
            await connection.execute(statement)
        finally:
            await connection.close()


def programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    assert initdb, "PostgreSQL is not installed; `make test` installs it."
    return Path(initdb).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def own_folder():
    """In memory if there is room. A hundred databases can take half a minute to delete on disk."""
    has_room = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 4 << 30
    with tempfile.TemporaryDirectory(dir=MEMORY if has_room else None) as folder:
        if USER:
            os.chown(folder, NOBODY, NOBODY)
        yield folder


@contextlib.contextmanager
def server(standby_of=None, files=None):
    """`files` are written into its data folder, by name, before it starts."""
    with own_folder() as folder:

        def run(program, *arguments):
            command = [programs() / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **USER)

        if standby_of:
            source = f"--dbname={standby_of.url}"
            run("pg_basebackup", source, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
        else:
            plain = "--no-sync", "--encoding=UTF8", "--locale=C"
            run("initdb", "--username=test", "--auth=trust", *plain)
        for name, text in (files or {}).items():
            (path := Path(folder, "data", name)).write_text(text)
            path.chmod(0o600)
            if USER:
                os.chown(path, NOBODY, NOBODY)
        port = free_port()
        options = f"--options=-h 127.0.0.1 -p {port} -k {folder} -F"
        start = partial(run, "pg_ctl", "start", "--log=log", options)
        crash = partial(run, "pg_ctl", "stop", "--mode=immediate")
        start()
        try:
            yield Server(f"postgresql://test@127.0.0.1:{port}", start, crash)
        finally:
            crash()


@contextlib.contextmanager
def pgbouncer(behind, mode="transaction"):
    """Yields a function that turns a URL of that server into one through PgBouncer."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "PgBouncer is not installed; `make test` installs it."
    port = free_port()
    with own_folder() as folder:
        Path(folder, "users").write_text('"test" ""\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind.url.rpartition(':')[2]}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = users\npool_mode = {mode}\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([program, "--quiet", "ini"], cwd=folder, **USER) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None, "PgBouncer did not start."
                    time.sleep(0.02)
                yield lambda url: url.replace(behind.url, f"postgresql://test@127.0.0.1:{port}")
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
