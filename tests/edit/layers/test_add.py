import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.transforms import transform_clip

from ...support.edits import edited, scored_layer, slip_mm
from ...support.samples import gait_of, walk

X, Y, Z = np.eye(3)


def gesture(seconds=2.0, fps=30, laps=1.0):
    """A figure elsewhere, facing another way, that bows its head from 0.2 rad and dips its hips."""
    clip = walk(fps=fps).clip[np.zeros(round(seconds * fps) + 1, int)]
    wave = np.sin(np.pi * laps * clip.times / seconds) ** 2
    clip.rotations[:, clip.skeleton.names.index("Head")] = rot.about_axis(X, 0.2 + 0.5 * wave)
    clip.translations[:, 0, 2] -= 0.1 * wave
    return gait_of(transform_clip(clip, rot.about_axis(Z, 2.0), np.array([4, 5, 0])))


def bow(result, base):
    head = base.clip.skeleton.names.index("Head")
    turns = rot.between(base.clip.rotations[:, head], result.clip.rotations[:, head])
    return rot.to_rotvec(turns)[:, 0]


@pytest.mark.parametrize(
    ("options", "at_0_1_and_2_s"),
    [
        ({}, (0, 0.5, 0)),
        ({"weight": -0.5}, (0, -0.25, 0)),
        ({"start": 1}, (0, 0, 0.5)),
        ({"reference": "mean"}, (-0.25, 0.25, -0.25)),
        ({"reference": "rest", "joints": "head"}, (0.2, 0.7, 0.2)),
        ({"reference": "rest", "joints": "head", "keys": "0=0, 120f=1"}, (0, 0.35, 0.2)),
    ],
)
def test_the_difference_from_the_reference_is_added(options, at_0_1_and_2_s):
    result = edited("add", walk(), gesture(), **options)
    assert bow(result, walk())[[0, 60, 120]] == pytest.approx(at_0_1_and_2_s, abs=0.01)
    assert slip_mm(result) < 2


def test_the_hips_dip_while_the_path_and_the_footprints_stay():
    result, down = edited("add", walk(), gesture()).gait, walk().contacts.down
    assert (result.pose.position(0) - walk().pose.position(0))[60] == pytest.approx(
        [0, 0, -0.1], abs=0.005
    )
    assert np.abs(result.points - walk().points)[down].max() < 0.002
    assert result.points[..., 2].min() > walk().points[..., 2].min() - 0.002


def test_a_clip_that_does_not_loop_holds_its_last_pose():
    result = edited("add", walk(), gesture(seconds=1, laps=0.5))
    assert bow(result, walk())[70:] == pytest.approx(0.5, abs=0.01)


def test_a_loop_is_played_for_as_long_as_the_layer_needs():
    cycle = edited("loop", walk(), span="cycle").gait
    period, both = cycle.loop.period, edited("add", cycle, gesture(seconds=3))
    assert (both.gait.loop.period, slip_mm(both) < 2) == (3 * period, True)
    assert len(edited("add", cycle, gesture(), start=2).clip) == 4 * period + 1
    assert len(edited("add", cycle, gesture(), keys="0=0, 5=1").clip) == 5 * period + 1


@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu/02_03.bvh"])
def test_a_dance_is_added_to_a_walk_or_a_run(name):
    scores = scored_layer("add", name, "cmu/143_35.bvh")
    assert np.mean(scores["slip left"]) < 1
    assert (scores["knee snap"] < 1.3, scores["sunk"] < 5) == (True, True)
    before, after = scores["joints"]
    assert (after["RightHand"] - before["RightHand"])[:, 2].max() > 0.25
