"""Make the glTF exporter see Footslip when `blender --addons` enabled it.

The exporter calls only the add-ons that the preferences list, which that option leaves out.
"""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..scene.rig.actions import marks

ADDON = __package__.rpartition(".")[0]

_added: set[str] = set()


@persistent
def list_addon(*_: Any) -> None:
    """A Blender with a window may save its preferences, so there it waits until it is needed."""
    preferences = bpy.context.preferences
    if ADDON in preferences.addons:
        return
    if bpy.app.background or any(map(marks.is_left_out, bpy.data.actions)):
        was_dirty, preferences.addons.new().module = preferences.is_dirty, ADDON
        preferences.is_dirty = was_dirty
        _added.add(ADDON)


def register() -> None:
    if bpy.app.background:
        list_addon()
    else:  # the file cannot be read while an add-on registers
        bpy.app.timers.register(list_addon)


def unregister() -> None:
    if bpy.app.timers.is_registered(list_addon):
        bpy.app.timers.unregister(list_addon)
    preferences = bpy.context.preferences
    if _added and (entry := preferences.addons.get(_added.pop())):
        was_dirty = preferences.is_dirty
        preferences.addons.remove(entry)
        preferences.is_dirty = was_dirty
