import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk
from footslip_addon.motion.generate.walk_styles import STYLES
from footslip_addon.slip.inject import InjectSettings, inject

from ...support.gait_curves import generated, held_out_errors, outside_range
from ...support.samples import gait_of, slides_mm

# How far each curve may leave the captures' range, in degrees or mm. A real heel pad gives way.
MARGINS = {"knee": 4, "ankle": 6, "height": 3, "sway": 3, "rotation": 0.5, "list": 0.5}
# In Footslip 0.1.0, by speed: the sum of the squares of every joint's X, Y and Z in every frame.
RELEASED = {
    0.3: (76.642198141, 4208.586730607, 5501.771015075),
    1.2: (75.136700318, 52072.692802306, 5391.364625362),
    2.0: (73.867869924, 137071.219895934, 5230.828102462),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("speed", [0.3, 0.96, 1.4, 2.0])
def test_the_walk_has_the_marks_of_a_human_one(speed, style):
    clip = generate_walk(WalkSettings(speed=speed, seconds=12, fps=120, style=style))
    joints = dict(zip(clip.skeleton.names, Pose(clip).positions().swapaxes(0, 1), strict=True))
    hips, heel, ball = joints["Hips"], joints["LeftHeel"], joints["LeftToeBase"]
    assert -np.polyfit(clip.times, hips[:, 1], 1)[0] == pytest.approx(speed, rel=0.005)
    assert 0.002 < np.ptp(hips[:, 2]) < 0.08
    assert 0.02 < np.ptp(hips[:, 0]) < 0.075

    still = [rot.norm(np.diff(point, axis=0)) < 1e-9 for point in (heel, ball)]
    assert 0.57 < np.mean(still[0] | still[1]) < 0.66
    assert np.mean(still[0] & ~still[1]) > 0.08  # heel strike
    assert np.mean(still[1] & ~still[0]) > 0.2  # push-off
    assert heel[:, 2].min() > -0.001

    thigh, shin = joints["LeftLeg"] - joints["LeftUpLeg"], joints["LeftFoot"] - joints["LeftLeg"]
    knee = np.degrees(np.arccos(rot.dot(rot.unit(thigh), rot.unit(shin))))
    assert 3 < knee.min() < 12
    assert 50 < knee.max() < 78
    hand, foot = ((joints[name] - hips)[:, 1] for name in ("LeftHand", "LeftFoot"))
    assert np.corrcoef(hand, foot)[0, 1] < -0.8


def curves_out_of_range(speed, style="natural"):
    return {name for name, by in outside_range(speed, style).items() if by > MARGINS[name]}


@pytest.mark.parametrize("speed", [1.0, 1.1, 1.2, 1.3])
def test_its_curves_lie_in_the_range_of_captured_walks(speed):
    assert curves_out_of_range(speed) == set()


def test_those_of_the_stiff_walk_do_not():
    assert curves_out_of_range(1.2, "stiff") >= {"knee", "ankle", "list"}


def test_it_is_as_near_to_people_that_it_was_not_fitted_to_as_other_people_are():
    ours, theirs = held_out_errors("natural"), held_out_errors(None)
    assert [name for name in MARGINS if ours[name] > 1.1 * theirs[name]] == []


@pytest.mark.parametrize("speed", np.linspace(0.3, 2, 11))
def test_at_any_speed_the_feet_stay_above_the_floor_and_the_knee_is_smooth(speed):
    clip = generate_walk(WalkSettings(speed=speed, seconds=2.4, fps=240))
    pose, joint = Pose(clip), clip.skeleton.names.index
    ball, heel = (pose.position(joint(name)) for name in ("LeftToeBase", "LeftHeel"))
    tip = ball + rot.rotate(pose.rotation(joint("LeftToeBase")), np.array([0, -0.065, 0]))
    assert min(heel[:, 2].min(), ball[:, 2].min() - 0.02, tip[:, 2].min() - 0.02) > -1e-9
    assert np.diff(ball[:, 1]).max() < 1e-9  # it never moves backwards

    knee = rot.to_rotvec(clip.rotations[:, joint("LeftLeg")])[:, 0]
    assert np.degrees(knee.min()) > 10
    # Over steps of 50 ms, the captures' knees reach 100 to 280 rad/s² at 1.1 to 1.45 m/s.
    assert np.abs(np.diff(knee[::12], 2)).max() / 0.05**2 < 145 * speed


def test_the_knee_bends_under_the_weight_and_straightens_again():
    knee = generated(1.3, "natural")["knee"]
    assert knee[4:12].max() > max(knee[0], knee[20:28].min()) + 10


@pytest.mark.parametrize("arms", WalkSettings.options()["arms"].choices)
def test_a_stride_repeats_exactly(arms):
    clip = generate_walk(WalkSettings(speed=1.3, seconds=2.4, fps=130, arms=arms))  # 142 frames
    points = Pose(clip).positions()
    assert np.abs(points[142:] - points[:-142] - (0, -1.42, 0)).max() < 1e-9


@pytest.mark.parametrize(("speed", "mm"), [(0.6, 40), (1.3, 10), (1.3, -40), (1.9, 80)])
def test_injected_slip_is_as_large_as_asked(speed, mm):
    gait = gait_of(generate_walk(WalkSettings(speed=speed, seconds=5)))
    result = inject(gait, InjectSettings(front=mm))
    assert result.amounts[0].measured == pytest.approx(mm, rel=0.02)
    # The ball rests for only a part of each stance.
    slides = [np.median(foot) for foot in slides_mm(gait, result.clip)]
    assert all(0.6 * abs(mm) < each < abs(mm) for each in slides)


@pytest.mark.parametrize("speed", RELEASED)
def test_the_stiff_walk_is_the_released_one(speed):
    points = Pose(generate_walk(WalkSettings(speed=speed, style="stiff"))).positions()
    assert (points**2).sum(axis=(0, 1)) == pytest.approx(RELEASED[speed], rel=1e-10)
