"""Save a copy of a .blend with new motion in some of its actions, or with new actions.

The keys are worked out first. The file is then opened afresh and only they are put into it, so
nothing else that was done to find them is saved.
"""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...formats.motion_file import NewClip, timeline_rate
from ...motion.clip import Clip
from ...notes import Note
from .. import compat, keys
from ..rig.actions import layers
from . import blend_io
from .new_actions import add_actions, key_new
from .open_blend import OpenBlend
from .rekey import Cleanup, Rekeyed, rekey
from .takes import Part, all_strips, animated_owners, stand_in


def rewrite(
    blend: OpenBlend,
    clips: dict[int, Clip],
    cleanups: dict[int, Cleanup],
    added: list[tuple[NewClip, Clip]],
    only: bool,
    target: str,
    compress: bool,
) -> list[Note]:
    notes, changes = blend_io.check_saving(), []
    actions = [[part.action.name_full for part in take.parts.values()] for take in blend.takes]
    kept = {name for index in clips for name in actions[index]}
    dropped = {name for names in actions for name in names} - kept if only else set()
    first = blend.takes[min(clips, default=0)].parts.get(blend.object)
    shown = (first.action.name_full, first.slot) if first else None
    for index, clip in clips.items():
        change, own = rekey(blend, index, clip, cleanups.get(index))
        changes += [change] if change else []
        notes += [note for note in own if str(note) not in map(str, notes)]
    fps = timeline_rate([c.fps for _, c in added]) if added and not bpy.data.actions else None
    if fps:
        keys.set_scene_fps(blend.scene, fps)
    curves, own = key_new(blend, added)
    notes += own

    names = blend.object.name_full, blend.scene.name_full
    blend_io.open_blend(blend.path)
    obj = next(each for each in bpy.data.objects if each.name_full == names[0])
    scene = next(each for each in bpy.data.scenes if each.name_full == names[1])
    if dropped and shown:
        by_name = {action.name_full: action for action in bpy.data.actions}
        _drop([by_name[name] for name in dropped], obj, Part(by_name[shown[0]], shown[1]))
    for change in changes:
        notes += _apply(change, scene)
    if fps:
        keys.set_scene_fps(scene, fps)
    add_actions(curves, obj, scene)
    blend_io.save_blend(target, compress)
    return notes


def _drop(actions: list[Action], obj: Object, instead: Part) -> None:
    """Remove actions with their strips. If the armature was playing one, it plays `instead`."""
    for animation in (owner.animation_data for owner in animated_owners()):
        animation.use_tweak_mode = False
        for track in animation.nla_tracks[:]:
            for strip in [strip for strip in track.strips if strip.action in actions]:
                track.strips.remove(strip)
                if not track.strips:
                    animation.nla_tracks.remove(track)
    if compat.action_of(obj) in actions:
        instead.assign(obj)
    bpy.data.batch_remove(actions)


def _apply(change: Rekeyed, scene: Scene) -> list[Note]:
    action, notes, stretch = bpy.data.actions[change.action, None], [], 1.0
    start, rate = change.new.frames[0], keys.scene_fps(scene)
    if change.retimed and abs(change.fps / rate - 1) > 1e-4:
        if len(bpy.data.actions) == 1:
            keys.set_scene_fps(scene, change.fps)
            stretch = change.fps / rate
            change = replace(
                change, new=replace(change.new, frames=start + np.arange(len(change.new.frames)))
            )
        else:
            notes.append(Note("keys_between_frames", clip=action.name, scene=rate, fps=change.fps))
    with stand_in() as probe:
        Part(action, change.slot).assign(probe)
        for (path, index), curve in change.curves.items():
            if change.retimed:
                frames = start + (curve.keys["co"][:, 0] - start) * stretch
                whole = np.abs(frames - frames.round()) < 2e-3
                curve.keys["co"][:, 0] = np.where(whole, frames.round(), frames)
            curve.write(keys.curve_for(probe, path, index, curve.group))
    if layers.outdate_those_over(action):
        notes.append(Note("layer_outdated", clip=action.name))
    if change.retimed:
        _move_ends(action, scene, change.old.frames[-1], change.new.frames[-1])
    return notes


def _move_ends(action: Action, scene: Scene, old: float, new: float) -> None:
    """Whatever ended where the action did, ends where it now does."""
    if action.use_frame_range:
        action.frame_end = new
    for owner in animated_owners():
        if compat.action_of(owner) == action and abs(scene.frame_end - old) <= 1:
            scene.frame_end = round(new)
        for track in owner.animation_data.nla_tracks:
            for strip in all_strips(track.strips):
                if strip.action == action and abs(strip.action_frame_end - old) < 0.5:
                    strip.action_frame_end = new
