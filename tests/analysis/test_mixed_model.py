import random
import sys

import pytest

from ..support.experiments import unrendered_set
from .methods.reading import check_prose
from .observers import add_participant, saying

FILES = ", ".join(f'"{name}.bvh"' for name in "abcdef")


def study(folder, experiment, factors='stage = ["grid", "plain"]', analysis=""):
    for name in "abcdef":
        (folder / f"{name}.bvh").touch()
    text = f"version = 2\n[experiment]\ncatch = 0\npractice = 0\n{experiment}\n"
    text += f"[analysis]\n{analysis}\n[factors]\n{factors}\nmotion.file = [{FILES}]\n"
    return unrendered_set(folder, text)


def answering(seed, odds):
    """Sees it with these log odds, plus their own."""
    draws = random.Random(seed)
    own = draws.gauss(0, 0.7)
    return saying(lambda trial: draws.random() < 1 / (1 + 2.718 ** -(own + odds(trial))))


def test_the_model_is_in_the_json_the_report_and_the_draft(tmp_path, analyzed):
    factors = 'stage = ["grid", "plain"]\ninject.front = [10, 20, 30, 40]'
    folder = study(tmp_path, "repeats = 3", factors)

    def odds(trial):
        return (
            0.1 * (trial["level"] - 20) - 1.5 * trial["condition"] + trial["target"] % 6 / 5 - 0.5
        )

    for number in range(6):
        add_participant(folder, f"p{number}", answering(number, odds))
    results = analyzed()
    model = results["mixed_model"]
    assert (model["groups"], model["trials"]) == ({"participant": 6, "motion": 6}, 6 * 144)
    _, stage, level = model["effects"]
    assert stage["low"] < -1.5 < stage["high"] < 0 and stage["df"] == [1, 5]
    assert 0 < level["low"] < 0.1 < level["high"]
    assert "(1 | motion:stage) + (0 + level | motion)" in model["formula"]
    # Nobody and no motion differs in the effects.
    assert model["status"] == "singular" and "The fit is singular" in results["page"]
    assert "plain − grid" in results["page"]
    for words in ("random intercepts for participants and 6 motions", "fit was singular"):
        assert words in results["methods"]
    check_prose(results["methods"], simulated=False)


def test_ratings_with_factors_between_participants_and_between_motions(tmp_path, analyzed):
    folder = study(tmp_path, 'task = "rating"\nrepeats = 2\nbetween = "stage"')
    draws = random.Random(1)
    for number in range(8):
        low = 1 + 2 * (number % 2) + (number > 3)

        def rate(trial, low=low):
            return {"ratings": [low + draws.randrange(3)], "higher": None}

        add_participant(folder, f"p{number}", rate)
    model = analyzed()["mixed_model"]
    assert model["family"] == "linear" and "participant:" not in model["formula"]
    assert model["effects"][1]["estimate"] == pytest.approx(2, abs=0.4)
    assert model["effects"][1]["df"] == [1, 5]  # of the motions, where participants give 6


def test_it_says_why_there_is_none(tmp_path, analyzed, monkeypatch):
    folder = study(tmp_path, "repeats = 2")

    def why_not():
        results = analyzed()
        assert "mixed model" not in results["methods"] and "effects" not in results["mixed_model"]
        assert f"There is no mixed model: {results['mixed_model']['why_not']}" in results["page"]
        return results["mixed_model"]["why_not"] + results["out"]

    for number in range(3):
        add_participant(folder, f"p{number}", answering(number, lambda t: 50 * t["condition"]))
        if number:
            assert ("at least 3 participants", "is the same")[number - 1] in why_not()
    add_participant(folder, "p3", answering(3, lambda trial: 0))
    monkeypatch.setitem(sys.modules, "mixedlm", None)
    assert why_not().count("pip install mixedlm") == 2
    for line, words in (
        ("mixed_factors = 'stag'", "the nearest is stage"),
        ("mixed_model = false", ""),
    ):
        study(tmp_path, "repeats = 2", analysis=line)
        assert words in why_not() if words else analyzed()["mixed_model"] is None
