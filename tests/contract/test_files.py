import hashlib
import random

import pytest

from agent_runtime.protocol import FILES_PER_PAGE, MAX_FILE_BYTES
from mothership.errors import Refused


@pytest.mark.also_as_root
async def test_files_go_in_and_out_byte_for_byte(talk):
    content = random.Random(1).randbytes(3_000_000)
    path = "in/año 2026 #1?.bin"

    assert (await talk.client.write_file(talk.id, path, content)).size == len(content)
    await talk.client.write_file(talk.id, "empty", b"")

    digest = await talk.output("cp in/* copy; sha256sum < copy")
    assert digest.split()[0] == hashlib.sha256(content).hexdigest()
    assert await talk.client.read_file(talk.id, "copy") == content
    assert await talk.client.read_file(talk.id, "empty") == b""
    listed = {file.path: file.size for file in await talk.client.files(talk.id)}
    assert listed == {"copy": len(content), "empty": 0, path: len(content)}


async def test_a_long_listing_comes_in_pages_and_skips_what_is_no_file(talk):
    count = FILES_PER_PAGE + 20
    await talk.output(f"touch $(seq -w {count}) $'\\xff'; mkfifo pipe; ln -s /etc link")
    await talk.output("touch $'a\\nb'; mkdir -p $(printf 'd/%.0s' $(seq 1100))")
    paths = [file.path for file in await talk.client.files(talk.id)]
    assert paths == [f"{number:03}" for number in range(1, count + 1)]


async def test_put_provisions_a_sandbox_and_get_does_not(talk):
    await talk.client.close(talk.id)
    assert await talk.client.files(talk.id) == []
    with pytest.raises(Refused, match="no sandbox") as refusal:
        await talk.client.read_file(talk.id, "a.txt")
    assert refusal.value.status == 404
    assert (await talk.client.get(talk.id)).sandbox == "closed"

    await talk.client.write_file(talk.id, "a.txt", b"tide")

    assert await talk.output("cat a.txt") == "tide"


@pytest.mark.also_as_root
async def test_no_path_leaves_the_workspace(installation, talk):
    await talk.output(
        "ln -s /proc/1/environ key; ln -s /tmp out; mkfifo pipe; mkdir d; touch /tmp/x"
    )
    refused = {
        "%2e%2e/tmp/x": "leaves the workspace",
        "d%2f..%2f..%2ftmp%2fx": "leaves the workspace",
        "%2ftmp/x": "leaves the workspace",
        "a%00b": "NUL",
        "a%0Ab": "line break",
        "a%0A": "line break",
        "new/": "names a file",
        "out/x": "symbolic link",
        "n" * 300: "too long",
    }
    only_to_read = {"key": "symbolic link", "pipe": "not a regular file", "d": "not a regular file"}
    async with installation.http(talk.client.token) as http:
        for method, paths in (("GET", refused | only_to_read), ("PUT", refused)):
            for path, cause in paths.items():
                url = f"/v1/conversations/{talk.id}/files/{path}"
                response = await http.request(method, url, content=b"overwritten")
                assert (response.status_code, response.json()["code"]) == (400, "bad_path"), path
                assert cause in response.json()["detail"]
    assert await talk.output("cat /tmp/x") == ""


async def test_a_download_can_never_run_in_a_browser(installation, talk):
    await talk.client.write_file(talk.id, "page.html", b"<script>alert(1)</script>")
    async with installation.http(talk.client.token) as http:
        headers = (await http.get(f"/v1/conversations/{talk.id}/files/page.html")).headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"].startswith("attachment")
    assert headers["x-content-type-options"] == "nosniff"


async def test_a_file_over_the_limit_is_refused_and_the_old_one_kept(installation, talk):
    await talk.client.write_file(talk.id, "a.bin", b"old")

    async def unannounced():
        for _ in range((MAX_FILE_BYTES >> 20) + 1):
            yield bytes(1 << 20)

    async with installation.http(talk.client.token) as http:
        response = await http.put(f"/v1/conversations/{talk.id}/files/a.bin", content=unannounced())
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
    assert "100 MiB" in response.json()["detail"]
    assert await talk.output("cat a.bin; ls -A") == "olda.bin\n"

    await talk.output(f"truncate --size={MAX_FILE_BYTES + 1} big")
    with pytest.raises(Refused, match="100 MiB"):
        await talk.client.read_file(talk.id, "big")


async def test_a_put_replaces_a_file_unless_it_is_told_not_to(talk):
    await talk.client.write_file(talk.id, "a.txt", b"first", replace=False)
    with pytest.raises(Refused) as refusal:
        await talk.client.write_file(talk.id, "a.txt", b"second", replace=False)

    assert (refusal.value.status, refusal.value.code) == (412, "file_exists")
    assert await talk.output("ls -A; cat a.txt") == "a.txt\nfirst"
    await talk.client.write_file(talk.id, "a.txt", b"third")
    assert await talk.client.read_file(talk.id, "a.txt") == b"third"
