"""A server in a process of its own, and a participant who has only a screen and a keyboard."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from footslip_addon.experiment.player_files import PLAYER

from .experiments import unrendered_set
from .samples import ROOT

FRAMES = 6
needs_player = pytest.mark.skipif(not (PLAYER / "lib").exists(), reason="scripts/test bundles it")

# Each clip is one grey, from which the page's pixels tell which clip is really on show.
WATCH = """
window.watched = [];
window.greyOf = (video) => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d");
  paint.drawImage(video, 0, 0, 1, 1);
  return Math.round((paint.getImageData(0, 0, 1, 1).data[1] - 20) / 12);
};
addEventListener("ended", ({ target }) => watched.push(greyOf(target)), true);
"""
# The player drops a press that comes within half a second of the last. So that tests need not wait,
# the page's clock jumps by `pace` milliseconds at each press. If `held`, it does not run.
CLOCK = """
window.clock = { pace: 600, ahead: 0, held: null, real: performance.now.bind(performance) };
performance.now = () => (clock.held ?? clock.real()) + clock.ahead;
for (const name of ["keydown", "pointerdown"]) {
  addEventListener(name, () => (clock.ahead += clock.pace), true);
}
"""
# As Safari does in Low Power Mode: a video plays only if it was once started within a press.
# As iOS does: a video loads nothing until it is asked to.
SAFARI = """
const media = HTMLMediaElement.prototype;
const [{ play, load }, source] = [media, Object.getOwnPropertyDescriptor(media, "src")];
media.play = function () {
  this.allowed ||= window.event?.type === "click" && window.event.isTrusted;
  return this.allowed ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
};
Object.defineProperty(media, "src", { set(address) { this.wanted = address; } });
media.load = function () {
  if (this.wanted) source.set.call(this, this.wanted);
  this.wanted = null;
  load.call(this);
};
"""
SCREEN = """() => {
  if (document.querySelector("#too-small")) return "too small";
  const [trial, main] = [".response.open", "main"].map((name) => document.querySelector(name));
  const shown = trial ?? main;
  if (!shown || shown.dataset.done || document.querySelector("#banner")) return null;
  return trial ? "trial" : (main.querySelector("h1")?.textContent ?? "end");
}"""


@cache
def grey_clip(index, frames=FRAMES):
    colour = "0x" + f"{20 + 12 * index:02x}" * 3
    with tempfile.TemporaryDirectory() as folder:
        source = ["-f", "lavfi", "-i", f"color={colour}:64x48:30", "-frames:v", str(frames)]
        subprocess.run(["ffmpeg", "-v", "error", *source, f"{folder}/a.mp4"], check=True)
        return Path(folder, "a.mp4").read_bytes()


def grey_set(folder, text, video=grey_clip):
    return unrendered_set(folder, text, video, FRAMES, (64, 48))


@contextmanager
def serving(folder, port=None, options=()):
    """Yields the process, whose `address` is the one that it printed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = port or free.getsockname()[1]
    command = [sys.executable, "-m", "footslip_addon.cli", "study", "serve", folder]
    command += ["--port", str(port), *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.address = server.stdout.readline().strip()
            server.port = port
            yield server
        finally:
            server.kill()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program or not shutil.which("ffmpeg"):
        pytest.skip("needs chromium and ffmpeg")
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    # Chromium may drop a scrolling key that comes while it still animates the last one.
    flags = [no_names, "--disable-smooth-scrolling"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


class Participant:
    """`decide(self)` returns the keys that answer the trial on show."""

    def __init__(self, context, address, name, decide=lambda _: "f", replies=()):
        self.name, self.decide, self.replies = name, decide, replies
        self.screens, self.trials, self.errors = [], [], []
        self.page = context.new_page()
        self.page.set_default_timeout(120_000)
        self.page.on("pageerror", self.errors.append)
        self.page.add_init_script(WATCH + CLOCK)
        self.page.goto(address)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def text(self):
        return self.page.inner_text("body")

    def looping(self):
        """The clips that loop, as they stand from left to right."""
        script = """[...document.querySelectorAll("video[loop]")]
            .map((video) => [video.getBoundingClientRect(), greyOf(video)])
            .sort(([a], [b]) => a.y - b.y || a.x - b.x).map(([, grey]) => grey)"""
        return self.page.evaluate(script)

    def screen(self):
        """Waits for one that takes input."""
        return self.page.wait_for_function(SCREEN, polling=20).json_value()

    def act(self, screen):
        self.screens.append(screen)
        self.watched = self.page.evaluate("watched.splice(0)")
        self.page.evaluate("document.querySelector('.response, main').dataset.done = 1")
        if screen == "trial":
            looping, keys = self.looping(), self.decide(self)
            self.trials.append({"watched": self.watched, "looping": looping, "keys": keys})
            self.press(*keys)
        elif screen == "Welcome":
            self.page.keyboard.type(f"{self.name}\n")
        elif screen == "A few last questions":
            self.press(*self.replies)
        else:
            self.press(*["Tab"] * (screen == "Consent"), "Enter")

    def go(self, until="end", trials=None):
        while (screen := self.screen()) != until and (screen, len(self.trials)) != (
            "trial",
            trials,
        ):
            assert screen not in ("end", "The study has stopped", "too small"), self.text()
            assert len(self.screens) < 300, self.screens
            self.act(screen)
        assert not self.errors
        return self


def all_at_once(participants):
    waiting, deadline = list(participants), time.monotonic() + 600
    while waiting and time.monotonic() < deadline:
        for each in list(waiting):
            if (screen := each.page.evaluate(SCREEN)) == "end":
                waiting.remove(each)
            elif screen:
                each.act(screen)
    assert not waiting
