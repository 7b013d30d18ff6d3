"""A participant who uses a mouse, a finger or a keyboard, in a window of a given size."""

import itertools
import os
from base64 import b64decode
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from .browser import Participant

DESKTOP, PHONE, TURNED = (1280, 650), (390, 664), (844, 390)
MOUSE, TOUCH, KEYBOARD = ("mouse", DESKTOP), ("touch", PHONE), ("keyboard", DESKTOP)
every_way = pytest.mark.parametrize("way", [MOUSE, TOUCH, KEYBOARD], ids=lambda way: way[0])

_numbers = itertools.count()
_measured = set()  # screens that were seen to fit

_SHOWN = """(text) => (document.querySelector("dialog, #banner") ?? document.body)?.innerText
    .includes(text)"""
_FOCUSED = """(label) => document.activeElement.matches("a, button")
    && document.activeElement.innerText.startsWith(label)"""
_FITS = """() => [...document.querySelectorAll("h1, p, a, button, input")].every((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
})"""
# Texts that leave the window or their own box, and any that lie over a clip.
MISPLACED = """() => {
  const box = (each) => each.getBoundingClientRect();
  const inked = (each) => {
    const range = new Range();
    range.selectNodeContents(each);
    return box(range);
  };
  const inside = (a, b) =>
    a.left >= b.left - 1 && a.right <= b.right + 1 &&
    a.top >= b.top - 2 && a.bottom <= b.bottom + 2;
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const all = (names) => [...document.querySelectorAll(names)].filter((each) => box(each).width);
  const view = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const clips = all(".trial:not(.alone) .screen").map(box);
  const texts = all(".trial :is(figcaption, h2, button, p, .end, label span)").filter(
    (each) => each.textContent && (!inside(inked(each), box(each)) || !inside(box(each), view) ||
      clips.some((clip) => meet(clip, inked(each)))));
  return [...texts.map((each) => each.textContent), ...clips.filter((c) => !inside(c, view))];
}"""


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Device:
    """A page and the one way to work it. `means` is mouse, touch or keyboard."""

    def __init__(self, page, means):
        self.page, self.means, self.devtools = page, means, page.context.new_cdp_session(page)

    def resize(self, size):
        self.page.set_viewport_size(_viewport(size))
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def until(self, expression):
        self.page.wait_for_function(f"() => {expression}", polling=20)

    def screenshot(self, name):
        """Into the folder that FOOTSLIP_SCREENSHOTS names, if it is set."""
        if folder := os.environ.get("FOOTSLIP_SCREENSHOTS"):
            shot, size = self.devtools.send("Page.captureScreenshot"), self.page.viewport_size
            Path(folder, f"{name}-{size['width']}.png").write_bytes(b64decode(shot["data"]))

    def point(self, x, y, count=1):
        if self.means == "touch":
            return self.page.touchscreen.tap(x, y)
        self.page.mouse.move(x, y)
        self.page.mouse.down(click_count=count)
        return self.page.mouse.up(click_count=count)

    @contextmanager
    def dragging(self, start, end):
        """Lets go when the block ends."""
        path = [[a + (b - a) * k / 3 for a, b in zip(start, end, strict=True)] for k in range(4)]
        if self.means == "touch":
            for k, (x, y) in enumerate(path):
                self._touch("touchMove" if k else "touchStart", [{"x": x, "y": y}])
            yield
            self._touch("touchEnd", [])
        else:
            self.page.mouse.move(*start)
            self.page.mouse.down()
            self.page.mouse.move(*end, steps=3)
            yield
            self.page.mouse.up()

    def _touch(self, kind, points):
        self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def clip_boxes(self):
        """In reading order."""
        boxes = [each.bounding_box() for each in self.page.locator(".screen").all()]
        return sorted(boxes, key=lambda box: (box["y"], box["x"]))

    def misplaced(self):
        return self.page.evaluate(MISPLACED)


class DeviceUser(Participant, Device):
    """Has a page of their own, and goes through a study that works."""

    def __init__(self, context, address, means):
        Participant.__init__(self, context, address, f"U{next(_numbers)}")
        Device.__init__(self, self.page, means)
        self.page.set_default_timeout(30_000)

    def button(self, label):
        return self.page.get_by_role("button", name=label)

    def push(self, label, count=1):
        """Presses a button wherever it is, which is the worst that a second press can hit."""
        target = self.button(label)
        if self.means == "keyboard":
            target.focus()
            return self.press("Enter")
        target.scroll_into_view_if_needed()
        return self.point(*centre(target), count)

    @contextmanager
    def at_once(self):
        """Presses come 150 ms apart by the page's clock, however busy the machine is."""
        self.page.evaluate("clock.ahead += 600; clock.held = clock.real(); clock.pace = 150")
        yield
        self.page.evaluate("clock.held = null; clock.pace = 600")


class Visitor(Device):
    """Meets a server that fails. Their page's timers can be run forward, to see what follows."""

    def after_a_crash(self, address):
        """With nothing left of what the tab knew."""
        self.page.evaluate("sessionStorage.clear()")
        self.page.goto(address)

    def wait(self, seconds):
        self.page.clock.fast_forward(1000 * seconds)

    def sees(self, text, name=""):
        """A screen with a `name` must fit every size."""
        self.page.wait_for_function(_SHOWN, arg=text, polling=20)
        if not name or name in _measured:
            return
        _measured.add(name)
        own = self.page.viewport_size
        for size in sorted(map(_viewport, (DESKTOP, PHONE)), key=own.__eq__):  # their own last
            self.page.set_viewport_size(size)
            assert self.page.evaluate(_FITS), (name, size)
            self.screenshot(name)

    def choose(self, label):
        target = self.page.locator("a:visible, button:visible", has_text=label).last
        target.wait_for()
        self.wait(1)  # to read
        if self.means != "keyboard":
            return self.point(*centre(target))
        for _ in range(8):
            if self.page.evaluate(_FOCUSED, label):
                return self.page.keyboard.press("Enter")
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {label}")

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


def _viewport(size):
    return {"width": size[0], "height": size[1]}


def device(browser, means, size):
    """A browser context, to be used in a `with`."""
    by_touch = means == "touch"
    screen = _viewport((390, 844) if by_touch else (1920, 1080))
    return browser.new_context(
        viewport=_viewport(size), screen=screen, has_touch=by_touch, is_mobile=by_touch
    )


@cache
def _tab(browser, by_touch):
    """Visitors share it, since a new one costs more than most of their tests do."""
    context = device(browser, *(TOUCH if by_touch else MOUSE))
    context.clock.install()
    context.set_default_timeout(60_000)
    return context.new_page()


@contextmanager
def visitor(browser, means, size):
    page, errors = _tab(browser, means == "touch"), []
    page.set_viewport_size(_viewport(size))
    page.on("pageerror", note := lambda error: errors.append(error))
    try:
        yield Visitor(page, means)
        page.evaluate("localStorage.clear(), sessionStorage.clear()")
    finally:
        page.remove_listener("pageerror", note)
        page.goto("about:blank")
        page.unroute_all(behavior="ignoreErrors")
    assert not errors
