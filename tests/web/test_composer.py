import pytest
from playwright.async_api import expect

from tests.web.chatting import IN_BROWSER

pytestmark = IN_BROWSER

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
DOUBLE_TAP = """async (button) => {
  const { x, y } = button.getBoundingClientRect();
  const tap = { bubbles: true, detail: 1, pointerType: "touch", clientX: x + 9, clientY: y + 9 };
  // The second tap has no click, since its press lands on the backdrop.
  const types = ["pointerdown", "mousedown", "mouseup", "click", "pointerdown", "mousedown"];
  const taps = types.map((type) => new PointerEvent(type, tap));
  for (const event of taps) {
    document.elementFromPoint(tap.clientX, tap.clientY).dispatchEvent(event);
    await new Promise((drawn) => setTimeout(drawn));
  }
}"""


@pytest.mark.parametrize("browser_options", [PHONE])
async def test_on_a_phone_enter_adds_a_line_and_each_button_fits_a_finger(chat):
    await chat.box.fill("  !echo one")
    await chat.box.press("Enter")
    await chat.box.press_sequentially("echo two")
    await expect(chat.page.locator(".composer-text.command")).to_be_visible()

    await chat.button("Send").tap()

    await expect(chat.output).to_have_text("one\ntwo")
    await expect(chat.runs.locator(".question .command")).to_be_visible()
    await expect(chat.button("Close sandbox")).to_be_visible()
    buttons = await chat.page.locator(".chat-header, .composer").get_by_role("button").all()
    boxes = [await button.bounding_box() for button in buttons]
    assert [min(box["width"], box["height"]) for box in boxes] == [44] * 6

    # A double tap as a browser sends it that does not count taps: both have the count 1.
    await chat.button("Files").evaluate(DOUBLE_TAP)
    await expect(chat.dialog).to_contain_text("The workspace has no files")
