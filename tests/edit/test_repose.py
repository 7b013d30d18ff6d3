from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.formats.save import save_clips
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.rest_poses import reposed

from ..support import reference
from ..support.edits import capture, edited
from ..support.samples import gait_of, walk

X, Y, Z = np.eye(3)
SIDES = (("Left", X), ("Right", -X))


def collapsed(clip, axis):
    """The same motion, with each joint's first bone along one axis at rest."""
    skeleton, turns = clip.skeleton, []
    for children, tip in zip(skeleton.children, skeleton.tips, strict=True):
        bone = skeleton.offsets[children[0]] if children else tip
        tilt = rot.from_rotvec(np.array([0.3, 0.2, 0.1]))  # so that no bone is opposite to it
        turns.append(rot.multiply(rot.arc(rot.rotate(tilt, bone), axis), tilt))
    return reposed(clip, np.array(turns))


def rest_pose_after(clip, folder, rest="t"):
    """Each joint's place at rest, read from the saved file, once its motion is checked."""
    save_clips({"clip": clip}, folder / "given.bvh")
    save_clips(
        {"clip": edited("repose", gait_of(clip), rest=rest, clean=False).clip}, folder / "out.bvh"
    )
    given, out = (reference.read(folder / name) for name in ("given.bvh", "out.bvh"))
    assert np.abs(out.heads - given.heads).max() < 1e-3
    places = reference.z_up(out.offsets, "Y") / 100
    for joint, parent in enumerate(out.parents[1:], 1):
        places[joint] += places[parent]
    return dict(zip(out.names, places, strict=True))


def degrees(bone, way):
    return np.degrees(np.arccos(np.clip(bone @ way / np.linalg.norm(bone), -1, 1)))


def check_standing(at, droop=0):
    assert degrees(at["Head"] - at["Hips"], Z) < 7
    assert degrees(at["Head"] - at["Neck"], Z) < 1
    for part in ("UpLeg", "Arm"):
        assert degrees(at["Left" + part] - at["Right" + part], X) < 1
    for side, outward in SIDES:
        way = np.cos(np.radians(droop)) * outward - np.sin(np.radians(droop)) * Z
        assert degrees(at[side + "ForeArm"] - at[side + "Arm"], way) < 0.1
        assert degrees(at[side + "Hand"] - at[side + "ForeArm"], way) < 0.1
        assert degrees(at[side + "Leg"] - at[side + "UpLeg"], -Z) < 0.1
        assert degrees(at[side + "Foot"] - at[side + "Leg"], -Z) < 0.1
        toe = at[side + "ToeBase"] - at[side + "Foot"]
        assert abs(toe[0]) < 0.005
        assert 0 < -toe[2] < -toe[1]


@pytest.mark.parametrize("axis", [X, Y, Z, -Z])
@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu/02_03.bvh", "cmu/26_01.bvh"])
def test_a_collapsed_capture_stands_up(name, axis, tmp_path):
    clip = collapsed(capture(name).gait.clip, axis)
    assert np.abs(np.cross(clip.skeleton.offsets[1:], axis)).max() < 1e-9
    check_standing(rest_pose_after(clip, tmp_path))


@pytest.mark.parametrize(("rest", "droop"), [("t", 0), ("a", 45), ("down", 90)])
@pytest.mark.parametrize("damage", ["collapsed", "scrambled", "lying", "offsets alone"])
def test_the_generated_figure_gets_its_own_shape_back(damage, rest, droop, tmp_path):
    clip = walk().clip
    count, offsets = len(clip.skeleton), clip.skeleton.offsets
    clip = {
        "collapsed": collapsed(clip, X),
        "scrambled": reposed(clip, rot.unit(np.random.default_rng(1).normal(size=(count, 4)))),
        "lying": reposed(clip, np.tile(rot.about_axis(X, np.pi / 2), (count, 1))),
        "offsets alone": replace(
            clip, skeleton=replace(clip.skeleton, offsets=rot.norm(offsets)[:, None] * X)
        ),
    }[damage]
    at = rest_pose_after(clip, tmp_path, rest)
    check_standing(at, droop)
    true = dict(zip(clip.skeleton.names, walk().clip.skeleton.rest_positions(), strict=True))
    for name in ("Head", "LeftArm", "RightToeBase", "LeftHeel"):
        assert at[name] - at["Hips"] == pytest.approx(true[name] - true["Hips"], abs=0.04)


def test_a_rest_pose_with_each_bone_along_its_own_axis_stands_up(tmp_path):
    check_standing(rest_pose_after(capture("accad/Male1_B3_Walk.bvh").gait.clip, tmp_path))


def test_a_standing_rest_pose_keeps_its_trunk():
    gait = capture("cmu/02_01.bvh").gait
    old, new = gait.clip.skeleton, edited("repose", gait, clean=False).clip.skeleton
    trunk = old.lineage(old.names.index("Head"))
    np.testing.assert_array_equal(new.offsets[trunk], old.offsets[trunk])
