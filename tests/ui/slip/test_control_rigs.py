import addon_utils
import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat
from footslip_addon.scene.rig.evaluated import open_rig
from footslip_addon.slip.contacts.legs import LegSettings

from ...support.blender import heads, inventory
from ...support.rigs import (
    FRAMES,
    all_keys,
    copying,
    rigify_walk,
    slipping_walk,
    stuck,
    with_empty_targets,
    worst_slide,
)

ops = bpy.ops.footslip
TOES = ("DEF-toe.L", "DEF-toe.R")


def rekeyed(before, after):
    return {path.split('"')[1] for path, k in after if before.get((path, k)) != after[path, k]}


def census(rig):
    return len(bpy.data.objects), len(bpy.data.scenes), rig.users, rig.data.users


def bone_lengths(rig):
    points, names = heads(rig, FRAMES[::5])
    leg = points[:, [names.index(f"DEF-{name}.L") for name in ("thigh", "shin", "foot")]]
    return np.linalg.norm(np.diff(leg, axis=1), axis=2)


@pytest.mark.parametrize(
    ("fk", "controls"),
    [(False, {"foot_ik", "toe_ik"}), (True, {"thigh_fk", "shin_fk", "foot_fk", "toe_fk"})],
)
def test_rigify_is_cleaned_through_its_controls(fk, controls):
    rig, labels = rigify_walk(fk)
    keys, lengths, objects = all_keys(rig), bone_lengths(rig), census(rig)
    assert worst_slide(rig, labels, TOES) > 50
    ops.clean()
    assert worst_slide(rig, labels, TOES) < 1
    changed = {name.split(".")[0] for name in rekeyed(keys, all_keys(rig))}
    assert {"torso"} < changed <= {"torso", *controls}
    np.testing.assert_allclose(bone_lengths(rig), lengths, atol=2e-3)  # its IK gives a little
    assert "DEF-thigh.L, DEF-shin.L, DEF-foot.L, DEF-toe.L" in rig.footslip.found_legs
    assert census(rig) == objects
    ops.compare()
    assert all_keys(rig) == keys


def test_rigify_switching_from_ik_to_fk_in_the_middle():
    rig, labels = rigify_walk(False)
    for side in "LR":
        for frame, value in ((30, 0.0), (40, 1.0)):
            rig.pose.bones[f"thigh_parent.{side}"]["IK_FK"] = value
            rig.pose.bones[f"thigh_parent.{side}"].keyframe_insert('["IK_FK"]', frame=frame)
    ops.clean()
    assert worst_slide(rig, labels, TOES) < 2


def test_root_motion_goes_on_rigifys_root():
    rig, labels = rigify_walk(False)
    keys, before = all_keys(rig), worst_slide(rig, labels, TOES)
    ops.clean(method="root")
    assert rekeyed(keys, all_keys(rig)) == {"root"}
    assert worst_slide(rig, labels, TOES) < before / 20


def test_slip_can_be_injected_into_a_control_rig():
    rig, labels = rigify_walk(False)
    ops.clean()
    ops.inject(side=30)
    assert 15 < worst_slide(rig, labels, TOES) < 35


def with_ik_targets(obj):
    """A rig as tutorials make it: IK on each shin, and a target that only places the ankle."""
    ankles = {side: heads(obj, FRAMES) for side in ("Left", "Right")}
    bpy.ops.object.mode_set(mode="EDIT")
    for side in ankles:
        target = obj.data.edit_bones.new(f"{side} goal")
        target.head, target.tail, target.use_deform = (0, 0, 0), (0, 0.1, 0), False
    bpy.ops.object.mode_set(mode="OBJECT")
    for side, (points, names) in ankles.items():
        target = obj.pose.bones[f"{side} goal"]
        for frame, point in zip(FRAMES, points[:, names.index(f"{side}Foot")], strict=True):
            target.location = point
            target.keyframe_insert("location", frame=frame)
        ik = obj.pose.bones[f"{side}Leg"].constraints.new("IK")
        ik.target, ik.subtarget, ik.chain_count = obj, target.name, 2


def test_a_rig_made_by_hand_needs_no_known_names(scene):
    obj, labels = slipping_walk()
    with_ik_targets(obj)
    keys = all_keys(obj)
    ops.clean()
    assert worst_slide(obj, labels) < 1
    assert {"Left goal", "LeftFoot", "Hips"} <= rekeyed(keys, all_keys(obj))


@pytest.mark.parametrize("kind", ["armature", "armature and no action", "empties"])
def test_a_rig_that_follows_other_objects_is_cleaned_and_they_are_left_alone(scene, kind):
    obj, labels = slipping_walk()
    others = (
        with_empty_targets(obj) if kind == "empties" else [copying(obj, *obj.pose.bones.keys())]
    )
    if kind.endswith("no action"):
        obj.animation_data.action = None
    theirs = [(each.animation_data.action, all_keys(each)) for each in others]
    original, (before, names) = obj.animation_data.action, heads(obj, FRAMES)
    ops.clean()
    assert worst_slide(obj, labels) < 1
    assert "turns off the constraints that follow" in obj.footslip.outcome
    after, arm = heads(obj, FRAMES)[0], [names.index(name) for name in ("Hips", "LeftHand")]
    np.testing.assert_allclose(
        np.diff(after[:, arm], axis=1), np.diff(before[:, arm], axis=1), atol=1e-3
    )
    assert [(each.animation_data.action, all_keys(each)) for each in others] == theirs
    for expected in (before, after):
        ops.compare()
        np.testing.assert_allclose(heads(obj, FRAMES)[0], expected, atol=1e-5)
    obj.animation_data.action = original
    np.testing.assert_allclose(heads(obj, FRAMES)[0], before, atol=1e-5)


def test_hands_that_follow_empties_go_along_when_the_whole_body_moves(scene):
    obj, _ = slipping_walk()
    with_empty_targets(obj)
    for side in ("Left", "Right"):
        obj.pose.bones[f"{side}Leg"].constraints[0].enabled = False
    before, names = heads(obj, FRAMES)
    ops.clean(method="root")
    hips, hand = np.swapaxes(heads(obj, FRAMES)[0] - before, 0, 1)[[0, names.index("LeftHand")]]
    assert np.abs(hips).max() > 0.2
    np.testing.assert_allclose(hand, hips, atol=1e-3)


def test_a_constraint_to_another_object_stays_on_if_it_is_not_in_the_way(scene):
    obj, labels = slipping_walk()
    bpy.ops.object.empty_add(location=(0, 0, -1))
    floor = obj.pose.bones["LeftFoot"].constraints.new("FLOOR")
    floor.target, bpy.context.view_layer.objects.active = bpy.context.object, obj
    ops.clean()
    assert (worst_slide(obj, labels) < 1, floor.enabled) == (True, True)


def test_a_defeated_fix_is_rolled_back(scene):
    obj, _ = slipping_walk()
    stuck(obj, "LeftFoot", "RightFoot")
    before, action = inventory(), obj.animation_data.action
    with pytest.raises(RuntimeError, match=r"defeats the fix.*Limit Distance on LeftFoot"):
        ops.clean()
    assert (inventory(), obj.animation_data.action) == (before, action)


def test_a_fix_that_half_works_reports_what_the_pose_shows(scene):
    obj, labels = slipping_walk()
    stuck(obj, "LeftFoot")
    ops.clean()
    assert "keeps the left foot" in obj.footslip.outcome
    assert worst_slide(obj, labels[1:], ["RightToeBase"]) < 1
    slips = {step.foot: step.slip_mm for step in obj.footslip.steps[1:-1]}
    assert slips["left"] > 50 > 2 > slips["right"]


def test_reading_leaves_the_frame_and_an_unkeyed_pose_alone(scene):
    obj, _ = slipping_walk()
    obj.pose.bones["Head"].constraints.new("LIMIT_ROTATION")
    scene.frame_set(20)
    obj.pose.bones["Hips"].location.x = 7
    ops.analyze()
    assert (scene.frame_current, obj.pose.bones["Hips"].location.x) == (20, 7)
    assert compat.fcurves(obj)
    assert len(obj.footslip.steps) > 3


def test_picking_the_original_by_hand_puts_back_what_only_the_edit_keyed():
    rig, _ = rigify_walk(False)
    original, pose = rig.animation_data.action, heads(rig, [70])[0]
    ops.clean(method="root")
    assert np.abs(heads(rig, [70])[0] - pose).max() > 0.2
    rig.animation_data.action = original
    np.testing.assert_allclose(heads(rig, [70])[0], pose, atol=1e-6)


@pytest.mark.slow
def test_all_four_paws_of_rigifys_wolf_are_driven(scene):
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_wolf_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig, frames = bpy.context.object, range(73)
    paws = {"foot_ik.L": 0, "foot_ik.R": 12, "front_foot_ik.L": 18, "front_foot_ik.R": 6}

    def key(name, frame, shift):
        bone = rig.pose.bones[name]
        axes = (
            np.array(bone.bone.matrix_local)[:3, :3] if bone.bone.use_local_location else np.eye(3)
        )
        bone.location = shift @ axes
        bone.keyframe_insert("location", frame=frame)

    for frame in frames:
        key("torso", frame, np.array([0, 0, -0.04]))
        key("root", frame, np.array([0, -0.024 * frame, 0]))
        for name, phase in paws.items():
            lap = (frame + phase) % 24
            swing = np.pi * (lap - 15) / 9
            lifted = (0, 0.15 * np.cos(swing), 0.06 * np.sin(swing))
            key(name, frame, np.array((0, 0.02 * lap - 0.15, 0) if lap <= 15 else lifted))
    labels = [
        [slice(lap + 25 - phase, lap + 39 - phase) for lap in (0, 24)] for phase in paws.values()
    ]
    toes, keys = [f"DEF-{name.replace('foot_ik', 'toe')}" for name in paws], all_keys(rig)
    assert worst_slide(rig, labels, toes, frames) > 45
    ops.clean()
    assert worst_slide(rig, labels, toes, frames) < 2
    assert set(paws) <= rekeyed(keys, all_keys(rig)) <= {*paws, "torso"}
    assert len(open_rig(rig, scene, LegSettings())[0].skeleton.roots) == 1  # with the tail
