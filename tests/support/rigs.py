"""Rigs as animators have them, moving with the generated walk, and made without Footslip's help."""

import tempfile
from functools import cache
from itertools import groupby, product
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Vector

from footslip_addon.scene import compat

from .blender import heads
from .samples import real

FRAMES = range(1, 76)
SIDES = {"Left": "L", "Right": "R"}

_folder = tempfile.TemporaryDirectory()


def resting_runs(path, still=1e-5):
    """The runs of rows in which a point rests, less one row at each end."""
    rests = np.linalg.norm(np.diff(path, axis=0), axis=1) < still
    runs = (list(rows) for rest, rows in groupby(range(len(rests)), rests.__getitem__) if rest)
    return [slice(rows[0] + 1, rows[-1] + 1) for rows in runs if len(rows) > 3]


def slipping_walk(speed=1.15):
    """The sample with its root too fast, and where each ball rested before that."""
    bpy.ops.footslip.load_sample(fps=30, seconds=2.5, style="stiff")
    obj = bpy.context.object
    points, names = heads(obj, FRAMES)
    labels = [resting_runs(points[:, names.index(f"{side}ToeBase")]) for side in SIDES]
    assert sum(map(len, labels)) >= 4
    if speed != 1:
        bpy.ops.footslip.inject(speed=speed)
    return obj, labels


def worst_slide(obj, labels, balls=("LeftToeBase", "RightToeBase"), frames=FRAMES):
    """The farthest that a ball strays in any labelled run, in millimetres."""
    points, names = heads(obj, frames)
    points *= 1e3 * bpy.context.scene.unit_settings.scale_length
    paths = [
        points[run, names.index(ball), :2]
        for ball, runs in zip(balls, labels, strict=True)
        for run in runs
    ]
    return max(np.linalg.norm(path - path[0], axis=1).max() for path in paths)


def all_keys(owner):
    return {
        (curve.data_path, curve.array_index): [tuple(key.co) for key in curve.keyframe_points]
        for curve in compat.fcurves(owner)
    }


def copying(obj, *bones):
    """Tie these bones to those of a second armature, and return that."""
    twin = obj.copy()
    bpy.context.scene.collection.objects.link(twin)
    for name in bones:
        constraint = obj.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = twin, name
    return twin


def stuck(obj, *bones):
    """Tie these bones to locked ones that move as they do, so that no key can change them."""
    poses = {name: [] for name in bones}
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        for name in bones:
            poses[name].append(obj.pose.bones[name].matrix.copy())
    bpy.ops.object.mode_set(mode="EDIT")
    for name in bones:
        anchor = obj.data.edit_bones.new(f"Anchor {name}")
        anchor.tail, anchor.use_deform = (0, 0.1, 0), False
    bpy.ops.object.mode_set(mode="OBJECT")
    for name in bones:
        anchor = obj.pose.bones[f"Anchor {name}"]
        anchor.lock_location = anchor.lock_rotation = (True, True, True)
        for frame, matrix in zip(FRAMES, poses[name], strict=True):
            anchor.matrix_basis = matrix
            for channel in ("location", "rotation_quaternion"):
                anchor.keyframe_insert(channel, frame=frame)
        for kind in ("COPY_TRANSFORMS", "LIMIT_DISTANCE"):
            constraint = obj.pose.bones[name].constraints.new(kind)
            constraint.target, constraint.subtarget = obj, anchor.name


def with_empty_targets(obj):
    """IK on the legs and arms, to empties that are keyed where the ankles and wrists go."""
    (points, names), empties = heads(obj, FRAMES), []
    for side, (middle, end) in product(SIDES, (("Leg", "Foot"), ("ForeArm", "Hand"))):
        empties.append(empty := bpy.data.objects.new(f"{side}{end} goal", None))
        bpy.context.scene.collection.objects.link(empty)
        for frame, point in zip(FRAMES, points[:, names.index(side + end)], strict=True):
            empty.location = point
            empty.keyframe_insert("location", frame=frame)
        ik = obj.pose.bones[side + middle].constraints.new("IK")
        ik.target, ik.chain_count = empty, 2
    return empties


def held_for(obj, frames):
    """Keep every so many keys, and hold each until the next."""
    for curve in compat.fcurves(obj):
        points = [tuple(key.co) for key in curve.keyframe_points][::frames]
        curve.keyframe_points.clear()
        for point in points:
            curve.keyframe_points.insert(*point).interpolation = "CONSTANT"
    obj.animation_data.action.update_tag()


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.object


@cache
def _rigify_file():
    bpy.ops.wm.read_homefile(use_empty=True)
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.scene.render.fps = 30
    source, labels = slipping_walk()
    bpy.context.view_layer.objects.active = rig
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        _copy_pose(source, rig)
    bpy.data.objects.remove(source)
    path = Path(_folder.name, "rigify.blend")
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path, labels


def _copy_pose(source, rig):
    """IK follows the walk's balls and hips, scaled up, and FK is snapped to the result."""
    bones, update = rig.pose.bones, bpy.context.view_layer.update

    def key(name, matrix, *channels):
        bones[name].matrix = matrix
        for channel in channels:
            bones[name].keyframe_insert(channel)

    def moved(name):
        bone = source.pose.bones[name]
        return 1.12 * (bone.head - bone.bone.head_local)

    crouch = Matrix.Translation(moved("Hips") - Vector((0, 0, 0.02)))
    key("torso", crouch @ bones["torso"].bone.matrix_local, "location")
    for long, side in SIDES.items():
        foot, ball = source.pose.bones[f"{long}Foot"], bones[f"DEF-toe.{side}"].bone.head_local
        turn = (foot.matrix @ foot.bone.matrix_local.inverted()).to_3x3().to_4x4()
        about = (
            Matrix.Translation(ball + moved(f"{long}ToeBase")) @ turn @ Matrix.Translation(-ball)
        )
        goal = about @ bones[f"foot_ik.{side}"].bone.matrix_local
        key(f"foot_ik.{side}", goal, "location", "rotation_quaternion")
    for name in ("thigh", "shin", "foot"):
        update()
        for side in SIDES.values():
            own, shown = bones[f"{name}_fk.{side}"], bones[f"ORG-{name}.{side}"]
            snapped = Matrix.LocRotScale(own.head, shown.matrix.to_quaternion(), None)
            key(own.name, snapped, "rotation_quaternion")


def rigify_walk(fk):
    path, labels = _rigify_file()
    rig = reopen(path)
    for side in SIDES.values():
        rig.pose.bones[f"thigh_parent.{side}"]["IK_FK"] = float(fk)
    rig.update_tag()
    return rig, labels


@cache
def _skinned_file():
    gltf = real("skinned/AnimationLibrary_Godot_Standard.gltf")
    bpy.ops.wm.read_homefile(use_empty=True)
    compat.settle_context()
    bpy.ops.import_scene.gltf(filepath=str(gltf))
    path = Path(_folder.name, "skinned.blend")
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def skinned(clip):
    rig = reopen(_skinned_file())
    action = next(a for a in bpy.data.actions if a.name.removesuffix("_Rig") == clip)
    compat.assign_action(rig, action)
    return rig
