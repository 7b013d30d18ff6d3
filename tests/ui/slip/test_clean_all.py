import json
import struct

import bpy
import pytest

from footslip_addon.scene import compat

from ...support.blender import heads
from ...support.rigs import FRAMES, all_keys, copying, reopen, slipping_walk, worst_slide

ops = bpy.ops.footslip


def names():
    return sorted(action.name for action in bpy.data.actions)


def keys_of(obj, name):
    playing = compat.action_of(obj)
    compat.assign_action(obj, bpy.data.actions[name])
    keys = {channel: points for channel, points in all_keys(obj).items() if points}
    compat.assign_action(obj, playing)
    return keys


@pytest.fixture
def walker(scene):
    """Plays "Fast", which slips. "Slow" slips too, and is in a muted strip. "Walk" is planted."""
    obj, labels = slipping_walk()
    compat.action_of(obj).name = "Fast"
    ops.compare()
    ops.inject(speed=0.85)
    (slow := compat.action_of(obj)).name = "Slow"
    track = obj.animation_data.nla_tracks.new()
    track.mute, track.strips.new("Slow", 100, slow).repeat = True, 2
    compat.assign_action(obj, bpy.data.actions["Fast"])
    return obj, labels


def strip_of(obj):
    return obj.animation_data.nla_tracks[0].strips[0]


def test_cleaning_again_leaves_one_cleaned_action(walker):
    obj, labels = walker
    ops.clean(strength=0.5)
    ops.clean()
    assert names() == ["Fast", "Fast clean", "Slow", "Walk"]
    ops.compare()
    assert compat.action_of(obj).name == "Fast"
    ops.clean()
    assert names() == ["Fast", "Fast clean", "Slow", "Walk"]
    assert worst_slide(obj, labels) < 1


@pytest.mark.parametrize("work", ["key", "step", "shield", "rename", "strip"])
def test_a_cleaned_action_with_the_users_work_is_kept(walker, work, tmp_path):
    obj, _ = walker
    ops.clean()
    cleaned = compat.action_of(obj)
    if work == "key":
        compat.fcurves(obj)[0].keyframe_points[5].co.y += 0.01
    elif work == "step":
        ops.move_step(offset=(0.05, 0, 0))
    elif work == "shield":
        cleaned.use_fake_user = True
    elif work == "rename":
        cleaned.name = "Final"
    else:
        obj.animation_data.nla_tracks[0].strips.new("Mine", 900, cleaned)
    keys = all_keys(obj)
    ops.compare()
    ops.clean(strength=0.5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    obj = reopen(tmp_path / "kept.blend")
    kept = {"rename": "Final", "strip": "Fast clean"}.get(work, "Fast clean edited")
    assert keys_of(obj, kept) == keys != all_keys(obj)


def test_all_actions_are_replaced_and_can_be_had_back(walker, tmp_path):
    obj, labels = walker
    originals, span = {name: keys_of(obj, name) for name in names()}, strip_of(obj).frame_end
    ops.clean_all(strength=0.5)
    ops.clean_all()
    assert "Cleaned 2 of 3 actions" in obj.footslip.outcome
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "all.blend"))
    obj = reopen(tmp_path / "all.blend")
    assert names() == ["Fast", "Fast original", "Slow", "Slow original", "Walk"]
    assert compat.action_of(obj).name == "Fast" and worst_slide(obj, labels) < 1
    ops.compare()
    assert worst_slide(obj, labels) > 50
    compat.assign_action(obj, None)
    obj.animation_data.nla_tracks[0].mute = False
    assert worst_slide(obj, labels, frames=[99 + frame for frame in FRAMES]) < 1

    ops.restore_originals()
    assert {name: keys_of(obj, name) for name in names()} == originals
    assert (strip_of(obj).action.name, strip_of(obj).frame_end) == ("Slow", span)
    assert worst_slide(obj, labels, frames=[99 + frame for frame in FRAMES]) > 50
    assert not ops.restore_originals.poll()


def test_a_later_fix_keeps_the_name_and_outlives_a_restore(walker):
    obj, _ = walker
    ops.clean_all()
    compat.assign_action(obj, bpy.data.actions["Slow"])
    ops.move_step(foot="left", frame=obj.footslip.steps[0].start + 40, offset=(0.05, 0, 0))
    keys = all_keys(obj)
    assert strip_of(obj).action == compat.action_of(obj) == bpy.data.actions["Slow"]
    ops.restore_originals()
    assert names() == ["Fast", "Slow", "Slow edited", "Walk"]
    assert keys_of(obj, "Slow edited") == keys


def test_an_earlier_cleanup_that_takes_the_name_is_counted(walker):
    ops.clean()
    ops.clean_all()
    assert "Cleaned 2 of 3 actions" in walker[0].footslip.outcome


def test_another_armature_keeps_its_own_cleanup_of_a_shared_action(scene):
    obj, labels = slipping_walk()
    twin = copying(obj)
    ops.clean()
    theirs = compat.action_of(obj).name
    bpy.context.view_layer.objects.active = twin
    ops.clean_all()
    assert worst_slide(twin, labels) < 1
    ops.restore_originals()
    assert compat.action_of(obj).name == theirs and worst_slide(obj, labels) < 1


def test_actions_that_are_layered_on_others_are_left(walker):
    obj, _ = walker
    strip_of(obj).blend_type = "COMBINE"
    for curve in [curve for curve in compat.fcurves(obj) if "Hips" not in curve.data_path]:
        compat.fcurves(obj).remove(curve)  # the body now drags its legs along
    ops.clean_all(method="root")
    assert not {"Fast original", "Slow original"} & set(names())


def test_another_armatures_actions_and_slots_are_left(walker):
    obj, _ = walker
    twin, prop = obj.copy(), bpy.data.objects.new("Prop", None)
    twin.animation_data_clear()
    for each in (twin, prop):
        bpy.context.scene.collection.objects.link(each)
    compat.assign_action(twin, theirs := bpy.data.actions["Slow"].copy())
    if slotted := compat.slot_of(obj):
        fast = prop.animation_data_create().action = compat.action_of(obj)
        prop.animation_data.action_slot = fast.slots.new("OBJECT", "Prop")
        prop.keyframe_insert("location", frame=1)
    before = heads(twin, [30])[0]
    ops.clean_all()
    assert compat.action_of(twin) == theirs and (heads(twin, [30])[0] == before).all()
    if slotted:
        assert compat.action_of(prop) == compat.action_of(obj) != fast
        assert compat.slot_of(prop) == "OBProp" and len(compat.fcurves(prop)) == 3


def test_exports_have_the_cleaned_actions_and_no_others(walker, tmp_path):
    """This Blender has the extension from --addons alone."""
    obj, labels = walker
    compat.assign_action(obj, bpy.data.actions["Slow"])
    ops.clean(as_layer=True)
    compat.action_of(obj).use_fake_user = True
    compat.assign_action(obj, bpy.data.actions["Fast"])
    bpy.context.view_layer.update()
    ops.clean_all()
    compat.settle_context()
    bpy.ops.export_scene.gltf(filepath=str(glb := tmp_path / "all.glb"))
    data = glb.read_bytes()
    header = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert sorted(clip["name"] for clip in header["animations"]) == ["Fast", "Slow", "Walk"]
    bpy.ops.export_scene.fbx(filepath=str(fbx := tmp_path / "all.fbx"), bake_anim_simplify_factor=0)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(fbx))
    taken = {action.name.rpartition("|")[2]: action for action in bpy.data.actions}
    assert sorted(taken) == ["Fast", "Slow", "Walk"]
    compat.assign_action(obj := bpy.context.selected_objects[0], taken["Slow"])
    assert worst_slide(obj, labels) < 1


def test_two_armatures_keep_their_own_cleanups_of_a_shared_action(scene):
    obj, labels = slipping_walk()
    twin = copying(obj)
    for each in (twin, obj):
        bpy.context.view_layer.objects.active = each
        ops.clean()
    theirs = compat.action_of(twin).name
    ops.clean_all()
    assert worst_slide(obj, labels) < 1
    ops.restore_originals()
    assert compat.action_of(twin).name == theirs and worst_slide(twin, labels) < 1
    assert worst_slide(obj, labels) > 10
