"""A .blend as a motion file, checked by opening the results in this Blender."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.cleaning import clean_capture, cleaned_capture
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.motion_file import NoMotionError
from footslip_addon.formats.save import save_changes
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.scene import compat
from footslip_addon.slip.clean.settings import CleanSettings

from ...support.blender import heads
from ...support.hand_keyed import described_keys, key_count, plain_poses
from ...support.rigs import (
    FRAMES,
    all_keys,
    reopen,
    rigify_walk,
    slipping_walk,
    stuck,
    with_empty_targets,
    worst_slide,
)


def saved(path):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def opened(path, **settings):
    return open_captures(path, ImportSettings(floor="0", **settings))


def cleaned(path, out, only=False, **settings):
    captures, changes = opened(path, **settings), []
    for capture in map(captures.capture, captures.chosen):
        done = cleaned_capture(capture, clean_capture(capture, CleanSettings()))
        changes.append(done.changed_to(done.clip))
    return save_changes(captures.file, changes, out, only)


def codes(notes):
    return [note.code for note in notes]


def gap_mm(clip, obj, frames=FRAMES):
    """Between a clip's joints and the heads of the bones as Blender plays them."""
    points, names = heads(obj, frames)
    shared = [name for name in clip.skeleton.names if name in names]
    own = Pose(clip).positions(map(clip.skeleton.names.index, shared))
    points = (
        points[:, list(map(names.index, shared))] * bpy.context.scene.unit_settings.scale_length
    )
    return 1e3 * np.abs(own - points).max()


def inventory():
    blocks = (each for each in bpy.data.user_map() if each.id_type not in ("SCREEN", "BRUSH"))
    return {(each.id_type, each.name): (each.users, each.use_fake_user) for each in blocks}


def only_walk(speed=1.15):
    obj, labels = slipping_walk(speed)
    bpy.data.batch_remove([a for a in bpy.data.actions if a != obj.animation_data.action])
    obj.animation_data.action.name = "Walk"
    return obj, labels


def three_actions():
    """Walk is active, Strip is on a track and Spare is unassigned. Prop is not the armature's."""
    obj, labels = only_walk()
    walk = obj.animation_data.action
    strip, spare = walk.copy(), walk.copy()
    strip.name, spare.name, spare.use_fake_user = "Strip", "Spare", True
    compat.assign_action(obj, spare)
    for curve in [c for c in compat.fcurves(obj) if "LeftArm" in c.data_path]:
        compat.fcurves(obj).remove(curve)
    compat.assign_action(obj, walk)
    obj.animation_data.nla_tracks.new().strips.new("Later", 200, strip)
    bpy.context.scene.collection.objects.link(prop := bpy.data.objects.new("Prop", None))
    prop.keyframe_insert("location", frame=1)
    return obj, labels


def with_travel_on_the_object(obj):
    """As Unreal's files are imported: in centimetres, on a turned object that carries the body."""
    places = heads(obj, FRAMES)[0][:, 0] * (1, 1, 0)
    hips = obj.pose.bones["Hips"]
    for frame, place in zip(FRAMES, places, strict=True):
        bpy.context.scene.frame_set(frame)
        hips.location -= hips.bone.matrix_local.to_3x3().inverted() @ type(hips.location)(place)
        hips.keyframe_insert("location")
        obj.location = 100 * place
        obj.keyframe_insert("location")
    obj.scale, bpy.context.scene.unit_settings.scale_length = (100, 100, 100), 0.01


def test_every_action_is_cleaned_under_its_own_name_and_all_else_is_kept(scene, tmp_path):
    obj, labels = three_actions()
    (texture := tmp_path / "in" / "skin.png").parent.mkdir()
    bpy.data.images.new("Skin", 2, 2).save(filepath=str(texture))
    bpy.data.images.remove(bpy.data.images["Skin"])
    path = saved(tmp_path / "in" / "walk.blend")
    image = bpy.data.images.load(str(texture))
    image.filepath, image.use_fake_user = "//skin.png", True
    scene.frame_set(17)
    obj = reopen(saved(path))
    before, data, arm = inventory(), path.read_bytes(), all_keys(obj)
    assert worst_slide(obj, labels) > 40

    captures = opened(path)
    assert captures.names == ["Spare", "Strip", "Walk"]
    assert not captures.file.modelled
    assert gap_mm(captures.capture(2).clip, obj) < 0.01
    spare = captures.capture(0).clip
    unkeyed = spare.rotations[:, spare.skeleton.names.index("LeftArm")]
    assert rot.angle_between(unkeyed, rot.IDENTITY).max() < 1e-6

    out = tmp_path / "out" / "deep" / "walk.blend"
    assert cleaned(path, out) == ()
    assert (bpy.data.filepath, inventory(), path.read_bytes()) == (str(path), before, data)
    assert list(out.parent.iterdir()) == [out]
    obj = reopen(out)
    assert (inventory(), bpy.context.scene.frame_current) == (before, 17)
    assert bpy.data.images[0].filepath.replace("\\", "/") == "//../../in/skin.png"
    assert obj.animation_data.use_nla and obj.animation_data.action.name == "Walk"
    assert obj.animation_data.nla_tracks[0].strips[0].action.name == "Strip"
    assert all(keys == arm[path] for path, keys in all_keys(obj).items() if "Arm" in path[0])
    for name in captures.names:
        compat.assign_action(obj, bpy.data.actions[name])
        assert worst_slide(obj, labels) < 3

    cleaned(path, out, only=True, clip="Spare")
    obj = reopen(out)
    assert {a.name for a in bpy.data.actions} == {"Spare", "PropAction"}
    assert obj.animation_data.action.name == "Spare" and not obj.animation_data.nla_tracks


def test_root_motion_on_the_object_counts_and_stays_there(scene, tmp_path):
    obj, labels = only_walk()
    with_travel_on_the_object(obj)
    capture = opened(saved(tmp_path / "a.blend")).single()
    assert (capture.space.metres_per_unit, capture.clip.fps) == (0.01, 30)
    assert gap_mm(capture.clip, obj) < 0.01

    wanted = capture.clip.copy()
    wanted.translations[:, 0] *= 0.5
    hips = all_keys(obj)['pose.bones["Hips"].location', 2]
    capture.save(wanted, tmp_path / "b.blend")
    obj = reopen(tmp_path / "b.blend")
    assert gap_mm(wanted, obj) < 0.01
    assert all_keys(obj)['pose.bones["Hips"].location', 2] == hips
    cleaned(tmp_path / "a.blend", tmp_path / "b.blend")
    assert worst_slide(reopen(tmp_path / "b.blend"), labels) < 3


@pytest.mark.parametrize("seed", range(2))
def test_any_motion_is_played_back_whatever_the_rotation_modes(scene, tmp_path, seed):
    random, (obj, _) = np.random.default_rng(seed), only_walk(1)
    for bone in obj.pose.bones:
        bone.rotation_mode = random.choice(["QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY"])
    obj.rotation_euler.z, obj.scale = 2, [random.uniform(0.5, 2)] * 3
    obj.pose.bones["Spine"].scale = (1.2,) * 3
    capture = opened(saved(tmp_path / "a.blend"), up="Z").single()
    assert gap_mm(capture.clip, obj) < 0.01
    wanted = capture.clip[: 75 - 20 * seed].copy()
    wanted.rotations[:] = rot.unit(random.normal(size=wanted.rotations.shape))
    wanted.translations[:] += random.normal(0, 0.05, wanted.translations.shape)
    save_changes(capture.file, [capture.changed_to(wanted)], tmp_path / "b.blend")
    assert gap_mm(wanted, reopen(tmp_path / "b.blend"), FRAMES[: len(wanted)]) < 0.02


def test_another_length_and_rate(scene, tmp_path):
    only_walk()
    capture = opened(saved(tmp_path / "one.blend")).single()
    wanted, out = replace(capture.clip[::3], fps=20.0), tmp_path / "out.blend"
    assert save_changes(capture.file, [capture.changed_to(wanted)], out) == ()
    assert gap_mm(wanted, reopen(out), range(1, 26)) < 0.01
    assert (bpy.context.scene.render.fps, bpy.context.scene.frame_end) == (20, 25)

    bpy.ops.wm.read_homefile(use_empty=True)
    three_actions()
    capture = opened(saved(tmp_path / "three.blend"), clip="Strip").single()
    wanted = replace(capture.clip[::3], fps=20.0)
    notes = save_changes(capture.file, [capture.changed_to(wanted)], out)
    assert codes(notes) == ["keys_between_frames"]
    strip = reopen(out).animation_data.nla_tracks[0].strips[0]
    assert (bpy.context.scene.render.fps, strip.frame_start, strip.frame_end) == (30, 200, 236)
    again = opened(out, clip="Strip").single().clip
    assert (len(again), again.fps) == (25, 20)


@pytest.mark.slow
def test_a_rigify_rig_is_cleaned_through_its_controls(scene, tmp_path):
    obj, labels = rigify_walk(fk=False)
    balls, path = ("DEF-toe.L", "DEF-toe.R"), saved(tmp_path / "a.blend")
    assert worst_slide(obj, labels, balls) > 40
    captures = opened(path)
    assert codes(captures.file.notes) == ["several_armatures"]
    assert captures.file.notes[0].figures == {"chosen": "rig", "others": ["metarig"]}
    assert captures.single().doubts == ()
    before = set(inventory())
    assert cleaned(path, tmp_path / "b.blend") == ()
    assert worst_slide(obj := reopen(tmp_path / "b.blend"), labels, balls) < 3
    assert not any("DEF-" in path for path, _ in all_keys(obj))
    assert set(inventory()) == before


@pytest.mark.parametrize("kind", ["plain", "constrained"])
def test_an_animators_keys_come_out_as_from_the_clean_button(scene, tmp_path, kind):
    obj, _ = plain_poses()
    bpy.data.batch_remove([a for a in bpy.data.actions if a != obj.animation_data.action])
    if kind == "constrained":
        obj.pose.bones["Head"].constraints.new("LIMIT_SCALE")
    keys, slipping = described_keys(obj), heads(obj, FRAMES[::4])[0]
    cleaned(saved(tmp_path / "a.blend"), tmp_path / "b.blend")
    bpy.ops.footslip.clean()
    count, points = key_count(obj), heads(obj, FRAMES[::4])[0]
    assert np.abs(points - slipping).max() > 0.1
    obj = reopen(tmp_path / "b.blend")
    assert key_count(obj) == pytest.approx(count, rel=0.02)
    np.testing.assert_allclose(heads(obj, FRAMES[::4])[0], points, atol=1e-3)
    after = described_keys(obj)
    assert all(own.items() <= after[name].items() for name, own in keys.items())


def test_layers_and_originals_are_no_clips_and_a_fix_is_not_added_twice(scene, tmp_path):
    _, labels = only_walk()
    bpy.ops.footslip.clean_all(strength=0.5)
    bpy.ops.footslip.clean(as_layer=True)
    assert opened(path := saved(tmp_path / "a.blend")).file.clip_names == ["Walk"]
    assert codes(cleaned(path, tmp_path / "b.blend")) == ["layer_outdated"]
    assert worst_slide(reopen(tmp_path / "b.blend"), labels) < 1


def test_a_rig_whose_ik_follows_empties_is_cleaned_and_retimed(scene, tmp_path):
    obj, labels = only_walk()
    with_empty_targets(obj)
    before, path = heads(obj, [1, 31])[0], saved(tmp_path / "a.blend")
    assert codes(cleaned(path, tmp_path / "b.blend")) == ["detached"]
    capture = opened(path).single()
    save_changes(capture.file, [capture.changed_to(capture.clip[::2])], tmp_path / "c.blend")
    assert worst_slide(reopen(tmp_path / "b.blend"), labels) < 1
    np.testing.assert_allclose(heads(reopen(tmp_path / "c.blend"), [1, 16])[0], before, atol=1e-3)


def test_what_the_rig_cannot_play_is_refused(scene, tmp_path):
    obj, _ = only_walk()
    bpy.ops.object.mode_set(mode="EDIT")
    obj.data.edit_bones["LeftLeg"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    capture, out = opened(saved(tmp_path / "a.blend")).single(), tmp_path / "out" / "b.blend"
    longer = capture.clip.copy()
    longer.translations[:, longer.skeleton.names.index("LeftLeg")] *= 1.1
    with pytest.raises(FootslipError, match=r"up to 4\d mm .* connected bone"):
        capture.save(longer, out)

    stuck(obj, "LeftFoot", "RightFoot")
    with pytest.raises(FootslipError, match="Limit Distance"):
        cleaned(saved(tmp_path / "c.blend"), out)
    assert list(out.parent.iterdir()) == []


def test_scripts_and_python_drivers_do_not_run(scene, tmp_path):
    obj, _ = only_walk()
    proof = f"open({json.dumps(str(tmp_path / 'ran'))}, 'w')"
    text = bpy.data.texts.new("start.py")
    text.from_string(proof)
    text.use_module = True
    curve = obj.pose.bones["Head"].driver_add("scale", 0)
    curve.driver.expression = f"1 + 0 * len(str({proof}))"
    (tmp_path / "ran").unlink(missing_ok=True)
    path = saved(tmp_path / "a.blend")
    (doubt,) = opened(path).single().doubts
    assert doubt.figures == {"driven": ['pose.bones["Head"].scale']}
    cleaned(path, tmp_path / "b.blend")
    assert not (tmp_path / "ran").exists()
    assert reopen(tmp_path / "b.blend").animation_data.drivers and bpy.data.texts[0].use_module


def test_a_file_without_an_armature_holds_no_motion(scene, tmp_path):
    with pytest.raises(NoMotionError, match="no armature"):
        opened(saved(tmp_path / "a.blend"))


def test_linked_files_stay_linked_and_their_actions_are_not_changed(scene, tmp_path):
    only_walk()
    library = saved(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    obj, _ = only_walk()
    path = saved(tmp_path / "a.blend")
    with bpy.data.libraries.load(str(library), link=True, relative=True) as (_, linked):
        linked.actions = ["Walk"]
    obj.animation_data.action.name = "Own"
    obj.animation_data.nla_tracks.new().strips.new("Linked", 200, linked.actions[0])
    saved(path)
    with pytest.raises(FootslipError, match=r"Walk is linked from //library\.blend"):
        cleaned(path, tmp_path / "b.blend")
    cleaned(path, tmp_path / "out" / "b.blend", clip="Own")
    reopen(tmp_path / "out" / "b.blend")
    assert bpy.data.libraries[0].filepath.replace("\\", "/") == "//../library.blend"


def test_a_file_from_a_newer_blender_is_read_with_a_doubt_and_never_written(scene, tmp_path):
    only_walk()
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "a.blend"), compress=False)
    own = 100 * bpy.app.version[0] + bpy.app.version[1]
    path.write_bytes(path.read_bytes().replace(b"%d" % own, b"%d" % (own + 1), 1))
    assert codes(opened(path).single().doubts) == ["from_newer_blender"]
    with pytest.raises(FootslipError, match="would lose work"):
        cleaned(path, tmp_path / "b.blend")
    assert not (tmp_path / "b.blend").exists()
