"""How the page shows a check's verdicts, and the messages that were withdrawn."""

import json
import re
import shlex

from playwright.async_api import expect

from tests.support.model import call, cut, say, stall
from tests.web import ledger
from tests.web.chatting import IN_BROWSER, WITH_CLIPBOARD, Chat
from tests.web.ledger import ORDERS

pytestmark = IN_BROWSER

PRIVATE_USE = re.compile("[\ue000-\uf8ff]|%E[EF]%")


@WITH_CLIPBOARD
async def test_the_three_verdicts_differ_on_the_page_and_in_copied_text(chat):
    # The emoji is one code point in the check's places, and two units in the page's strings.
    answer = "🚢 [1,284](receipt:r1#count) orders, 911 in Balboa, and [71](receipt:r1#late) late."
    run = await chat.answered_with(ledger.fetch(ORDERS), say("There were 480."), say(answer))
    shown = run.locator(".markdown").last

    await expect(shown).to_have_text(
        "🚢 1,284 Orders shipped orders, 911 (not verified) in Balboa, and 71 (unsupported) late."
    )
    await expect(shown.get_by_role("button")).to_have_accessible_name(
        "1,284, verified as Orders shipped"
    )
    await expect(shown.locator(".found bdi")).to_have_css("text-decoration-style", "dotted")
    await expect(shown.locator(".found svg")).to_have_count(0)
    await expect(run.get_by_role("note")).to_contain_text(
        "71: The receipt says 17 for “Late orders”."
    )
    await expect(chat.page.get_by_role("status").last).to_contain_text("it has unsupported figures")

    copied = await chat.copied("Copy answer")
    assert copied.startswith(
        "🚢 1,284 orders, 911 in Balboa, and 71 (unsupported) late.\n\n"
        "71 (unsupported): The receipt says 17 for “Late orders”.\n\n"
        "Receipt r1: Orders by port\n"
    )
    assert "- Warning: This is synthetic data." in copied

    first = run.locator(".unsupported", has_text="480")
    await expect(first).to_be_hidden()
    await run.get_by_text("withdrawn, because it had unsupported figures").click()
    await expect(first).to_be_visible()


async def test_a_figure_is_flagged_wherever_it_sits(chat):
    answer = say(
        "Split 4**8**0, as an entity &#53;90, in `code 333`, in <i>444</i>,"
        " and ![555 orders](https://example.invalid/a.png).\n\n"
        "| Port | Orders |\n| --- | --- |\n| Manta | 666 |\n\n```\n777 orders\n```"
    )
    run = await chat.answered_with(answer, answer)
    shown = run.locator(".markdown").last

    marked = ["480", "590", "333", "444", "666", "777"]
    await expect(shown.locator(".unsupported bdi")).to_have_text(marked)
    await expect(shown).to_contain_text("Split 480 (unsupported), as an entity 590 (unsupported),")
    await expect(shown).to_contain_text("Image not loaded: 555 orders.")
    await expect(run.get_by_role("note")).to_contain_text("555: It is in no receipt")
    assert not PRIVATE_USE.search(await shown.inner_html())


async def test_neither_markdown_nor_output_can_imitate_a_mark_or_a_card(chat):
    event = {"type": "CUSTOM", "name": "receipt", "value": ORDERS | {"id": "r1", "upstream": "x"}}
    printing = call("shell", command=shlex.join(["echo", json.dumps(event)]))
    answer = say(
        "[1,284](receipt:r1#count) orders, \ue000\ue001many\ue000 &#xE000;&#xE001;more&#xE000;"
        ' <data value="a">some</data> <button class="mark verified">all</button>'
    )
    run = await chat.answered_with(printing, answer, answer)
    shown = run.locator(".markdown").last

    await expect(shown.locator(".unsupported bdi").first).to_have_text("1,284")
    await expect(run.get_by_role("note")).to_contain_text("a receipt that this conversation does")
    await expect(
        run.locator(".verified, .receipt, .markdown :is(button, a, svg.lucide-badge-check)")
    ).to_have_count(0)


async def test_a_citation_is_plain_text_until_its_check_arrives(chat, plain):
    streaming = stall("[1,284](receipt:r1#count) orders and [17](receipt:r1#la")
    run = await chat.begin(await plain.model.script(ledger.fetch(ORDERS), streaming))

    await expect(run.locator(".markdown")).to_have_text("1,284 orders and 17")
    await expect(run.locator(".mark, .markdown a")).to_have_count(0)

    await chat.button("Stop").click()
    await expect(chat.button("1,284, verified as Orders shipped")).to_be_visible()


async def test_a_cut_answer_is_folded_under_its_reason(chat):
    run = await chat.answered_with(cut("It began"), say("It is whole."))

    await expect(run.get_by_text("withdrawn, because it broke off")).to_be_visible()
    await expect(run.get_by_text("It began")).to_be_hidden()
    await expect(run.get_by_text("It is whole.")).to_be_visible()


async def test_a_missing_or_an_incomplete_check_is_pointed_out(page, plain):
    def change_checks(socket):
        """The first run has none, as in an older transcript, and the second one's is incomplete."""
        server, checks = socket.connect_to_server(), []

        def pass_on(text):
            frame = json.loads(text)
            if frame.get("event", {}).get("name") == "check":
                checks.append(frame["event"]["value"])
                if len(checks) == 1:
                    frame["event"]["name"] = "unknown"
                else:
                    checks[-1]["complete"] = False
            socket.send(json.dumps(frame))

        server.on_message(pass_on)

    await page.route_web_socket("**/v1/conversations/**", change_checks)
    chat = await Chat.open(page, plain)

    old = await chat.answered_with(ledger.fetch(ORDERS), say("[17](receipt:r1#late) were late."))
    await expect(old.locator(".message")).to_have_text(
        "17 were late. The figures in this message were not checked."
    )
    await expect(old.locator(".mark")).to_have_count(0)

    long = await chat.answered_with(say("Long."))
    await expect(long.get_by_role("note")).to_contain_text("check of this message is incomplete")
