"""Carry a bone's new name to the actions that Footslip set aside.

Blender renames its curves only in the actions that the armature is playing.
"""

from dataclasses import replace
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Action, Object, Scene

from ...scene import compat
from ...scene.rig.action_copy import PlaybackState
from ...scene.rig.actions import marks
from ...scene.rig.channels import renamed_path


def note_names(obj: Object) -> None:
    obj.footslip.bone_names = _names(obj)


def _names(obj: Object) -> str:
    return "\n".join(obj.pose.bones.keys())


@persistent
def follow_renames(scene: Scene, _: Any = None) -> None:
    for obj in (obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library):
        if (noted := obj.footslip.bone_names) and obj.pose and noted != _names(obj):
            note_names(obj)
            old, new = noted.split("\n"), obj.pose.bones.keys()
            if len(old) == len(new):  # a renamed bone keeps its place in the list
                gone, come = set(old) - set(new), set(new) - set(old)
                pairs = zip(old, new, strict=True)
                _rename(obj, {was: now for was, now in pairs if was in gone and now in come})


def _rename(obj: Object, names: dict[str, str]) -> None:
    state = obj.footslip
    entries = [each for record in state.guides for each in record.actions]
    actions = {state.before, state.after, state.preview_of, *(each.action for each in entries)}
    actions |= {record.original for record in map(marks.record_of, actions) if record}
    for action in actions - {None}:
        if not action.library:
            _rename_curves(action, obj, names)
    ways_back = [(state, "way_back"), (state, "preview_way_back")]
    for holder, name in (*ways_back, *((each, "way_back") for each in entries)):
        if text := getattr(holder, name):
            way = PlaybackState.from_text(text)
            pose = [(renamed_path(path, names), index, value) for path, index, value in way.pose]
            setattr(holder, name, replace(way, pose=pose).as_text())


def _rename_curves(action: Action, obj: Object, names: dict[str, str]) -> None:
    """Curves that another armature is playing stay, since its bones have the old names."""
    others = (each for each in bpy.data.objects if each.data != obj.data)
    players = (player for each in others for player in compat.players(each))
    theirs = {c for player in players if player.action == action for c in compat.played_by(player)}
    for curve in {c for _, curves in compat.curves_by_slot(action) for c in curves} - theirs:
        if (path := renamed_path(curve.data_path, names)) != curve.data_path:
            curve.data_path = path
            if curve.group and curve.group.name in names:
                curve.group.name = names[curve.group.name]
