"""The `page` fixture also fails each of these on a policy violation or an outside request."""

import shlex

from playwright.async_api import expect

from tests.support.model import say
from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

MARK = "try { localStorage.setItem('ran', 'yes') } catch {}"
MARKDOWN = f"""\
<script>{MARK}</script>

<img src=x onerror="{MARK}"> <iframe src="/v1/config"></iframe> <style>* {{ color: red }}</style>

![beacon](https://tracker.invalid/a.png) ![own](/v1/config)

[script](javascript:alert(1)) [data](data:text/html,x) [login](/#token=x) [login](/map#token=x)
[source](https://example.invalid/a) [lookalike](//example.invalid/map#show=events)
"""
SVG = f"""<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">
<script>{MARK}</script><rect width="40" height="20"/></svg>"""
HTML = f"<!doctype html><script>{MARK}</script><h1>Page</h1>"


async def has_run(page):
    return await page.evaluate("localStorage.getItem('ran')") is not None


async def test_markdown_can_neither_run_nor_load_anything(chat):
    run = await chat.answered_with(say(MARKDOWN))

    await expect(run).to_contain_text(f"<script>{MARK}</script>")
    await expect(run).to_contain_text("Image not loaded: beacon")
    await expect(run.locator("script, img, iframe, style")).to_have_count(0)
    await expect(run.locator("[href]")).to_have_count(0)
    links = await run.get_by_role("link").evaluate_all("(all) => all.map((link) => link.title)")
    assert links == ["https://example.invalid/a", "http://example.invalid/map#show=events"]
    assert not await has_run(chat.page)


async def test_markdown_nested_beyond_reason_leaves_the_chat_working(chat):
    run = await chat.answered_with(say(f"{'>' * 5000}deep"))

    await expect(run).to_contain_text("deep")
    await chat.ask("!echo alive")
    await expect(chat.output).to_have_text("alive")


async def test_svg_and_html_files_never_get_the_pages_origin(chat):
    await chat.page.evaluate("""() => {
      const original = URL.createObjectURL;
      window.blobTypes = [];
      URL.createObjectURL = (blob) => (blobTypes.push(blob.type), original(blob));
    }""")
    run = await chat.ask(
        f"!echo {shlex.quote(SVG)} > a.svg; echo {shlex.quote(HTML)} > '<b>.html';"
        " agent attach a.svg; agent attach '<b>.html'"
    )
    image = run.get_by_role("img", name="a.svg")
    await expect(image).to_have_js_property("naturalWidth", 40)
    await expect(run.locator("h1, b, script, iframe")).to_have_count(0)

    tab = await chat.page.context.new_page()
    await tab.goto(await image.get_attribute("src"))
    assert await tab.evaluate("origin") == "null"
    await tab.close()
    assert (await chat.download("Download a.svg"))[1].decode().strip() == SVG
    assert (await chat.download("Download <b>.html"))[1].decode().strip() == HTML

    assert await chat.page.evaluate("blobTypes") == ["application/octet-stream"] * 2
    assert not await has_run(chat.page)
