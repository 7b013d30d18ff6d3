"""In real Chromium, by keyboard. What was on the screen is read from its pixels."""

import pytest

from footslip_addon.experiment.store import database_of, reading

from ...support.browser import Participant, all_at_once, grey_clip, grey_set, needs_player, serving
from ...support.experiments import stored

pytestmark = needs_player

LEVELS = "inject.front = [0, 10, 20, 30]\n"
QUESTIONS = """questions = [
    { name = "age", text = "Age?", number = true },
    { name = "hand", text = "Hand?", choices = ["Left", "Right"], required = true },
    { name = "more", text = "More?" },
]"""


def study(experiment, factors=LEVELS):
    return f"{factors}\n[experiment]\ngap = 0\n{experiment}"


def taken(context, folder, decide, **more):
    with serving(folder) as server:
        person = Participant(context, server.address, "P1", decide, **more).go()
    session, _, trials = stored(folder)["P1"]
    assert session.finished
    assert [seen["watched"] or seen["looping"] for seen in person.trials] == [
        trial["clips"] for trial in trials
    ]
    return person, session, trials


def sees_from_20(person):
    return "f" if person.watched[0] >= 2 else "j"


def test_yes_or_no_with_all_that_surrounds_the_trials(context, tmp_path):
    rest = f"repeats = 1\ncatch = 2\nblocks = 'stage'\nbreak_every = 4\n{QUESTIONS}"
    folder = grey_set(tmp_path, study(rest, f"stage = ['grid', 'plain']\n{LEVELS}"))
    replies = ["3", "1", "Enter", "ArrowRight", "Enter", "Enter"]
    person, session, trials = taken(
        context, folder, lambda p: "f" if p.watched[0] % 4 >= 2 else "j", replies=replies
    )
    block = ["trial"] * 4 + ["Break"] + ["trial"] * 2
    assert [name for name in person.screens if "not play" not in name] == [
        *("Welcome", "Consent", "Instructions", "Practice", "trial", "Right", "trial", "Right"),
        *("Ready", *block, "End of a part", *block, "A few last questions"),
    ]
    assert session.questionnaire == {"age": 31, "hand": "Right", "more": None}
    assert "Chrome" in session.details["browser"]
    assert [trial["score"] for trial in trials] == [trial["level"] >= 20 for trial in trials]
    for playback in (trial["playback"] for trial in trials):
        assert playback["frames"] >= 1 and playback["dropped_frames"] <= playback["frames"]
        assert (playback["clip_width"], playback["window_width"]) == (64, 1280)
        assert playback["response_ms"] > 0


def test_same_or_different_by_the_method_of_limits(context, tmp_path):
    folder = grey_set(tmp_path, study("task = 'same-different'\nprocedure = 'limits'\nruns = 2"))
    person, _, trials = taken(context, folder, lambda p: "j" if max(p.watched) >= 2 else "f")
    assert person.screens.count("Right") == 2
    assert [trial["level"] for trial in trials[2:]] == [10, 20, 30, 20, 10]
    assert all(min(trial["clips"]) == 0 for trial in trials)


def test_a_choice_between_two_clips(context, tmp_path):
    folder = grey_set(tmp_path, study("task = 'choice'\nrepeats = 2\npractice = 0"))
    _, _, trials = taken(context, folder, lambda p: "f" if p.watched[0] else "j")
    assert [trial["score"] for trial in trials] == [1] * 6


def test_a_choice_of_side_beside_a_reference(context, tmp_path):
    factors = """[[factors.part]]
    name = 'pair'
    sides = [{ name = 'UK', second.clean = 'kovar' }, { name = 'KU', clean = 'kovar' }]
    [[factors.part]]
    name = 'gold'"""
    rest = "task = 'choice'\nsides = 'sides'\nreferences.part = 'gold'\nrepeats = 1\npractice = 0"
    folder = grey_set(tmp_path, study(rest, factors))
    person, _, trials = taken(context, folder, lambda p: "f" if p.watched[0] else "j")
    assert [seen["looping"] for seen in person.trials] == [[2], [2]]
    assert [trial["score"] for trial in trials] == [1, 1]


def test_a_match_to_a_reference(context, tmp_path):
    def nearer(person):
        left, right = (abs(grey - person.watched[0]) for grey in person.looping())
        return "f" if left < right else "j"

    person, _, trials = taken(
        context, grey_set(tmp_path, study("task = 'match'\nrepeats = 1")), nearer
    )
    assert person.screens.count("Right") == 2
    assert {(t["level"], t["score"]) for t in trials[2:]} == {(0, 0), (10, 0), (20, 1), (30, 1)}


def test_ratings_are_typed_and_a_catch_says_what_to_give(context, tmp_path):
    def rate(person):
        told = person.page.locator(".told").all_inner_texts()
        given = told[0].split("give ")[1].split()[0] if told else str(4 * person.watched[0])
        return [
            "ArrowRight",
            "Tab",
            "1",
            "Backspace",
            *given,
            "Tab",
            *(given if told else "0"),
            "Enter",
        ]

    rest = "task = 'rating'\nscales = ['A', 'B']\nlowest = 0\nhighest = 12\ncompare = 'Which?'"
    folder = grey_set(tmp_path, study(f"{rest}\nrepeats = 1\npractice = 0\ncatch = 1"))
    _, _, trials = taken(context, folder, rate)
    for trial in trials:
        ratings = [trial["right"]] * 2 if trial["told"] else [4 * trial["clips"][0], 0]
        assert trial["answer"] == {"ratings": ratings, "higher": 1}
    assert sum(trial["told"] for trial in trials) == 1


def test_looping_clips_are_sorted_by_keyboard_and_by_mouse(context, tmp_path):
    def sort(person):
        for place in range(3):
            found = person.looping().index(place)
            if person.trials:
                panes = person.page.locator("figure")
                start, end = (panes.filter(has_text=str(k + 1)) for k in (found, place))
                if found != place:
                    start.drag_to(end)
            else:
                person.press(*["ArrowLeft"] * 3, *["ArrowRight"] * found, "Space")
                person.press(*["ArrowLeft"] * (found - place), "Space")
        assert person.looping() == [0, 1, 2, 3]
        return ["Tab", "Enter"]

    folder = grey_set(tmp_path, study("task = 'sorting'\nrepeats = 3\npractice = 0"))
    _, _, trials = taken(context, folder, sort)
    assert [trial["score"] for trial in trials] == [0, 0, 0]


def test_a_run_survives_a_reload_a_closed_tab_and_a_killed_server(browser, context, tmp_path):
    folder = grey_set(tmp_path, study("procedure = 'staircase'\nreversals = 4\npractice = 0"))
    with serving(folder) as server:
        person = Participant(context, server.address, "P1", sees_from_20).go(trials=2)
        person.page.reload()
        person.go(trials=4)
        assert (person.screens.count("Welcome"), person.screens.count("Welcome back")) == (1, 1)
        server.kill()
        server.wait()
        person.act("trial")  # with nobody to hear it
        person.page.wait_for_selector("#banner")
        assert len(stored(folder)["P1"][2]) == 4
    with serving(folder, server.port) as server:
        person.go(trials=6)
        server.kill()
        server.wait()
        person.act("trial")
        person.page.wait_for_selector("#banner")
        person.page.close()  # with that answer unsent
    with serving(folder, server.port), browser.new_context() as elsewhere:
        second = Participant(context, server.address, "p1 ", sees_from_20).go(trials=1)
        third = Participant(elsewhere, server.address, "P1", sees_from_20).go()
        second.act("trial")
        assert second.screen() == "The study has stopped"
        assert "another window" in second.text()
    assert "Welcome back" in third.screens
    assert "Consent" not in second.screens + third.screens
    given, (_, _, trials) = person.trials + second.trials[:1] + third.trials, stored(folder)["P1"]
    assert [(t["clips"], t["answer"]) for t in trials] == [
        (seen["watched"], "fj".index(seen["keys"])) for seen in given
    ]
    assert [t["number"] for t in trials if t["playback"]["resumed"]] == [2, 7, 8]


@pytest.mark.thorough
def test_thirty_browsers_at_once_lose_nothing(context, tmp_path):
    folder = grey_set(tmp_path, study("repeats = 1\npractice = 0"))
    with serving(folder) as server:
        people = [Participant(context, server.address, f"P{k}", sees_from_20) for k in range(30)]
        all_at_once(people)
    results = stored(folder)
    assert sorted(session.number for session, _, _ in results.values()) == list(range(30))
    for person in people:
        given = [(seen["watched"], "fj".index(seen["keys"])) for seen in person.trials]
        assert [(t["clips"], t["answer"]) for t in results[person.name][2]] == given
        assert len(given) == 4


@pytest.mark.parametrize(
    ("meddling", "error"),
    [
        ("video.pause()", "was paused"),
        ("video.currentTime = 0.1", "was skipped through"),
        ("document.dispatchEvent(new Event('visibilitychange'))", "played in a hidden tab"),
    ],
)
def test_a_clip_that_is_not_seen_whole_is_shown_again(meddling, error, context, tmp_path):
    folder = grey_set(tmp_path, study("repeats = 1\npractice = 0"))
    with serving(folder) as server:
        person = Participant(context, server.address, "P1").go("Ready")
        script = f"({{ target: video }}) => {{ {meddling} }}"
        person.page.evaluate(f"addEventListener('play', {script}, {{ capture: true, once: true }})")
        person.go("That did not play properly")
        assert stored(folder)["P1"][2] == []
        person.go()
    assert stored(folder)["P1"][2][0]["errors"][0] == f"a clip {error}"


def test_a_clip_that_cannot_play_is_never_answered(context, tmp_path):
    folder = grey_set(tmp_path, study("practice = 0"), lambda index: grey_clip(index)[:200])
    with serving(folder) as server:
        person = Participant(context, server.address, "P1").go("A clip cannot be played")
        person.press("f", "j")
    with reading(database_of(folder)) as store:
        (session,) = store.sessions()
        assert store.faults(session) == [(0, "a clip could not be decoded")]
        assert store.trials(session) == []


def test_a_clip_has_no_controls_and_replays_as_often_as_allowed(context, tmp_path):
    folder = grey_set(tmp_path, study("replays = 1\npractice = 0\nrepeats = 1"))
    with serving(folder) as server:
        person = Participant(context, server.address, "P1").go(trials=0)
        assert not person.page.evaluate("document.querySelector('video').controls")
        assert not person.page.is_visible("video")
        for _ in range(3):
            person.press("r")
            person.screen()
        person.go()
    assert [len(seen["watched"]) for seen in person.trials] == [2, 1, 1, 1]
    assert [t["playback"]["replays"] for t in stored(folder)["P1"][2]] == [1, 0, 0, 0]


def test_refusing_consent_stores_nothing_and_text_stays_text(context, tmp_path):
    markup = "<img src=x><b>bold</b>"
    texts = "\n".join(
        f"{key} = '{markup}'" for key in ("consent", "instructions", "question", "seen")
    )
    folder = grey_set(
        tmp_path, study(f"{texts}\nanswers = ['{markup}', 'No']\nthanks = '{markup}'")
    )
    with serving(folder) as server:
        person = Participant(context, server.address, "P1").go("Consent")
        person.press("Enter", "Tab", "Tab", "Enter")
        assert person.screen() == "end"
        assert stored(folder) == {}
        person = Participant(context, server.address, markup)
        for screen in ("Consent", "Instructions", "trial"):
            assert markup in person.go(screen).text()
            assert person.page.locator("img, b").count() == 0
    assert list(stored(folder)) == [markup]
