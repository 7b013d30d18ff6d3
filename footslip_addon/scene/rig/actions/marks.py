"""What Footslip notes on a cleaned action, and on an original that it has set aside."""

import hashlib
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ... import compat

CLEANED = "footslip_cleaned"  # a `Record`
OWN_NAME = "footslip_own_name"  # of an action that is set aside
# Blender's FBX exporter takes every action whose channels all exist, so this one does not.
LEFT_OUT = '["footslip_left_out_of_exports"]'


@dataclass(frozen=True)
class Record:
    name: str  # as Footslip left it. A copy, or an action that was renamed, is the user's
    digest: str  # of its keys then
    original: Action | None
    baked: bool  # it holds the result of NLA strips, so it cannot stand in for its original
    adjusted: bool  # it holds work that cleaning the original again would not bring back
    replaces: bool = False  # it has its original's name and strips

    def store(self, action: Action) -> None:
        action[CLEANED] = {key: value for key, value in vars(self).items() if value is not None}


def stored_record(action: Action) -> Record | None:
    if (stored := action.get(CLEANED)) is None:
        return None
    flags = (bool(stored[key]) for key in ("baked", "adjusted", "replaces"))
    return Record(stored["name"], stored["digest"], stored.get("original"), *flags)


def record_of(action: Action | None) -> Record | None:
    """None unless Footslip made this action by cleaning, and it still has that name."""
    record = stored_record(action) if action and not action.library else None
    return record if action and record and record.name == action.name else None


def digest(action: Action) -> str:
    """Of all that a user may have put into it."""
    found = hashlib.sha256(repr(_settings(action)).encode())
    every = (curve for _, curves in compat.curves_by_slot(action) for curve in curves)
    for curve in (curve for curve in every if curve.data_path != LEFT_OUT):
        points, modifiers = curve.keyframe_points, [each.type for each in curve.modifiers]
        kinds = np.empty(len(points), np.int32)
        points.foreach_get("interpolation", kinds)
        found.update(kinds.tobytes() + repr((curve.mute, curve.extrapolation, modifiers)).encode())
        for name in ("co", "handle_left", "handle_right"):
            values = np.empty((len(points), 2), np.float32)
            points.foreach_get(name, values.ravel())
            found.update(values.tobytes())
    return found.hexdigest()


def _settings(action: Action) -> list[Any]:
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    span = action.use_frame_range and tuple(action.frame_range)
    return [markers, span, bool(action.asset_data), sorted(set(action.keys()) - {CLEANED})]


def set_aside(action: Action, name: str) -> None:
    """Keep it in the file under this name, and out of exports."""
    action[OWN_NAME], action.name, action.use_fake_user = action.name, name, True
    leave_out(action)


def leave_out(action: Action) -> None:
    """Of exports."""
    for _, curves in compat.curves_by_slot(action):
        (curves.find(LEFT_OUT) or curves.new(LEFT_OUT)).mute = True


def is_left_out(action: Action) -> bool:
    return any(curves.find(LEFT_OUT) for _, curves in compat.curves_by_slot(action))


def is_set_aside(action: Action) -> bool:
    return OWN_NAME in action


def unmark(action: Action) -> None:
    """Make it an action like any other."""
    for key in (CLEANED, OWN_NAME):
        action.pop(key, None)
    for _, curves in compat.curves_by_slot(action):
        if curve := curves.find(LEFT_OUT):
            curves.remove(curve)


def leave_out_of_gltf(obj: bpy.types.Object, gathered: Any) -> None:
    """For the glTF exporter's `gather_actions_hook`. An action that the object uses stays."""
    used = {player.action for player in compat.players(obj) if not getattr(player, "mute", 0)}
    compat.filter_gltf_actions(gathered, lambda a: a in used or not is_left_out(a))
