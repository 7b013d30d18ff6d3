"""Rotations from positions, against those that real captures have."""

from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.formats.arrays.joints import open_joints
from footslip_addon.formats.load import Captures
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from tests.support.samples import beside, opened, real

from .joint_files import mdm

TURNS = {"as it is": (0, 0, 0), "backwards": (0, 0, np.pi), "lying": (-np.pi / 2, 0, 0)}


def fitted(positions, fps, up, *skeleton):
    settings = ImportSettings(source_fps=fps, first_frame=0, up=up)
    return Captures(open_joints(positions, settings, *skeleton), settings).single()


@pytest.mark.parametrize("way", TURNS)
@pytest.mark.parametrize("name", ["cmu/02_04.bvh", "cmu_from_amc/16_17.bvh", "kimodo_soma.npz"])
def test_twist_is_near_the_captures_own(name, way):
    source = opened(real(name) if "/" in name else beside(f"formats/{name}"))
    clip = source.clip[source.first_frame :: round(source.clip.fps / 30)]
    true, turn = Pose(clip), rot.from_rotvec(np.array(TURNS[way], float))
    skeleton = clip.skeleton.parents, clip.skeleton.names
    capture = fitted(rot.rotate(turn, true.positions()), 30, "Z", *skeleton)
    pose, layout = Pose(capture.clip), capture.file.layout
    limbs = [limb[:3] for limb in layout.leg_joints] + [limb[:2] for limb in layout.arm_joints]
    for joint in sum(limbs, ()):
        # The rest poses differ, so the rotations are to differ by a constant.
        own = rot.multiply(turn, true.rotation(joint))
        gap = rot.continuous(rot.multiply(rot.inverse(own), pose.rotation(joint)))
        errors = np.degrees(rot.angle_between(gap, rot.unit(gap.mean(axis=0))))
        assert errors.mean() < 8 and errors.max() < 50, layout.names[joint]


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_run_in_circles_never_flips_and_rests_in_a_t_pose(mirror):
    clip = fitted(mdm() * (mirror, 1, 1), 20, "Y").clip
    assert np.degrees(rot.norm(rot.spin(clip.rotations))).max() < 60
    rest = dict(zip(clip.skeleton.names, clip.skeleton.rest_positions(), strict=True))
    arm = rot.unit(rest["left_wrist"] - rest["left_shoulder"])
    leg = rot.unit(rest["left_ankle"] - rest["left_hip"])
    np.testing.assert_allclose([arm, leg], [(mirror, 0, 0), (0, 0, -1)], atol=1e-6)
    assert rest["left_foot"][1] < rest["left_ankle"][1] - 0.08
    for name in ("left_knee", "right_knee"):  # a knee is a hinge, and bends backwards
        turns = rot.to_rotvec(clip.rotations[:, clip.skeleton.names.index(name)])
        assert turns[:, 0].min() > -0.1 and np.abs(turns[:, 1:]).mean() < 0.02


def test_kimodos_own_rotations_are_used():
    capture = opened(path := beside("formats/kimodo_soma.npz"))
    pose = Pose(replace(capture.space, floor=0).clip_to_file(capture.clip))
    found = np.stack([rot.to_matrix(pose.rotation(j)) for j in capture.file.joint_order], axis=1)
    np.testing.assert_allclose(found, np.load(path)["global_rot_mats"], atol=1e-5)
