"""Walks as an animator keys them: a few Bézier keys for each step."""

import bpy
import numpy as np

from footslip_addon.scene import compat

from .rigs import rigify_walk, slipping_walk

LAP, STANCE, STRIDE = 24, 14, 0.9  # frames, frames, metres
TOES = ("DEF-toe.L", "DEF-toe.R")


def rigify_poses(laps=4, root_speed=None):
    """The rig, its frames, and each foot's stances, in which it creeps 4 cm.

    With a `root_speed`, the cycle is keyed on the spot, and the root has that share of its pace.
    """
    rig, _ = rigify_walk(False)
    rig.animation_data.action = None
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    for side in "LR":
        rig.pose.bones[f"upper_arm_parent.{side}"]["IK_FK"] = 1.0  # so that the arms go along
    bpy.context.scene.render.fps, last = 24, laps * LAP

    def key(name, frame, back, up, side=0.0):
        bone = rig.pose.bones[name]
        back -= 0 if root_speed else STRIDE * frame / LAP
        axes = np.array(bone.bone.matrix_local)[:3, :3]
        bone.location = (side, back, up) @ (axes if bone.bone.use_local_location else np.eye(3))
        bone.keyframe_insert("location", frame=frame)

    for frame in range(0, last + 1, LAP // 4):
        sway = 0.015 * np.sin(2 * np.pi * frame / LAP)
        key("torso", frame, 0, -0.06 if frame % (LAP // 2) else -0.085, sway)
    half, labels = STRIDE * STANCE / LAP / 2 - 0.02, []
    for name, phase in (("foot_ik.L", 0), ("foot_ik.R", LAP // 2)):
        starts = range(phase - LAP, last + 1, LAP)
        for start in starts:
            for frame, back, up in ((0, -half, 0), (STANCE, half, 0), (19, 0, 0.1)):
                if 0 <= start + frame <= last:
                    key(name, start + frame, back, up)
        if phase:
            for frame in (0, last):
                key(name, frame, half * (2 * phase / STANCE - 1), 0)
        labels.append([slice(s + 1, s + STANCE) for s in starts if 0 <= s <= last - STANCE])
    if root_speed:
        for frame in (0, last):
            key("root", frame, -root_speed * STRIDE * frame / LAP, 0)
        for curve in compat.fcurves(rig):
            if '"root"' in curve.data_path:
                curve.keyframe_points[0].interpolation = "LINEAR"
    return rig, range(last + 1), labels


def plain_poses(every=4, mode="QUATERNION"):
    """The sample walk on its FK skeleton, with a pose on every so many frames."""
    obj, labels = slipping_walk()
    frames, poses = [*range(1, 73, every), 75], []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        poses.append([bone.matrix_basis.copy() for bone in obj.pose.bones])
    obj.animation_data.action = None
    channel = {"QUATERNION": "quaternion", "AXIS_ANGLE": "axis_angle"}.get(mode, "euler")
    for frame, pose in zip(frames, poses, strict=True):
        for bone, matrix in zip(obj.pose.bones, pose, strict=True):
            bone.rotation_mode, bone.matrix_basis = mode, matrix
            if "Leg" in bone.name or "Foot" in bone.name or "Toe" in bone.name or not bone.parent:
                bone.keyframe_insert(f"rotation_{channel}", frame=frame)
        obj.pose.bones["Hips"].keyframe_insert("location", frame=frame)
    return obj, labels


def described_keys(owner):
    """For each curve, by frame: the key's interpolation, its handles' types, and its own type."""
    return {
        (curve.data_path, curve.array_index): {
            key.co.x: (key.interpolation, key.handle_left_type, key.handle_right_type, key.type)
            for key in curve.keyframe_points
        }
        for curve in compat.fcurves(owner)
    }


def key_count(owner):
    return sum(len(curve.keyframe_points) for curve in compat.fcurves(owner))
