import pytest
from playwright.async_api import expect

from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.mark.parametrize("browser_options", [PHONE])
async def test_on_a_phone_enter_adds_a_line_and_each_button_fits_a_finger(chat):
    await chat.box.fill("  !echo one")
    await chat.box.press("Enter")
    await chat.box.press_sequentially("echo two")
    await expect(chat.page.locator(".composer-text.command")).to_be_visible()

    await chat.button("Send").tap()

    await expect(chat.output).to_have_text("one\ntwo")
    await expect(chat.button("Close sandbox")).to_be_visible()
    buttons = await chat.page.locator(".chat-header, .composer").get_by_role("button").all()
    boxes = [await button.bounding_box() for button in buttons]
    assert [min(box["width"], box["height"]) for box in boxes] == [44] * 6
