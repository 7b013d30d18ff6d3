"""Put an edit in a copy of the action, and switch between the two."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Action, Object

from ...errors import FootslipError
from ...motion.rotations import Array
from .. import compat, keys
from .actions import layers, marks
from .channels import bone_name

_POSE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


@dataclass
class PlaybackState:
    """How an action was being played. A .blend stores it as JSON, under these names."""

    slot: str | None = None
    influence: float = 1.0
    blend: str = "REPLACE"
    bare: bool = False  # there was no action, only strips or constraints
    # Channels that only the other action keys. Blender would leave them where that one put them.
    pose: list[tuple[str, int, float]] = field(default_factory=list)

    def as_text(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_text(text: str) -> "PlaybackState":
        return PlaybackState(**json.loads(text or "{}"))


def play(obj: Object, action: Action | None, state: PlaybackState) -> None:
    last = compat.action_of(obj)
    compat.assign_action(obj, action, state.slot)
    animation = obj.animation_data
    animation.action_influence, animation.action_blend_type = state.influence, state.blend
    layers.switch_layers(obj, last)
    restore_pose(obj, state.pose)


def restore_pose(obj: Object, pose: list[tuple[str, int, float]]) -> None:
    for path, index, value in pose:
        try:
            keys.set_value(obj, path, index, value)
        except ValueError:  # the bone was renamed or deleted since
            continue


class ActionCopy:
    """Copies the object's action and plays the copy. The original is kept in the file.

    `name` is added to the original's. With `empty`, it is the whole name of a blank action.
    """

    def __init__(self, obj: Object, name: str, empty: bool = False) -> None:
        animation = obj.animation_data_create()
        if animation.use_tweak_mode:
            raise FootslipError("an NLA strip is being tweaked; leave tweak mode")
        if any(track.is_solo for track in animation.nla_tracks):
            raise FootslipError("an NLA track is soloed and would hide the result; turn Solo off")
        self.object, self.before, self.empty = obj, animation.action, empty
        blending = animation.action_influence, animation.action_blend_type
        self._state = PlaybackState(compat.slot_of(obj), *blending, bare=self.before is None)
        self._keyed, bones = keyed_channels(obj), obj.pose.bones
        self._values = {b.path_from_id(each): getattr(b, each)[:] for b in bones for each in _POSE}
        self.had_fake_user = bool(self.before and self.before.use_fake_user)
        if self.before:
            self.before.use_fake_user = True
        name = name if empty else f"{(self.before or obj).name} {name}"
        self.after = self.before.copy() if self.before and not empty else bpy.data.actions.new(name)
        self.after.name, self.after.use_fake_user = name, False
        marks.unmark(self.after)
        layers.unmark(self.after)
        play(obj, self.after, PlaybackState())

    def hold(self, values: Mapping[str, Array], frame: float) -> None:
        """Give each of these properties, by path, one key. The original gets its value back."""
        for path, own in values.items():
            if (old := keys.values_of(self.object, path)) is not None:
                self._values.setdefault(path, old.tolist())
                keys.write_keys(self.object, path, np.array([frame]), own[None], bone_name(path))

    @contextmanager
    def rolled_back_on_error(self) -> Iterator["ActionCopy"]:
        try:
            yield self
        except BaseException:
            self.roll_back()
            raise

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Keys that are set meanwhile are thrown away."""
        scratch = self.after.copy()
        try:
            compat.assign_action(self.object, scratch)
            yield
        finally:
            compat.assign_action(self.object, self.after)
            bpy.data.actions.remove(scratch)

    def original_state(self) -> PlaybackState:
        """What `play` needs to go back to the original, now that the copy has been keyed."""
        added = sorted(keyed_channels(self.object) - self._keyed)
        pose = [(path, k, self._values[path][k]) for path, k in added if path in self._values]
        return replace(self._state, pose=pose)

    def roll_back(self) -> None:
        play(self.object, self.before, self.original_state())
        if self.before:
            self.before.use_fake_user = self.had_fake_user
        bpy.data.actions.remove(self.after)


def keyed_channels(obj: Object) -> set[tuple[str, int]]:
    return {(curve.data_path, curve.array_index) for curve in compat.fcurves(obj)}
