"""In real Chromium, by mouse, touch and keyboard, at the sizes of a laptop and a phone."""

import re
from contextlib import ExitStack
from functools import cache

import pytest

from footslip_addon.experiment.protocol import for_player
from footslip_addon.experiment.store import database_of, reading
from footslip_addon.study.spec.writer import presets

from ...support.browser import FRAMES, SAFARI, grey_clip, needs_player, serving
from ...support.devices import (
    DESKTOP,
    KEYBOARD,
    MOUSE,
    PHONE,
    TOUCH,
    TURNED,
    DeviceUser,
    centre,
    device,
    every_way,
)
from ...support.experiments import preset, protocol_of, stored, unrendered_set

pytestmark = needs_player

LONG = "\\n\\n".join(f"Paragraph {k} of what the ethics board approved." for k in range(40))
AGE = "{ name = 'age', text = 'Age?', number = true, lowest = 5, highest = 120 }"
WORDS = "['The one whose feet stay planted', 'The one whose feet slide the most']"
# The levels, the size that the clips are said to have, and the experiment.
STUDIES = {
    "yes-no": (2, (480, 360), f"practice = 1\nquestions = [{AGE}, {{ text = 'More?' }}]"),
    "long": (2, (480, 360), f'practice = 0\nconsent = "{LONG}"\ninstructions = "{LONG}"'),
    "pair": (2, (480, 360), "practice = 0\ntask = 'same-different'"),
    "rating": (2, (480, 360), "practice = 0\ntask = 'rating'\nlowest = 0\nhighest = 12"),
    "match": (2, (480, 360), f"practice = 0\ntask = 'match'\nanswers = {WORDS}"),
    "sort 4": (4, (320, 240), f"practice = 0\ntask = 'sorting'\nends = {WORDS}"),
    "sort 7": (7, (480, 360), "practice = 0\ntask = 'sorting'"),
}
POINTERS = pytest.mark.parametrize("way", [MOUSE, TOUCH], ids=["mouse", "touch"])
BOTH_SIZES = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Gives a study's folder and address. Each is served once, for all the tests."""
    with ExitStack() as stack:

        @cache
        def serve(name):
            count, size, rest = STUDIES[name]
            levels = f"inject.front = {list(range(0, 10 * count, 10))}"
            text = f"{levels}\n[experiment]\ngap = 0\nrepeats = 1\n{rest}"
            folder = unrendered_set(tmp_path_factory.mktemp("set"), text, grey_clip, FRAMES, size)
            return folder, stack.enter_context(serving(folder)).address

        yield serve


@pytest.fixture
def visit(browser, served):
    with ExitStack() as stack:

        def arrive(name, way, script=""):
            context = stack.enter_context(device(browser, *way))
            context.add_init_script(script)
            folder, address = served(name)
            person = DeviceUser(context, address, way[0])
            person.folder = folder
            return person

        yield arrive


def answers_of(person):
    return [trial["answer"] for trial in stored(person.folder)[person.name][2]]


def faults_of(person):
    with reading(database_of(person.folder)) as store:
        return [error for _, error in store.faults(store.session_of(person.name))]


def wait_for(person, title):
    person.page.get_by_role("heading", name=title, exact=True).wait_for()


def stays_on(person, title):
    person.page.wait_for_timeout(100)
    assert person.page.locator("h1").all_inner_texts() == [title]


@every_way
def test_a_double_press_passes_one_screen(way, visit):
    def twice(label, title, next_label):
        with person.at_once():
            person.push(label)
            wait_for(person, title)
            person.push(next_label)
            stays_on(person, title)

    person = visit("yes-no", way)
    person.page.get_by_role("textbox").fill(person.name)
    twice("Continue", "Consent", "I agree")
    assert person.name not in stored(person.folder)
    twice("I agree", "Instructions", "Continue")
    twice("Continue", "Practice", "Continue")
    with person.at_once():  # the clip is so short that the second press meets its answers
        person.push("Continue")
        person.page.wait_for_selector(".response.open")
        person.press("f") if person.means == "keyboard" else person.push("Yes")
    twice("No", "Not quite", "Continue")
    assert answers_of(person) == [1]


def test_a_slow_double_click_passes_one_screen(visit):
    person = visit("yes-no", MOUSE).go("Consent")
    person.push("I agree", count=2)
    stays_on(person, "Consent")


@BOTH_SIZES
def test_a_held_or_doubled_key_acts_once(size, visit):
    person = visit("yes-no", ("keyboard", size)).go("Instructions")
    keys = person.page.keyboard
    for _ in range(4):  # all but the first are repeats
        keys.down("Enter")
        wait_for(person, "Practice")
    stays_on(person, "Practice")
    keys.up("Enter")
    person.go(trials=1)
    keys.down("j")
    person.until("watched.length == 2")
    person.page.wait_for_selector(".response.open")
    keys.down("j")
    keys.up("j")
    with person.at_once():
        person.press("f")
        wait_for(person, "A few last questions")
        person.press("Enter", "Enter")
    assert answers_of(person)[1:] == [1, 0]
    assert person.page.evaluate("document.activeElement.name") == "q0"


@BOTH_SIZES
def test_long_texts_scroll_by_keyboard_and_are_not_passed_from_their_top(size, visit):
    def scrolls(key):
        person.page.evaluate("scrollTo(0, 0)")
        top = person.page.get_by_text("Paragraph 0 ").bounding_box()["y"]
        person.press(key)
        moved = f"document.querySelector('main p').getBoundingClientRect().y < {top - 20}"
        person.until(moved)

    person = visit("long", ("keyboard", size)).go("Consent")
    for key in ("ArrowDown", "PageDown"):
        scrolls(key)
    person.go("Instructions")
    assert person.page.locator("h1").bounding_box()["y"] > 0
    for key in ("Enter", "Space"):
        scrolls(key)
    stays_on(person, "Instructions")
    person.press("End")
    person.until("innerHeight + scrollY >= document.body.scrollHeight - 1")
    person.press("Enter")
    wait_for(person, "Ready")


@pytest.mark.parametrize(
    ("name", "way", "advice", "larger"),
    [
        ("match", TOUCH, "Try turning", TURNED),
        ("sort 7", TOUCH, "more room than this screen has", (820, 1100)),
        ("sort 7", ("keyboard", PHONE), "Make the window larger", DESKTOP),
    ],
)
def test_a_small_window_is_told_before_consent(name, way, advice, larger, visit):
    person = visit(name, way).go("too small")
    assert advice in person.text() and "I agree" not in person.text()
    person.press("Escape", "Escape", "Escape")
    assert person.screen() == "too small" and person.name not in stored(person.folder)
    person.resize(larger)
    person.go("trial")
    assert min(box["width"] for box in person.clip_boxes()) >= 240
    assert person.misplaced() == []


def test_every_preset_fits_a_small_laptop(visit, tmp_path):
    person = visit("yes-no", MOUSE).go("Welcome")
    watch = "async (study) => (await import('./window_check.js')).watchWindow(study)"
    for name in presets():
        protocol = protocol_of(tmp_path, text := preset(name))
        width, height = map(int, re.search(r'\nsize = "(\d+)x(\d+)"', text).groups())
        for clip in protocol["clips"]:
            clip |= {"width": width, "height": height}
        person.page.evaluate(watch, for_player(protocol))
        assert person.screen() == "Welcome", name
    person.resize((300, 300))
    assert person.screen() == "too small"


@every_way
def test_a_window_that_shrinks_holds_the_study_and_spoils_no_trial(way, visit):
    person = visit("pair", way).go("Ready")
    person.page.evaluate("window.play = HTMLMediaElement.prototype.play; 0")
    person.page.evaluate("HTMLMediaElement.prototype.play = async () => (window.began = true); 0")
    person.act("Ready")
    person.until("window.began")  # and cannot end before the window shrinks
    person.resize((390, 180))
    assert person.screen() == "too small"
    assert person.page.locator("#too-small h1").bounding_box()["y"] >= 0
    person.page.evaluate("HTMLMediaElement.prototype.play = play; 0")
    person.resize(way[1])
    wait_for(person, "That did not play properly")
    assert "the window was too small" in person.text()
    person.push("Continue")
    assert person.screen() == "trial"
    width = person.clip_boxes()[0]["width"]
    person.resize((390, 180))
    person.press("f")
    person.resize((300, 600))
    with person.page.expect_response("**/answer"):
        person.push("Different")
    (trial,) = stored(person.folder)[person.name][2]
    assert (trial["answer"], trial["playback"]["clip_width"]) == (1, width)
    assert trial["errors"] == ["a clip played in a window that was too small"]


@every_way
def test_a_rating_has_words_at_its_ends_by_their_numbers(way, visit):
    person = visit("rating", way).go("Instructions")
    assert "Then you rate it: “How natural was the motion?”" in person.text()
    assert ("tap" in person.text()) == (person.means == "touch")
    person.go("trial")
    numbers = [each.bounding_box() for each in person.page.locator(".options span").all()]
    low, high = (
        person.page.get_by_text(words).bounding_box()
        for words in ("0: Very unnatural", "12: Very natural")
    )
    assert len({box["y"] for box in numbers}) == 1 and person.misplaced() == []
    assert low["x"] == pytest.approx(numbers[0]["x"], abs=2)
    assert high["x"] + high["width"] == pytest.approx(
        numbers[-1]["x"] + numbers[-1]["width"], abs=2
    )
    if person.means == "keyboard":
        person.press("1", "1")
    else:
        person.point(*centre(person.page.get_by_text("11", exact=True)))
    with person.page.expect_response("**/answer"):
        person.push("Continue")
    assert answers_of(person) == [{"ratings": [11], "higher": None}]


@POINTERS
def test_a_clip_is_dropped_where_the_marker_stands(way, visit):
    person = visit("sort 4", way).go("Instructions")
    assert "Put them in order, from “The one whose feet stay planted”" in person.text()
    person.go("trial")
    assert min(box["width"] for box in person.clip_boxes()) >= 160 and person.misplaced() == []
    (a, b, c, d), boxes = person.looping(), person.clip_boxes()
    middles = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    assert boxes[0]["y"] == boxes[1]["y"]
    gap = ((middles[0][0] + middles[1][0]) / 2, middles[0][1])
    marker = person.page.locator(".drop-marker")
    with person.dragging(middles[3], gap):
        near = f"Math.abs(document.querySelector('.drop-marker')?.offsetLeft - {gap[0]}) < 2"
        person.until(near)
    marker.wait_for(state="detached")
    assert person.looping() == [a, d, b, c]
    person.point(*middles[0])  # and by two taps
    person.point(*middles[2])
    assert person.looping() == [d, b, a, c] and person.misplaced() == []
    with person.page.expect_response("**/answer"):
        person.push("Done")
    (trial,) = stored(person.folder)[person.name][2]
    assert [trial["clips"][shown] for shown in trial["answer"]] == [d, b, a, c]


def test_clips_in_rows_are_sorted_by_keyboard_and_a_held_space_picks_once(visit):
    person = visit("sort 4", ("keyboard", PHONE)).go("trial")
    a, b, c, d = person.looping()
    for _ in range(2):
        person.page.keyboard.down("Space")
    person.press("ArrowRight", "ArrowDown")
    assert person.looping() == [b, c, a, d]


@pytest.mark.parametrize("way", [TOUCH, KEYBOARD], ids=["touch", "keyboard"])
def test_a_number_beyond_its_limits_is_not_sent(way, visit):
    person = visit("yes-no", way).go("A few last questions")
    assert "From 5 to 120" in person.text()
    for age in ("-3", "121", "120"):
        stays_on(person, "A few last questions")
        person.page.get_by_role("textbox", name="Age?").fill(age)
        person.push("Continue")
    person.page.get_by_text("Thank you").wait_for()
    assert stored(person.folder)[person.name][0].questionnaire["age"] == 120


@pytest.mark.parametrize(
    ("name", "way", "played"),
    [("pair", TOUCH, 2), ("pair", KEYBOARD, 2), ("match", MOUSE, 1)],
)
def test_a_browser_that_will_not_autoplay_gets_one_play_button(name, way, played, visit):
    person = visit(name, way, SAFARI).go("Ready")
    person.act("Ready")
    person.button("Play").wait_for()
    assert person.page.evaluate("watched") == []
    person.press("Enter") if person.means == "keyboard" else person.push("Play")
    assert person.screen() == "trial"
    assert len(person.page.evaluate("watched")) == played and faults_of(person) == []


@POINTERS
def test_a_missing_clip_is_named_and_the_study_goes_on_when_it_is_back(way, visit):
    person = visit("yes-no", way)
    clips = person.folder / "clips"
    away = clips.rename(person.folder / "away")
    try:
        person.go("A clip is missing")
        assert "tell the researcher" in person.text()
    finally:
        away.rename(clips)
    person.push("Try again")
    person.page.wait_for_selector(".response.open")
    assert faults_of(person) == ["a clip could not be fetched (404)"]
