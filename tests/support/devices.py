"""A participant who uses a mouse, a finger or a keyboard, in a window of a given size."""

import itertools
from contextlib import contextmanager

from .browser import Participant

DESKTOP, PHONE, TURNED = (1280, 650), (390, 664), (844, 390)
_numbers = itertools.count()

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


class DeviceUser(Participant):
    """`means` is mouse, touch or keyboard."""

    def __init__(self, context, address, means):
        super().__init__(context, address, f"U{next(_numbers)}")
        self.means, self.devtools = means, context.new_cdp_session(self.page)
        self.page.set_default_timeout(30_000)

    def resize(self, size):
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def until(self, expression):
        self.page.wait_for_function(f"() => {expression}", polling=20)

    def button(self, label):
        return self.page.get_by_role("button", name=label)

    def point(self, x, y, count=1):
        if self.means == "touch":
            return self.page.touchscreen.tap(x, y)
        self.page.mouse.move(x, y)
        self.page.mouse.down(click_count=count)
        return self.page.mouse.up(click_count=count)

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


@contextmanager
def device(browser, means, size):
    by_touch = means == "touch"
    screen = {"width": 390, "height": 844} if by_touch else {"width": 1920, "height": 1080}
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_context(
        viewport=viewport, screen=screen, has_touch=by_touch, is_mobile=by_touch
    ) as context:
        yield context
