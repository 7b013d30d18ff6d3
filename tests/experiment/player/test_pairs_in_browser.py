"""A paired comparison in real Chromium. Each method is one grey, and they differ in length."""

import json

import pytest

from footslip_addon.cli.main import main
from footslip_addon.experiment.store import database_of, reading

from ...support.browser import SAFARI, grey_clip, needs_player, serving
from ...support.comparisons import comparison_set
from ...support.devices import KEYBOARD, MOUSE, PHONE, TOUCH, TURNED, DeviceUser, device
from ...support.experiments import stored
from ..jatos.stand_in import jatos

pytestmark = needs_player

METHODS = ["mocap", "ours", "theirs"]
FRAMES, SIZES = (12, 18, 12), ((640, 480), (320, 240), (640, 360))
TEXTS = {"p000": "<b>Walk</b> & wave", "p001": "A person walks forward, turns and sits down. " * 4}

# Each clip's grey and time, whenever one of them ends.
ENDS = """
window.ends = [];
addEventListener("ended", () => ends.push([...document.querySelectorAll("video")].map(
  (video) => [greyOf(video), video.currentTime, document.querySelector(".response.open") !== null],
)), true);
"""


def made(folder, **experiment):
    def edit(clip):
        own = METHODS.index(clip["factors"]["method"])
        size = dict(zip(("width", "height"), SIZES[own], strict=True))
        return size | {"frames": FRAMES[own], "prompt_text": TEXTS[clip["factors"]["prompt"]]}

    def video(clip):
        return grey_clip(own := METHODS.index(clip["factors"]["method"]), FRAMES[own])

    usual = {"gap": 0, "practice": 0, "tie": True, "replays": 1, "trials": 3}
    return comparison_set(folder, METHODS, 2, video, edit, **usual | experiment)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(folder := made(tmp_path_factory.mktemp("pairs"))) as server:
        yield folder, server.address


def next_trial(person):
    """A busy machine may play a pair out of step, and the player then shows it again."""
    person.go("trial")
    person.page.evaluate("document.querySelector('.response').dataset.done = 1")
    greys = "[...document.querySelectorAll('video')].map(greyOf)"
    return person.page.inner_text(".prompt").strip(), [
        METHODS[grey] for grey in person.page.evaluate(greys)
    ]


def answers_of(folder, name):
    _, protocol, trials = stored(folder)[name]
    found = []
    for trial in trials:
        factors = [protocol["clips"][clip]["factors"] for clip in trial["clips"]]
        text = TEXTS[factors[0]["prompt"]].strip()
        found.append((text, [each["method"] for each in factors], trial["score"]))
    return found


@pytest.mark.parametrize("way", [TOUCH, KEYBOARD], ids=["touch", "keyboard"])
def test_what_is_stored_is_what_was_seen_and_picked(way, browser, served):
    folder, address = served
    with device(browser, *way) as context:
        context.add_init_script(ENDS)
        person, seen, boxes = DeviceUser(context, address, way[0]), [], []
        if way[1] == PHONE:
            assert "Try turning" in person.go("too small").text()
            person.resize(TURNED)
        assert "The text above the clips" in person.go("Instructions").text()
        assert ("T for “No preference”" in person.text()) == (person.means != "touch")
        for label, key, score in (("Left", "f", 1), ("No preference", "t", 0.5), ("Right", "j", 0)):
            seen.append((*next_trial(person), score))
            boxes.append(person.clip_boxes())
            person.screenshot(f"pair-{key}")
            assert person.misplaced() == [] and not any(m in person.page.content() for m in METHODS)
            at_first_end, at_last_end = person.page.evaluate("ends.splice(0)")[-2:]
            assert min(time for _, time, _ in at_first_end) > 0.1  # so they played together
            assert [time for _, time, _ in at_last_end] == pytest.approx(
                [FRAMES[grey] / 30 for grey, _, _ in at_last_end], abs=0.01
            )
            assert not any(is_open for *_, is_open in at_last_end)
            assert person.page.locator(".buttons button").all_inner_texts()[1].startswith("No pr")
            with person.page.expect_response("**/answer"):
                person.press(key) if person.means == "keyboard" else person.push(label)
    left, right = boxes[0]
    assert boxes == [[left, right]] * 3 and left | {"x": right["x"]} == right
    assert left["width"] >= 240
    assert answers_of(folder, person.name) == seen


def test_one_press_starts_both_and_a_pair_out_of_step_is_shown_again(browser, served):
    folder, address = served
    with device(browser, *MOUSE) as context:
        context.add_init_script(SAFARI)
        person = DeviceUser(context, address, "mouse").go("Ready")
        person.act("Ready")
        person.button("Play").first.wait_for()
        person.page.evaluate("document.querySelector('video').play = async () => {}; 0")
        person.page.click(".play-offer button")
        assert person.screen() == "That did not play properly"
        person.push("Continue")
        person.page.click(".play-offer button")
        assert person.screen() == "trial"
        with person.page.expect_response("**/answer"):
            person.push("Right")
    assert [score for *_, score in answers_of(folder, person.name)] == [0]
    with reading(database_of(folder)) as store:
        faults = store.faults(store.session_of(person.name))
    assert faults == [(0, "a clip fell out of step with the one beside it")]


# Safari wants a press for a video with sound, even where silent ones may play.
WANTS_A_PRESS = """
const { play } = HTMLMediaElement.prototype;
window.started = [];
HTMLMediaElement.prototype.play = function () {
  this.allowed ||= window.event?.type === "click";
  if (!this.muted && !this.allowed) return Promise.reject(new DOMException("", "NotAllowedError"));
  started.push([this.duration, this.muted || this.volume < 0.001]);
  return play.call(this);
};
"""


def test_only_the_longer_clip_is_heard_and_the_answers_keep_their_sides(browser, tmp_path):
    def edit(clip):
        frames = FRAMES[METHODS.index(clip["factors"]["method"])]
        return {"frames": frames, "sound": "p.wav", "width": 160, "height": 160}

    def video(clip):
        return grey_clip(0, edit(clip)["frames"])

    words = {"gap": 0, "practice": 0, "tie": True}
    folder = comparison_set(tmp_path, METHODS[:2], 1, video, edit, **words)
    with serving(folder) as server, device(browser, "mouse", PHONE) as context:
        context.add_init_script(WANTS_A_PRESS)
        person = DeviceUser(context, server.address, "mouse")
        assert "The clips have sound" in person.go("Instructions").text()
        person.go("Ready").act("Ready")
        person.page.wait_for_selector(".play-offer button")
        left, tie, right = person.page.evaluate(
            "[...document.querySelectorAll('.response .buttons button')].map((b) => b.offsetTop)"
        )
        assert left == tie == right and person.page.evaluate("started") == []
        person.page.click(".play-offer button")
        assert sorted(person.page.evaluate("started")) == [[0.4, True], [0.6, False]]


def test_a_clip_that_is_rated_has_its_prompt_and_its_sound(browser, tmp_path):
    def edit(_):
        return {"frames": 6, "sound": "p.wav", "prompt_text": TEXTS["p001"]}

    words = {"task": "rating", "gap": 0, "practice": 0}
    folder = comparison_set(tmp_path, METHODS[:2], 1, lambda _: grey_clip(0), edit, **words)
    with serving(folder) as server, device(browser, *TOUCH) as context:
        person = DeviceUser(context, server.address, "touch")
        assert "The text at the top" in person.go("Instructions").text()
        person.go("trial").screenshot("rated-prompt")
        for place in (".prompt", ".response > p"):
            assert person.page.inner_text(place).strip() == TEXTS["p001"].strip()
        assert not person.page.evaluate("document.querySelector('video').muted")
        assert person.misplaced() == []


def test_on_jatos_with_a_reload_a_replay_and_a_catch(browser, tmp_path):
    folder = made(tmp_path, trials=2, catch=1, practice=1)
    assert main(["study", "export", str(folder), "--format", "jatos"]) == 0
    with jatos(folder / "results/study.jzip", {"id": "ann"}) as run:
        run.batch, seen = {"footslip": 4}, []
        with device(browser, *KEYBOARD) as context:
            person = DeviceUser(context, run.address, "keyboard")
            for number in range(4):
                shown = next_trial(person)
                if number == 1:
                    person.page.reload()
                    assert next_trial(person) == shown
                if number == 2:
                    person.press("r")
                    person.page.evaluate("delete document.querySelector('.response').dataset.done")
                    assert next_trial(person) == shown
                seen.append((*shown, 0 if "answer “Right”" in person.text() else 1))
                person.press("jf"[seen[-1][2]])
            person.go()
            sent = person.page.evaluate("fetch('study.json').then((reply) => reply.json())")
    assert not any(method in json.dumps(sent | {"sources": None}) for method in METHODS)
    (folder / "data.txt").write_text("".join(run.results), encoding="utf-8")
    assert main(["study", "import", str(folder), str(folder / "data.txt")]) == 0
    session, _, trials = stored(folder)["ann"]
    assert session.number == 4 and answers_of(folder, "ann") == seen
    assert [trial["answer"] == trial["right"] for trial in trials if trial["told"]] == [True]
