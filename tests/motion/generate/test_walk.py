import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk


@pytest.mark.parametrize("speed", [0.3, 0.96, 1.4, 2.0])
def test_the_walk_has_the_marks_of_a_human_one(speed):
    clip = generate_walk(WalkSettings(speed=speed, seconds=12, fps=120))
    joints = dict(zip(clip.skeleton.names, Pose(clip).positions().swapaxes(0, 1), strict=True))
    hips, heel, ball = joints["Hips"], joints["LeftHeel"], joints["LeftToeBase"]
    assert -np.polyfit(clip.times, hips[:, 1], 1)[0] == pytest.approx(speed, rel=0.005)
    assert 0.002 < np.ptp(hips[:, 2]) < 0.08
    assert 0.02 < np.ptp(hips[:, 0]) < 0.06

    still = [rot.norm(np.diff(point, axis=0)) < 1e-9 for point in (heel, ball)]
    assert 0.57 < np.mean(still[0] | still[1]) < 0.66
    assert np.mean(still[0] & ~still[1]) > 0.08  # heel strike
    assert np.mean(still[1] & ~still[0]) > 0.2  # push-off
    assert heel[:, 2].min() > -0.001

    thigh, shin = joints["LeftLeg"] - joints["LeftUpLeg"], joints["LeftFoot"] - joints["LeftLeg"]
    knee = np.degrees(np.arccos(rot.dot(rot.unit(thigh), rot.unit(shin))))
    assert 3 < knee.min() < 12
    assert 50 < knee.max() < 72
    hand, foot = ((joints[name] - hips)[:, 1] for name in ("LeftHand", "LeftFoot"))
    assert np.corrcoef(hand, foot)[0, 1] < -0.8
