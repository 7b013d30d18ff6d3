"""Edits on an armature: write a result, and read a curve as a route or a pose as offset keys."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ...edit import notation
from ...edit.offset import body_axes
from ...edit.result import EditResult
from ...edit.routes import Route
from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...notes import Note
from ...slip.contacts.gait import Gait
from .. import compat, keys, managed_objects
from ..sampling import local_vertices
from .action_copy import ActionCopy
from .evaluated import EvaluatedRig
from .import_export import build_armature
from .keyed import FIRST_FRAME, Rig
from .motion_sources import Timing, bone_curves
from .play import play_edit

CURVE_RESOLUTION = 32  # points between two control points
LEAST_OFFSET = np.repeat([2e-4, 0.02], 3)  # metres and degrees


@dataclass(frozen=True, eq=False)
class WrittenEdit:
    object: Object  # the armature that plays the result
    action_copy: ActionCopy | None  # None if that armature is a new one
    frames: Array  # (frames,): the scene frame of each of the result's rows
    notes: tuple[Note, ...]


def write_edit(
    context: Context, rig: Rig, gait: Gait, result: EditResult, name: str
) -> WrittenEdit:
    """Play the result of the edit called `name`, from the frame on which `gait` began."""
    obj, frames, fps = rig.object, rig.frames_of(gait), keys.scene_fps(rig.scene)
    clip = result.after_rest(rig.clip[: len(rig.clip) - len(gait.clip)])
    rest_rows = len(clip) - len(result.clip)
    if not result.same_timing:
        frames = frames[0] + result.clip.times * fps
    keyed_frames = np.append(frames[0] + fps / clip.fps * np.arange(-rest_rows, 0), frames)
    # Blender can repeat keys that end in their first pose, unless the loop turns.
    loop, wanted = result.gait.loop, name == "loop" or rig.timing.style.repeating
    style = keys.KeyStyle(bool(wanted and loop and loop.period == len(clip) - 1 and not loop.yaw))

    action_copy, notes = None, []
    if result.turns is not None:
        obj = _add_baked_copy(context, rig, clip, keyed_frames, style, f"{obj.name} {name}")
        notes.append(Note("new_rest_pose", name=obj.name))
    elif isinstance(rig, EvaluatedRig):
        timing = rig.timing if result.same_timing else Timing(keyed_frames, style)
        try:
            written = play_edit(rig, gait.legs, clip, name, timing)
            action_copy, notes = written.action_copy, list(written.notes)
        except FootslipError as error:
            obj = _add_baked_copy(context, rig, clip, keyed_frames, style, f"{obj.name} {name}")
            notes.append(Note("baked_copy", name=obj.name, cause=f"{error.cause.rstrip('.')}."))
    elif result.same_timing:
        action_copy = rig.write(gait, result.clip, name, keying="dense").action_copy
    else:
        action_copy = ActionCopy(obj, name)
        for curve in bone_curves(obj):
            compat.fcurves(obj).remove(curve)
        if any(len(curve.keyframe_points) > 1 for curve in compat.fcurves(obj)):
            notes.append(Note("other_curves_kept"))
        action_copy.after.use_frame_range = False
        rig.key(clip, keyed_frames, style=style)
    obj.animation_data.action[FIRST_FRAME] = rest_rows
    if frames[-1] > keys.playback_range(rig.scene)[1] + 0.5:
        notes.append(Note("past_scene_end", frame=frames[-1]))
    return WrittenEdit(obj, action_copy, frames, tuple(notes))


def _add_baked_copy(
    context: Context, rig: Rig, clip: Clip, frames: Array, style: keys.KeyStyle, name: str
) -> Object:
    """A new, active, plain armature. If it has the rig's rest pose, it gets the rig's meshes."""
    rig.check_even()
    baked, bones = build_armature(context, clip.skeleton, name)
    parents = (bones[parent] if parent >= 0 else None for parent in clip.skeleton.parents)
    compat.assign_action(baked, bpy.data.actions.new(name))
    tree = dict(zip(bones, parents, strict=True))
    Rig(baked, context.scene, local=True, tree=tree).key(clip, frames, style=style)
    context.view_layer.update()
    for mesh in rig.scene.objects[:] if clip.skeleton is rig.skeleton else ():
        bound = any(m.type == "ARMATURE" and m.object == rig.object for m in mesh.modifiers)
        carried = mesh.parent == rig.object and mesh.parent_type == "BONE"
        if mesh.type == "MESH" and (bound or (carried and mesh.parent_bone in baked.pose.bones)):
            _copy_mesh(baked, mesh, rig.object, carried and not bound)
    return baked


def _copy_mesh(baked: Object, mesh: Object, source: Object, on_bone: bool) -> None:
    """Give the baked armature a linked copy of a mesh that the source armature moves."""
    copy, place, parent = mesh.copy(), mesh.matrix_world.copy(), baked.matrix_world.copy()
    copy.animation_data_clear()
    copy.constraints.clear()
    managed_objects.mark_again(copy)
    for modifier in (m for m in copy.modifiers if m.type == "ARMATURE" and m.object == source):
        modifier.object = baked
    copy.parent, copy.parent_type = baked, "BONE" if on_bone else "OBJECT"
    if on_bone:
        old, new = source.pose.bones[mesh.parent_bone], baked.data.bones[mesh.parent_bone]
        rest, posed = source.matrix_world @ old.bone.matrix_local, source.matrix_world @ old.matrix
        copy.parent_bone, place = new.name, rest @ posed.inverted_safe() @ place
        parent = parent @ new.matrix_local @ Matrix.Translation((0, new.length, 0))
    copy.matrix_parent_inverse, copy.matrix_basis = parent.inverted(), place
    baked.users_collection[0].objects.link(copy)


def curve_route(curve: Object, rig: Rig, first: float) -> tuple[Route, list[Note]]:
    """The curve as a route. An animated Evaluation Time is its pacing, from frame `first` on."""
    if not (splines := curve.data.splines):
        raise FootslipError("the curve is empty", file=curve.name)
    world = rig.space @ np.array(curve.matrix_world)
    points = _centre_line(curve) @ world[:3, :3].T + world[:3, 3]
    if splines[0].use_cyclic_u:
        points = np.vstack([points, points[:1]])
    notes = [Note("several_splines", curve=curve.name)] if len(splines) > 1 else []
    if curve.modifiers:
        notes.append(Note("curve_modifiers", curve=curve.name))
    return Route(points, _pacing(curve, rig, first)), notes


def _centre_line(curve: Object) -> Array:
    data = curve.data.copy()
    temporary = bpy.data.objects.new("Footslip Route", data)
    try:
        data.dimensions, data.bevel_mode, data.taper_object = "3D", "ROUND", None
        data.bevel_depth = data.extrude = data.offset = 0
        for spline in data.splines[1:]:
            data.splines.remove(spline)
        data.splines[0].resolution_u = CURVE_RESOLUTION
        mesh = temporary.to_mesh()
        return local_vertices(mesh).astype(float) if mesh else np.empty((0, 3))
    finally:
        bpy.data.objects.remove(temporary)
        bpy.data.curves.remove(data)


def _pacing(curve: Object, rig: Rig, first: float) -> tuple[Array, Array] | None:
    played = (each for each in compat.fcurves(curve.data) if not each.mute and not each.is_empty)
    if not (timing := next((each for each in played if each.data_path == "eval_time"), None)):
        return None
    last = timing.range()[1] if not timing.modifiers else keys.playback_range(rig.scene)[1]
    frames = first + np.arange(max(np.ceil(last - first), 1) + 1)
    shares = np.clip(keys.read_curve(timing, frames) / curve.data.path_duration, 0, 1)
    moving = np.flatnonzero(np.diff(shares))
    if not len(moving):
        return None
    kept = slice(moving[-1] + 2)
    return (frames[kept] - first) / keys.scene_fps(rig.scene), shares[kept]


def with_current_pose(text: str, rig: Rig, gait: Gait) -> str:
    """The offset keys in `text`, with those of this frame replaced by the unkeyed pose."""
    frames, now = rig.frames_of(gait), rig.scene.frame_current_final
    if not frames[0] - 0.5 <= now <= frames[-1] + 0.5:
        raise FootslipError(f"go to a frame of the motion, {frames[0]:g} to {frames[-1]:g}")
    played, posed = rig.sample(np.array([now])), rig.sample(None)
    pose, moment = Pose(played), notation.Moment(now, is_frame=True)
    shifts = posed.translations[0] - played.translations[0]
    angles = np.degrees(rot.to_rotvec(rot.between(played.rotations[0], posed.rotations[0])))
    axes, found = body_axes(pose, gait.legs)[0], []
    for joint, change in enumerate(np.stack([shifts, angles], axis=1)):
        amounts = (rot.rotate(pose.rotation(rig.skeleton.parents[joint]), change) @ axes.T).ravel()
        if (np.abs(amounts) > LEAST_OFFSET).any():
            amounts = np.hstack([amounts[:3].round(5), amounts[3:].round(3)])
            found.append(notation.PoseKey(moment, rig.skeleton.names[joint], tuple(amounts)))
    kept = [key for key in notation.pose_keys(text) if key.moment != moment]
    return "; ".join(map(str, kept + (found or [notation.PoseKey(moment, "", (0,) * 6)])))
