"""Make an armature play a whole clip, in an action of its own."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...edit.retarget.roles import Humanoid
from ...errors import FootslipError
from ...motion.clip import Clip
from ...motion.rotations import Array
from ...notes import Note
from ...slip.contacts.legs import Legs
from .. import compat, keys
from . import detach
from .action_copy import ActionCopy, keyed_channels
from .channels import BONE_CHANNEL, bone_name, rest_values
from .controls import influencing_bones
from .evaluated import EvaluatedRig
from .keyed import FIRST_FRAME, Rig, WriteResult
from .motion_sources import (
    OBJECT_TRANSFORMS,
    Timing,
    animated_bones,
    animated_channels,
    driven_paths,
    driver_inputs,
    is_keyed_directly,
)
from .solver.body import body_of
from .solver.details import retimed_details
from .solver.probe import free_controls
from .solver.switches import find_switches
from .solver.whole_body import key_controls


def play_clip(
    rig: Rig,
    legs: Legs,
    humanoid: Humanoid | None,
    clip: Clip,
    frames: Array,
    name: str,
    style: keys.KeyStyle = keys.PLAIN,
) -> WriteResult:
    """Play `clip`, which is on the rig's skeleton, on these scene frames in a new action.

    On a control rig the keys go on the controls, with the legs in IK and the arms in FK where it
    has the choice. The old action stays in the file. After an error the armature is as it was.
    """
    obj = rig.object
    if not isinstance(rig, EvaluatedRig) and not is_keyed_directly(obj):
        raise FootslipError("the armature has constraints or drivers")
    bones = {*free_controls(obj, rig.skeleton.names), *animated_bones(obj)}
    held = _standing_still(obj, bones if isinstance(rig, EvaluatedRig) else obj.pose.bones.keys())
    outside = detach.outside_constraints(obj, rig.skeleton.names)
    detached = detach.notes_on(outside)
    with ActionCopy(obj, name, empty=True).rolled_back_on_error() as action_copy:
        action_copy.after[FIRST_FRAME] = 0
        if not isinstance(rig, EvaluatedRig):
            rig.key(clip, frames, style=style)
            keyed = {path for path, _ in keyed_channels(obj)}
            action_copy.hold({path: held[path] for path in held if path not in keyed}, frames[0])
            return WriteResult(action_copy, clip)
        action_copy.hold(held, frames[0])
        detach.turn_off(action_copy, outside, frames[0])
        body, timing = body_of(clip, legs, humanoid), Timing(frames, style)
        switches = find_switches(rig, body, frames[0])
        action_copy.hold({each.path: each.preferred for each in switches}, frames[0])
        played, notes = key_controls(rig, action_copy, body, clip, timing)
    return WriteResult(action_copy, played, notes + detached)


def play_edit(rig: EvaluatedRig, legs: Legs, clip: Clip, name: str, timing: Timing) -> WriteResult:
    """Play an edit of the rig's whole clip, in a copy of its action, with IK and FK as they were.

    A limb that switches between the two is put as by `play_clip`. With the rig's own `timing`, the
    controls that need no change keep their keys.
    """
    outside = detach.outside_constraints(rig.object, rig.skeleton.names)
    body, notes = body_of(clip, legs, None), detach.notes_on(outside)
    with rig.copy_action(name, outside).rolled_back_on_error() as action_copy:
        switches = find_switches(rig, body, timing.frames[0])
        unsettled = (each for each in switches if not each.is_settled(rig.object))
        action_copy.hold({each.path: each.preferred for each in unsettled}, timing.frames[0])
        if timing is not rig.timing:
            notes += _drop_old_timing(rig, action_copy, retimed_details(rig, body, clip), timing)
        played, misses = key_controls(rig, action_copy, body, clip, timing)
    return WriteResult(action_copy, played, misses + notes)


def _drop_old_timing(
    rig: EvaluatedRig, action_copy: ActionCopy, details: dict[str, Array], timing: Timing
) -> tuple[Note, ...]:
    """Key the `details`, and put the rest of what moves the skeleton at rest, at its own scale."""
    obj = rig.object
    bones = {bone.name for bone in influencing_bones(obj, list(rig.skeleton.names))}
    held = _standing_still(obj, bones & animated_bones(obj))
    held |= {path: np.array(obj.path_resolve(path)) for path in held if path.endswith(".scale")}
    timed = {curve.data_path for curve in compat.fcurves(obj) if len(curve.keyframe_points) > 1}
    action_copy.hold({path: held[path] for path in held if path in timed}, timing.frames[0])
    for path, values in details.items():
        keys.write_keys(obj, path, timing.frames, values, bone_name(path), timing.style)
    action_copy.after.use_frame_range = False
    return (Note("other_curves_kept"),) if timed - held.keys() else ()


def _standing_still(obj: Object, bones: Iterable[str]) -> dict[str, Array]:
    """What keeps the object and the rig's settings as they are, and puts these bones at rest.

    Channels that are neither posed nor animated are left out.
    """
    animated, driven = {path for path, _ in animated_channels(obj)}, driven_paths(obj)
    read = {path for _, path in driver_inputs(obj)}
    settings = (
        p for p in animated if ".constraints[" in p or (p in read and not BONE_CHANNEL.match(p))
    )
    own = [*settings, *(path for path in animated if path.startswith(OBJECT_TRANSFORMS))]
    held = {path: now for path in sorted(own) if (now := keys.values_of(obj, path)) is not None}
    for bone in (obj.pose.bones[name] for name in sorted(bones) if name in obj.pose.bones):
        for name, rest in rest_values(bone).items():
            path = bone.path_from_id(name)
            posed = path not in driven and np.abs(rest - getattr(bone, name)[:]).max() > 1e-6
            if path in animated or posed:
                held[path] = rest
    return held
