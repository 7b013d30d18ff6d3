"""A participant with one kind of input and one size of window, whose page has a settable clock."""

import os
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

import pytest

SIZES = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 390, "height": 664}}
every_way = pytest.mark.parametrize("way", ["mouse-desktop", "touch-phone", "keyboard-desktop"])

_SHOWN = """(text) => (document.querySelector("dialog, #banner") ?? document.body)?.innerText
    .includes(text)"""
_FOCUSED = """(label) => document.activeElement.matches("a, button")
    && document.activeElement.innerText.startsWith(label)"""
_FITS = """() => [...document.querySelectorAll("h1, p, a, button, input")].every((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
})"""


@contextmanager
def visitor(browser, way):
    hand, size = way.split("-")
    with browser.new_context(viewport=SIZES[size], has_touch=hand == "touch") as context:
        context.clock.install()
        context.set_default_timeout(60_000)
        person = Visitor(context, hand, size)
        yield person
        assert not person.errors


class Visitor:
    def __init__(self, context, hand, size):
        self.context, self.hand, self.size, self.errors = context, hand, size, []
        self.page = context.new_page()
        context.on("weberror", self.errors.append)

    def new_tab(self, address):
        """As after a crash, with nothing left of the old one."""
        self.page.close()
        self.page = self.context.new_page()
        self.page.goto(address)

    def wait(self, seconds):
        self.page.clock.fast_forward(1000 * seconds)

    def sees(self, text, name=""):
        """A screen with a `name` must fit every size. FOOTSLIP_SCREENSHOTS is a folder for it."""
        self.page.wait_for_function(_SHOWN, arg=text, polling=20)
        if not name:
            return
        for size in sorted(SIZES, key=self.size.__eq__):  # ending with their own
            self.page.set_viewport_size(SIZES[size])
            assert self.page.evaluate(_FITS), (name, size)
            if folder := os.environ.get("FOOTSLIP_SCREENSHOTS"):
                shot = self.context.new_cdp_session(self.page).send("Page.captureScreenshot")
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
