"""Cleanups of real captures, against labels that were taken before any slip was added."""

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.contacts.legs import pelvis
from footslip_addon.slip.inject import InjectSettings, inject

from ...support.samples import REAL_FILES, cleaned, opened, real, scored
from ...support.scoring import CMU_WALKS, LOCOMOTION, OTHER_MOTION


@pytest.mark.parametrize(("speed", "hips", "feet"), [(0.7, 20, 40), (1, 5, 10), (1.2, 20, 40)])
def test_balanced_meets_its_targets_on_walks_turns_and_runs(speed, hips, feet):
    scores = [scored(name, speed) for name in LOCOMOTION]
    each = {figure: np.hstack([score[figure] for score in scores]) for figure in scores[0]}
    assert each["slip before"].mean() > (5 if speed == 1 else 50)
    assert each["slip left"].mean() <= 1
    assert each["slip left"].max() <= 5
    assert each["knee snap"].mean() <= 1.25
    assert each["knee snap"].max() <= 1.6
    assert each["hips moved"].mean() <= hips
    assert each["feet moved"].mean() <= feet
    assert each["stretch"].max() < 1e-3
    assert each["sunk"].max() <= 2
    assert not each["added"].any()


def test_other_motion_comes_out_unharmed():
    scores = {kind: scored(name, 1) for kind, name in OTHER_MOTION.items()}
    assert np.mean([score["feet moved"] for score in scores.values()]) <= 10
    assert scores["dance"]["feet moved"] <= 10
    assert scores["stairs"]["feet moved"] <= 12
    for score in scores.values():
        assert score["hips moved"] <= 5
        assert score["feet moved"] <= 15
        assert score["knee snap"] <= 1.25
        assert score["sunk"] <= 2


@pytest.mark.parametrize("speed", [0.85, 1.15])
@pytest.mark.parametrize("name", CMU_WALKS[::3])
def test_the_published_methods(name, speed):
    kovar, stiff, lengthen = (
        scored(name, speed, method=method, stretch=stretch)
        for method, stretch in (("kovar", True), ("kovar", False), ("lengthen", True))
    )
    for score in (kovar, stiff, lengthen):
        assert np.mean(score["slip left"]) <= 2
        assert score["feet moved"] < 50
        assert score["sunk"] < 2
        assert score["added"] == (score is not stiff)
    assert stiff["stretch"] < 1e-3 < kovar["stretch"] < 2.7
    assert (lengthen["hips moved"], lengthen["knee snap"]) == pytest.approx((0, 1), abs=1e-3)


@pytest.mark.parametrize("name", REAL_FILES)
def test_no_real_file_is_wrecked(name):
    gait = opened(real(name)).gait
    result = cleaned(gait)
    body = gait.clip.skeleton.descendants(pelvis(gait.clip.skeleton, gait.legs))
    moves = Pose(result.clip).positions(body) - gait.pose.positions(body)
    moved = rot.norm(moves - result.travel[:, None])
    if name in (*LOCOMOTION, *OTHER_MOTION.values()):  # whose roots are sound
        assert np.ptp(result.travel, axis=0).max() < 0.02
    assert moved.mean() < 0.03
    assert moved.max() < 0.3
    assert result.after_mm <= result.before_mm + 0.01
    assert len(gait.legs) == (4 if "quadruped" in name else 2)


def test_a_jump_keeps_its_flight_and_its_landing():
    gait = opened(real("cmu/02_04.bvh")).gait
    before, after = (Pose(c).position(0)[:, 2] for c in (gait.clip, cleaned(gait).clip))
    assert after.max() == pytest.approx(before.max(), abs=0.005)
    impacts = [np.diff(height[::4], 2).max() for height in (before, after)]
    assert impacts[1] == pytest.approx(impacts[0], rel=0.1)


def test_all_four_of_a_dogs_paws_are_held():
    gait = opened(real("quadruped/dog_quad_walkrun_007.bvh")).gait
    assert [leg.name for leg in gait.legs] == ["left", "right", "left 2", "right 2"]
    walking = gait.redetected(gait.clip[:500])
    fast = walking.redetected(inject(walking, InjectSettings(speed=1.2)).clip)
    points = cleaned(fast).gait.points

    def slide(paws, stance):
        paths = paws[stance.start + 4 : stance.stop - 4, stance.foot]
        return np.ptp(paths[..., :2], axis=0).max(axis=1).min()

    for foot in range(4):
        own = [s for s in walking.stances if s.foot == foot and s.step_length and s.whole]
        assert len(own) >= 4
        before, after = (np.mean([slide(p, s) for s in own]) for p in (fast.points, points))
        assert after < before / 5
