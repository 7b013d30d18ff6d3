"""A capture into the scene as an armature, and an armature out to BVH."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Context, Object, Scene

from ...formats.bvh.convert import NEW_SPACE, BvhMotion, blank_like, new_bvh, to_bvh
from ...formats.bvh.file import write_bvh
from ...formats.capture import Capture
from ...formats.nodes import SAME_PLACE
from ...motion import rotations as rot
from ...motion.clip import Skeleton
from ...motion.rotations import Array
from ...notes import Note
from ...words import readable
from .. import compat, keys
from .evaluated import EvaluatedRig
from .keyed import BvhOrigin, Rig
from .motion_sources import is_plain

SHORTEST_BONE = 0.02  # metres; Blender deletes bones of no length
LAST_FRAME = 1_048_574  # of Blender's timeline
FORM_POSES = 200  # enough to see which joints move in their parents

_TIMED_MODIFIERS = {"CLOTH", "SOFT_BODY", "FLUID", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "OCEAN"}
_TIMED_MODIFIERS |= {"MESH_CACHE", "MESH_SEQUENCE_CACHE", "WAVE", "BUILD", "NODES"}


def import_capture(context: Context, capture: Capture, name: str) -> tuple[Object, list[Note]]:
    """Returns the new, active armature, and notes on how it was timed."""
    scene, clip = context.scene, capture.clip
    alone, old_fps = not _has_animation(scene), keys.scene_fps(scene)
    if alone:
        keys.set_scene_fps(scene, clip.fps)
    frames = 1 + np.arange(len(clip)) * (1.0 if alone else old_fps / clip.fps)
    obj = add_armature(context, capture, frames, name)

    start = int(np.ceil(frames[capture.first_frame] - 1e-3))
    end = min(max(int(frames[-1] + 1e-3), start), LAST_FRAME)
    if alone:
        scene.frame_start, scene.frame_end = start, end
        scene.use_preview_range = False
        scene.frame_set(start)
        return obj, [Note("scene_retimed", start=start, end=end, fps=clip.fps)]
    notes, playing = [Note("scene_kept", fps=old_fps)], keys.playback_range(scene)
    if capture.first_frame and playing[0] < start < playing[1]:
        scene.use_preview_range = True
        scene.frame_preview_start, scene.frame_preview_end = start, playing[1]
        notes.append(Note("rest_pose_skipped", start=start))
    context.view_layer.update()
    return obj, [*notes, Note("true_speed", start=start, end=end)]


def add_armature(context: Context, capture: Capture, frames: Array, name: str) -> Object:
    """A new, active armature that plays the capture's rows on these frames."""
    obj, bones = build_armature(context, capture.clip.skeleton, name)
    if isinstance(capture.file, BvhMotion) and not capture.feet:
        like = capture.file.form_for(capture.clip, capture.space)
        BvhOrigin(like.joints, bones, like.frame_time, capture.space).store(obj.data)
    elif len(capture.clip.skeleton.roots) == 1:  # the form that converting it would give
        like = new_bvh(capture.clip.sparse(FORM_POSES))
        BvhOrigin(like.joints, bones, like.frame_time, NEW_SPACE).store(obj.data)
    compat.assign_action(obj, bpy.data.actions.new(readable(name)))
    Rig(obj, context.scene, local=True).key(capture.clip, frames)
    return obj


def shares_armature(capture: Capture, other: Capture) -> bool:
    """Whether two clips of one file have the same rest pose."""
    gaps = capture.clip.skeleton.offsets - other.clip.skeleton.offsets
    return bool(np.abs(gaps).max() < SAME_PLACE)


def add_action(context: Context, obj: Object, capture: Capture) -> Action:
    """A new action for an armature that the capture shares. The one that is playing plays on."""
    playing, clip = compat.action_of(obj), capture.clip
    compat.assign_action(obj, action := bpy.data.actions.new(capture.name))
    frames = 1 + clip.times * keys.scene_fps(context.scene)
    Rig(obj, context.scene, local=True).key(clip, frames)
    compat.assign_action(obj, playing)
    return action


def export_bvh(obj: Object, scene: Scene, path: Path) -> tuple[Note, ...]:
    """Write the action, in the form of the file that it came from if there was one."""
    kind = Rig if is_plain(obj) else EvaluatedRig
    rig = kind(obj, scene)
    if rig.origin:
        clip = (Rig(obj, scene, local=True) if kind is Rig else rig).clip
        like = blank_like(rig.origin.joints, rig.origin.frame_time, clip.fps)
        file = to_bvh(clip, like, rig.origin.space)
    else:
        file = new_bvh(rig.clip)
    write_bvh(file, path)
    return file.notes


def _has_animation(scene: Scene) -> bool:
    """Whether a change of frame rate could retime anything."""
    animated = bpy.data.user_map(subset=bpy.data.actions)
    animations = (obj.animation_data for obj in scene.objects)
    return bool(
        any(animated.values())
        or any(animation and animation.drivers for animation in animations)
        or any(m.type in _TIMED_MODIFIERS for obj in scene.objects for m in obj.modifiers)
        or any(obj.type in ("GREASEPENCIL", "GPENCIL", "SPEAKER") for obj in scene.objects)
        or scene.rigidbody_world
        or scene.timeline_markers
        or bpy.data.movieclips
        or any(image.source in ("MOVIE", "SEQUENCE") for image in bpy.data.images)
        or (scene.sequence_editor and compat.strips(scene))
    )


def build_armature(context: Context, skeleton: Skeleton, name: str) -> tuple[Object, list[str]]:
    """A new, active armature in the skeleton's rest pose, and the name of each joint's bone."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in context.selected_objects:
        selected.select_set(False)
    obj = bpy.data.objects.new(readable(name), bpy.data.armatures.new(readable(name)))
    obj.scale = [1 / context.scene.unit_settings.scale_length] * 3
    visible = context.view_layer.active_layer_collection.is_visible
    (context.collection if visible else context.scene.collection).objects.link(obj)
    obj.select_set(True)
    context.view_layer.objects.active = obj

    bpy.ops.object.mode_set(mode="EDIT")
    bones: list[bpy.types.EditBone] = []
    for joint, head in enumerate(skeleton.rest_positions()):
        bone = obj.data.edit_bones.new(skeleton.names[joint])
        bone.head, bone.tail = head, head + _head_to_tail(skeleton, joint)
        bone.parent = bones[skeleton.parents[joint]] if skeleton.parents[joint] >= 0 else None
        bones.append(bone)
    names = [bone.name for bone in bones]
    bpy.ops.object.mode_set(mode="OBJECT")
    return obj, names


def _head_to_tail(skeleton: Skeleton, joint: int) -> Array:
    """A bone points to its main child, or else to its End Site."""
    children = [j for j in skeleton.children[joint] if rot.norm(skeleton.offsets[j]) > 1e-4]
    reach = skeleton.tips[joint]
    if children:
        # Where limbs fork, the child that has no twin is the spine.
        lengths = rot.norm(skeleton.offsets[children])
        twins = (np.abs(lengths[:, None] / lengths - 1) < 0.1).sum(axis=1)
        reach = skeleton.offsets[children[np.lexsort((-lengths, twins))[0]]]
    if rot.norm(reach) < 1e-4:
        reach = SHORTEST_BONE * rot.UP
    return rot.unit(reach) * max(float(rot.norm(reach)), SHORTEST_BONE)
