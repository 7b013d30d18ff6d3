"""Put an edit in a copy of the action, and switch between the two."""

import json
from dataclasses import asdict, dataclass, field

import bpy
from bpy.types import Action, Object

from .. import compat


@dataclass
class PlaybackState:
    """What it takes, beside an action, to play it as it was played."""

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


def play(obj: Object, action: Action | None, how: PlaybackState) -> None:
    compat.assign_action(obj, action, how.slot)
    animation = obj.animation_data
    animation.action_influence, animation.action_blend_type = how.influence, how.blend
    restore_pose(obj, how.pose)


def restore_pose(obj: Object, pose: list[tuple[str, int, float]]) -> None:
    for path, index, value in pose:
        try:
            obj.path_resolve(path)[index] = value
        except ValueError:  # the bone was renamed or deleted since
            continue


class ActionCopy:
    """Making one starts to play the copy. The original is kept in the file."""

    def __init__(self, obj: Object, suffix: str) -> None:
        animation = obj.animation_data_create()
        self.object, self.before = obj, animation.action
        self._how = compat.slot_of(obj), animation.action_influence, animation.action_blend_type
        self._keyed, self._values = keyed_channels(obj), _pose(obj)
        self.was_kept = bool(self.before and self.before.use_fake_user)
        if self.before:
            self.before.use_fake_user = True
        self.after = self.before.copy() if self.before else bpy.data.actions.new(obj.name)
        self.after.name, self.after.use_fake_user = f"{(self.before or obj).name} {suffix}", False
        play(obj, self.after, PlaybackState())

    def way_back(self) -> PlaybackState:
        added = sorted(keyed_channels(self.object) - self._keyed)
        pose = [(path, k, self._values[path][k]) for path, k in added if path in self._values]
        return PlaybackState(*self._how, self.before is None, pose)

    def abandon(self) -> None:
        play(self.object, self.before, self.way_back())
        if self.before:
            self.before.use_fake_user = self.was_kept
        bpy.data.actions.remove(self.after)


def keyed_channels(obj: Object) -> set[tuple[str, int]]:
    return {(curve.data_path, curve.array_index) for curve in compat.fcurves(obj)}


def _pose(obj: Object) -> dict[str, tuple[float, ...]]:
    names = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")
    return {b.path_from_id(name): getattr(b, name)[:] for b in obj.pose.bones for name in names}
