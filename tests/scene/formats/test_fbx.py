"""Cleaned FBX files, as Blender's own importer plays them."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import signals
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.contacts.foot import BALL
from footslip_addon.slip.measure.report import analyze

from ...support.fbx import parse
from ...support.fbx_characters import clean_file, mixamo, motionbuilder, unreal
from ...support.samples import beside, real

BUILT = {"mixamo": mixamo, "unreal": unreal, "motionbuilder": motionbuilder}
REAL = ["cmu_07_01", "gmd_generated", "pab_locomotions", "pab_walk"]


def imported(path, up="Y"):
    """The rig, and the names of everything in the file. Its front axis is ignored."""
    bpy.ops.wm.read_homefile(use_empty=True)
    axes = {"axis_up": up, "axis_forward": "-Z" if up == "Y" else "Y"}
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0, use_manual_orientation=True, **axes)
    [rig] = [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    bones = [
        (b.name, b.parent and b.parent.name, np.array(b.matrix_local).tolist())
        for b in rig.data.bones
    ]
    takes = {action.name.split("|")[1] for action in bpy.data.actions}
    return rig, (bones, bpy.data.objects.keys(), takes)


def pivots(path):
    """Of the models that have one, by name. Blender puts a bone's head at the model's origin."""
    return {
        values[1].partition("\0")[0]: Vector(row[4:])
        for kind, values, children in parse(path.read_bytes())["Objects"]
        if kind == "Model"
        for name, _, rows in children
        for _, row, _ in rows
        if name == "Properties70" and row[0] == "RotationPivot"
    }


def played(rig, capture):
    """By bone, its joint's (frames, 3) metres above the floor, in the capture's take."""
    take, frames = capture.file.clip_names[capture.index], range(len(capture.clip))
    for obj in bpy.data.objects:
        own = (a for a in bpy.data.actions if f"{a.name}|".startswith(f"{obj.name}|{take}|"))
        data = obj.animation_data_create()
        data.action = next((action for action in own if "AnimLayer1" not in action.name), None)
        if data.action and hasattr(data, "action_slot"):
            data.action_slot = data.action.slots[0]
    start, points, rows = rig.animation_data.action.frame_range[0], pivots(capture.file.path), []
    for frame in frames:
        bpy.context.scene.frame_set(round(start) + frame)
        bones = rig.pose.bones
        rows.append([rig.matrix_world @ b.matrix @ points.get(b.name, Vector()) for b in bones])
    scale = capture.space.metres_per_unit / capture.file.metres_per_unit
    joints = np.array(rows) * scale - [0, 0, capture.space.floor]
    return dict(zip(rig.pose.bones.keys(), joints.swapaxes(0, 1), strict=True))


def assert_plays(joints, clip, names):
    """Within 0.1 mm."""
    true = Pose(clip).positions(map(clip.skeleton.names.index, names))
    assert np.abs(np.stack([joints[name] for name in names], axis=1) - true).max() < 1e-4


def ball_slide(joints, capture, gait):
    """The mean millimetres that a ball strays in the middle half of its time on the ground."""
    slides = []
    for foot, leg in enumerate(gait.legs):
        path = joints[gait.clip.skeleton.names[leg.ball]][capture.first_frame :, :2]
        for start, stop in signals.runs(gait.contacts.down[:, foot, BALL]):
            middle = path[start + (stop - start) // 4 : stop - (stop - start) // 4]
            slides.append(1e3 * np.linalg.norm(middle - middle[0], axis=1).max())
    return np.mean(slides)


@pytest.mark.parametrize("name", [*BUILT, *REAL])
def test_blender_plays_what_was_measured(name, tmp_path):
    path, out = tmp_path / "A.FBX", tmp_path / "b.fbx"
    path = BUILT[name]().save(path) if name in BUILT else beside(f"formats/{name}.fbx")
    cleanups = clean_file(path, out)
    # Blender plays neither sparse cubic keys nor a second layer, and only the legs get baked.
    baked = name not in ("motionbuilder", "pab_locomotions")
    rig, before = imported(path, up := cleanups[0][0].space.up)
    for capture, _ in cleanups if baked else ():
        assert_plays(joints := played(rig, capture), capture.clip, list(joints))
    rig, after = imported(out, up)
    assert after == before
    for capture, result in cleanups:
        joints, clip = played(rig, capture), capture.clip.ending_with(result.gait.clip)
        legs = [clip.skeleton.names[joint] for leg in capture.legs for joint in leg.joints]
        assert_plays(joints, clip, list(joints) if baked else legs)
        assert ball_slide(joints, capture, result.gait) < result.after_mm + 1 < result.before_mm / 2


def test_unreals_root_carries_the_travel_and_its_ik_feet_follow(tmp_path):
    travels, path, out = [], unreal().save(tmp_path / "a.fbx"), tmp_path / "b.fbx"
    [(capture, _)] = clean_file(path, out, method="root")
    for each in (path, out):
        rig, _ = imported(each, "Z")
        joints = played(rig, capture)
        travels.append(rig.matrix_world.translation.length)
        assert rig.name == "root"
        assert np.ptp(joints["pelvis"] - joints["ik_foot_root"], axis=0).max() < 0.1
        for side in "lr":
            assert joints[f"ik_foot_{side}"] == pytest.approx(joints[f"foot_{side}"], abs=1e-5)
    assert travels[0] / travels[1] == pytest.approx(1.15, abs=0.02)


def exported(path):
    """With a key on every frame."""
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0)
    return load_capture(path, ImportSettings())


def test_blenders_own_export_is_read(tmp_path):
    """It has a null above the bones, leaf bones and a bind pose."""
    rig, _ = imported(mixamo().save(tmp_path / "a.fbx"))
    capture = exported(tmp_path / "b.fbx")
    assert capture.clip.skeleton.names[0] == "mixamorig7:Hips"
    rig, _ = imported(tmp_path / "b.fbx")
    assert_plays(joints := played(rig, capture), capture.clip, list(joints))


def test_a_capture_slips_alike_as_bvh_and_as_fbx(scene, tmp_path):
    scene.render.fps, path = 120, real("cmu/07_01.bvh")
    bpy.ops.import_anim.bvh(filepath=str(path))
    captures = load_capture(path, ImportSettings()), exported(tmp_path / "a.fbx")
    one, other = (analyze(each.gait).spread("slip_mm") for each in captures)
    assert one == pytest.approx(other, abs=0.05)
