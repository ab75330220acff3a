"""A real S3 server, SeaweedFS, on loopback. Run as a program, this only installs it."""

import contextlib
import json
import os
import socket
import subprocess
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import httpx
import obstore
from obstore.exceptions import BaseError
from obstore.store import S3Store

from mothership.settings import BucketSettings
from tests.cluster.providers.tools import SEAWEEDFS
from tests.support.postgresql import own_folder

BUCKET, KEY_ID, SECRET = "mothership", "test-key", "test-secret"
IDENTITY = {
    "name": "broker",
    "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
    "actions": [f"{action}:{BUCKET}" for action in ("Read", "Write", "List")],
}
OPTIONS = (
    *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
    *("-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=100"),
    *("-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
)
PARTS = "master", "volume", "filer", "s3"
START_SECONDS = 120


@dataclass(frozen=True)
class Folder:
    """A part of the bucket that one test has to itself."""

    endpoint: str
    prefix: str

    def settings(self, **changes):
        given = {
            "bucket_url": f"s3://{BUCKET}/{self.prefix}",
            "bucket_endpoint": self.endpoint,
            "bucket_region": "us-east-1",
            "bucket_key_id": KEY_ID,
            "bucket_secret": SECRET,
        }
        return BucketSettings(**given | changes)

    def client(self):
        return S3Store(
            BUCKET,
            prefix=self.prefix,
            aws_endpoint_url_s3=self.endpoint,
            access_key_id=KEY_ID,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def sizes(self):
        """The size of each object, by its name."""
        return {each["path"]: each["size"] for each in obstore.list(self.client()).collect()}


@contextlib.contextmanager
def server():
    """Yields a function that returns a new `Folder`."""
    SEAWEEDFS.install()
    parts = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
    ports = dict(zip(parts, _free_ports(len(parts)), strict=True))
    with own_folder() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [IDENTITY]}))
        command = [
            *(SEAWEEDFS.program_path(), f"-logdir={folder}", "server", f"-dir={folder}", *OPTIONS),
            *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        options = {"cwd": folder, "env": {"HOME": folder}, "stdout": log, "stderr": log}
        with subprocess.Popen(command, **options) as process:
            try:
                endpoint = f"http://127.0.0.1:{ports['s3.port']}"
                deadline = time.monotonic() + START_SECONDS
                while not _has_bucket(ports["filer.port"], endpoint):
                    is_starting = process.poll() is None and time.monotonic() < deadline
                    assert is_starting, Path(log.name).read_text()[-4000:]
                    time.sleep(0.1)
                yield lambda: Folder(endpoint, f"tests/{uuid.uuid4().hex}")
            finally:
                process.kill()
                for part in PARTS:  # No option moves these into its folder.
                    name = f"seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock"
                    Path("/tmp", name).unlink(missing_ok=True)


def _has_bucket(filer_port, endpoint):
    """Makes the bucket, which to the filer is a folder, and tries to write to it."""
    try:
        socket.create_connection(("127.0.0.1", httpx.URL(endpoint).port)).close()
        httpx.post(f"http://127.0.0.1:{filer_port}/buckets/{BUCKET}/", trust_env=False)
        # A small object would not wait for a volume. This one also keeps the server from
        # deleting the tests' folder as empty while a test writes to it.
        obstore.put(Folder(endpoint, "tests").client(), "probe", os.urandom(1 << 20))
    except (OSError, httpx.HTTPError, BaseError):
        return False
    return True


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


if __name__ == "__main__":
    SEAWEEDFS.install()
