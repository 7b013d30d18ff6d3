import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot

from ...support.edits import accelerations, capture, edited, scored_layer, slip_mm, spoiled
from ...support.samples import cleaned, gait_of, opened, real, walk

X, Y, Z = np.eye(3)
GAME = "skinned/AnimationLibrary_Godot_Standard.gltf"


def nodding(*waves, posture=0.0):
    """The walk, with its head turned by a `posture` and by (hertz, radians) waves."""
    clip = walk(seconds=8).clip.copy()
    angles = posture + sum(size * np.sin(2 * np.pi * hertz * clip.times) for hertz, size in waves)
    clip.rotations[:, head := clip.skeleton.names.index("Head")] = rot.about_axis(X, angles)
    return gait_of(clip), head


def amplitude(clip, joint, hertz):
    angles, times = rot.to_rotvec(clip.rotations[120:360, joint])[:, 0], clip.times[120:360]
    return 2 * abs(np.mean(angles * np.exp(2j * np.pi * hertz * times)))


@pytest.mark.parametrize(
    ("options", "gains"),
    [
        ({"factor": 2}, (2, 1.9)),
        ({"factor": 0.25}, (0.25, 0.25)),
        ({"factor": 2, "above": 2}, (1, 1.95)),
        ({"factor": 0, "below": 2}, (0, 0.95)),
    ],
)
def test_each_band_gets_its_gain_and_the_posture_stays(options, gains):
    source, head = nodding((1, 0.1), (5, 0.1), posture=0.4)
    clip = edited("exaggerate", source, **options).clip
    assert [amplitude(clip, head, hz) / 0.1 for hz in (1, 5)] == pytest.approx(gains, abs=0.06)
    assert rot.to_rotvec(clip.rotations[120:360, head])[:, 0].mean() == pytest.approx(0.4, abs=0.01)


def test_a_slow_movement_is_scaled_only_about_the_mean():
    source, head = nodding((1 / 16, 0.4))
    own, slow, mean = (
        np.ptp(edited("exaggerate", source, **o).clip.rotations[120:360, head, 1])
        for o in ({}, {"factor": 2}, {"factor": 2, "about": "mean"})
    )
    assert (slow / own, mean / own) == pytest.approx((1, 2), abs=0.1)


@pytest.mark.parametrize("factor", [0.5, 1.5])
@pytest.mark.parametrize(
    "name", ["cmu/07_01.bvh", "cmu/02_03.bvh", "cmu/02_04.bvh", "accad/Male1_B3_Walk.bvh"]
)
def test_a_capture_is_scaled_and_keeps_its_footprints(name, factor):
    scores = scored_layer("exaggerate", name, factor=factor)
    assert np.mean(scores["slip left"]) < 1
    assert scores["knee snap"] < 1.25 * max(factor, 1)
    assert scores["sunk"] < 5
    before, after = scores["joints"]
    reach = [(each["LeftHand"] - each["LeftArm"]).std(axis=0).max() for each in (before, after)]
    assert 0.2 < (reach[1] / reach[0] - 1) / (factor - 1) < 1.3
    assert np.abs(after["Hips"] - before["Hips"])[:, :2].max() < 0.07


def test_without_the_cleanup_the_feet_slide():
    scores = scored_layer("exaggerate", "cmu/07_01.bvh", factor=1.5, clean=False)
    assert np.mean(scores["slip left"]) > 50


@pytest.mark.parametrize(
    ("joints", "moved"),
    [
        ("left arm", {"LeftArm", "LeftForeArm"}),
        ("Right_Arm; leftarm", {"RightArm", "RightForeArm", "LeftArm"}),
    ],
)
def test_only_the_chosen_joints_change(joints, moved):
    source, clip = walk().clip, edited("exaggerate", walk(), factor=2, joints=joints).clip
    angles = rot.angle_between(clip.rotations, source.rotations).max(axis=0)
    assert {source.skeleton.names[joint] for joint in np.flatnonzero(angles > 1e-4)} == moved
    np.testing.assert_array_equal(clip.translations, source.translations)


def test_a_part_that_the_skeleton_lacks_is_named():
    with pytest.raises(FootslipError, match="no joints were found for arms"):
        edited("exaggerate", capture("gt_forceplate/Gait.bvh").gait, factor=2, joints="arms")


def test_noise_is_not_exaggerated():
    noisy = walk().with_clip(spoiled(walk().clip, 0, degrees=0.2, mm=1, spikes=0))
    clip = edited("exaggerate", noisy, factor=3).clip
    own, new = (np.median(accelerations(each, 0), axis=0) for each in (noisy.clip, clip))
    assert (new / own)[clip.skeleton.names.index("LeftArm")] < 1.3


def test_no_knee_bends_back_or_folds_and_a_sunken_joint_is_named():
    result = edited("exaggerate", capture("cmu/02_04.bvh").gait, factor=5)
    left = np.subtract(*(result.gait.pose.position(leg.hip) for leg in result.gait.legs))
    hip, knee, ankle = (result.gait.pose.position(j) for j in result.gait.legs[0].chain)
    thigh, shin = rot.unit(knee - hip), rot.unit(ankle - knee)
    assert rot.dot(np.cross(thigh, shin), rot.unit(left)).min() > -0.05
    assert rot.dot(thigh, shin).min() > np.cos(np.radians(160))
    assert "under the floor" in str(result.notes[0])


@pytest.mark.parametrize("factor", [0.5, 2.5])
def test_a_loop_stays_one_and_a_cycle_stays_on_the_spot(factor):
    loop = edited("loop", walk(), span="cycle").gait
    travelling = edited("exaggerate", loop, factor=factor)
    assert travelling.gait.loop.shift == pytest.approx(loop.loop.shift, abs=1e-3)
    assert slip_mm(travelling) < 2
    cycle = edited("exaggerate", cleaned(loop, method="root", in_place=True).gait, factor=factor)
    balls = cycle.gait.points[:, 0, 1] + np.outer(cycle.clip.times, -1.2 * Y)
    flat = loop.contacts.down[:, 0].all(axis=1)
    assert np.abs(np.diff(balls, axis=0))[flat[1:] & flat[:-1]].max() < 5e-4
    assert (bool(cycle.gait.loop), cycle.gait.on_the_spot) == (True, True)


def test_a_loop_whose_ends_are_slightly_apart_stays_one():
    jog = opened(real(GAME), clip="Jog_Fwd_Loop").gait
    assert rot.angle_between(*jog.clip.rotations[[0, -1]]).max() > 0.03
    clip = edited("exaggerate", jog, factor=2).clip
    assert rot.angle_between(*clip.rotations[[0, -1]]).max() < 1e-3
