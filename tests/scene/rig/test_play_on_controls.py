"""A whole clip on control rigs, checked against the bones as Blender poses them."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from footslip_addon.edit.retarget.humanoid import find_humanoid
from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.scene.keys import PLAIN
from footslip_addon.scene.rig.evaluated import open_rig
from footslip_addon.scene.rig.motion_sources import Timing
from footslip_addon.scene.rig.play import play_clip, play_edit
from footslip_addon.slip.contacts.legs import LegSettings

from ...support.blender import heads, inventory
from ...support.hand_made_rigs import layered_rig, tutorial_rig
from ...support.rigs import all_keys, copying, rigify_walk, slipping_walk, stuck

FRAMES = np.arange(11.0, 23.0)


def opened(obj):
    rig, legs = open_rig(obj, bpy.context.scene, LegSettings(), rest=True)
    return rig, legs, find_humanoid(rig.clip, legs)


def dance(rig, humanoid):
    """Every role turns at random, the knees and elbows as hinges, and the body spins."""
    random, clip = np.random.default_rng(1), at_rest(rig.skeleton, len(FRAMES), 60)
    rest, joints, count = rig.skeleton.rest_positions(), humanoid.joints, len(FRAMES)
    left = rot.unit(rest[joints["left_thigh"]] - rest[joints["right_thigh"]])
    for role, joint in joints.items():
        turn = random.normal(0, 0.4 if role.endswith(("thigh", "upper_arm")) else 0.2, (count, 3))
        if role.endswith(("shin", "forearm")):
            below = joints[role.replace("shin", "foot").replace("forearm", "hand")]
            back = rot.cross(rot.UP, left) * (1 if role.endswith("shin") else -1)
            hinge = rot.unit(rot.cross(rest[below] - rest[joint], back))
            turn = hinge * random.uniform(0.2, 1.8, (count, 1))
        clip.rotations[:, joint] = rot.from_rotvec(turn)
    hips, spin = joints["hips"], rot.about_axis(rot.UP, np.linspace(0, 7, count))
    clip.rotations[:, hips] = rot.multiply(spin, clip.rotations[:, hips])
    clip.translations[:, hips] += random.normal(0, 1, (count, 3))
    return clip


def check_plays(rig, humanoid, clip):
    obj, wanted = rig.object, Pose(clip)
    for row, frame in enumerate(FRAMES):
        bpy.context.scene.frame_set(int(frame))
        for role, joint in humanoid.joints.items():
            bone = obj.pose.bones[rig.skeleton.names[joint]]
            posed, rest = (obj.matrix_world @ m for m in (bone.matrix, bone.bone.matrix_local))
            gap = np.linalg.norm(np.array(posed.translation) - wanted.position(joint)[row])
            assert gap < (1e-3 if role.endswith(("foot", "toes")) else 0.012), (role, frame)
            turn = Quaternion(wanted.rotation(joint)[row])
            shares_twist = role.endswith(("thigh", "shin", "arm", "_1"))
            for axis in (1,) if shares_twist else (0, 1):
                angle = posed.col[axis].xyz.angle(turn @ rest.col[axis].xyz)
                assert np.degrees(angle) < 3, (role, frame)


def moving(obj):
    return {path.split('"')[1] for (path, _), own in all_keys(obj).items() if len(own) > 1}


def test_rigify_plays_it_with_the_legs_in_ik_and_the_arms_in_fk():
    obj, _ = rigify_walk(fk=True)
    before, keys = heads(obj, FRAMES[:2])[0], all_keys(obj)
    rig, legs, humanoid = opened(obj)
    assert {"head", "left_hand", "right_index_3"} < humanoid.joints.keys()
    clip = dance(rig, humanoid)
    written = play_clip(rig, legs, humanoid, clip, FRAMES, "Dance")
    check_plays(rig, humanoid, clip)
    assert (written.notes, written.clip.fps) == ((), clip.fps)
    assert {"torso", "foot_ik.L", "hand_fk.R", "head", "f_index.02.L"} < moving(obj)
    assert all(obj.pose.bones[name].custom_shape for name in moving(obj))
    assert not {"thigh_fk.L", "hand_ik.L", "hand_tweak.L", "jaw_master"} & moving(obj)
    written.action_copy.roll_back()
    assert all_keys(obj) == keys
    assert obj.pose.bones["thigh_parent.L"]["IK_FK"] == 1
    np.testing.assert_allclose(heads(obj, FRAMES[:2])[0], before, atol=1e-5)


@pytest.mark.parametrize(
    ("build", "controls"),
    [
        (lambda: tutorial_rig(poles=False), {"LeftFoot goal", "LeftHand goal", "LeftFoot"}),
        (lambda: tutorial_rig(poles=True), {"LeftFoot goal", "LeftLeg pole", "LeftForeArm pole"}),
        (layered_rig, {"c body", "c goal LeftFoot", "c pole LeftLeg", "c fk LeftForeArm"}),
    ],
)
def test_rigs_of_other_makes_play_it_wherever_they_stand(scene, build, controls):
    obj = build()
    obj.location, obj.rotation_euler, obj.scale = (1, 2, 0), (0, 0, 1), (1.2, 1.2, 1.2)
    bpy.context.view_layer.update()
    rig, legs, humanoid = opened(obj)
    clip = dance(rig, humanoid)
    assert play_clip(rig, legs, humanoid, clip, FRAMES, "Dance").notes == ()
    check_plays(rig, humanoid, clip)
    assert controls < moving(obj)
    assert "Ground" not in moving(obj)
    eulers = [own for (path, _), own in all_keys(obj).items() if 'body"].rotation_euler' in path]
    assert all(np.abs(np.diff(own, axis=0)).max() < 2 for own in eulers)


def test_an_edit_keeps_ik_and_fk_as_they_are_unless_they_switch(scene):
    obj = layered_rig()
    switch = obj.pose.bones["c goal LeftFoot"]
    for frame, value in ((1, 10.0), (9, 0.0)):
        switch["ik"] = value
        switch.keyframe_insert('["ik"]', frame=frame)
    scene.frame_set(9)
    rig, legs, humanoid = opened(obj)
    clip = dance(rig, humanoid)
    play_edit(rig, legs, clip, "edit", Timing(FRAMES, PLAIN))
    check_plays(rig, humanoid, clip)
    assert {"c goal LeftFoot", "c fk RightLeg", "c goal LeftHand"} < moving(obj)
    assert not {"c fk LeftLeg", "c goal RightFoot", "c fk LeftArm"} & moving(obj)


def test_a_rig_that_copies_another_plays_it_until_the_old_action_is_back(scene):
    obj, _ = slipping_walk()
    copying(obj, *obj.pose.bones.keys())
    before, (rig, legs, humanoid) = heads(obj, FRAMES)[0], opened(obj)
    clip = dance(rig, humanoid)
    written = play_clip(rig, legs, humanoid, clip, FRAMES, "Dance")
    check_plays(rig, humanoid, clip)
    assert [note.code for note in written.notes] == ["detached"]
    written.action_copy.roll_back()
    assert all(bone.constraints[0].enabled for bone in obj.pose.bones)
    np.testing.assert_allclose(heads(obj, FRAMES)[0], before, atol=1e-6)


def test_a_hand_that_cannot_follow_is_noted_and_a_foot_is_refused(scene):
    obj, _ = slipping_walk()
    stuck(obj, "LeftHand")
    rig, legs, humanoid = opened(obj)
    written = play_clip(rig, legs, humanoid, dance(rig, humanoid), FRAMES, "Dance")
    assert [(note.code, note.figures["joint"]) for note in written.notes] == [
        ("rig_misses", "LeftHand")
    ]
    written.action_copy.roll_back()
    stuck(obj, "LeftFoot")
    rig, legs, humanoid = opened(obj)
    before = inventory(), len(bpy.data.scenes), all_keys(obj), heads(obj, FRAMES)[0].tolist()
    with pytest.raises(FootslipError, match=r"cannot play.*left foot.*Limit Distance"):
        play_clip(rig, legs, humanoid, dance(rig, humanoid), FRAMES, "Dance")
    assert (
        inventory(),
        len(bpy.data.scenes),
        all_keys(obj),
        heads(obj, FRAMES)[0].tolist(),
    ) == before
