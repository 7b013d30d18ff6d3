import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.transforms import transform_clip
from footslip_addon.slip.clean.settings import CleanInputs, CleanSettings
from footslip_addon.slip.local.clean_region import clean_region
from footslip_addon.slip.local.move_step import move_step
from footslip_addon.slip.local.region import around_step, within_frames
from footslip_addon.slip.measure.ground_speed import measure

from ...support.samples import beside, gait_of, opened, slipping


def moves(gait, clip):
    return 1e3 * (Pose(clip).positions() - gait.pose.positions())


def test_a_clip_that_hovers_is_not_set_on_the_floor():
    gait = gait_of(transform_clip(slipping(fps=30, seconds=3).clip, rot.IDENTITY, 0.08 * rot.UP))
    rows = np.arange(len(gait.clip))
    frames = (rows > 20) & (rows < 70)
    result = clean_region(within_frames(gait, frames), CleanSettings(), CleanInputs())
    assert result.slip_of(result.clip) < result.slip_of(gait.clip) / 4
    change = moves(gait, result.clip)
    assert not change[~frames].any()
    assert np.abs(change[:, [leg.ball for leg in gait.legs], 2]).max() < 10


@pytest.mark.parametrize("index", [0, 1])
def test_a_cycle_on_the_spot_keeps_its_seam_and_its_pace(index):
    gait = opened(beside("characters/knight.glb"), clip="Walking_A").gait
    stance = measure(gait).gait.stances[index]
    region, ball = around_step(gait, stance), gait.legs[stance.foot].ball
    result = clean_region(region, CleanSettings(), CleanInputs())
    assert result.slip_of(result.clip) < 1 < 3 < result.slip_of(gait.clip)
    cleaned = moves(gait, result.clip)
    assert np.abs(cleaned).max() < 40  # a foot that was held still would be far behind
    moved = moves(gait, move_step(region, np.array([0.03, 0, 0]), 0.3))
    assert 10 < np.abs(moved[stance.start : stance.stop, ball]).max() < 80
    for change in (cleaned, moved):
        np.testing.assert_allclose(change[0], change[-1], atol=0.5)


def test_a_range_adds_no_slide_to_a_step_over_a_loops_seam():
    gait = opened(beside("formats/pab_walk.fbx")).gait
    rows, ball = np.arange(len(gait.clip)), gait.legs[0].ball
    region = within_frames(gait, (rows > 8) & (rows < 36))
    clip = clean_region(region, CleanSettings(), CleanInputs()).clip
    assert np.ptp(gait.pose.position(ball)[30:], axis=0).max() < 0.002
    assert np.ptp(Pose(clip).position(ball)[30:], axis=0).max() < 0.003
