"""Each task's measure, from scripted observers whose result is known."""

import numpy as np
import pytest
from scipy import stats

from footslip_addon.experiment.sets import open_set
from footslip_addon.slip.measure.user_thresholds import read_contexts

from ..support.experiments import preset, unrendered_set
from .observers import add_participant, logistic, saying
from .recovery import EVERY_BLOCK


def test_a_choice_counts_the_same_method_on_either_side(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("prazak-cleanup"))
    clips = open_set(folder).protocol()["clips"]

    def picks_l(levels):
        """At these levels, and otherwise whatever is on the left."""

        def answer(trial):
            factors = clips[trial["target"]]["factors"]
            return int(factors["sides"][1] == "L" and factors["level"] in levels)

        return answer

    for name, levels in enumerate([["99%"], ["75%", "99%"], ["50%", "75%", "99%"]]):
        add_participant(folder, str(name), picks_l(levels))
    results = analyzed()
    by_comparison = results["measures"][0]["by_factor"]["comparison"]
    assert [row["mean"]["value"] for row in by_comparison] == pytest.approx([50, 250 / 3, 250 / 3])
    (paper,) = results["published"]
    assert (paper["value"], paper["cells"]) == (72, by_comparison[2]["cells"])
    theirs = stats.ttest_1samp([200 / 3, 250 / 3, 100], 50)
    assert [paper["against_chance"][key] for key in "tp"] == pytest.approx(list(theirs))
    assert 'class="paper">72%' in results["page"]


def test_a_choice_of_two_clips_has_its_threshold_at_three_quarters_right(tmp_path, analyzed):
    edits = ('task = "yes-no"', 'task = "choice"'), ("repeats = 8", "repeats = 150")
    folder, draws = unrendered_set(tmp_path, preset("quick", *edits)), np.random.default_rng(0)
    add_participant(
        folder,
        "ann",
        saying(lambda t: draws.random() < 0.5 + 0.5 / (1 + 3 ** ((30 - t["level"]) / 6))),
    )
    (found,) = analyzed()["thresholds"]
    assert found["threshold"]["value"] == pytest.approx(30, abs=3)
    assert found["jnd"]["value"] == pytest.approx(6, abs=2)


def test_ratings_are_compared_with_the_truth_by_mid_ranks(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("oesker"))
    clips = open_set(folder).protocol()["clips"]

    def judge(scale):
        def answer(trial):
            truth = clips[trial["target"]]["truth"]
            return {"ratings": [scale[int(each) - 1] for each in truth], "higher": 0}

        return answer

    scales = {
        "exact": [0, 3, 9, 12],
        "coarse": [4, 4, 8, 8],
        "backwards": [9, 6, 3, 0],
        "idle": [6] * 4,
    }
    for name, scale in scales.items():
        add_participant(folder, name, judge(scale), replies={"noticed": "No"})
    results = analyzed()
    people = results["agreement"]["participants"]
    tied = np.corrcoef([1, 2, 3, 4], [1.5, 1.5, 3.5, 3.5])[0, 1]
    assert [own["spearman"] for own in people] == [1, pytest.approx(tied), -1, None]
    assert [own["rated_higher"] for own in people] == pytest.approx([100, 200 / 3, 0, 0])
    assert results["agreement"]["picked"]["value"] == 50
    assert results["measures"][0]["overall"]["mean"]["value"] == (6 + 6 + 4.5 + 6) / 4
    assert results["questionnaire"][1]["counts"] == {"Yes": 0, "No": 4}


def test_sorting_is_penalised_by_level_and_group(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("mcdonnell-sorting"))
    clips = open_set(folder).protocol()["clips"]

    def sorter(order):
        def answer(trial):
            levels = [clips[clip]["factors"]["cloth.level"] for clip in trial["clips"]]
            return [levels.index(int(level)) for level in order]

        return answer

    for k, order in enumerate(
        ["12345678", "23415678", "12345687", "12345678", "87654321", "12345687"]
    ):
        add_participant(folder, str(k), sorter(order))
    results = analyzed()
    (measure,) = results["measures"]
    groups = {row["level"]: row["mean"]["value"] for row in measure["by_factor"]["representation"]}
    assert groups == {"high": 0, "low": (6 + 32) / 16, "impostor": 0.25}
    assert measure["cells"][8]["values"] == {"1": 3, "4": 7}
    assert [each["df"] for each in results["anova"][0]["effects"]] == [[2, 3], [7, 21], [14, 21]]


def test_prazaks_conditions_make_a_context_for_each_floor(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("prazak-thresholds", EVERY_BLOCK))
    truths = (21, 7), (11, 5), (6, 2), (5, 1), (84, 27), (21, 9), (18, 5), (400, 5)
    for name in "abcd":
        observers = [logistic(*truth, name) for truth in truths]
        add_participant(folder, name, lambda trial, own=observers: own[trial["condition"]](trial))
    results = analyzed()
    grid, plain = read_contexts(folder)
    assert grid.name.endswith(", floor=grid") and grid.source.endswith("yes or no, 4 participants")
    assert [each.direction for each in plain.thresholds] == ["gliding", "moonwalking", "outwards"]
    for found, (point, jnd) in zip(grid.thresholds + plain.thresholds, truths, strict=False):
        assert (found.point, found.curve) == (pytest.approx(point, abs=jnd / 2), "logistic")
    assert "inwards: above the levels tested, published 14 mm" in results["out"]
    assert "every cell" in results["anova"][0]["why_not"]


def test_conditions_are_named_by_their_levels_as_stored(tmp_path, analyzed):
    edit = "[factors]", "[factors]\nplace.heading = [0, 33.333333333333]"
    folder = unrendered_set(tmp_path, preset("quick", edit))
    add_participant(folder, "ann", logistic(30, 6, "a"))
    assert "heading=33.3333333°:" in analyzed()["out"]
