"""The draft's numbers, against counts made from the exported tables."""

import csv
import random
import statistics

import pytest
from scipy import stats

from footslip_addon.analysis.methods import scene
from footslip_addon.analysis.methods.participants import _replies
from footslip_addon.analysis.participants import NumberSummary, QuestionSummary
from footslip_addon.experiment.csv_export import write_tables
from footslip_addon.experiment.store import database_of
from footslip_addon.study.spec.settings import option_of

from ...support.experiments import SMOOTH, preset, unrendered_set
from ..observers import add_participant, logistic, saying, sharp
from .reading import check_prose, paragraphs

FLOORS = ('# stage = ["grid", "plain"]', 'stage = ["grid", "plain"]'), ("[stage]\nstage", "#")


@pytest.fixture
def draft(analyzed):
    def read(flags=""):
        results = analyzed(flags)
        check_prose(results["methods"], results["simulated"])
        return paragraphs(results["methods"]), results

    return read


def exported(folder):
    write_tables(database_of(folder), False, file := folder.parent / "trials.csv")
    files = file, file.with_stem("trials-participants")
    return [[*csv.DictReader(f.read_text(encoding="utf-8-sig").splitlines())] for f in files]


def test_trials_are_counted_as_given_and_then_as_analysed(tmp_path, draft, monkeypatch):
    folder = unrendered_set(tmp_path, preset("quick"))
    for k, name in enumerate("abc"):
        monkeypatch.setitem(SMOOTH, "clip_width", 400 + 10 * k * k)
        monkeypatch.setitem(SMOOTH, "response_ms", 90 if name == "b" else 700)
        replies = {"age": 20 + k * k, "experience": "No" if k else "For work"}
        jerky = (lambda n, _: 30 * (n % 9 == 0)) if name == "a" else lambda *_: 0
        add_participant(folder, name, logistic(20 + 4 * k), replies=replies, dropped=jerky)
    add_participant(folder, "early", logistic(20), stop=30)
    add_participant(folder, "yes", lambda trial: trial["seen"], replies={"age": 70})
    draws = random.Random(3)
    add_participant(folder, "coin", saying(lambda _: draws.random() < 0.5), replies={"age": 80})
    (text, results), (rows, people) = draft(), exported(folder)

    tests = [r for r in rows if r["participant"] in "abc" and r["kind"] == "test"]
    kept = [r for r in tests if int(r["dropped_frames"]) <= 0.2 * int(r["frames"])]
    ages = [int(p["question_age"]) for p in people if p["participant"] in "abc"]
    own = [r["kind"] for r in rows if r["participant"] == "a"]
    widths = [int(r["clip_width"]) for r in kept]
    assert len(kept) < len(tests)
    assert f"with {len(people)} participants" in text["Participants"]
    for words in (
        "3 were excluded: 1 for not finishing, 1 for failing catch trials (under 70% correct) and "
        "1 because guessing explained their answers. That left 3.",
        f"{statistics.mean(ages):.1f} years (SD {statistics.stdev(ages):.2f}, range 20 to 24)",
        "2 answered “No” and 1 answered “For work”.",
    ):
        assert words in text["Participants"]
    assert f"{min(widths)} to {max(widths)} CSS pixels wide (median 410)" in text["Stimuli"]
    assert "gliding were 0, 10, 20, 30, 40, 60 and 80 mm per step" in text["Stimuli"]
    assert (
        f"completed {own.count('test')} test trials and {own.count('catch')} catch trials with a "
        f"known answer, after {own.count('practice')} practice trials with feedback"
    ) in text["Procedure"]
    assert (
        f"From the {len(tests)} test trials of the 3 participants, we left out "
        f"{len(tests) - len(kept)} because each dropped over 20% of its frames, and analysed "
        f"{len(kept)}."
    ) in text["Analysis"]
    quick = sum(float(r["response_ms"]) < 150 for r in tests)
    assert f"In {quick} test trials the answer came within 150 ms" in text["Analysis"]
    found = results["thresholds"][0]["threshold"]
    figures = "{value:.1f} mm per step (95% CI {low:.1f} to {high:.1f}, n = 3)".format(**found)
    assert f"The mean threshold for gliding was {figures}" in text["Results"]
    for words in ("false-alarm rate was", "d\N{PRIME} was", "deviance", "more than guesses do"):
        assert words in text["Results"]
    assert results["page"].count('<p class="methods"><b>') == 5


def test_a_bound_is_not_called_a_mean_and_one_participant_has_no_mean(tmp_path, draft):
    folder = unrendered_set(tmp_path, preset("quick"))
    add_participant(folder, "ann", sharp(25), replies={"age": 31})
    text, _ = draft()
    assert "The threshold for gliding was 25.0 mm per step (95% CI 20.0 to 30.0" in text["Results"]
    assert "too small to estimate (its upper bound was" in text["Results"]
    assert "mean" not in " ".join(text.values()) and "over participants" not in text["Analysis"]
    for name, point in (("bo", 15), ("cy", 50)):
        add_participant(folder, name, sharp(point))
    text, results = draft()
    bound = statistics.median(p["jnd_below"] for p in results["thresholds"][0]["participants"])
    assert f"the median of its upper bounds was {bound:.2g} mm per step" in text["Results"]
    assert "mean JND" not in " ".join(text.values())


def test_it_says_plainly_where_there_is_no_threshold(tmp_path, draft):
    folder = unrendered_set(tmp_path, preset("quick", *FLOORS))
    for name in "ab":
        add_participant(folder, name, saying(lambda t: t["condition"] == 0 and t["level"] > 25))
    results = draft()[0]["Results"]
    assert "With floor “grid”, the mean threshold for gliding was 25.0 mm per step" in results
    assert (
        "With floor “plain”, no threshold was found for gliding, because it lay above the levels "
        "tested (n = 2)."
    ) in results


def test_guessers_get_no_figure(tmp_path, draft):
    folder, draws = unrendered_set(tmp_path, preset("quick")), random.Random(1)
    for name in "abc":
        add_participant(folder, name, saying(lambda _: draws.random() < 0.5))
    text, _ = draft()
    assert text["Results"].startswith("No threshold was found for gliding, because the answers")
    assert "guessing" in text["Results"] and "mm" not in text["Results"]


def test_means_and_tests_are_those_of_the_exported_answers(tmp_path, draft):
    design = "[experiment]\nlevel = 'none'\nrepeats = 10\n[factors]\ninject.front = [-20, 30]"
    folder, draws = unrendered_set(tmp_path, design), random.Random(2)
    for name in "abcde":
        add_participant(folder, name, saying(lambda t: draws.random() < 0.2 + t["condition"] / 2))
    (text, results), (rows, _) = draft(), exported(folder)
    shares = {"-20": {}, "30": {}}
    for row in (row for row in rows if row["kind"] == "test"):
        own = shares[f"{float(row['inject.front']):g}"]
        own[row["participant"]] = own.get(row["participant"], 0) + 10 * (row["answer"] == "Yes")
    low, high = ([own[name] for name in "abcde"] for own in shares.values())
    t, p = stats.ttest_rel(low, high)
    assert f"percentage of “Yes” answers was {statistics.mean(low):.1f}% (" in text["Results"]
    assert f"slip \N{MINUS SIGN}20 mm per step; {statistics.mean(high):.1f}% (" in text["Results"]
    assert (
        f"a significant effect of forward slip, F(1, 4) = {t * t:.2f}, p = {p:.3f}, "
        f"partial η² = {t * t / (t * t + 4):.2f}."
    ) in text["Results"]
    assert "inject.front" not in results["page"] + results["out"]


def test_pooled_editions_give_each_number_of_trials(tmp_path, draft):
    for repeats in (5, 8):
        folder = unrendered_set(tmp_path, preset("quick", ("repeats = 8", f"repeats = {repeats}")))
        add_participant(folder, f"p{repeats}", logistic(25))
    procedure = draft()[0]["Procedure"]
    assert "tested 5 times or 8 times" in procedure and "35 to 56 test trials" in procedure
    assert "the version that 1 of the 2 participants saw" in procedure


def test_odd_sizes_and_rescoring_are_told(tmp_path, draft, monkeypatch):
    study = "[experiment]\nquestion = 'Natural?'\nseen = '{}'\npractice = 0\nrepeats = 8\n"
    study += "[factors]\ninject.front = [0, 10, 20, 40, 80]"
    folder, honest = unrendered_set(tmp_path, study.format("Yes")), logistic(25)

    def shrinks(number, _):
        monkeypatch.setitem(SMOOTH, "clip_width", 108 if 4 < number < 12 else 480)
        return 0

    add_participant(folder, "a", lambda trial: 1 - honest(trial), dropped=shrinks)
    add_participant(folder, "b", lambda trial: 1 - honest(trial))
    monkeypatch.setitem(SMOOTH, "clip_width", 108)
    add_participant(folder, "phone", lambda trial: 1 - honest(trial))
    unrendered_set(tmp_path, study.format("No"))
    (text, _), (rows, _) = draft(), exported(folder)
    small = sum(row["participant"] == "a" and row["clip_width"] == "108" for row in rows)
    assert "1 because the clips were displayed at a very different size" in text["Participants"]
    assert "every clip analysed was 480 CSS pixels wide" in text["Stimuli"]
    assert f"left out {small} for their size on screen" in text["Analysis"]
    assert "the answers of 2 participants were scored again" in text["Analysis"]
    assert "percentage of “No” answers" in text["Analysis"]


def test_a_simulation_is_described_from_its_plan(tmp_path, footslip, draft):
    study = "motion.file = 'hop'\n[experiment]\nlevel = 'none'\n[factors]\nhop.height = [0.05, 0.1]"
    (tmp_path / "set.toml").write_text(f"version = 1\n{study}")
    status, _, err = footslip("simulate set.toml --participants 3 --share 70")
    assert status == 0, err
    text, _ = draft("--simulated")
    assert "hop on one foot, 0.05 or 0.1 m high" in text["Stimuli"]
    assert "none was shown" in text["Stimuli"] and "CSS" not in text["Stimuli"]


def test_every_camera_has_a_phrase():
    assert scene.CAMERAS.keys() == option_of("camera.camera").choices.keys()


def test_equal_ages_have_no_spread():
    asked = QuestionSummary("age", "Age?", 2, numbers=NumberSummary(37, 37, 37, 0.0))
    assert [*_replies(asked, 2, False)] == ["Asked “Age?”, all 2 who answered gave 37."]
