"""Writing an edit's result without the operator."""

import bpy
import pytest

from footslip_addon.edit.catalogue import EDITS
from footslip_addon.edit.result import EditInput
from footslip_addon.scene.rig.edit import curve_route, write_edit
from footslip_addon.scene.rig.evaluated import open_rig
from footslip_addon.slip.contacts.legs import LegSettings

from ...support.blender import heads
from ...support.rigs import all_keys, slipping_walk, stuck


def edited(obj, name, **options):
    rig, legs = open_rig(obj, bpy.context.scene, LegSettings())
    gait, edit = rig.gait(legs), EDITS[name]
    given = EditInput([gait], [obj.name], rig.frames_of(gait))
    result = edit.run(given, edit.settings(clean=False, **options))
    return write_edit(bpy.context, rig, gait, result, name)


def codes(notes):
    """Of notes that must each make a sentence."""
    assert all(str(note).endswith(".") for note in notes)
    return [note.code for note in notes]


def test_a_retimed_clip_replaces_the_bones_keys_and_leaves_other_curves(scene):
    obj, _ = slipping_walk(1)
    for frame in (1, 50):
        obj.keyframe_insert("hide_render", frame=frame)
    before = heads(obj, [21])[0]
    written = edited(obj, "retime", speed=0.5)
    assert (written.object, written.action_copy.after) == (obj, obj.animation_data.action)
    assert codes(written.notes) == ["other_curves_kept", "past_scene_end"]
    assert written.frames[[0, -1]] == pytest.approx([1, 149], abs=1)
    assert heads(obj, [41])[0] == pytest.approx(before, abs=1e-3)


def test_a_new_rest_pose_or_a_rig_that_cannot_play_the_edit_gets_a_new_armature(scene):
    obj, _ = slipping_walk(1)
    reposed = edited(obj, "repose", rest="t")
    bpy.context.view_layer.objects.active = obj
    stuck(obj, "LeftFoot")
    action, keys = obj.animation_data.action, all_keys(obj)
    baked = edited(obj, "retime", speed=2)
    assert codes(reposed.notes + baked.notes)[:2] == ["new_rest_pose", "baked_copy"]
    assert "keeps the left foot" in str(baked.notes[0])
    assert (reposed.action_copy, baked.action_copy) == (None, None)
    assert len({obj, reposed.object, baked.object}) == 3
    assert (obj.animation_data.action, all_keys(obj)) == (action, keys)


def test_what_a_route_ignores_of_its_curve_is_noted(scene):
    rig, _ = open_rig(slipping_walk(1)[0], scene, LegSettings())
    bpy.ops.curve.primitive_bezier_curve_add()
    curve = bpy.context.object
    assert curve_route(curve, rig, 1)[1] == []
    curve.data.splines.new("POLY")
    curve.modifiers.new("Array", "ARRAY")
    assert codes(curve_route(curve, rig, 1)[1]) == ["several_splines", "curve_modifiers"]
