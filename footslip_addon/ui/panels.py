"""The sidebar's Motion and Edit panels."""

from bpy.types import Context

from .base import active_armature
from .units import in_scene_units
from .widgets import ClosedPanel, SidebarPanel, button, fields, paragraph


class FOOTSLIP_PT_motion(SidebarPanel):
    bl_label = "Motion"

    def draw(self, context: Context) -> None:
        row = self.layout.row(align=True)
        row.operator("footslip.import_bvh", icon="IMPORT")
        row.operator("footslip.export_bvh", icon="EXPORT")
        row = self.layout.row(align=True)
        obj = active_armature(context)
        if obj and obj.animation_data:
            row.prop(obj.animation_data, "action", text="")
            row.operator("footslip.load_sample", text="", icon="ARMATURE_DATA")
        else:
            row.operator("footslip.load_sample", icon="ARMATURE_DATA")


class FOOTSLIP_PT_source(ClosedPanel):
    bl_label = "Source and Legs"
    bl_parent_id = "FOOTSLIP_PT_motion"

    def draw(self, context: Context) -> None:
        if not (obj := active_armature(context)):
            self.layout.label(text="Select an armature")
            return
        paragraph(self.layout, context, obj.footslip.source)
        fields(self.layout, obj.footslip, "left_leg", "right_leg", "more_legs")
        paragraph(self.layout, context, obj.footslip.found_legs)


class FOOTSLIP_PT_edit(ClosedPanel):
    bl_label = "Edit"

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        grid.prop(state, "edit", expand=True)
        group = getattr(state, state.edit)
        row = layout.row(align=True)
        button(row, state.edit, group, icon="ACTION")
        row.operator("footslip.fit_range", icon="PREVIEW_RANGE")
        fields(layout, group, *type(group).__annotations__)
        if state.edit == "offset":
            layout.operator("footslip.key_pose", icon="KEY_HLT")
        if state.edit_note:
            paragraph(layout.box(), context, in_scene_units(context.scene, state.edit_note))
