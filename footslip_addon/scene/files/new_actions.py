"""Key a clip that a .blend does not have yet, and put its action into the file."""

from dataclasses import replace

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
from ..rig.action_copy import ActionCopy
from ..rig.channels import bone_name
from ..rig.keyed import FIRST_FRAME
from ..rig.motion_sources import Timing
from ..rig.play import play_clip
from .open_blend import OpenBlend
from .rekey import Curves, curves_of, key_nodes
from .takes import Part, Take, stand_in


def key_new(
    blend: OpenBlend, added: list[tuple[NewClip, Clip]]
) -> tuple[dict[str, Curves], list[Note]]:
    """Each clip's curves, by its name."""
    curves, notes, rate = {}, [], keys.scene_fps(blend.scene)
    for new, clip in added:
        curves[new.name], own = _keyed(blend, new, clip)
        notes += [Note("about_clip", clip=new.name, text=str(note)) for note in own]
    if others := [new.name for new, clip in added if abs(clip.fps / rate - 1) > 1e-4]:
        notes.append(Note("other_rates", clips=others, scene=rate))
    return curves, notes


def _keyed(blend: OpenBlend, new: NewClip, wanted: Clip) -> tuple[Curves, tuple[Note, ...]]:
    """The curves that play it from the scene's first frame, at its true speed."""
    obj, rate, notes = blend.object, keys.scene_fps(blend.scene), tuple[Note, ...]()
    if obj.library:
        cause = f"{obj.name} is linked from {obj.library.filepath}"
        raise FootslipError(f"{cause}; add the clips to that file, or make a library override")
    frames = blend.scene.frame_start + wanted.times * rate
    frames = np.where(np.abs(frames - frames.round()) < 2e-3, frames.round(), frames)
    if nodes := blend.nodes:
        blend.play(None)
        action_copy = ActionCopy(obj, new.name, empty=True)
        key_nodes(nodes, new.name, wanted, Timing(frames, keys.PLAIN), new)
    else:
        rig = blend.rig(Take("", {}), blend.every_bone)
        wanted = replace(wanted, skeleton=rig.skeleton)
        legs = find_legs(wanted, leg_settings(new.roles))
        played = play_clip(
            rig, legs, find_humanoid(wanted, legs, new.roles), wanted, frames, new.name
        )
        action_copy, notes = played.action_copy, played.notes
    curves = curves_of(obj)
    action_copy.roll_back()
    # What another take keys would otherwise stay where that one left it.
    for path, value in blend.player.unkeyed.get(obj, {}).items():
        if value is not None and path not in curves:
            points = (np.array([[frames[0], each]], float) for each in np.atleast_1d(value))
            curves[path] = dict(enumerate(points))
    return curves, notes


def add_actions(added: dict[str, Curves], obj: Object, scene: Scene) -> None:
    """By name, each on a muted track. In a file with no action, the first is made active."""
    for name, curves in added.items():
        part = _action(name, curves, obj)
        start, end = part.action.frame_range
        part.lay_on_track(obj, name, start, end)
        if len(bpy.data.actions) == 1:
            part.assign(obj)
            scene.frame_end, obj.data.pose_position = round(end), "POSE"


def _action(name: str, curves: Curves, owner: Object) -> Part:
    action = bpy.data.actions.new(name)
    action.use_fake_user, action[FIRST_FRAME] = True, 0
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
