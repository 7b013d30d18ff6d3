"""Guessers, false alarms and hasty answers, from scripts that share no code with the analysis."""

import random

import numpy as np
import pytest
from scipy import stats

from footslip_addon.analysis.thresholds.fits import ABOVE, GUESSING

from ..support.experiments import SMOOTH, preset, unrendered_set
from ..support.studies import written
from .observers import add_participant, causes, logistic, saying, sharp
from .recovery import guessed, recover

CONSTANT, STAIRCASE, HALVING = (
    ('"constant"', f'"{name}"') for name in ("constant", "staircase", "halving")
)


def coin(seed, share=0.5):
    """Gets practice and catch trials right, as by luck."""
    draws = random.Random(seed)
    return saying(lambda _: draws.random() < share)


def eager(seed, rate, point=35, jnd=7):
    """Gives 2% of their answers at random, as the analysis assumes."""
    draws, honest = random.Random(seed), logistic(point, jnd, seed)

    def says_so(trial):
        if draws.random() < 0.02:
            return draws.random() < 0.5
        return draws.random() < rate or honest(trial) == trial["seen"]

    return saying(says_so)


def study_of(folder, text, observers):
    made = unrendered_set(folder, text)
    for number, answer in enumerate(observers):
        add_participant(made, f"p{number}", answer)


@pytest.mark.parametrize("edit", [None, CONSTANT, STAIRCASE, HALVING])
def test_coin_flippers_get_no_threshold_by_any_procedure(tmp_path, analyzed, edit):
    study_of(
        tmp_path, preset("quick", edit) if edit else preset("strawn"), map(coin, range(100, 118))
    )
    results = analyzed()
    for found in results["thresholds"]:
        assert (found["threshold"], found["status"]) == (None, GUESSING)
        assert found["chance_p"] > 0.01 and not any(p["threshold"] for p in found["participants"])
    assert results["contexts"] == [] and not any(each["effects"] for each in results["anova"])
    assert GUESSING in results["out"] and GUESSING in results["page"]


def test_studies_of_simulated_guessers_seldom_give_anyone_a_threshold(tmp_path):
    assert guessed(tmp_path, preset("strawn"), studies=80, participants=6) <= 0.05


@pytest.mark.parametrize("edit", [None, STAIRCASE])
def test_guessers_are_left_out_and_someone_who_sees_nothing_is_not(tmp_path, analyzed, edit):
    honest = [logistic(25, 5, seed) for seed in range(5)]
    text = preset("quick", edit) if edit else preset("strawn")
    study_of(tmp_path, text, [*honest, sharp(1000), coin(1), coin(2, 0.35), coin(3, 0.65)])
    results = analyzed()
    assert list(causes(results)) == ["p6", "p7", "p8"] and "guesses" in causes(results)["p6"]
    found = results["thresholds"][0]
    assert found["threshold"]["value"] == pytest.approx(25, abs=2.5)
    assert found["participants"][5]["status"] == ABOVE


def test_a_condition_in_which_all_guess_has_no_threshold(tmp_path, analyzed):
    def tiring(seed):
        first, second = logistic(20, 3, seed), coin(seed)
        return lambda trial: (second if trial["condition"] else first)(trial)

    study_of(tmp_path, preset("strawn"), map(tiring, range(8)))
    still, moving = analyzed()["thresholds"]
    assert still["threshold"]["value"] == pytest.approx(20, abs=2)
    assert moving["status"] == GUESSING


def test_false_alarms_are_estimated_and_leave_the_threshold_where_it_is(tmp_path, analyzed):
    study_of(tmp_path, preset("quick"), (eager(seed, 0.2) for seed in range(40)))
    results = analyzed()
    (found,), rate = results["thresholds"], results["false_alarms"]
    assert rate["low"] < 20 < rate["high"] and rate["high"] - rate["low"] < 12
    assert 30 < found["threshold"]["low"] < 35 < found["threshold"]["high"] < 41
    assert found["jnd"]["value"] == pytest.approx(7, abs=1.2)
    assert found["goodness_of_fit"]["p"] > 0.01 and "False alarms: " in results["out"]
    shares = 0.2 + 0.8 / (1 + 3 ** ((35 - np.array(found["levels"][:5])) / 7))
    expected = stats.norm.ppf(shares) - stats.norm.ppf(shares[0])
    assert found["d_prime"][:5] == pytest.approx(expected, abs=0.3)


def test_one_eager_participant_has_a_rate_of_their_own(tmp_path, analyzed):
    text = preset("quick", ("repeats = 8", "repeats = 40"))
    study_of(tmp_path, text, (eager(seed, 0.35 * (seed == 0), 50, 5) for seed in range(6)))
    results = analyzed()
    first, *rest = (each["false_alarms"]["value"] for each in results["participants"])
    assert first == pytest.approx(35, abs=12) and max(rest) < 5
    own = results["thresholds"][0]["participants"][0]["threshold"]
    assert own["low"] < 50 < own["high"]


def test_false_alarms_do_not_lower_a_mean_of_runs(tmp_path, analyzed):
    study_of(tmp_path, preset("strawn"), (eager(seed, 0.25, 35, 4) for seed in range(30)))
    found = analyzed()["thresholds"][0]
    assert found["threshold"]["value"] - found["false_alarm_shift"] < 31.5
    assert found["threshold"]["value"] == pytest.approx(35, abs=1.5)


def test_staircases_with_many_false_alarms_are_recovered(tmp_path):
    found = recover(tmp_path, preset("quick", STAIRCASE), 3, false_alarms=30, participants=40)
    assert np.abs(found.bias).max() < 0.3  # the bench has the studies that a finer figure needs


def test_a_level_that_is_out_of_order_is_a_poor_fit(tmp_path, analyzed):
    def odd(seed):
        usual = logistic(25, 7, seed)
        return lambda trial: usual(trial | {"level": {40: 20}.get(trial["level"], trial["level"])})

    study_of(tmp_path, preset("quick"), map(odd, range(12)))
    (found,) = analyzed()["thresholds"]
    assert found["goodness_of_fit"]["p"] < 0.01 and "stray from the curves" in found["cautions"][-1]


def test_answers_that_come_too_quickly_are_flagged(tmp_path, analyzed, monkeypatch):
    folder = unrendered_set(tmp_path, preset("quick"))
    add_participant(folder, "calm", logistic(30))
    monkeypatch.setitem(SMOOTH, "response_ms", 40)
    add_participant(folder, "hasty", logistic(30))
    results = analyzed()
    assert [each["quick_answers"] for each in results["participants"]] == [0, 56]
    assert "answers of hasty came within 150 ms" in results["err"]


def test_simulate_has_guessers_and_false_alarms(tmp_path, footslip, analyzed, rough):
    written(tmp_path, preset("quick", ("[analysis]", "[analysis]\nleast_catch = 0")), "set.toml")
    out = footslip("simulate set.toml --participants 30 --guessers 5 --false-alarms 20")[1]
    assert "the last 5 only guess" in out and "on 20% of the trials" in out
    results = analyzed("--simulated")
    assert {f"sim-{k}" for k in range(26, 31)} == causes(results).keys()
    assert results["false_alarms"]["low"] < 20 < results["false_alarms"]["high"]
    assert "at most as many" in footslip("simulate set.toml --guessers 13")[2]
