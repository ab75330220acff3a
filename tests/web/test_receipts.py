"""Receipts as cards, and the figures that lead to them."""

import re

import pytest
from playwright.async_api import expect

from tests.support.model import say
from tests.web import ledger
from tests.web.chatting import IN_BROWSER, Chat
from tests.web.ledger import ORDERS

pytestmark = IN_BROWSER


def cards(run):
    return run.get_by_role("figure", name=re.compile("^(Receipt|Comprobante) r"))


async def test_a_card_shows_all_of_its_receipt_in_both_languages(chat):
    answer = "[306](receipt:r1#orders.2) ships waited up to [62.3](receipt:r1#wait) hours."
    run = await chat.answered_with(ledger.fetch(ORDERS), say(answer))
    card = cards(run)

    await expect(card.get_by_role("definition")).to_have_text(
        [
            "1,284",
            "17",
            "62.25 hours",
            re.compile(r"^1\W+31 Mar 2024 America/Panama$"),
            "The Pacific coast",
            "Paid orders",
            "2 Apr 2024, 06:30 UTC",
            "The <b>ledger</b>",
        ]
    )
    await expect(card.get_by_role("cell")).to_have_text(["Balboa", "911", "Manta", "306"])
    await expect(card).to_contain_text("The result has more rows")
    await expect(card.get_by_text("This is synthetic data.")).to_be_in_viewport()
    await expect(card.get_by_role("link")).to_have_attribute("href", ORDERS["link"])

    # The number is right and the noun is wrong, which only the label shows.
    figure = chat.button("306, verified as Orders: Manta")
    await expect(figure.get_by_text("Orders: Manta")).to_be_visible()
    await figure.click()
    await expect(card.get_by_role("cell", name="306")).to_be_focused()
    await chat.page.keyboard.press("Escape")
    await expect(figure).to_be_focused()
    await figure.press("Enter")
    await expect(card.get_by_role("cell", name="306")).to_be_focused()
    await chat.button("Back to the figure").click()
    await expect(figure).to_be_focused()

    await chat.page.get_by_label("Language").select_option("es")
    await expect(card).to_have_accessible_name("Comprobante r1: Pedidos por puerto")
    await expect(card).to_contain_text("62,25 horas")
    await expect(card.get_by_role("listitem")).to_have_text("Son datos sintéticos.")
    await expect(run.locator(".verified")).to_have_text(
        ["306 Pedidos: Manta", "62.3 Mayor espera (horas)"]
    )


@pytest.mark.parametrize("browser_options", [{"locale": "es-PA"}])
async def test_a_card_writes_every_number_as_the_readers_region_does(chat):
    english = "In Zone 1,5 and Dock 2,500, 1,284 orders weigh 6.375 t, or 12,000.5 in all."
    spanish = "En Zone 1,5 y Dock 2,500, 1 284 pedidos pesan 6,375 t, o 12 000,5 en total."
    receipt = ORDERS | {"warnings": [english], "translations": {"es": {english: spanish}}}
    box = chat.page.get_by_role("textbox", name="Mensaje")

    await box.fill(await chat.installation.model.script(ledger.fetch(receipt), say("Listo.")))
    await box.press("Enter")

    card = cards(chat.runs)
    await expect(card.get_by_role("definition")).to_contain_text(["1,284", "62.25"])
    await expect(card.get_by_role("listitem")).to_have_text(
        "En Zone 1,5 y Dock 2,500, 1,284 pedidos pesan 6.375 t, o 12,000.5 en total."
    )


async def test_many_receipts_are_folded_and_no_warning_is(chat):
    usual = ORDERS | {"warnings": ["A week is missing.", "Weights are rounded."]}
    run = await chat.answered_with(
        ledger.fetch(*[usual] * 11, ORDERS), say("[17](receipt:r9#late) were late.")
    )

    await expect(cards(run)).to_have_count(5)
    await expect(cards(run).first).to_contain_text("Mar 2024")
    await expect(cards(run).get_by_role("button", expanded=True)).to_contain_text(["r9"])
    await expect(run.get_by_role("list", name="Warnings").get_by_role("listitem")).to_have_text(
        [
            "2 shared warnings are listed below.",
            "A week is missing. (11 receipts)",
            "This is synthetic data. (r12)",
            "Weights are rounded. (11 receipts)",
        ]
    )
    await expect(run.get_by_text("This is synthetic data. (r12)")).to_be_in_viewport()

    await cards(run).get_by_role("button", expanded=True).click()
    await chat.button("Show all 12 receipts").click()
    await expect(cards(run)).to_have_count(12)
    await chat.button("17, verified as Late orders").click()
    await expect(cards(run).nth(8).locator(":focus")).to_have_text("Late orders17")


async def test_a_figure_leads_to_a_receipt_whose_run_is_no_longer_on_the_page(page, plain):
    async with plain.talk() as talk:
        await talk.ask(await plain.model.script(ledger.fetch(ORDERS), say("Fetched.")))
        for _ in range(19):
            await talk.output("true")
        await talk.ask(await plain.model.script(say("[1,284](receipt:r1#count) orders.")))
        chat = await Chat.open(page, plain, talk.client.token)
        await page.goto(f"{plain.url}/c/{talk.id}")

        await chat.button("1,284, verified as Orders shipped").click()

        await expect(page.get_by_text("Fetched.")).to_have_count(0)
        card = cards(chat.runs.last)
        await expect(card).to_contain_text("r1, from earlier")
        await expect(card.locator(":focus")).to_have_text("Orders shipped1,284")
        await expect(card.get_by_text("This is synthetic data.")).to_be_in_viewport()


@pytest.mark.parametrize("browser_options", [{"viewport": {"width": 390, "height": 844}}])
async def test_a_cited_cell_is_shown_with_its_rows_name_among_several_rows(chat):
    columns = [{"name": name, "label": f"Orders that were sent by {name}"} for name in "abcdef"]
    rows = [
        [f"Port {name}", *range(100 * n + 1, 100 * n + 6)] for n, name in enumerate("ABCDEFGHIJ")
    ]
    receipt = ORDERS | {"table": {"columns": columns, "rows": rows, "complete": True}}
    run = await chat.answered_with(ledger.fetch(receipt), say("[705](receipt:r1#f.8) went."))

    await run.locator(".verified").click()

    for name in ("705", "Port H", "Port C"):
        await expect(run.get_by_role("cell", name=name)).to_be_in_viewport(ratio=0.95)
