"""Language, theme and keyboard."""

import pytest
from playwright.async_api import expect

from tests.web.chatting import IN_BROWSER, Chat, finished

pytestmark = IN_BROWSER


@pytest.mark.parametrize("browser_options", [{"locale": "es-PA"}])
async def test_spanish_is_the_default_of_a_spanish_browser_and_a_choice_is_kept(chat):
    page = chat.page
    await expect(page.locator("html")).to_have_attribute("lang", "es")

    await page.get_by_role("button", name="¿Qué límites marítimos tienes?").click()
    await expect(await finished(chat.runs.first)).to_contain_text("El servicio del modelo rechazó")
    await chat.button("Cerrar entorno").click()
    await chat.confirm("Cerrar entorno")
    await chat.sees("El entorno se cerró. Sus archivos")

    await page.get_by_label("Idioma").select_option("en")
    await page.reload()
    await chat.sees("Sandbox closed")


async def test_the_theme_follows_the_system_until_one_is_chosen(chat):
    page, root = chat.page, chat.page.locator("html")
    await expect(root).to_have_attribute("data-theme", "light")
    await page.emulate_media(color_scheme="dark")
    await expect(root).to_have_attribute("data-theme", "dark")

    await page.get_by_label("Theme").select_option("light")
    await page.reload()

    await expect(root).to_have_attribute("data-theme", "light")


async def tab_to(page, control, key="Tab"):
    for _ in range(30):
        await page.keyboard.press(key)
        if await control.evaluate("(control) => control === document.activeElement"):
            assert await control.evaluate("(it) => getComputedStyle(it).outlineStyle") == "solid"
            return
    pytest.fail(f"The keyboard does not reach {control}")


async def test_the_keyboard_is_enough(page, plain):
    chat = await Chat.open(page, plain)
    keys = page.keyboard
    await expect(chat.box).to_be_focused()
    await keys.type("!echo one")
    await keys.press("Shift+Enter")
    await keys.type("echo two\n")
    await expect(chat.output).to_have_text("one\ntwo")
    await finished(chat.runs.first)

    await tab_to(page, chat.button("Run again"), "Shift+Tab")
    await keys.press("Enter")
    await finished(chat.runs.nth(1))

    await tab_to(page, chat.button("Delete"), "Shift+Tab")
    await keys.press("Enter")
    await expect(chat.button("Cancel")).to_be_focused()
    await keys.press("Escape")
    await expect(chat.button("Delete")).to_be_focused()

    await tab_to(page, chat.button("Skip to the message box").first, "Shift+Tab")
    await keys.press("Enter")
    await expect(chat.box).to_be_focused()

    # From the box to the header and back, without passing through the messages.
    for key in ("Shift+Tab", "Shift+Tab", "Enter", "Tab", "Tab"):
        await keys.press(key)
    await expect(chat.button("Download report")).to_be_focused()
    for key in ("Tab", "Tab"):
        await keys.press(key)
    await keys.press("Enter")
    await expect(chat.box).to_be_focused()
