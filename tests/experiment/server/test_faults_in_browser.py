"""What a participant sees when the server fails them, and how they go on. In real Chromium."""

import re
import shutil
import socket
import threading
import time
from contextlib import contextmanager

import pytest

from footslip_addon.experiment.server.http import Server, ServeSettings
from footslip_addon.experiment.sets import open_set

from ...support.browser import grey_set, needs_player
from ...support.devices import DESKTOP, PHONE, every_way, visitor
from ...support.experiments import stored

pytestmark = needs_player
STUDY = "inject.front = [0, 30]\n[experiment]\ngap = 0\npractice = 0"


@contextmanager
def served(folder, host="127.0.0.1"):
    """`--host localhost` is guarded like any other host, and still only on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, said = free.getsockname()[1], []
    with Server(open_set(folder), ServeSettings(host, port), said.append) as server:
        assert server.is_private
        server.said, server.address = said, server.address.replace("localhost", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


class Silence:
    """Until it is `over`, requests that match get no reply, then or later."""

    def __init__(self, person, pattern):
        self.page, self.held, self.over = person.page, [], False
        self.page.route(
            pattern, lambda route: route.fallback() if self.over else self.held.append(route)
        )

    def holds(self, count=1):
        deadline = time.monotonic() + 60
        while len(self.held) < count:
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(20)


@pytest.fixture
def folder(tmp_path):
    return grey_set(tmp_path, STUDY)


def count(folder, name="P1"):
    return len(stored(folder)[name][2])


@every_way
def test_a_silent_server_and_removed_results_each_have_a_way_on(way, browser, folder):
    results, moved = folder / "results", folder / "moved"
    with served(folder) as server, visitor(browser, *way) as person:
        stalled = {"mouse": "lib/jspsych.js", "touch": "player.css", "keyboard": "api/look"}
        silence = Silence(person, f"**/{stalled[person.means]}")
        person.page.goto(f"{server.address}?id=P1", wait_until="commit")
        silence.holds()
        person.page.wait_for_selector("#loading")
        person.page.evaluate("document.getAnimations().forEach((each) => each.finish())")
        person.until("getComputedStyle(document.querySelector('#loading p')).opacity == 1")
        person.sees("the server is slow or does not answer", "loading")
        silence.over = True
        person.choose("Reload the page")
        person.to_a_trial("I agree")

        silence = Silence(person, "**/api/answer")
        person.answer()
        silence.holds()
        person.wait(2)
        person.sees("Waiting for the server", "waiting")
        person.wait(30)
        person.sees("Check your connection", "still-waiting")
        assert count(folder) == 0
        silence.holds(2)
        silence.over = True
        person.wait(20)
        person.at_a_trial()
        assert count(folder) == 1 and not person.page.is_visible("#banner")

        results.rename(moved)
        person.answer()
        person.sees("no longer has your answers", "results-gone")
        assert not results.exists() and "put them back" in server.said[-1]
        moved.rename(results)
        person.choose("Try again")
        person.at_a_trial()
        assert count(folder) == 2

        shutil.rmtree(results)
        person.answer()
        person.choose("Start again")
        person.sees("Consent")


def test_a_clip_that_never_comes_is_asked_for_again_and_a_full_disk_is_named(browser, folder):
    with served(folder) as server, visitor(browser, "mouse", PHONE) as person:
        person.page.goto(f"{server.address}?id=P1")
        silence = Silence(person, "**/clips/*")
        person.choose("I agree")
        silence.holds()
        person.sees("Instructions")
        person.wait(3)
        assert not person.page.is_visible("#banner")  # since nobody waits for it yet
        person.choose("Continue")
        person.sees("Ready")
        person.choose("Continue")
        person.page.wait_for_selector(".trial")
        person.wait(2)
        person.sees("Waiting for the server")
        silence.over = True
        person.wait(20)
        person.at_a_trial()

        (obstacle := folder / "results/results.sqlite-journal").mkdir()
        person.answer()
        person.sees("cannot save anything just now", "not-stored")
        obstacle.rmdir()
        person.choose("Try again")
        person.at_a_trial()
        assert count(folder) == 1

        server.secret = "another"
        person.answer()
        person.sees("no longer accepts this address", "address-changed")


@every_way
def test_another_browser_needs_the_researchers_code_and_a_crashed_one_does_not(
    way, browser, folder
):
    with served(folder, "localhost") as server, visitor(browser, *way) as person:
        server.api.respond("begin", {"participant": "P1", "consent": True, "key": "k" * 20})
        person.page.goto(f"{server.address.removesuffix('/')}?id=P1")
        person.sees("began this study in another browser")
        (code,) = re.findall(r"\w{4}-\w{4}", server.said[-1])
        person.enter("AAAA-AAAA")
        person.sees("That code is not right", "locked")
        person.enter(code.lower())
        person.sees("Instructions")
        person.after_a_crash(f"{server.address}?id=P1")
        person.choose("That is me")
        person.sees("Instructions")


def test_a_window_that_was_shut_out_can_take_its_session_back(browser, folder):
    with served(folder) as server, visitor(browser, "touch", PHONE) as person:
        person.page.goto(f"{server.address}?id=P1")
        person.to_a_trial("I agree")
        server.api.respond("begin", {"participant": "P1"})
        person.answer()
        person.sees("another window", "other-window")
        person.choose("Reload the page")
        person.choose("That is me")
        person.sees("Instructions")
    assert count(folder) == 0


def test_declining_in_a_lab_study_from_prolific_asks_for_a_return(browser, folder):
    with served(folder) as server, visitor(browser, "touch", DESKTOP) as person:
        person.page.goto(f"{server.address}?PROLIFIC_PID=5f3c")
        person.choose("I do not agree")
        person.sees("return your submission")
    assert stored(folder) == {}
