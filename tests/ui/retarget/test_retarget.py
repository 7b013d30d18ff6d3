"""The Retarget button, judged by the bones and the skin that Blender evaluates."""

import tempfile
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from footslip_addon.scene import compat

from ...support.blender import heads, inventory, vertices
from ...support.rigs import all_keys, reopen, resting_runs, rigify_walk
from ...support.samples import beside

FRAMES = range(1, 46)
WALK = [
    f"{side}{part}" for side in ("Left", "Right") for part in ("UpLeg", "Leg", "Foot", "ToeBase")
]
MAN = [f"{part}_{side}" for side in "lr" for part in ("thigh", "calf", "foot", "ball")]
CESIUM = [f"Node_{k}" for k in (7, 8, 9, 10, 3, 4, 5, 6)]

_folder = tempfile.TemporaryDirectory()


@cache
def _saved(name):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.footslip.load_sample(fps=30, seconds=1.5, style="stiff")
    walk = bpy.context.object
    compat.settle_context()
    bpy.ops.import_scene.gltf(filepath=str(beside(f"characters/{name}")))
    (obj,) = (each for each in bpy.data.objects if each.type == "ARMATURE" and each != walk)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(_folder.name, f"{name}.blend")))
    return path


def character(name):
    """Active, as Blender's importer leaves it, beside an armature named Walk."""
    return reopen(_saved(name))


def legs(obj, names):
    """(frames, sides, hip to ball, 3)"""
    points, bones = heads(obj, FRAMES)
    return points[:, [bones.index(name) for name in names]].reshape(-1, 2, 4, 3)


def assert_walks(obj, names, floor=0.0, source="Walk"):
    """Its legs point as the source's do, and its skin stays on the floor where the source rests."""
    own, theirs = legs(obj, names), legs(bpy.data.objects[source], WALK)
    a, b = (np.diff(each[:, :, :3], axis=2) for each in (own, theirs))
    size = np.linalg.norm(a[0, 0], axis=-1).sum() / 0.85
    cosines = (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    assert np.degrees(np.arccos(cosines.clip(max=1))).mean() < 8
    runs = [(side, run) for side in (0, 1) for run in resting_runs(theirs[:, side, 3])]
    assert len(runs) >= 2
    slides = [np.ptp(own[run, side, 3, :2], axis=0).max() for side, run in runs]
    assert max(slides) / size < 0.003
    meshes = [mesh for mesh in bpy.context.scene.objects if mesh.find_armature() == obj]
    for frame in (FRAMES[(run.start + run.stop) // 2] for _, run in runs if meshes):
        lowest = min(vertices(mesh, frame)[:, 2].min() for mesh in meshes)
        assert abs(lowest - floor) / size < 0.005
    return own


def settings(scene):
    timing = scene.frame_current, scene.frame_start, scene.frame_end, scene.use_preview_range
    return *timing, scene.render.fps, [obj.name for obj in scene.objects if obj.select_get()]


def test_one_press_changes_nothing_but_the_targets_action():
    obj, walk, scene = character("man.glb"), bpy.data.objects["Walk"], bpy.context.scene
    obj.pose.bones["head"].scale = 2, 2, 2
    obj.pose.bones["head"].keyframe_insert("scale")
    old, blocks = obj.animation_data.action, inventory()[0]
    before = all_keys(walk), settings(scene), obj.matrix_world.copy()
    assert bpy.ops.footslip.retarget(source="Walk") == {"FINISHED"}
    assert (all_keys(walk), settings(scene), obj.matrix_world) == before
    assert set(inventory()[0]) - set(blocks) == {obj.animation_data.action.name}
    assert old.use_fake_user
    assert_walks(obj, MAN)
    assert obj.pose.bones["head"].scale[:] == (1, 1, 1)
    assert len(obj.footslip.steps) >= 2
    obj.animation_data.action = old
    scene.frame_set(1)
    assert all(bone.matrix_basis.to_quaternion().angle < 1e-3 for bone in obj.pose.bones)


def test_a_mixamo_import_that_is_placed_and_rolled_at_will():
    obj = character("man.glb")
    into = Matrix.Scale(100, 4) @ Matrix.Rotation(-np.pi / 2, 4, "X")
    obj.data.transform(into)
    for mesh in obj.children:
        mesh.data.transform(into)
    bpy.ops.object.mode_set(mode="EDIT")
    for k, bone in enumerate(obj.data.edit_bones):
        bone.roll = k
    bpy.ops.object.mode_set(mode="POSE")
    for k, bone in enumerate(obj.pose.bones):
        bone.rotation_mode = ("QUATERNION", "ZXY", "AXIS_ANGLE", "XYZ")[k % 4]
    obj.matrix_world = Matrix.LocRotScale((40, -7, 3), Euler((np.pi / 2, 0, 2)), (0.02,) * 3)
    bpy.data.objects["Walk"].matrix_world = Matrix.LocRotScale((-9, 4, 1), Euler((0, 0, 1)), None)
    bpy.ops.footslip.retarget(source="Walk")
    own = assert_walks(obj, MAN, floor=3)
    assert np.linalg.norm(own[0, :, 0, :2].mean(axis=0) - (40, -7)) < 1


def test_a_tilted_character_stands_upright():
    obj = character("man.glb")
    obj.matrix_world = Matrix.LocRotScale((0, 0, 1), Euler((0.7, -0.4, 2)), None)
    bpy.ops.footslip.retarget(source="Walk")
    assert_walks(obj, MAN, floor=1)


def test_strips_move_the_source_and_would_move_the_target():
    obj, walk = character("cesium_man.gltf"), bpy.data.objects["Walk"]
    for each in (obj, walk):
        animation = each.animation_data
        action, animation.action = animation.action, None
        animation.nla_tracks.new().strips.new("Strip", 1, action)
    bpy.ops.footslip.retarget(source="Walk")
    assert_walks(obj, CESIUM)


def test_a_source_that_copies_another_armature():
    obj, walk = character("man.glb"), bpy.data.objects["Walk"]
    twin = walk.copy()
    twin.name = "Twin"
    twin.animation_data_clear()
    bpy.context.scene.collection.objects.link(twin)
    for bone in twin.pose.bones:
        constraint = bone.constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = walk, bone.name
    bpy.ops.footslip.retarget(source="Twin")
    assert_walks(obj, MAN)


def refused(match, **options):
    obj = bpy.context.object
    before = inventory(), all_keys(obj), len(obj.footslip.bone_map)
    with pytest.raises(RuntimeError, match=match):
        bpy.ops.footslip.retarget(**options)
    assert (inventory(), all_keys(obj), len(obj.footslip.bone_map)) == before


def test_a_fox_is_refused():
    character("fox.glb")
    refused("not a biped", source="Walk")


@pytest.fixture
def twins(scene):
    """The active one has no animation."""
    for _ in range(2):
        bpy.ops.footslip.load_sample(fps=30, seconds=1.5, style="stiff")
    obj = bpy.context.object
    obj.name = "Hero"
    obj.animation_data_clear()
    return obj, bpy.data.objects["Walk"]


def test_its_own_skeleton_gets_the_same_motion(twins):
    obj, walk = twins
    bpy.ops.footslip.retarget(clean=False)
    np.testing.assert_allclose(heads(obj, FRAMES)[0], heads(walk, FRAMES)[0], atol=1e-4)


def test_the_message_gives_the_slip_that_is_played(twins):
    obj, walk = twins
    bpy.context.view_layer.objects.active = walk
    bpy.ops.footslip.inject(speed=1.2)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.footslip.retarget(clean=False)
    note, summary = bpy.context.scene.footslip.retarget_note, obj.footslip.summary
    bpy.ops.footslip.analyze()
    assert obj.footslip.summary == summary
    assert (mm := summary.partition("slip ")[2].split()[0]) in note and float(mm) > 30


def test_what_is_wrong_with_the_source_is_named(twins):
    obj, walk = twins
    refused("no armature named Run", source="Run")
    refused("Hero is the active armature", source="Hero")
    walk.data.pose_position = "REST"
    refused("Walk: .*Rest Position", source="Walk")
    refused("import a motion")
    obj.data.pose_position = "REST"
    assert not bpy.ops.footslip.retarget.poll()


def test_an_edited_map_is_obeyed_and_kept_in_the_blend(twins, tmp_path):
    obj, _ = twins
    obj.scale = 1.5, 1.5, 1.5
    bpy.ops.footslip.find_bones()
    rows = obj.footslip.bone_map
    assert (rows["left_shin"].source, rows["left_shin"].target) == ("LeftLeg", "LeftLeg")
    rows["left_shin"].target = ""
    refused("Hero: .*left.shin")
    rows["left_shin"].target = "Knee"
    refused("Hero: .*no joint named Knee")
    rows["left_shin"].target, rows["left_forearm"].source = "mixamorig:leftleg", ""
    rows["left_hand"].source = rows["left_upper_arm"].source = ""
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    obj = reopen(tmp_path / "a.blend")

    def elbows_move():
        bpy.ops.footslip.retarget()
        turns = []
        for frame in (5, 20):
            bpy.context.scene.frame_set(frame)
            turns.append([obj.pose.bones[f"{s}Arm"].matrix_basis.copy() for s in ("Left", "Right")])
        return [bool(np.abs(np.array(a - b)).max() > 0.01) for a, b in zip(*turns, strict=True)]

    assert elbows_move() == [False, True]
    bpy.ops.footslip.reset_map(side="target")
    assert elbows_move() == [False, True]
    bpy.ops.footslip.reset_map(side="source")
    assert elbows_move() == [True, True]


def test_a_map_goes_through_its_file_and_marks_guesses(twins, tmp_path):
    obj, _ = twins
    for k, bone in enumerate(obj.data.bones[:]):
        bone.name = f"Bone {k}"
    assert not bpy.ops.footslip.save_map.poll()
    bpy.ops.footslip.find_bones()
    rows, path = obj.footslip.bone_map, tmp_path / "map.toml"
    assert (rows["left_foot"].source_state, rows["left_foot"].target_state) == ("found", "guessed")
    bpy.ops.footslip.retarget()
    assert "by a guess; check" in bpy.context.scene.footslip.retarget_note
    rows["head"].source, foot = "Neck", rows["left_foot"].target
    rows["neck"].source = ""
    bpy.ops.footslip.save_map(filepath=str(path))
    assert f'left_foot = "{foot}"  # guess' in path.read_text()
    with pytest.raises(RuntimeError, match="exists"):
        bpy.ops.footslip.save_map(filepath=str(path))
    bpy.ops.footslip.reset_map()
    assert rows["head"].source == "Head"
    bpy.ops.footslip.load_map(filepath=str(path))
    assert (rows["head"].source, rows["neck"].source) == ("Neck", "")
    path.write_text("version = 1\n[source]\nhead = 3\n")
    with pytest.raises(RuntimeError, match="line 3"):
        bpy.ops.footslip.load_map(filepath=str(path))
    assert rows["head"].source == "Neck"


def test_clean_stands_thick_soles_on_the_floor_and_the_footprints_lie_there():
    obj = character("man.glb")
    bpy.ops.footslip.retarget(source="Walk")
    for vertex in (v for mesh in obj.children for v in mesh.data.vertices if v.co.z < 0.02):
        vertex.co.z -= 0.04
    bpy.ops.footslip.clean()
    assert_walks(obj, MAN)
    assert np.abs([step.footprint[2] for step in obj.footslip.steps]).max() < 0.01


def test_rigify_gets_keys_on_its_controls():
    obj, _ = rigify_walk(fk=True)
    bpy.ops.footslip.load_sample(fps=30, seconds=1.5, style="stiff")
    source, bpy.context.view_layer.objects.active = bpy.context.object.name, obj
    bpy.ops.footslip.retarget(source=source)
    parts = ("thigh", "shin", "foot", "toe")
    assert_walks(obj, [f"DEF-{part}.{side}" for side in "LR" for part in parts], source=source)
    assert not any("DEF-" in path for path, _ in all_keys(obj))


def test_an_avatars_own_map_is_used(scene, tmp_path):
    """Its humanoid is changed to what detection would never give."""
    data = beside("characters/avatar.vrm").read_bytes()
    for old, new in ((b'"neck"', b'"____"'), (b'"head"', b'"jaw" '), (b'"____"', b'"head"')):
        data = data.replace(old, new)
    (path := tmp_path / "avatar.vrm").write_bytes(data)
    bpy.ops.footslip.load_sample(fps=30, seconds=1.5, style="stiff")
    bpy.ops.footslip.import_bvh(filepath=str(path))
    bpy.ops.footslip.retarget(source="Walk")
    assert bpy.context.view_layer.objects.active.footslip.bone_map["head"].target == "Neck"
