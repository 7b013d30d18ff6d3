"""A participant with one kind of input and one size of window, whose page has a settable clock."""

import os
from base64 import b64decode
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

SIZES = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 390, "height": 664}}
every_way = pytest.mark.parametrize("way", ["mouse-desktop", "touch-phone", "keyboard-desktop"])

_measured = set()  # screens that were seen to fit

_SHOWN = """(text) => (document.querySelector("dialog, #banner") ?? document.body)?.innerText
    .includes(text)"""
_FOCUSED = """(label) => document.activeElement.matches("a, button")
    && document.activeElement.innerText.startsWith(label)"""
_FITS = """() => [...document.querySelectorAll("h1, p, a, button, input")].every((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
})"""


@cache
def _tab(browser, has_touch):
    """Tests share it, since a new one costs more than most of them do."""
    context = browser.new_context(has_touch=has_touch)
    context.clock.install()
    context.set_default_timeout(60_000)
    return context.new_page()


@contextmanager
def visitor(browser, way):
    hand, size = way.split("-")
    page, errors = _tab(browser, hand == "touch"), []
    page.set_viewport_size(SIZES[size])
    page.on("pageerror", note := lambda error: errors.append(error))
    try:
        yield Visitor(page, hand, size)
        page.evaluate("localStorage.clear(), sessionStorage.clear()")
    finally:
        page.remove_listener("pageerror", note)
        page.goto("about:blank")
        page.unroute_all(behavior="ignoreErrors")
    assert not errors


class Visitor:
    def __init__(self, page, hand, size):
        self.page, self.hand, self.size = page, hand, size

    def after_a_crash(self, address):
        """With nothing left of what the tab knew."""
        self.page.evaluate("sessionStorage.clear()")
        self.page.goto(address)

    def wait(self, seconds):
        self.page.clock.fast_forward(1000 * seconds)

    def sees(self, text, name=""):
        """A screen with a `name` must fit every size. FOOTSLIP_SCREENSHOTS is a folder for it."""
        self.page.wait_for_function(_SHOWN, arg=text, polling=20)
        if not name or name in _measured:
            return
        _measured.add(name)
        for size in sorted(SIZES, key=self.size.__eq__):  # ending with their own
            self.page.set_viewport_size(SIZES[size])
            assert self.page.evaluate(_FITS), (name, size)
            if folder := os.environ.get("FOOTSLIP_SCREENSHOTS"):
                shot = self.page.context.new_cdp_session(self.page).send("Page.captureScreenshot")
                Path(folder, f"{name}-{size}.png").write_bytes(b64decode(shot["data"]))

    def choose(self, label):
        target = self.page.locator("a:visible, button:visible", has_text=label).last
        target.wait_for()
        self.wait(1)  # to read
        if self.hand == "keyboard":
            for _ in range(8):
                if self.page.evaluate(_FOCUSED, label):
                    return self.page.keyboard.press("Enter")
                self.page.keyboard.press("Tab")
            raise AssertionError(f"Tab does not reach {label}")
        box = target.bounding_box()
        point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return (self.page.touchscreen.tap if self.hand == "touch" else self.page.mouse.click)(
            *point
        )

    def enter(self, text):
        self.page.fill("input", text)
        self.choose("Continue")

    def to_a_trial(self, first):
        """From the screen that has the button `first`."""
        self.choose(first)
        self.sees("Instructions")
        self.choose("Continue")
        self.page.wait_for_selector(".response.open, h1:text-is('Ready')")
        if self.page.is_visible("h1"):
            self.choose("Continue")
        self.at_a_trial()

    def at_a_trial(self):
        self.page.wait_for_selector(".response.open")

    def answer(self):
        self.at_a_trial()
        self.choose("Yes")
