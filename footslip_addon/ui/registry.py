"""Register and unregister everything in the interface.

Each module under ui/ is searched for the classes that it defines with Blender-style names, such as
FOOTSLIP_OT_clean. A module may list them in `CLASSES` instead, and must if it generates them.
"""

import pkgutil
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy

from . import background, file_operators, gltf_hook, import_operator, state
from .slip import before_after, overlay, reading_cache, renamed_bones, timeline
from .slip import preview as slip_preview
from .slip.local import footprints
from .study import experiment_operators, preview

# Each tab's top-level panels, from the top. Subpanels come in the order in which they are defined.
TABS = {
    "Footslip": "motion clean slip retarget edit",
    "Footslip Study": "inject shot cloth figures match render study",
}
_TAB_OF = {f"FOOTSLIP_PT_{name}": tab for tab, names in TABS.items() for name in names.split()}

_undo = ExitStack()


def classes() -> list[Any]:
    """In the order of their registration, which for panels is their order in the sidebar."""
    modules = pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}.")
    found: list[type] = []
    for module in (import_module(each.name) for each in modules):
        named = (value for name, value in vars(module).items() if name.startswith("FOOTSLIP_"))
        found += getattr(module, "CLASSES", [c for c in named if c.__module__ == module.__name__])
    return sorted(found, key=_sidebar_place)


def _sidebar_place(cls: type) -> int:
    return list(_TAB_OF).index(_top_panel(cls)) if issubclass(cls, bpy.types.Panel) else -1


def _top_panel(cls: type) -> str:
    return getattr(cls, "bl_parent_id", cls.__name__)


def register() -> None:
    for cls in classes():
        if issubclass(cls, bpy.types.Panel):
            cls.bl_category = _TAB_OF[_top_panel(cls)]
        bpy.utils.register_class(cls)
        _undo.callback(bpy.utils.unregister_class, cls)
    state.attach()
    _undo.callback(state.detach)
    gltf_hook.register()
    _undo.callback(gltf_hook.unregister)
    for callbacks, callback in (
        (bpy.types.TOPBAR_MT_file_import, import_operator.import_entry),
        (bpy.types.TOPBAR_MT_file_export, file_operators.export_entry),
        (bpy.app.handlers.depsgraph_update_pre, renamed_bones.follow_renames),
        (bpy.app.handlers.frame_change_pre, renamed_bones.follow_renames),
        (bpy.app.handlers.depsgraph_update_pre, before_after.restore_unkeyed_channels),
        (bpy.app.handlers.frame_change_pre, before_after.restore_unkeyed_channels),
        (bpy.app.handlers.load_post, gltf_hook.list_addon),
        (bpy.app.handlers.load_pre, preview.forget),
        (bpy.app.handlers.depsgraph_update_post, reading_cache.forget_if_changed),
        (bpy.app.handlers.load_pre, reading_cache.forget),
        (bpy.app.handlers.undo_pre, reading_cache.forget),
        (bpy.app.handlers.redo_pre, reading_cache.forget),
    ):
        callbacks.append(callback)
        _undo.callback(callbacks.remove, callback)
    for space, draw, stage in (
        (bpy.types.SpaceView3D, overlay.draw_steps, "POST_VIEW"),
        (bpy.types.SpaceView3D, footprints.draw_selected, "POST_VIEW"),
        (bpy.types.SpaceView3D, overlay.draw_legend, "POST_PIXEL"),
        (bpy.types.SpaceDopeSheetEditor, timeline.draw, "POST_PIXEL"),
    ):
        handle = space.draw_handler_add(draw, (), "WINDOW", stage)
        _undo.callback(space.draw_handler_remove, handle, "WINDOW")
    if keys := bpy.context.window_manager.keyconfigs.addon:
        items = keys.keymaps.new("Dopesheet", space_type="DOPESHEET_EDITOR").keymap_items
        drag = timeline.FOOTSLIP_OT_drag_contact.bl_idname
        _undo.callback(items.remove, items.new(drag, "LEFTMOUSE", "PRESS", any=True))


def unregister() -> None:
    overlay.drawn.clear()
    reading_cache.forget()
    slip_preview.stop_reading_ahead()
    background.stop()
    experiment_operators.stop_server()
    preview.forget()
    _undo.close()
