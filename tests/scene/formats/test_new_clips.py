"""Clips that are added to a character's file, and its skin, as this Blender sees them."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from footslip_addon.cli.main import main
from footslip_addon.formats.fbx.file import open_file as open_fbx
from footslip_addon.formats.motion_file import Change, NewClip
from footslip_addon.formats.save import save_changes
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.formats.space import Space
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.scene import compat

from ...support.blender import heads, vertices
from ...support.fbx import Builder
from ...support.fbx_characters import mixamo
from ...support.rigs import FRAMES, all_keys, reopen, resting_runs, rigify_walk
from .test_blend import codes, gap_mm, inventory, only_walk, opened, saved, three_actions
from .test_fbx import assert_plays, imported, played


def add(capture, clips, out):
    changes = [replace(capture, new=NewClip(name)).changed_to(c) for name, c in clips.items()]
    return save_changes(capture.file, changes, out)


def with_boots(obj):
    """A skinned cube on the left foot, and one that hangs from the right."""
    for side in ("Left", "Right"):
        foot = obj.data.bones[f"{side}Foot"]
        bpy.ops.mesh.primitive_cube_add(size=0.1, location=foot.head_local * (side == "Left"))
        boot = bpy.context.object
        boot.name, boot.parent, boot.scale = f"{side}Boot", obj, (1, 2, 1)
        if side == "Left":
            boot.vertex_groups.new(name=foot.name).add(range(8), 1, "REPLACE")
            boot.modifiers.new("Armature", "ARMATURE").object = obj
        else:
            boot.parent_type, boot.parent_bone = "BONE", foot.name
    bpy.context.view_layer.objects.active = obj


def test_a_blend_gains_actions_and_keeps_all_else(scene, tmp_path):
    obj, _ = three_actions()
    obj.keyframe_insert("scale", frame=1)
    obj.pose.bones["Hips"]["twist"] = 0.5
    obj.pose.bones["Hips"].keyframe_insert('["twist"]', frame=1)
    obj = reopen(path := saved(tmp_path / "a.blend"))
    before, walk, capture = inventory(), all_keys(obj), opened(path).capture(2)
    assert "PropAction" in capture.file.names_in_use()
    clips = {"Back": capture.clip[::-1], "Quick": replace(capture.clip[:9], fps=60.0)}
    out = tmp_path / "b.blend"
    assert codes(add(capture, clips, out)) == ["other_rates"]
    obj = reopen(out)
    assert inventory() == before | {("ACTION", name): (2, True) for name in clips}
    assert all_keys(obj) == walk and bpy.context.scene.render.fps == 30
    tracks = obj.animation_data.nla_tracks
    assert [(t.name, t.mute) for t in tracks[1:]] == [("Back", True), ("Quick", True)]
    for name, frames in (("Back", FRAMES), ("Quick", 1 + np.arange(9) / 2)):
        compat.assign_action(obj, bpy.data.actions[name])
        assert gap_mm(clips[name], obj, frames) < 0.01
        assert all_keys(obj).keys() >= walk.keys()
    assert opened(out).names == ["Back", "Quick", "Spare", "Strip", "Walk"]


def test_a_blend_without_actions_opens_playing_the_first(scene, tmp_path):
    obj, _ = only_walk()
    clip = replace(opened(saved(tmp_path / "a.blend")).single().clip[:20], fps=50.0)
    bpy.data.batch_remove(bpy.data.actions[:])
    obj.pose.bones["Spine"].scale = 2, 2, 2
    capture = opened(saved(tmp_path / "b.blend")).single()
    assert (
        add(capture, {"Walk": replace(clip, skeleton=capture.clip.skeleton)}, tmp_path / "c.blend")
        == ()
    )
    obj, scene = reopen(tmp_path / "c.blend"), bpy.context.scene
    assert (scene.render.fps, scene.frame_start, scene.frame_end) == (50, 1, 20)
    assert gap_mm(clip, obj, range(1, 21)) < 0.01


def test_blender_imports_an_added_take(tmp_path):
    capture = opened(mixamo().save(tmp_path / "a.fbx")).single()
    clips = {"Back": capture.clip[:-12:-1], "Rest": at_rest(capture.clip.skeleton, 3, 30)}
    add(capture, clips, out := tmp_path / "b.fbx")
    rig, (_, _, takes) = imported(out)
    assert takes == {"mixamo.com", "Back", "Rest"}
    for index, clip in enumerate(clips.values(), 1):
        assert_plays(played(rig, opened(out).capture(index)), clip, clip.skeleton.names)


@pytest.mark.parametrize("suffix", [".blend", ".fbx"])
def test_the_skin_is_where_blender_has_it_at_rest(suffix, scene, tmp_path):
    obj, _ = only_walk()
    with_boots(obj)
    obj.location, obj.rotation_euler, obj.scale = (1, 2, 0), (0, 0, 1), (1.5, 1.5, 1.5)
    obj.data.pose_position = "REST"
    true = np.vstack([vertices(bpy.data.objects[f"{s}Boot"], 1) for s in ("Left", "Right")])
    obj.data.pose_position = "POSE"
    scene.frame_set(12)
    path = saved(tmp_path / "a.blend")
    if suffix == ".fbx":
        path = path.with_suffix(suffix)
        bpy.ops.export_scene.fbx(filepath=str(path), add_leaf_bones=False, bake_anim=False)
    capture = opened(path).single()
    feet = [capture.clip.skeleton.names.index(f"{side}Foot") for side in ("Left", "Right")]
    skin = capture.file.skin(set(feet))
    assert np.abs(capture.space.to_world(skin.points) - true).max() < 1e-5
    assert skin.joints[:, 0].tolist() == np.repeat(feet, 8).tolist()


@pytest.mark.slow
def test_the_command_keys_a_control_rig_s_controls(scene, tmp_path):
    obj, _ = rigify_walk(fk=True)
    path, out, old = saved(tmp_path / "a.blend"), tmp_path / "b.blend", all_keys(obj)
    motions = [tmp_path / f"{name}.bvh" for name in ("slow", "quick")]
    for motion, speed in zip(motions, ("0.8", "1.4"), strict=True):
        assert (
            main(["walk", "-o", str(motion), "--speed", speed, "--seconds", "1.5", "--fps", "30"])
            == 0
        )
    assert main(["retarget", *map(str, motions), "--to", str(path), "-o", str(out)]) == 0
    obj = reopen(out)
    assert all_keys(obj) == old and obj.pose.bones["thigh_parent.L"]["IK_FK"] == 1
    for motion in motions:
        compat.assign_action(obj, bpy.data.actions[motion.stem])
        assert not any(name in path for path, _ in all_keys(obj) for name in ("DEF-", "MCH-"))
        source = opened(motion).single().clip
        ball = Pose(source).position(source.skeleton.names.index("LeftToeBase"))
        points, names = heads(obj, 1 + np.arange(len(source)))
        played = points[:, names.index("DEF-toe.L")]
        slides = [np.ptp(played[run], axis=0).max() for run in resting_runs(ball)]
        assert max(slides) < 0.003 and np.ptp(played, axis=0).max() > 0.8


def test_a_scaled_skeleton_whose_bones_do_not_inherit_scale_is_converted_at_its_size(tmp_path):
    builder = Builder()
    model = builder.model("Reference", 0, {"Lcl Scaling": (2, 2, 2)}, "Null")
    for name, scale in (("top", 2), ("middle", 1), ("end", 1)):
        own = {"Lcl Translation": (0, 10, 0), "Lcl Scaling": (scale,) * 3, "InheritType": 2}
        model = builder.model(name, model, own)
    file = open_fbx(builder.save(tmp_path / "a.fbx"), ImportSettings())
    change = Change(0, at_rest(file.skeleton, 2, 30), Space(), new=NewClip("Rest"))
    save_changes(file, [change], tmp_path / "b.blend")
    reopen(tmp_path / "b.blend")
    [rig] = [obj for obj in bpy.data.objects if obj.pose]
    assert heads(rig, [1])[0][0, :, 2] == pytest.approx([0.2, 0.4, 0.6], abs=1e-5)
