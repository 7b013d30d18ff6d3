import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat

from ...support.blender import heads
from ...support.rigs import (
    FRAMES,
    all_keys,
    held_for,
    reopen,
    rigify_walk,
    slipping_walk,
    worst_slide,
)

ops = bpy.ops.footslip


def key_object(obj, path, *values):
    for frame, value in zip((FRAMES[0], FRAMES[-1]), values, strict=True):
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)
    for curve in (c for c in compat.fcurves(obj) if c.data_path == path):
        curve.keyframe_points[0].interpolation = "LINEAR"


def pushed(obj):
    key_object(obj, "location", (0, 0, 0), (0.1, -0.3, 0))


def steered(obj):
    key_object(obj, "rotation_euler", (0, 0, 0), (0, 0, 0.1))


def carried(obj):
    obj.parent = bpy.data.objects.new("Carrier", None)
    bpy.context.scene.collection.objects.link(obj.parent)
    obj.parent.scale, obj.parent.rotation_euler.z = [1.3] * 3, 1
    pushed(obj.parent)


def driven(obj):
    obj.driver_add("location", 0).driver.expression = "frame / 300"


def in_centimetres(obj):
    bpy.context.scene.unit_settings.scale_length = 0.01
    obj.scale, obj.rotation_euler.z = [100] * 3, 2
    key_object(obj, "location", (0, 0, 0), (20, 0, 0))


def squashed(obj):
    obj.scale, obj.rotation_euler.z = (1.3, 0.9, 1), 0.5


def mirrored(obj):
    obj.scale.x = -1


def scaled_bone(obj):
    obj.pose.bones["Hips"].scale = [1.02] * 3


def odd_inheritance(obj):
    obj.data.bones["Hips"].use_local_location = True
    obj.data.bones["Head"].use_inherit_rotation = False


def muted(obj):
    next(c for c in compat.fcurves(obj) if "Head" in c.data_path).mute = True


def pushed_down(obj):
    animation = obj.animation_data
    animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
    animation.action = None


def layered(obj):
    pushed_down(obj)
    hips, animation = obj.pose.bones["Hips"], obj.animation_data
    compat.assign_action(obj, bpy.data.actions.new("Lean"))
    for frame, x in ((1, 0), (75, 0.4)):
        curve = compat.fcurves(obj).find(hips.path_from_id("location"))
        curve = curve or compat.new_fcurve(obj, hips.path_from_id("location"), 0, "")
        curve.keyframe_points.insert(frame, x)
    animation.action_blend_type, animation.action_influence = "ADD", 0.5


MEDDLING = [pushed, steered, carried, driven, in_centimetres, squashed, mirrored, scaled_bone]
MEDDLING += [odd_inheritance, muted, pushed_down, layered]


@pytest.mark.parametrize("meddle", MEDDLING)
def test_whatever_moves_the_rig_its_evaluated_feet_are_planted(meddle, scene):
    obj, labels = slipping_walk(1.1)
    meddle(obj)
    pose, action, keys = heads(obj, FRAMES)[0], obj.animation_data.action, all_keys(obj)
    assert worst_slide(obj, labels) > 20
    ops.clean()
    assert worst_slide(obj, labels) < 0.5
    moved = (heads(obj, FRAMES)[0] - pose) * scene.unit_settings.scale_length
    if meddle is driven:  # it drifts sideways, so its root is put back over the feet
        assert "Moved the root" in obj.footslip.outcome
        moved -= moved[:, :1].copy()
    assert np.linalg.norm(moved, axis=2).mean() < 0.04
    ops.compare()
    assert (obj.animation_data.action, all_keys(obj)) == (action, keys)
    np.testing.assert_array_equal(heads(obj, FRAMES)[0], pose)
    ops.compare()
    assert worst_slide(obj, labels) < 0.5


@pytest.mark.parametrize("meddle", [lambda obj: None, pushed])
@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY"])
def test_any_rotation_mode(mode, meddle, scene):
    obj, labels = slipping_walk()
    name = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    poses = []
    for frame in FRAMES:
        scene.frame_set(frame)
        poses.append([bone.matrix_basis.copy() for bone in obj.pose.bones])
    compat.assign_action(obj, bpy.data.actions.new(mode))
    for frame, pose in zip(FRAMES, poses, strict=True):
        for bone, matrix in zip(obj.pose.bones, pose, strict=True):
            bone.rotation_mode, bone.matrix_basis = mode, matrix
            for channel in ("location", name.get(mode, "rotation_euler")):
                bone.keyframe_insert(channel, frame=frame)
    meddle(obj)
    ops.clean()
    assert worst_slide(obj, labels) < 0.5


def through(kind, obj, folder):
    """Export the armature, and import it into an empty file."""
    path, fps = str(folder / f"walk.{kind}"), bpy.context.scene.render.fps
    name = obj.animation_data.action.name
    for other in bpy.context.view_layer.objects:
        other.select_set(other == obj)
    if kind == "fbx":
        bpy.ops.export_scene.fbx(
            filepath=path,
            use_selection=True,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            bake_anim_simplify_factor=0,
        )
    else:
        compat.settle_context()
        bpy.ops.export_scene.gltf(filepath=path, use_selection=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    if kind == "fbx":
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    else:
        compat.settle_context()
        bpy.ops.import_scene.gltf(filepath=path)
    imported = next(o for o in bpy.data.objects if o.type == "ARMATURE")
    bpy.context.view_layer.objects.active = imported
    if kind == "glb":  # which holds every action
        own = (a for a in bpy.data.actions if a.name in (name, f"{name}_{imported.name}"))
        compat.assign_action(imported, next(own))
    return imported


@pytest.mark.parametrize("kind", ["fbx", "glb"])
def test_an_imported_rig_is_cleaned_and_stays_so_through_another_export(kind, scene, tmp_path):
    obj, labels = slipping_walk()
    pushed(obj)
    obj = through(kind, obj, tmp_path)
    assert worst_slide(obj, labels) > 50
    ops.clean()
    assert worst_slide(obj, labels) < 0.5
    assert worst_slide(through(kind, obj, tmp_path), labels) < 1


@pytest.mark.parametrize("kind", ["fbx", "glb"])
@pytest.mark.slow
def test_a_cleaned_control_rig_survives_export(kind, tmp_path):
    rig, labels = rigify_walk(False)
    for side in "LR":  # IK squashes the legs by 2%, and neither format can hold the shear of that
        for name in ("thigh_ik", "MCH-shin_ik"):
            rig.pose.bones[f"{name}.{side}"].ik_stretch = 0
    ops.clean()
    assert worst_slide(through(kind, rig, tmp_path), labels, ("DEF-toe.L", "DEF-toe.R")) < 1.5


def test_a_rig_that_is_pushed_along_exports_to_bvh_as_it_is_seen(scene, tmp_path):
    obj, labels = slipping_walk()
    pushed(obj)
    ops.clean()
    ops.export_bvh(filepath=str(tmp_path / "seen.bvh"))
    ops.import_bvh(filepath=str(tmp_path / "seen.bvh"))
    assert worst_slide(bpy.context.object, labels) < 0.5


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="slots came with Blender 4.4")
def test_only_this_armatures_slot_of_a_shared_action_is_edited(scene):
    first, labels = slipping_walk()
    second, action = first.copy(), first.animation_data.action
    scene.collection.objects.link(second)
    slot = action.slots.new("OBJECT", "Second")
    second.animation_data.action_slot = slot
    bag = action.layers[0].strips[0].channelbags.new(slot)
    for (path, index), points in all_keys(first).items():
        curve = bag.fcurves.new(path, index=index)
        curve.keyframe_points.add(len(points))
        curve.keyframe_points.foreach_set("co", np.ravel(points))
        curve.update()
    bpy.context.view_layer.objects.active = second
    ops.clean()
    assert second.animation_data.action_slot.name_display == "Second"
    assert worst_slide(second, labels) < 0.5 < 50 < worst_slide(first, labels)


def test_animation_on_twos_stays_on_twos_and_blocking_is_refused(scene):
    obj, labels = slipping_walk()
    held_for(obj, 2)
    ops.clean()
    points = heads(obj, FRAMES[:-1])[0]
    np.testing.assert_allclose(points[::2], points[1::2], atol=1e-6)
    assert worst_slide(obj, [[slice(r.start + 1, r.stop) for r in own] for own in labels]) < 1
    held_for(obj, 4)
    with pytest.raises(RuntimeError, match="held poses"):
        ops.clean()


def test_a_result_over_strips_plays_without_them(scene):
    obj, _ = slipping_walk()
    layered(obj)
    ops.clean()
    pose = heads(obj, FRAMES)[0]
    obj.animation_data.use_nla = False
    np.testing.assert_allclose(heads(obj, FRAMES)[0], pose, atol=1e-5)


def test_a_library_override_is_cleaned_and_keeps_its_state(scene, tmp_path):
    _, labels = slipping_walk()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, layer = bpy.context.scene, bpy.context.view_layer
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, linked):
        linked.objects = ["Walk"]
    scene.collection.objects.link(linked.objects[0])
    scene.render.fps = 30
    obj = linked.objects[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
    layer.objects.active = obj
    ops.remove_contact(foot="left", frame=3)
    ops.clean()
    steps = [(step.start, round(step.slip_mm)) for step in obj.footslip.steps]
    assert len(steps) == 4
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    obj = reopen(tmp_path / "shot.blend")
    assert worst_slide(obj, [labels[0][1:], labels[1]]) < 0.5
    ops.analyze()
    assert [(step.start, round(step.slip_mm)) for step in obj.footslip.steps] == steps


def test_a_rig_that_blender_does_not_evaluate_is_not_misread(scene):
    obj, _ = slipping_walk()
    obj.hide_viewport = True
    with pytest.raises(RuntimeError, match="disabled in viewports"):
        ops.analyze()
