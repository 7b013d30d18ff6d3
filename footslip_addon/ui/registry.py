"""Register and unregister everything in the interface."""

from contextlib import ExitStack

import bpy

from . import background, file_operators, panels, state
from .edit import operators
from .slip import contact_operators, context_operators, overlay, restore_channels, timeline
from .slip import operators as slip_operators
from .stimuli import cloth_crowd_operators, match_operators, render_operators, scene_operators
from .study import experiment_operators, preview
from .study import file_operators as study_file_operators
from .study import operators as study_operators

_OPERATORS = (file_operators, slip_operators, contact_operators, scene_operators, render_operators)
_STUDY = (study_file_operators, study_operators, experiment_operators)
_MAKING = (operators, cloth_crowd_operators, match_operators)
_MODULES = (state, *_OPERATORS, context_operators, *_MAKING, *_STUDY, background, timeline, panels)
_CLASSES = [cls for module in _MODULES for cls in module.CLASSES]
_DRAWINGS = (
    (bpy.types.SpaceView3D, overlay.draw_steps, "POST_VIEW"),
    (bpy.types.SpaceView3D, overlay.draw_legend, "POST_PIXEL"),
    (bpy.types.SpaceDopeSheetEditor, timeline.draw, "POST_PIXEL"),
)

_undo = ExitStack()


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.footslip = bpy.props.PointerProperty(type=state.FOOTSLIP_PG_scene)
    bpy.types.Object.footslip = bpy.props.PointerProperty(
        type=state.FOOTSLIP_PG_object, override={"LIBRARY_OVERRIDABLE"}
    )
    bpy.types.WindowManager.footslip_set = bpy.props.StringProperty(
        name="Folder",
        description="Where the study's clips go. Empty is a folder beside the study, with its name",
        subtype="DIR_PATH",
    )
    bpy.types.TOPBAR_MT_file_import.append(file_operators.import_entry)
    bpy.types.TOPBAR_MT_file_export.append(file_operators.export_entry)
    for space, draw, stage in _DRAWINGS:
        handle = space.draw_handler_add(draw, (), "WINDOW", stage)
        _undo.callback(space.draw_handler_remove, handle, "WINDOW")
    for handlers in (bpy.app.handlers.depsgraph_update_pre, bpy.app.handlers.frame_change_pre):
        handlers.append(restore_channels.notice)
        _undo.callback(handlers.remove, restore_channels.notice)
    bpy.app.handlers.load_pre.append(preview.forget)
    _undo.callback(bpy.app.handlers.load_pre.remove, preview.forget)
    if keys := bpy.context.window_manager.keyconfigs.addon:
        items = keys.keymaps.new("Dopesheet", space_type="DOPESHEET_EDITOR").keymap_items
        drag = timeline.FOOTSLIP_OT_drag_contact.bl_idname
        _undo.callback(items.remove, items.new(drag, "LEFTMOUSE", "PRESS", any=True))


def unregister() -> None:
    _undo.close()
    overlay.forget()
    background.stop()
    experiment_operators.stop_server()
    preview.forget()
    bpy.types.TOPBAR_MT_file_export.remove(file_operators.export_entry)
    bpy.types.TOPBAR_MT_file_import.remove(file_operators.import_entry)
    del bpy.types.Object.footslip, bpy.types.Scene.footslip, bpy.types.WindowManager.footslip_set
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
