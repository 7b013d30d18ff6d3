import pytest

from footslip_addon.slip.measure.user_thresholds import read_contexts

from ..support.experiments import preset, unrendered_set
from .observers import add_participant, causes, saying, sharp

# Strawn's Appendix A: each participant's mean with the still camera and with the moving one.
MEANS = {
    101: (22.5, 52.857), 102: (10.625, 18.333), 103: (11.875, 33.75), 104: (18.75, 70),
    105: (11.875, 17.143), 106: (10.714, 22.5), 107: (20, 60), 108: (16.875, 38.75),
    109: (11.875, 57.5), 110: (20, 21.25), 111: (11.875, 17.5), 112: (16.875, 56.25),
    113: (26.25, 96.667), 114: (19.375, 62.5), 115: (12.5, 20), 116: (26.25, 55),
    117: (22.5, 80), 118: (18.75, 75), 119: (21.875, 47.5), 120: (18.75, 17.5),
    121: (16.25, 71.25),
}  # fmt: skip
# Its failures. Their camera follows from the means, and which runs they were is our choice.
FAILED = {(101, 1): [2], (102, 1): [1, 3], (105, 1): [3], (106, 0): [5], (113, 1): [0, 2]}
FAILED |= {(117, 1): [0, 2, 4], (118, 1): [2, 6]}
STEPS = 5, 10


def strawn_observer(name):
    """Ends its valid runs at levels that are as even as can be, and have the printed mean."""
    ends = {}
    for camera, (mean, step) in enumerate(zip(MEANS[name], STEPS, strict=True)):
        valid = [run for run in range(8) if run not in FAILED.get((name, camera), ())]
        each, extra = divmod(round(mean * len(valid) / step), len(valid))
        ends |= {(camera, run): step * (each + (k < extra)) for k, run in enumerate(valid)}
    return saying(
        lambda trial: (
            trial["rising"] == (trial["level"] == ends.get((trial["condition"], trial["track"])))
        )
    )


def test_strawns_appendix_gives_his_thresholds(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("strawn"))
    for name in MEANS:
        add_participant(folder, str(name), strawn_observer(name))
    results = analyzed("--exclude 102 113 117")
    still, moving = results["thresholds"]
    for camera, (found, mean, runs, reach) in enumerate(
        [(still, 17.098, 143, 2.2), (moving, 43.929, 140, 10.3)]
    ):
        threshold = found["threshold"]
        assert (threshold["value"], found["runs"]) == (pytest.approx(mean, abs=0.001), runs)
        assert (threshold["high"] - threshold["low"]) / 2 == pytest.approx(reach, rel=0.04)
        assert sum(map(sum, found["histogram"].values())) == runs
        for own in found["participants"]:
            printed = MEANS[int(own["participant"])][camera]
            assert own["threshold"]["value"] == pytest.approx(printed, abs=0.001)
    assert "still: 17.1% (" in results["out"] and "n = 140 runs, published 43.9%" in results["out"]
    assert list(causes(results)) == ["102", "113", "117"]
    assert sum(each["what"] == "run" for each in results["exclusions"]) == 5
    assert "by the experimenter. That left 18" in results["methods"]
    contexts = read_contexts(folder)
    assert [context.describe() for context in contexts] == [
        ["moonwalking 17.1% of the speed"],
        ["moonwalking 43.9% of the speed"],
    ]
    everyone = analyzed()["thresholds"][1]  # 117 failed three of four rising runs
    assert everyone["runs"] == 168 - 11 - 5
    assert "leaves out 1 of 21 participants (above the levels tested)" in everyone["cautions"][1]


def test_rising_runs_end_a_step_above_falling_ones(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("strawn"))
    add_participant(folder, "ann", sharp(22))
    still = analyzed()["thresholds"][0]
    assert (still["rising"]["value"], still["falling"]["value"]) == (25, 20)
    assert (still["threshold"]["value"], still["threshold"]["basis"]) == (22.5, "runs")


@pytest.mark.parametrize(("point", "side"), [(200, "above"), (-1, "below")])
def test_runs_that_end_at_once_at_an_edge_are_no_threshold(tmp_path, analyzed, point, side):
    folder = unrendered_set(tmp_path, preset("strawn"))
    for name in "abc":
        add_participant(folder, name, sharp(point))
    results = analyzed()
    for found in results["thresholds"]:
        assert (found["threshold"], found["status"]) == (None, f"{side} the levels tested")
    assert results["contexts"] == []


def test_one_jerky_trial_spoils_its_run_and_an_unfinished_run_has_not_failed(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("strawn"))
    add_participant(folder, "jerky", sharp(22), dropped=lambda number, _: 30 * (number == 2))
    add_participant(folder, "early", sharp(22), stop=8)
    results = analyzed("--unfinished")
    still = results["thresholds"][0]
    assert [own["runs"] for own in still["participants"]] == [7, 1]
    assert still["failed_runs"] == 0
    assert results["exclusions"][0]["trials"] == [2, 3, 4, 5, 6]
    lost = causes(results, "run")
    assert "dropped over 20%" in lost["jerky"] and "not finished" in lost["early"]
