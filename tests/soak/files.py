"""Uploads files to a conversation, and records which files it is then seen to have."""

import hashlib
import re

from tests.soak.judging import Sighting
from tests.soak.retrying import persistently

FOLDER = "uploads"
SHOW = f"sha256sum {FOLDER}/*"
SHOWN = re.compile(rf"([0-9a-f]{{64}})  {FOLDER}/(\S+)")
# An upload or a download also fails if its pod is killed under it.
LOST_POD = "no_sandbox", "sandbox_failed", "restore_failed"


def content(nonce):
    """Returns up to 400 kB that no other upload has, so that some uploads take several frames."""
    size = int.from_bytes(hashlib.sha256(nonce.encode()).digest()[:4]) % 400_000
    return nonce.encode() + hashlib.shake_128(nonce.encode()).digest(size)


async def upload(story, client, nonce):
    path = f"{FOLDER}/{nonce}"
    await persistently(lambda: client.write_file(story.id, path, content(nonce)), *LOST_POD)
    story.uploaded.append(nonce)


async def download_all(story, client, when):
    async def digests():
        paths = [file.path for file in await client.files(story.id)]
        return {
            path.removeprefix(f"{FOLDER}/"): _digest(await client.read_file(story.id, path))
            for path in paths
            if path.startswith(f"{FOLDER}/")
        }

    _record(story, when, await persistently(digests, *LOST_POD))


def record_output(story, nonce, output):
    """Records what `SHOW` printed in a run."""
    _record(story, f"in {nonce}", {name: digest for digest, name in SHOWN.findall(output)})


def _record(story, when, digests):
    whole = {name: digest == _digest(content(name)) for name, digest in digests.items()}
    story.sightings.append(Sighting(when, list(story.uploaded), whole))


def _digest(data):
    return hashlib.sha256(data).hexdigest()
