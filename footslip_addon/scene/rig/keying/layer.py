"""A correction as an additive NLA layer: its own action, over strips of what played before."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import bpy
import numpy as np
from bpy.types import Action, NlaStrip, Object, Scene

from ....errors import FootslipError
from ....motion.clip import Clip
from ....motion.rotations import Array
from ... import compat, keys
from .. import channels
from ..action_copy import ActionCopy, PlaybackState, play
from ..actions import layers, marks, versions
from ..actions.layers import is_layer, layer_tracks
from ..motion_sources import animated_channels
from .correction import Correction

DIGEST = "footslip_layer_digest"  # of a layer as Footslip left it
AMENDED = "amended"  # in place of the digest
LEAST_INFLUENCE = 0.1  # of a layer that is to take a further fix


def is_replaceable(action: Action, obj: Object) -> bool:
    """Whether it is a layer as Footslip left it, which nothing else plays."""
    untouched = is_layer(action) and action.get(DIGEST) == marks.digest(action)
    return untouched and not versions.is_shared(action, obj)


def has_local_fixes(action: Action | None) -> bool:
    """Whether it is a layer that a `SameLayer` made."""
    return bool(action and is_layer(action) and action.get(DIGEST) == AMENDED)


class Layer(ActionCopy):
    """Plays a blank action that is added to the old one. That goes on playing, in a new strip."""

    def __init__(self, obj: Object, suffix: str, empty: bool = True) -> None:
        below = [track.name for track in layer_tracks(obj, compat.action_of(obj))]
        animation = obj.animation_data_create()
        if not animation.use_nla:
            raise FootslipError("a layer needs the NLA, which is turned off for this armature")
        self._animated = animated_channels(obj)
        self._extrapolation = animation.action_extrapolation
        name = f"{(compat.action_of(obj) or obj).name} {suffix} layer" if empty else suffix
        super().__init__(obj, name, empty)
        self._below = below
        self._tracks: list[str] = []
        self._pose: Action | None = None

    def key(
        self,
        correction: Correction,
        old: dict[str, Array],
        fitted: list[str],
        scene: Scene,
        evaluate: Callable[[], Clip],
    ) -> Clip:
        """`old` are the values that played before, and `fitted` the paths to have few keys."""
        frames = correction.timing.frames
        if self.before:
            lasting = keys.playback_range(scene) if correction.timing.style.repeating else ()
            strip = self._add_strip(self.before, self._state.slot, [*frames[[0, -1]], *lasting])
            strip.blend_type, strip.extrapolation = self._state.blend, self._extrapolation
            if self._state.influence != 1:
                strip.influence, strip.use_animated_influence = self._state.influence, True
        self._hold_pose(old, frames)
        layers.mark(self.after, self.object, self._below + self._tracks)
        play(self.object, self.after, PlaybackState())
        added = {path: goal - old[path] for path, goal in correction.goals(old, old).items()}
        nothing = {path: np.zeros_like(own) for path, own in added.items()}
        return correction.key_goals(added, nothing, fitted, evaluate) or evaluate()

    def _add_strip(self, action: Action, slot: str | None, span: list[float]) -> NlaStrip:
        """On a new top track, in step with the scene's frames."""
        tracks = self.object.animation_data.nla_tracks
        names = (f"Under Footslip Layer {number}" for number in count(1))
        name, track = next(name for name in names if name not in tracks), tracks.new()
        track.name = name
        self._tracks.append(track.name)
        strip = track.strips.new(action.name, 0, action)
        compat.assign_slot(strip, slot)
        first, last = min(span), max(*span, min(span) + 1)
        strip.use_sync_length = False
        for _ in range(2):  # Blender keeps each end on its own side of the other
            strip.action_frame_start, strip.action_frame_end = first, last
        strip.frame_start_ui = first
        return strip

    def _hold_pose(self, old: dict[str, Array], frames: Array) -> None:
        """A layer adds to a channel's default, so those that are posed but not keyed get a key."""
        obj, posed = self.object, []
        for path, values in old.items():
            bone, name = channels.of_path(obj, path)
            differs = np.flatnonzero(np.abs(values[0] - channels.rest_values(bone)[name]) > 1e-7)
            posed += [(path, k) for k in differs.tolist() if (path, k) not in self._animated]
        if posed:
            self._pose = bpy.data.actions.new(f"{obj.name} pose")
            compat.assign_action(obj, self._pose)
            for path, k in posed:
                curve = keys.curve_for(obj, path, k, channels.bone_name(path))
                keys.write_curve(curve, frames[:1], old[path][:1, k])
            marks.leave_out(self._pose)
            self._add_strip(self._pose, compat.slot_of(obj), frames[[0, -1]].tolist())

    def take_place_of(self, earlier: Action | None) -> None:
        """Remove an earlier layer over the same action, unless it was changed or is in use."""
        self.after[DIGEST] = ""  # the names of an action's properties are part of its digest
        self.after[DIGEST] = marks.digest(self.after)
        if earlier and is_replaceable(earlier, self.object):
            for track in layer_tracks(self.object, earlier):
                if track.name not in self._below and len(track.strips) == 1:
                    self.object.animation_data.nla_tracks.remove(track)
            name = earlier.name
            bpy.data.actions.remove(earlier)
            self.after.name = name

    def roll_back(self) -> None:
        tracks = self.object.animation_data.nla_tracks
        for track in [track for track in tracks if track.name in self._tracks]:
            tracks.remove(track)
        super().roll_back()
        if self._pose:
            bpy.data.actions.remove(self._pose)


class SameLayer(Layer):
    """Plays a copy of the layer that was playing, over the same strips, to take a further fix."""

    def __init__(self, obj: Object, suffix: str) -> None:
        if obj.animation_data.action_influence < LEAST_INFLUENCE:
            raise FootslipError("the fix layer is turned down; raise Layer Influence first")
        super().__init__(obj, suffix, empty=False)

    def key(
        self,
        correction: Correction,
        old: dict[str, Array],
        fitted: list[str],
        scene: Scene,
        evaluate: Callable[[], Clip],
    ) -> Clip:
        obj, frames = self.object, correction.timing.frames
        self._hold_pose(old, frames)
        for key in (layers.TRACKS, layers.BASES):
            self.after[key] = self.before[key]
        if self._tracks:
            layers.mark(self.after, obj, self._below + self._tracks)
        play(obj, self.after, replace(self._state, pose=[]))
        own, goals = {path: np.zeros_like(each) for path, each in old.items()}, {}
        for curve in (each for each in compat.fcurves(obj) if each.data_path in own):
            own[curve.data_path][:, curve.array_index] = [*map(curve.evaluate, frames)]
        for path, goal in correction.goals(old, old).items():
            goals[path] = own[path] + (goal - old[path]) / self._state.influence
        return correction.key_goals(goals, own, fitted, evaluate) or evaluate()

    def take_place_of(self, earlier: Action | None) -> None:
        """Its keys are all in the copy. A cleanup may not discard that, as it has work in it."""
        self.after[DIGEST] = AMENDED
        if earlier and not (earlier.library or versions.is_shared(earlier, self.object)):
            name, self.after.use_fake_user = earlier.name, self.had_fake_user
            bpy.data.actions.remove(earlier)
            self.after.name = name
