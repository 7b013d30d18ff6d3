from itertools import product

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.generate.hop import HopSettings, generate_hop


@pytest.mark.parametrize(("height", "period"), [(0.1, 0.6), *product((0.01, 0.15), (0.45, 0.8))])
def test_a_hop_is_ballistic_and_lands_on_one_spot_of_one_foot(height, period):
    clip = generate_hop(HopSettings(height, period, seconds=3 * period, fps=480))
    pose, joint = Pose(clip), clip.skeleton.names.index
    ball, hips = pose.position(joint("LeftToeBase")), pose.position(0)
    down = ball[:, 2] < ball[:, 2].min() + 1e-6
    assert np.ptp(ball[down], axis=0).max() < 1e-6
    assert pose.position(joint("RightToeBase"))[:, 2].min() > 0.05
    assert (~down).mean() * period == pytest.approx(2 * np.sqrt(2 * height / 9.81), abs=0.005)
    aloft = ~(down[:-2] | down[1:-1] | down[2:])
    assert np.diff(hips[:, 2], 2)[aloft] * 480**2 == pytest.approx(-9.81)
    lap = round(period * 480)
    assert pose.positions()[lap:] == pytest.approx(pose.positions()[:-lap], abs=1e-6)
    assert rot.norm(np.diff(pose.positions(), axis=0)).max() * 480 < 5
