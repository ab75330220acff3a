"""The details under a run."""

import hashlib

from playwright.async_api import expect

from tests.support import processes
from tests.support.model import Reply, say, stall
from tests.support.talking import eventually
from tests.web.chatting import IN_BROWSER, RANGERS, Chat

pytestmark = IN_BROWSER

SOUL = processes.ROOT / "agents" / "shippy" / "SOUL.md"


async def details(run):
    await run.get_by_role("button", name="Run details").click()
    return run.get_by_role("region", name="Run details")


async def test_each_run_shows_what_it_ran_on_and_spent_once_asked(chat):
    fetched = []
    chat.page.on("request", lambda request: "/runs" in request.url and fetched.append(request))
    usage = {"input_tokens": 20, "output_tokens": 2, "cache_read_input_tokens": 1200}
    await chat.answered_with(say("Brief.", usage=usage))
    await chat.ask("!true")
    await chat.page.reload()
    await expect(chat.runs).to_have_count(2)
    assert fetched == []

    answer = await details(chat.runs.first)
    await expect(answer.get_by_role("definition")).to_contain_text(
        [
            "claude-opus-4-6 · 1 call",
            "$0.00075",
            "native",
            "ran from its folder",
            hashlib.sha256(SOUL.read_bytes()).hexdigest()[:12],
            "tracks",
        ]
    )
    await expect(answer).to_contain_text("No routing took place")
    await expect(answer).to_contain_text("Tokens: 20 in, 2 out, 1,200 read from the cache")
    await expect(answer).not_to_contain_text("At least")
    await expect(await details(chat.runs.last)).to_contain_text("No call to a model")


async def test_the_count_of_a_stopped_answer_is_marked_as_incomplete(chat, plain):
    marker = await plain.model.script(stall("Half of"))
    run = await chat.begin(marker)
    await expect(run).to_contain_text("Half of")
    await chat.button("Stop").click()
    async with chat.client() as client:
        await eventually(lambda: client.usage(chat.id))

    shown = await details(run)
    await expect(shown).to_contain_text("Incomplete count")
    await expect(shown).to_contain_text("At least")


async def test_a_run_that_moves_up_shows_both_models_and_an_unknown_price_is_not_zero(page, pair):
    chat = await Chat.open(page, pair, pair.token(claims=RANGERS))
    await page.get_by_label("Agent").select_option("Ranger")
    silence = Reply(usage={"input_tokens": 2, "output_tokens": 1})
    question = "How many collars are there?"
    await pair.model.cast(question, silence, model="small")
    await pair.model.cast(question, say("Several."))

    rows = (await details(await chat.ask(question))).get_by_role("definition")

    await expect(rows.nth(0)).to_contain_text("small · 1 call · US$0.0000030A simple look-up")
    await expect(rows.nth(1)).to_contain_text("large · 1 call · Unknown")
    await expect(rows.nth(1)).to_contain_text("The small model struggled")
    await expect(rows.nth(2)).to_contain_text("Unknown")
