"""Key a clip that a .blend does not have yet, and put its actions into the file."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...edit.retarget.humanoid import find_humanoid, leg_settings
from ...errors import FootslipError
from ...formats.motion_file import NewClip
from ...motion.clip import Clip
from ...notes import Note
from ...slip.contacts.legs import find_legs
from .. import compat, keys
from ..rig.channels import bone_name
from ..rig.motion_sources import Timing
from ..rig.play import play_clip
from .open_blend import OpenBlend
from .rekey import Curves, curves_of, key_nodes
from .takes import Part, Take, stand_in


@dataclass(frozen=True, eq=False)
class NewTake:
    """The curves of a new clip, which outlive the open file."""

    name: str
    curves: dict[str, Curves]  # by object: the armature, and then any that moves it


def key_new(blend: OpenBlend, new: NewClip, wanted: Clip) -> tuple[NewTake, list[Note]]:
    """From the scene's first frame, at its true speed."""
    obj, rate, notes = blend.object, keys.scene_fps(blend.scene), []
    if obj.library:
        cause = f"{obj.name} is linked from {obj.library.filepath}"
        raise FootslipError(f"{cause}; add the clips to that file, or make a library override")
    frames = blend.scene.frame_start + wanted.times * rate
    frames = np.where(np.abs(frames - frames.round()) < 2e-3, frames.round(), frames)
    if abs(wanted.fps / rate - 1) > 1e-4:
        notes.append(Note("keys_between_frames", clip=new.name, scene=rate, fps=wanted.fps))
    nodes, before = blend.nodes, set(bpy.data.actions)
    blend.play(None)
    if nodes:
        compat.assign_action(obj, bpy.data.actions.new(new.name))
        key_nodes(nodes, new.name, wanted, Timing(frames, keys.PLAIN), new)
    else:
        rig = blend.rig(Take("", {}), blend.every_bone)
        wanted = replace(wanted, skeleton=rig.skeleton)
        legs = find_legs(wanted, leg_settings(new.roles))
        humanoid = find_humanoid(wanted, legs, new.roles)
        notes += play_clip(rig, legs, humanoid, wanted, frames, new.name).notes
    keyed = [o for o in bpy.data.objects if compat.action_of(o) not in (None, *before)]
    curves = {each.name: curves_of(each) for each in (obj, *keyed)}
    # What another take keys would otherwise stay where that one left it.
    for path, value in blend.player.unkeyed.get(obj, {}).items():
        if value is not None and path not in curves[obj.name]:
            points = (np.array([[frames[0], each]], float) for each in np.atleast_1d(value))
            curves[obj.name][path] = dict(enumerate(points))
    bpy.data.batch_remove(set(bpy.data.actions) - before)
    return NewTake(new.name, curves), notes


def add_takes(takes: list[NewTake], obj: Object, scene: Scene) -> None:
    """Each is laid on a muted track. If the file had no action, the first is the active one."""
    shown = not bpy.data.actions
    for take in takes:
        for name, curves in take.curves.items():
            owner = bpy.data.objects[name, None]
            part = _action(take.name if owner == obj else f"{take.name} {name}", curves, owner)
            start, end = part.action.frame_range
            part.lay_on_track(owner, take.name, start, end)
            if shown and take is takes[0]:
                part.assign(owner)
                if owner == obj:
                    scene.frame_end, obj.data.pose_position = round(end), "POSE"


def _action(name: str, curves: Curves, owner: Object) -> Part:
    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    with stand_in() as probe:
        compat.assign_action(probe, action)
        for path, components in curves.items():
            values = np.column_stack([components[k][:, 1] for k in sorted(components)])
            keys.write_keys(probe, path, components[0][:, 0], values, bone_name(path))
        for curve in compat.fcurves(probe):
            curve.update()
    for slot in getattr(action, "slots", ()):
        slot.name_display = owner.name
    return Part(action)
