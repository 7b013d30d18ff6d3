"""A loop on ground that is higher or lower at its end."""

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.slip.clean.settings import CleanInputs
from footslip_addon.slip.clean.terrain import Surface

from ...support.samples import cleaned, gait_of, walk, worst_mm

LAP, STRIDE = 31, 1.34  # frames and metres


def laps(count):
    true = walk(speed=1.3, fps=1.3 * LAP / STRIDE)
    gait = gait_of(true.clip[5 : 6 + count * LAP])
    assert gait.loop
    return gait


def ramp(slope, margin=np.inf):
    def heights(points):
        y = -points[..., 1]
        return np.where((-margin < y) & (y < 2 * STRIDE + margin), slope * y, np.nan)

    return heights


def on(gait, heights, **settings):
    return cleaned(gait, CleanInputs(surface=Surface(heights)), **settings)


def deepest(given, result, heights):
    """Metres that a heel or ball gets lower over the ground than it ever was over the floor."""
    over = result.gait.points[..., 2] - heights(result.gait.points)
    return (given.points[..., 2].min(axis=0) - over).max()


@pytest.mark.parametrize(("slope", "margin"), [(0.27, np.inf), (-0.2, np.inf), (0.27, 1.0)])
def test_a_loop_climbs_a_ramp_and_still_loops(slope, margin):
    gait = laps(2)
    result = on(gait, ramp(slope, margin))
    assert deepest(gait, result, ramp(slope)) < 0.01
    assert worst_mm(gait, result.clip) < 3
    gone = np.subtract(*result.clip.translations[[-1, 0], 0])
    assert gone[2] == pytest.approx(-slope * gone[1], abs=0.003)
    assert rot.angle_between(*result.clip.rotations[[0, -1]]).max() < 1e-3
    assert not result.notes


def test_a_loop_that_cannot_repeat_on_its_ground_stays_on_it_and_says_so():
    def foot_of_a_hill(points):
        return 0.25 * (-points[..., 1] - 1.2).clip(0)

    result = on(gait := laps(2), foot_of_a_hill)
    assert deepest(gait, result, foot_of_a_hill) < 0.01
    assert worst_mm(gait, result.clip) < 3
    assert [note.code for note in result.notes] == ["loop_opened"]


def test_a_loop_does_not_sink_into_stairs():
    def stairs(points):
        return 0.12 * np.floor(-points[..., 1] / 0.45)

    result = on(gait := laps(2), stairs)
    down = gait.contacts.down[..., 1]
    assert (
        np.abs(result.gait.points[..., 2] - stairs(result.gait.points))[..., 1][down].max() < 0.06
    )
    assert np.subtract(*result.clip.translations[[-1, 0], 0, 2]) > 0.55


def test_a_loop_that_climbs_comes_down_to_a_flat_floor():
    climbing = gait_of(on(laps(2), ramp(0.1)).clip)
    assert climbing.loop.shift[2] > 0.2
    flat = cleaned(climbing, ground="flat").gait
    assert np.ptp(flat.points[::LAP, ..., 2], axis=0).max() < 0.005


def test_a_cycle_on_the_spot_does_not_rise_off_a_ramp():
    result = on(laps(1), ramp(0.15), in_place=True)
    np.testing.assert_allclose(*result.gait.pose.positions()[[0, -1]], atol=1e-3)
