"""Register and unregister everything in the interface."""

import bpy

from . import file_operators, panels, render_operators, scene_operators, slip_operators, state

_MODULES = (state, file_operators, slip_operators, scene_operators, render_operators, panels)
_CLASSES = [cls for module in _MODULES for cls in module.CLASSES]


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.footslip = bpy.props.PointerProperty(type=state.FOOTSLIP_PG_scene)
    bpy.types.Object.footslip = bpy.props.PointerProperty(type=state.FOOTSLIP_PG_object)
    bpy.types.TOPBAR_MT_file_import.append(file_operators.import_entry)
    bpy.types.TOPBAR_MT_file_export.append(file_operators.export_entry)


def unregister() -> None:
    render_operators.stop()
    bpy.types.TOPBAR_MT_file_export.remove(file_operators.export_entry)
    bpy.types.TOPBAR_MT_file_import.remove(file_operators.import_entry)
    del bpy.types.Object.footslip, bpy.types.Scene.footslip
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
