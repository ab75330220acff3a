from playwright.async_api import expect

from tests.support.model import say
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


async def test_dropped_files_start_one_conversation_and_can_be_downloaded(chat):
    await chat.drop({"días #1.csv": "mmsi\n1\n", "notes.txt": "hello"})

    await expect(chat.page.get_by_text("In the workspace.")).to_have_count(2)
    await chat.ask("!cat notes.txt")
    await expect(chat.output).to_have_text("hello")
    await chat.button("Files").click()
    await expect(chat.dialog).to_contain_text("Your files are kept until")
    assert await chat.download("Download días #1.csv") == ("días #1.csv", b"mmsi\n1\n")
    async with chat.client() as client:
        assert len(await client.conversations()) == 1


async def test_the_button_uploads_too_and_a_refusal_names_its_cause(chat):
    await chat.drop({"huge.bin": 100 * 2**20 + 1})
    await chat.sees("a file can be 100 MiB at most")
    async with chat.client() as client:
        assert await client.conversations() == []

        async with chat.page.expect_file_chooser() as asked:
            await chat.button("Upload files").click()
        chosen = {"name": "area.json", "mimeType": "application/json", "buffer": b"{}"}
        await (await asked.value).set_files(chosen)

        await chat.sees("In the workspace.")
        assert await client.read_file(chat.id, "area.json") == b"{}"


async def test_attachments_outlast_a_close_and_other_files_do_not(chat):
    await chat.ask(
        f"!echo {PIXEL} | base64 -d > plot.png; echo Noted > notes.txt;"
        """ { echo name,n; echo '"Sol, II",0'; seq -f 'Boat,%g' 30; } > boats.csv;"""
        " for file in plot.png notes.txt boats.csv; do agent attach $file; done"
    )

    await chat.close_sandbox()
    await chat.page.reload()

    await chat.sees("Its files are gone")
    await expect(chat.page.get_by_role("img", name="plot.png")).to_have_js_property(
        "naturalWidth", 1
    )
    await expect(chat.page.get_by_role("group", name="notes.txt")).to_have_text("Noted")
    table = chat.page.get_by_role("figure", name="boats.csv")
    await expect(table.get_by_role("cell").first).to_have_text("Sol, II")
    await expect(table.get_by_role("row")).to_have_count(32)
    await expect(table).to_contain_text("31 rows")
    _, content = await chat.download("Download boats.csv")
    assert content.endswith(b"Boat,30\n")
    await chat.button("Files").click()
    await chat.sees("The workspace has no files")


async def test_the_report_downloads_in_the_pages_language(chat):
    await chat.answered_with(say("Several vessels."))

    name, english = await chat.download("Download report")
    await chat.page.get_by_label("Language").select_option("es")
    _, spanish = await chat.download("Descargar informe")

    assert name.endswith(".html")
    assert b"Several vessels." in english
    assert (b'lang="en"' in english, b'lang="es"' in spanish) == (True, True)


async def test_an_upload_asks_before_it_replaces_a_file(chat):
    await chat.ask("!echo old | tee a.txt b.txt")

    await chat.drop({"a.txt": "new", "b.txt": "new", "c.txt": "new"})

    await expect(chat.dialog).to_contain_text("already has “a.txt”")
    await chat.sees("In the workspace.")
    await chat.button("Replace").dblclick(delay=100)
    await expect(chat.dialog).to_contain_text("already has “b.txt”")
    await chat.confirm("Cancel")
    await chat.sees("the file of this name was kept")
    await expect(chat.page.get_by_text("In the workspace.")).to_have_count(2)
    async with chat.client() as client:
        contents = [await client.read_file(chat.id, f"{name}.txt") for name in "abc"]
    assert contents == [b"new", b"old\n", b"new"]


async def test_a_file_that_appears_during_an_upload_is_not_replaced_either(chat):
    async def write_first(route):
        async with chat.client() as client:
            await client.write_file(chat.id, "a.txt", b"the agent's")
        await route.continue_()

    await chat.ask("!true")
    await chat.page.route("**/files/a.txt", write_first)
    await chat.drop({"a.txt": "mine"})
    await chat.confirm("Cancel")
    await chat.page.get_by_label("Language").select_option("es")

    await chat.sees("se conservó el archivo existente")
    async with chat.client() as client:
        assert await client.read_file(chat.id, "a.txt") == b"the agent's"


async def test_an_upload_that_a_proxy_cuts_says_so(chat):
    await chat.page.route("**/files/reset", lambda route: route.abort("connectionreset"))
    await chat.page.route("**/files/late", lambda route: route.fulfill(status=504, body="Timeout"))

    await chat.drop({"reset": "a", "late": "b"})

    await expect(chat.page.get_by_text("a proxy may limit how long")).to_have_count(2)


async def test_an_open_list_follows_a_delete_and_changes_from_elsewhere(chat):
    await chat.page.clock.install()
    await chat.ask("!mkdir data; touch data/a.txt b.txt c.txt")
    await chat.put_to_sleep()
    rows = chat.page.get_by_role("list", name="Workspace files").get_by_role("listitem")
    await chat.page.route("**/files", lambda route: route.abort(), times=1)
    await chat.button("Files").click()
    await chat.button("Try again").press("Enter")
    await expect(rows).to_have_count(3)
    await expect(chat.dialog.locator(":focus")).to_have_count(1)

    await chat.button("Delete data/a.txt").click()
    await chat.dialog.get_by_role("button", name="Delete", exact=True).click()

    await expect(rows).to_have_count(2)
    await expect(chat.dialog.locator(":focus")).to_have_count(1)
    async with chat.client() as client:
        assert [file.path for file in await client.files(chat.id)] == ["b.txt", "c.txt"]
        await client.delete_file(chat.id, "c.txt")
        await chat.page.clock.fast_forward(5000)
        await expect(rows.locator("p")).to_have_text(["b.txt"])
        await client.close(chat.id)
    await chat.sees("The workspace has no files")
