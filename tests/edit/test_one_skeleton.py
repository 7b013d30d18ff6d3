"""Edits of two clips whose skeletons have different joints."""

from functools import cache

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot

from ..support import reference
from ..support.edits import capture, edited, scored_edit, scored_layer, slip_mm, written
from ..support.samples import opened, real

WALK, RUN, DANCE = "cmu/02_01.bvh", "cmu/02_03.bvh", "cmu/143_35.bvh"
ACCAD, DAZ = "accad/Male1_B3_Walk.bvh", "cmu_daz/10_03.bvh"
CMU_BONES = [("LeftUpLeg", "LeftLeg"), ("RightLeg", "RightFoot")]
CMU_BONES += [("LeftArm", "LeftForeArm"), ("RightForeArm", "RightHand")]
DAZ_BONES = [("lThigh", "lShin"), ("rShin", "rFoot"), ("lShldr", "lForeArm"), ("rForeArm", "rHand")]


@cache
def game(clip):
    return opened(real("skinned/AnimationLibrary_Godot_Standard.gltf"), clip=clip).gait


def directions(reading, places, bones):
    """(..., bones, 3) from the (..., joints, 3) places."""
    tops, ends = np.array([[reading.names.index(name) for name in bone] for bone in bones]).T
    found = places[..., ends, :] - places[..., tops, :]
    return found / np.linalg.norm(found, axis=-1, keepdims=True)


def at_rest(reading):
    places = reading.offsets.copy()
    for joint, parent in enumerate(reading.parents[1:], 1):
        places[joint] += places[parent]
    return places


@pytest.mark.parametrize(
    ("name", "files", "options"),
    [
        ("join", [WALK, "cmu_daz/09_01.bvh"], {}),
        ("join", [ACCAD, "cmu/02_04.bvh"], {}),
        ("blend", [ACCAD, RUN], {"keys": "2=0, 2.8=1"}),
    ],
)
def test_a_mix_is_planted_and_its_knees_do_not_snap(name, files, options):
    scores = scored_edit(name, *files, **options)
    assert max(scores["slip"], scores["labelled slip"]) <= 2
    assert scores["knee snap"] < 1.25
    assert scores["result"].clip.skeleton is capture(files[0]).clip.skeleton


def test_the_joined_clip_keeps_the_directions_of_its_limbs(tmp_path):
    result = edited("join", capture(WALK).gait, capture(DAZ).gait, clean=False)
    out, own = reference.read(written(capture(WALK), result, tmp_path)), reference.read(real(DAZ))
    # It faces another way now, so compare how steep each bone is.
    slopes = [
        np.arcsin(directions(each, each.heads[-120:], bones)[..., 1])
        for each, bones in ((out, CMU_BONES), (own, DAZ_BONES))
    ]
    assert np.degrees(np.abs(np.subtract(*slopes))).mean(axis=0).max() < 4


def test_parts_that_the_second_skeleton_lacks_keep_their_usual_pose():
    fists = game("Walk_Loop").clip
    clip = edited("join", game("Walk_Loop"), capture(ACCAD).gait).clip
    fingers = [joint for joint, name in enumerate(clip.skeleton.names) if "index" in name]
    assert rot.angle_between(fists.rotations[0, fingers], rot.IDENTITY).max() > 1
    assert rot.angle_between(fists.rotations[0, fingers], clip.rotations[-1, fingers]).max() < 0.1


def test_a_dance_is_added_to_another_skeletons_walk():
    scores = scored_layer("add", ACCAD, DANCE, joints="upper body")
    before, after = scores["joints"]
    assert (after["RightHand"] - before["RightHand"])[:, 2].max() > 0.4
    assert (np.mean(scores["slip left"]) < 1, scores["knee snap"] < 1.25) == (True, True)


def test_a_root_bone_goes_on_carrying_the_travel():
    result = edited("join", game("Walk_Loop"), capture(WALK).gait)
    root, hips = (result.gait.pose.position(joint) for joint in (0, 1))
    assert np.linalg.norm((hips - root)[:, :2], axis=1).max() < 0.15
    assert np.abs(root[:, 2]).max() < 0.05
    assert (np.linalg.norm(root[-1] - root[0]) > 4, slip_mm(result) < 2) == (True, True)


def test_a_root_bone_that_stands_still_is_not_given_the_hips_sway():
    clip = edited("add", game("Pistol_Shoot"), game("Dance_Loop")).clip
    assert np.ptp(clip.translations[:, :2], axis=0).max(axis=1) == pytest.approx(
        [0, 0.15], abs=0.03
    )


def test_loops_of_two_skeletons_blend_into_a_loop():
    result = edited("blend", game("Walk_Loop"), capture("misc/walk-cycle.bvh").gait)
    assert (bool(result.gait.loop), slip_mm(result) < 2) == (True, True)


@pytest.mark.parametrize(
    ("first", "second", "bones"),
    [(DAZ, WALK, (DAZ_BONES, CMU_BONES)), (ACCAD, DAZ, (CMU_BONES, DAZ_BONES))],
)
def test_repose_points_the_limbs_as_the_other_skeleton_does(first, second, bones, tmp_path):
    result = edited("repose", capture(first).gait, capture(second).gait, clean=False)
    out, like = (
        reference.read(written(capture(first), result, tmp_path)),
        reference.read(real(second)),
    )
    assert directions(out, at_rest(out), bones[0]) == pytest.approx(
        directions(like, at_rest(like), bones[1]), abs=0.01
    )
    assert out.heads == pytest.approx(reference.read(real(first)).heads, abs=0.01)


def test_a_rest_pose_that_does_not_stand_is_not_copied():
    with pytest.raises(FootslipError, match=r"^b: its rest pose is not a standing figure"):
        edited("repose", capture(WALK).gait, capture(ACCAD).gait)
