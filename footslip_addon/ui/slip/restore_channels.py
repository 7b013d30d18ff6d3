"""Put back what an edit keyed, when the user picks another action.

Blender leaves a channel where the last action put it. After root motion was added to a rig whose
other actions do not key the root, each of those would otherwise play metres away.
"""

from typing import Any

from bpy.app.handlers import persistent
from bpy.types import Object, Scene

from ...scene.rig.action_copy import ActionCopy, PlaybackState, keyed_channels, restore_pose
from . import step_list


def _entry(obj: Object, name: str) -> Any:
    entries = (each for guide in obj.footslip.guides for each in guide.actions)
    return next((each for each in entries if each.action and each.action.name == name), None)


def _leftovers(obj: Object, name: str) -> list[tuple[str, int, float]]:
    entry = _entry(obj, name)
    return PlaybackState.from_text(entry.way_back).pose if entry else []


def remember(take: ActionCopy) -> None:
    """The edit must already share its source's guides."""
    obj = take.object
    pose = take.way_back().pose + _leftovers(obj, step_list.name_of(take.before))
    _entry(obj, take.after.name).way_back = PlaybackState(pose=pose).as_text()
    obj.footslip.last_played = take.after.name


@persistent
def notice(scene: Scene, _: Any = None) -> None:
    for obj in (obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library):
        if (last := obj.footslip.last_played) and last != (name := step_list.playing(obj)):
            obj.footslip.last_played, pose = name, _leftovers(obj, last)
            keyed = keyed_channels(obj)
            restore_pose(obj, [each for each in pose if tuple(each[:2]) not in keyed])
