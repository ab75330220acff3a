"""Rating an answer, sharing that with the operators, and what they make of it."""

import asyncio
import json
import re
import subprocess
import uuid

import pytest
from playwright.async_api import expect

from tests.support.model import say
from tests.support.processes import MOTHERSHIP, clean_environment
from tests.web import ledger
from tests.web.chatting import IN_BROWSER
from tests.web.ledger import ORDERS

pytestmark = IN_BROWSER

SHARE = "Share this conversation with the operators"
WHAT_THEY_SEE = re.compile("your user ID, rating and comment, and this conversation up to the end")


@pytest.fixture
def operator(plain, tmp_path):
    """Runs `mothership` in `tmp_path`, as the operator of the instance that serves the page."""

    async def run(*words):
        return await asyncio.to_thread(
            subprocess.run,
            [MOTHERSHIP, *words, f"--state={plain.state}"],
            cwd=tmp_path,
            env=clean_environment(HOME=str(tmp_path)),
            capture_output=True,
            text=True,
        )

    return run


async def shared(operator, chat):
    listed = await operator("feedback", "--json")
    assert listed.returncode == 0, listed.stderr
    return [item for item in json.loads(listed.stdout) if item["conversation"] == chat.id]


async def test_a_bad_answer_becomes_shared_feedback_and_then_a_failing_scenario(
    chat, plain, operator, tmp_path
):
    question = f"How many orders were late? (case-{uuid.uuid4().hex})"
    wrong = say("[71](receipt:r1#late) orders were late.")
    await plain.model.cast(question, ledger.fetch(ORDERS), wrong, wrong)
    run = await chat.ask(question)
    await expect(run.get_by_role("note")).to_contain_text("Do not rely on this figure")

    await chat.button("Bad answer").click()
    await run.get_by_label("Comment").fill("The digits are swapped.")
    await expect(run.get_by_label(SHARE)).not_to_be_checked()
    await expect(run.get_by_label(SHARE)).to_have_accessible_description(WHAT_THEY_SEE)
    await chat.button("Save feedback").click()
    await chat.sees("Only you can see it")
    assert await shared(operator, chat) == []

    await chat.button("Edit").click()
    await run.get_by_label(SHARE).check()
    await chat.button("Save feedback").click()
    await chat.sees("Shared with the operators")
    (item,) = await shared(operator, chat)
    assert (item["rating"], item["comment"]) == ("bad", "The digits are swapped.")

    scenario = tmp_path / "evals" / "scenarios" / "late.yaml"
    scenario.parent.mkdir(parents=True)
    drafted = await operator("eval", "draft", item["id"], f"--out={scenario}")
    assert drafted.returncode == 0, drafted.stderr
    evaluate = ("eval", "run", "--evals=evals", f"--url={plain.url}")
    failed = await operator(*evaluate, "--out=before")
    assert failed.returncode == 1, failed.stderr
    assert "71" in (tmp_path / "before" / "junit.xml").read_text()

    await plain.model.cast(question, ledger.fetch(ORDERS), say("[17](receipt:r1#late) were late."))
    fixed = await operator(*evaluate, "--out=after")
    assert fixed.returncode == 0, fixed.stderr

    await chat.page.reload()
    await expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    await chat.sees("The digits are swapped.")
    await chat.sees("An operator last read it")
    await chat.button("Stop sharing").click()
    await chat.sees("Only you can see it")
    assert await shared(operator, chat) == []


async def test_a_rating_is_saved_at_once_and_a_failed_save_keeps_the_comment(chat):
    run = await chat.answered_with(say("Fine."))
    comment = run.get_by_label("Comment")
    await chat.button("Good answer").click()
    await expect(chat.button("Remove feedback")).to_be_enabled()

    await chat.page.route("**/feedback", lambda route: route.abort())
    await comment.fill("Short and <b>right</b>.")
    await chat.button("Save feedback").click()
    await expect(run.get_by_role("alert")).to_contain_text("The server cannot be reached")

    await chat.page.reload()
    await expect(comment).to_have_value("Short and <b>right</b>.")
    await chat.sees("Your earlier feedback could not be loaded")
    await expect(chat.button("Bad answer")).to_be_disabled()
    await chat.page.unroute("**/feedback")
    await chat.button("Try again").click()
    await expect(chat.button("Remove feedback")).to_be_enabled()
    await expect(chat.box).to_be_focused()
    await chat.button("Close").click()
    await expect(chat.button("Good answer")).to_have_attribute("aria-pressed", "true")

    await chat.button("Edit").click()
    await expect(comment).to_have_value("")
    await chat.button("Remove feedback").click()
    await expect(run.get_by_role("button", pressed=True)).to_have_count(0)
    async with chat.installation.http(chat.token) as http:
        assert (await http.get(f"/v1/conversations/{chat.id}/feedback")).json()["items"] == []


async def test_taking_back_says_so_when_a_later_answer_still_shares_this_one(chat):
    for _ in range(2):
        run = await chat.answered_with(say("Fine."))
        await run.get_by_role("button", name="Bad answer").click()
        await run.get_by_label(SHARE).check()
        await chat.button("Save feedback").click()
        await expect(run).to_contain_text("Shared with the operators")

    await chat.button("Stop sharing").first.click()
    await expect(chat.runs.first).to_contain_text("still shared, as part of a later one")
    await chat.button("Stop sharing").click()
    await expect(chat.page.get_by_text("still shared")).to_have_count(0)
