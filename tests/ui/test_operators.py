import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat
from footslip_addon.ui import registry

from ..support.blender import heads, inventory, planted_slide
from ..support.samples import real

ops = bpy.ops.footslip
BALL_DOWN = range(60, 86)  # in the sample walk


def operators():
    return {name: getattr(ops, name) for name in dir(ops)}


@pytest.mark.parametrize("method", ["balanced", "kovar", "lengthen", "root"])
def test_edits_make_new_actions_and_keep_the_original(method, scene):
    ops.load_sample()
    obj = bpy.context.object
    original, pose = obj.animation_data.action, heads(obj, BALL_DOWN)[0]
    assert ops.inject(speed=1.15) == {"FINISHED"}
    assert planted_slide(obj, BALL_DOWN) > 50
    assert obj.footslip.steps[2].direction == "gliding"
    assert ops.clean(method=method) == {"FINISHED"}
    assert planted_slide(obj, BALL_DOWN) < 0.1
    assert [a.name for a in bpy.data.actions] == ["Walk", "Walk slip", "Walk slip clean"]
    assert all(action.users for action in bpy.data.actions)
    compat.assign_action(obj, original)
    np.testing.assert_array_equal(heads(obj, BALL_DOWN)[0], pose)


def test_a_call_does_not_inherit_the_last_calls_values(scene):
    ops.load_sample()
    ops.inject(speed=1.2)
    ops.clean()
    ops.inject(side=10)
    assert bpy.context.object.footslip.steps[2].slip_per_step_mm == pytest.approx(10, abs=0.5)


def test_analysis_skips_the_rest_pose_and_a_click_goes_to_the_step(scene):
    ops.import_bvh(filepath=str(real("cmu/07_01.bvh")))
    ops.analyze()
    state = bpy.context.object.footslip
    assert [step.foot[0] for step in state.steps] == list("rlrlr")
    assert state.steps[0].start >= 2
    state.active_step = 2
    assert scene.frame_current == state.steps[2].start > 100


@pytest.mark.parametrize("mode", ["QUATERNION", "NATIVE", "YZX"])
def test_a_moved_rig_with_connected_bones_from_another_importer_is_cleaned(mode, scene, tmp_path):
    ops.load_sample()
    ops.inject(speed=1.15)
    ops.export_bvh(filepath=str(tmp_path / "slip.bvh"))
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "slip.bvh"), rotate_mode=mode)
    obj, scene.unit_settings.scale_length = bpy.context.object, 0.02
    obj.scale, obj.location, obj.rotation_euler.z = [0.5] * 3, (30, 0, 70), 2
    bpy.ops.object.mode_set(mode="EDIT")
    obj.data.edit_bones["LeftLeg"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    assert planted_slide(obj, BALL_DOWN) > 50
    with pytest.raises(RuntimeError, match="connected"):
        ops.clean(method="lengthen")
    ops.clean()
    assert planted_slide(obj, BALL_DOWN) < 0.5


def test_sliders_preview_without_piling_up_or_leaving_a_trace(scene):
    ops.load_sample(style="stiff")
    obj, before = bpy.context.object, inventory()
    for front in (20, 60, 40):
        scene.footslip.inject.front = front
    assert planted_slide(obj, BALL_DOWN) == pytest.approx(40 * 25 / 32.3, rel=0.03)
    assert "measured 40.0" in obj.footslip.preview_note
    assert obj.footslip.steps[2].slip_per_step_mm == pytest.approx(40, abs=1)
    ops.discard_preview()
    assert inventory() == before
    assert (scene.footslip.inject.front, planted_slide(obj, BALL_DOWN)) == pytest.approx(
        (0, 0), abs=0.01
    )
    assert not obj.animation_data.action.use_fake_user


def test_injecting_replaces_the_preview_and_does_not_add_to_it(scene):
    ops.load_sample()
    scene.footslip.inject.front = 40
    ops.inject(front=40)
    assert [action.name for action in bpy.data.actions] == ["Walk", "Walk slip"]
    assert bpy.context.object.footslip.steps[2].slip_per_step_mm == pytest.approx(40, abs=1)


def test_everything_survives_saving_in_the_middle_of_a_preview(scene, tmp_path):
    ops.load_sample(style="stiff")
    ops.analyze()
    ops.add_stage()
    sums = list(bpy.data.images["Footslip Irregular Sum"].pixels)
    scene.footslip.inject.speed = 0.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    obj = bpy.data.objects["Walk"]
    assert (obj.footslip.version, bpy.context.scene.footslip.version) == (1, 1)
    assert len(obj.footslip.steps) == 8
    assert bpy.data.images["Footslip Irregular"].packed_file
    assert list(bpy.data.images["Footslip Irregular Sum"].pixels) == pytest.approx(sums, abs=1e-7)
    ops.discard_preview()
    assert obj.animation_data.action.name == "Walk"


def test_every_grey_button_has_a_reason(scene):
    grey = {name: op for name, op in operators().items() if not op.poll()}
    assert set(operators()) - set(grey) == {
        "import_bvh",
        "load_sample",
        "load_hop",
        "load_context",
        "match",
        "new_study",
        "open_study",
        "save_study",
        "show_message",
    }
    for op in grey.values():
        with pytest.raises(
            RuntimeError,
            match=r"armature|no camera|Nothing is being|Open a study|No (clip|measured|study)",
        ):
            op()


def test_every_operator_and_option_has_a_tooltip_and_edits_can_be_undone():
    for name, op in operators().items():
        rna = op.get_rna_type()
        shown = [p for p in rna.properties if not p.is_hidden and p.identifier != "rna_type"]
        assert all(item.description for item in [rna, *shown])
        assert ("UNDO" in op.bl_options) != any(
            word in name for word in ("render", "export", "drag", "study", "pick", "save", "show")
        )


def test_changing_scene_writes_into_no_scene_that_the_context_once_read(scene):
    """It may have been freed since, and Blender would crash some time later."""
    assert bpy.context.layer_collection
    first, second = bpy.data.scenes.new("First"), bpy.data.scenes.new("Second")
    compat.switch_scene(bpy.context, first)
    scene.view_layers[0].update()
    updated = []
    bpy.app.handlers.depsgraph_update_post.append(notice := lambda own, _: updated.append(own.name))
    try:
        compat.switch_scene(bpy.context, second)
        scene.view_layers[0].update()
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(notice)
    assert bpy.context.scene == second
    assert scene.name not in updated


def test_the_sidebar_has_its_panels_in_order_and_each_subpanel_after_its_parent():
    classes = registry.classes()
    assert len(classes) == len(set(classes))
    assert all("bl_rna" in vars(cls) for cls in classes)  # a gizmo has no `is_registered`
    panels = [cls for cls in classes if issubclass(cls, bpy.types.Panel)]
    tabs = {cls.bl_category: "" for cls in panels}
    for cls in panels:
        tabs[cls.bl_category] += cls.__name__.replace("FOOTSLIP_PT_", " ")
    assert tabs == {
        "Footslip": " motion source clean clean_tuning strength slip contacts thresholds in_shot "
        "retarget bone_map edit",
        "Footslip Study": " inject shot shot_details cloth cloth_details figures crowd match "
        "render study experiment",
    }


def test_the_extension_can_be_switched_off_and_on():
    import footslip_addon

    footslip_addon.unregister()
    gone = not hasattr(bpy.types.Scene, "footslip") and not operators()
    footslip_addon.register()
    assert gone
    assert ops.load_sample.poll()


def test_keys_set_by_hand_during_a_preview_stay_in_the_file(scene):
    ops.load_sample()
    scene.footslip.inject.front = 50
    bpy.context.object.pose.bones["Head"].keyframe_insert("location", frame=30)
    scene.footslip.inject.front = 51
    assert bpy.data.actions["Walk preview edited"].use_fake_user


def test_reset_restores_channels_that_only_the_preview_keyed(scene):
    ops.load_sample()
    obj, curves = bpy.context.object, compat.fcurves(bpy.context.object)
    for curve in [curve for curve in curves if curve.data_path.endswith('"Hips"].location')]:
        curves.remove(curve)
    before = heads(obj, [100])[0]
    scene.footslip.inject.front = 200
    assert np.abs(heads(obj, [100])[0] - before).max() > 0.3
    ops.discard_preview()
    np.testing.assert_array_equal(heads(obj, [100])[0], before)


def test_a_curve_modifier_is_not_applied_twice(scene):
    ops.load_sample()
    obj = bpy.context.object
    noise = compat.fcurves(obj).find('pose.bones["Hips"].location').modifiers.new("NOISE")
    noise.strength, noise.scale = 0.1, 40
    assert planted_slide(obj, BALL_DOWN) > 10
    ops.clean()
    assert planted_slide(obj, BALL_DOWN) < 0.1


def test_an_edit_ends_the_preview_on_another_armature(scene):
    ops.load_sample()
    first = bpy.context.object
    scene.footslip.inject.front = 50
    ops.load_sample()
    ops.inject(side=10)
    assert first.animation_data.action.name == "Walk"
