"""The chat and the downloaded report show the same things, as they were written."""

import base64

import pytest
from playwright.async_api import expect

from tests.support.model import call, say
from tests.web import ledger
from tests.web.chatting import IN_BROWSER, Chat
from tests.web.ledger import ORDERS
from tests.web.mapping import PANAMA

pytestmark = IN_BROWSER

CELLS = "(table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
PAGE_FITS = "document.documentElement.scrollWidth <= innerWidth"
ON_A_PHONE = pytest.mark.parametrize(
    "browser_options", [{"viewport": {"width": 390, "height": 844}}]
)


async def open_report(chat, language="en"):
    """Show the conversation's report in a tab of its own."""
    async with chat.client() as client:
        html = await client.report(chat.id, language)
    tab = await chat.page.context.new_page()
    await tab.set_content(html.decode())
    return tab


async def attach(chat, files):
    await chat.ask("!true")
    async with chat.client() as client:
        for name, content in files.items():
            await client.write_file(chat.id, name, content)
    await chat.ask("!" + "; ".join(f"agent attach {name}" for name in files))


def figure(page, name):
    return page.locator("figure").filter(has=page.locator("table"), has_text=name)


async def cells(page, name):
    return await figure(page, name).locator("table").evaluate(CELLS)


@ON_A_PHONE
async def test_awkward_tables_are_read_alike_and_say_what_is_cut(chat):
    wide = ",".join(f"c{n}" for n in range(60)) + "\n"
    files = {
        "commas.csv": b"buque;puerto;toneladas\nAlba;Vacamonte;12,5\n",
        "excel.csv": "buque;puerto\r\nPeñón;Colón €\r\n".encode("cp1252"),
        "wide.csv": 2 * wide.encode(),
        "cell.csv": f"name,outline\nAlba,{'x' * 160_000}\n".encode(),
        "blank.csv": b"n,name\n\n" + b"".join(b"%d,Boat\r\r\n" % n for n in range(30)),
    }
    await attach(chat, files)
    report = await open_report(chat)

    for page in (report, chat.page):
        await page.bring_to_front()
        assert (await cells(page, "commas.csv"))[1] == ["Alba", "Vacamonte", "12,5"]
        assert (await cells(page, "excel.csv"))[1] == ["Peñón", "Colón €"]
        await expect(figure(page, "excel.csv")).to_contain_text("Read as Windows-1252")
        assert (await cells(page, "wide.csv"))[1] == wide.split(",")[:50]
        await expect(figure(page, "wide.csv")).to_contain_text("The first 50 of 60 columns")
        assert (await cells(page, "cell.csv"))[1] == ["Alba", "x" * 500 + "…"]
        await expect(figure(page, "cell.csv")).to_contain_text("ells are cut")
        assert (await cells(page, "blank.csv"))[1:] == [[str(n), "Boat"] for n in range(30)]
        assert await page.evaluate(PAGE_FITS)
    await expect(figure(chat.page, "blank.csv")).to_contain_text("30 rows.")

    await report.emulate_media(media="print")  # Paper cannot scroll.
    last = await report.get_by_role("cell", name="c49").bounding_box()
    assert last["x"] + last["width"] <= 390


@ON_A_PHONE
async def test_answers_files_and_output_keep_all_that_was_written(chat):
    answer = (
        "Few came.[^a]\n\n- [x] Searched\n- [ ] Checked\n\n"
        "![The plot](plot.png) [data](out.csv)\n\n"
        f"{'| Destination ' * 12}|\n{'| --- ' * 12}|\n\n[^a]: Harbour\n\n[^b]: Nobody cites me."
    )
    run = await chat.answered_with(
        call("write_file", path="a.txt", content='Say "hi"\nand go'),
        call("shell", command=r"""printf '{"knots": \033[31m1.10\033[0m}'"""),
        say(answer),
    )
    await run.get_by_text("Write file").click()
    await chat.button("Show the output").click()
    report = await open_report(chat)
    await report.emulate_media(media="print")  # Which unfolds it.

    for shown in (run, report.locator("section")):
        await shown.page.bring_to_front()
        for text in ("came.[a]", "Harbour", "Nobody cites me.", "Image not loaded: The plot"):
            await expect(shown).to_contain_text(text)
        assert await shown.locator("pre", has_text='Say "hi"').inner_text() == 'Say "hi"\nand go'
        await expect(shown.locator(".json, dd")).to_contain_text("1.10")
        ticks = await shown.get_by_role("checkbox").evaluate_all("(a) => a.map((b) => b.checked)")
        assert ticks == [True, False]
        await expect(shown.get_by_role("link")).to_have_count(0)
        assert "\x1b" not in await shown.text_content()
        assert await shown.page.evaluate(PAGE_FITS)


async def test_a_tool_that_failed_says_so_and_why(chat):
    run = await chat.answered_with(
        call("write_file", path="a.txt", content="one"),
        call("read_file", path="gone.txt"),
        call("edit_file", path="a.txt", old_text="two", new_text="three"),
        call("read_file", path="a.txt"),
        say("Done."),
    )

    await expect(run.locator("summary")).to_have_text(
        [
            "Write file a.txt",
            "Read file gone.txt Failed",
            "Edit file a.txt Failed",
            "Read file a.txt",
        ]
    )
    await expect(run.get_by_text("old_text does not occur in 'a.txt'.")).to_be_visible()
    calls = (await open_report(chat)).locator(".call")
    await expect(calls).to_contain_text(
        ["Wrote 3 bytes", "Failed: There is no file", "Failed: old_text does not occur", "1 one"]
    )


async def test_a_link_to_another_site_shows_its_whole_address_and_asks_first(chat):
    page, visits = chat.page, []
    # Another port is another site. The route answers for it, so nothing need listen there.
    address = f"http://127.0.0.1:1080/notes?q={'secret' * 40}"

    async def visit(route):
        visits.append((route.request.url, route.request.headers.get("referer")))
        await route.fulfill(body="Elsewhere")

    await page.context.route("http://127.0.0.1:1080/**", visit)
    run = await chat.answered_with(say(f"See [the source]({address})."))
    link = run.get_by_role("link", name="the source")

    await link.click(button="middle")
    await link.click(modifiers=["Control"])
    await expect(chat.dialog.get_by_role("group", name="Address")).to_have_text(address)
    await page.keyboard.press("Enter")  # Cancel has the focus.
    await expect(link).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(chat.dialog).to_be_visible()
    report = await open_report(chat)
    await expect(report.get_by_role("link")).to_have_count(0)
    await report.get_by_role("button", name=address).click()
    assert visits == []

    for asking in (report, page):
        async with page.context.expect_page() as opened:
            await asking.get_by_role("link", name="Open 127.0.0.1").click()
        await expect((await opened.value).get_by_text("Elsewhere")).to_be_visible()
    assert [each for each in visits if "favicon" not in each[0]] == [(address, None)] * 2


async def test_shippys_report_has_the_map_in_the_readers_language(page, demo_site):
    chat = await Chat.open(page, demo_site.shippy)
    await chat.ask(f"!{PANAMA}")

    for language, legend in (("en", "Apparent fishing events"), ("es", "Eventos de pesca")):
        report = await open_report(chat, language)
        picture = report.locator(".card img")
        assert await picture.evaluate("(image) => image.naturalWidth") > 0
        drawing = base64.b64decode((await picture.get_attribute("src")).partition(",")[2])
        assert legend in drawing.decode()

    # The command's own output repeats the card, in English.
    await expect(report.get_by_text("queried_at")).to_be_hidden()
    await report.get_by_text("Resultado", exact=True).click()
    await expect(report.get_by_text("queried_at")).to_be_visible()


@pytest.mark.parametrize("browser_options", [{"locale": "es-PA"}])
async def test_the_report_writes_numbers_as_the_page_does_for_the_readers_region(chat):
    english = "In Zone 1,5, 1,284 orders weigh 6.375 t."
    spanish = "En Zone 1,5, 1 284 pedidos pesan 6,375 t."
    receipt = ORDERS | {"warnings": [english], "translations": {"es": {english: spanish}}}
    box = chat.page.get_by_role("textbox", name="Mensaje")
    await box.fill(await chat.installation.model.script(ledger.fetch(receipt), say("Listo.")))
    await box.press("Enter")
    await chat.sees("Listo.")

    _, html = await chat.download("Descargar informe")
    report = await chat.page.context.new_page()
    await report.set_content(html.decode())

    for card in (chat.page.locator(".receipt"), report.locator(".card")):
        await expect(card.locator("dd")).to_contain_text(["1,284", "62.25"])
        await expect(card).to_contain_text("En Zone 1,5, 1,284 pedidos pesan 6.375 t.")


@ON_A_PHONE
async def test_a_label_leaves_out_only_what_the_same_words_around_it_say(chat):
    balboa, manta = "[911](receipt:r1#orders.1)", "[306](receipt:r1#orders.2)"
    wait, late = "[62.25](receipt:r1#wait)", "[17](receipt:r1#late)"
    answer = (
        f"**{late}** late orders came, and {late} ships.\n\n"
        "| Port | orders | Late orders | Longest wait |\n|---|---|---|---|\n"
        f"| Balboa | {balboa} | {balboa} | {wait} |\n"
        f"| Colón | {manta} | {late} lost | {wait} hours |"
    )
    run = await chat.answered_with(ledger.fetch(ORDERS), say(answer))
    report = await open_report(chat)

    labels = ["", "Orders", "(hours)", "Orders: Manta", "Late orders", ""]
    await expect(run.locator("td .verified small")).to_have_text(labels)
    await expect(report.locator("td .mark")).to_have_text([f"✓ {each}" for each in labels])
    sentence = "17{0} Late orders came, and 17{0} Late orders ships."
    await expect(run.locator(".markdown p")).to_have_text(sentence.format(""))
    await expect(report.locator(".message p")).to_have_text(sentence.format("✓"))


@ON_A_PHONE
async def test_a_number_that_a_tables_edge_cuts_cannot_be_read(chat):
    row = "| [1,284](receipt:r1#count) " * 8
    run = await chat.answered_with(ledger.fetch(ORDERS), say(f"{'| N ' * 8}\n{'|---' * 8}\n{row}"))
    report = await open_report(chat)

    for number in (run.locator("td bdi").last, report.locator("td .figure").last):
        await number.page.bring_to_front()
        await number.evaluate("(it) => it.scrollIntoView({ inline: 'end' })")
        await number.evaluate("(it) => it.closest('table').parentElement.scrollBy(-10, 0)")
        await expect(number).to_have_css("filter", "blur(4px)")
        await number.evaluate("(it) => it.closest('table').parentElement.scrollBy(20, 0)")
        await expect(number).to_have_css("filter", "none")


async def test_the_agents_script_and_json_are_folded_but_printed(chat):
    script = 'echo \'{"raw": "data"}\'\n# The second line'
    run = await chat.answered_with(call("shell", command=script), say("Done."))
    report = await open_report(chat)

    await expect(run.locator(".json")).to_be_hidden()
    await chat.button("Show the output").click()
    await expect(chat.output).to_contain_text('"raw": "data"')
    assert "The second line" not in await report.locator("section").inner_text()
    await report.emulate_media(media="print")
    printed = await report.locator("section").inner_text()
    assert script in printed
    assert "raw\ndata" in printed
