"""A participant who reads one language, and has a bank card and a blind spot."""

import math

from footslip_addon.study.language.sentences import shipped_sentences

CARD_MM, BLIND_SPOT = 85.6, 13.5  # the width of an ID-1 card, and degrees from the fovea

_SHOWN = """(text) => (document.querySelector("dialog") ?? document.body).innerText
    .replace(/\\s+/g, " ").includes(text.replace(/\\s+/g, " "))"""
_ALL_WORDS = """[document.title,
    ...[...document.querySelectorAll("body *:not(noscript)")]
        .flatMap((each) => [...each.childNodes]).map((node) => node.nodeValue),
    ...[...document.querySelectorAll("[aria-label]")].map((each) => each.ariaLabel)].join(" ")"""
# The dot takes seconds to get there, so it is put there, and the space bar is pressed at once.
_STOP_DOT = """(offset) => {
  const [dot, square] = ["circle", "square"].map((name) =>
    document.getElementById(`virtual-chinrest-${name}`));
  dot.style.left = `${parseInt(square.style.left) - offset}px`;
  for (const type of ["keydown", "keyup"]) {
    document.body.dispatchEvent(new KeyboardEvent(type, { key: " ", bubbles: true }));
  }
}"""


class Reader:
    """`read` has the text of every screen that they were at."""

    def __init__(self, page, language):
        self.page, self.said, self.read = page, shipped_sentences(language), []
        page.set_default_timeout(60_000)

    def source(self, address):
        return self.page.request.get(address).text()

    def look(self):
        self.read.append(self.page.evaluate(_ALL_WORDS))

    def sees(self, key, **values):
        self.page.wait_for_function(_SHOWN, arg=self.said[key].format(**values), polling=20)
        self.look()
        return self

    def choose(self, label):
        target = self.page.locator("button:visible", has_text=label).first
        target.wait_for()
        self.look()
        target.click()
        return self

    def choose_key(self, key):
        return self.choose(self.said[key])

    def answer(self, key):
        trial = self.page.wait_for_selector(".response.open")
        self.look()
        self.page.keyboard.press(key)
        self.page.wait_for_function("(trial) => !trial.isConnected", arg=trial, polling=20)
        return self

    def refusal(self, typed):
        """What a form says of this answer to its first question."""
        self.page.fill("input", typed)
        self.choose_key("continue")
        return self.page.eval_on_selector("input", "(input) => input.validationMessage")

    def calibrate(self, pixels_per_mm, distances_mm):
        """Without `pixels_per_mm`, the card is left as it is."""
        self.sees("card")
        width = self.page.locator("#item").bounding_box()["width"]
        if pixels_per_mm:
            corner, mouse = (
                self.page.locator("#jspsych-resize-handle").bounding_box(),
                self.page.mouse,
            )
            x, y = corner["x"] + 5, corner["y"] + 5
            mouse.move(x, y)
            mouse.down()
            mouse.move(x + round((pixels_per_mm * CARD_MM - width) / 2), y)
            mouse.up()
        self.choose_key("cardDone").sees("blindSpot")
        for distance in distances_mm:
            self.page.keyboard.press("Space")
            offset = distance * math.tan(math.radians(BLIND_SPOT))
            self.page.evaluate(_STOP_DOT, round(offset * (pixels_per_mm or width / CARD_MM)))
        return self
