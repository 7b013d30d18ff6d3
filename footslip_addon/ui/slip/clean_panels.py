"""The panels of the cleanup."""

from bpy.types import Context

from ...slip.clean.settings import TUNING
from ..base import active_armature
from ..widgets import Tab, button, fields, paragraph
from . import compare, user_contacts
from .panels import analyzed, chosen_step


class FOOTSLIP_PT_clean(Tab):
    bl_label = "Clean"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.clean, active_armature(context)
        row = layout.row()
        row.prop(group, "method", text="")
        row.prop(group, "in_place")
        button(layout, "clean", group, icon="SNAP_ON")
        if not obj:
            return
        if side := compare.showing(obj):
            label = f"Showing {side.title()}"
            layout.operator(
                "footslip.compare", text=label, icon="ARROW_LEFTRIGHT", depress=side == "after"
            )
        if obj.footslip.outcome and analyzed(context):
            paragraph(layout, context, obj.footslip.outcome)


class _UnderClean(Tab):
    bl_parent_id = "FOOTSLIP_PT_clean"
    bl_options = {"DEFAULT_CLOSED"}


class FOOTSLIP_PT_strength(_UnderClean):
    bl_label = "Strength"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, analyzed(context)
        column = layout.column(align=True)
        column.prop(context.scene.footslip.clean, "strength", slider=True)
        if not obj:
            paragraph(layout, context, "Analyze, to set it for a foot or a range of frames.")
            return
        for foot in obj.footslip.feet:
            column.prop(foot, "strength", text=foot.name.title())
        for index, each in enumerate(getattr(user_contacts.find(obj), "ranges", ())):
            column = layout.column(align=True)
            top, bottom = column.row(align=True), column.row(align=True)
            top.prop(each, "foot", text="")
            top.prop(each, "strength")
            top.operator("footslip.remove_range", text="", icon="X").index = index
            bottom.prop(each, "start")
            bottom.prop(each, "end")
        if step := chosen_step(obj):
            label = f"Keep Slide of {step.foot.title()} at {step.start}"
            keep = layout.operator("footslip.add_range", text=label, icon="ADD")
            keep.foot, keep.start, keep.end = step.foot, step.start, step.end
        if compare.showing(obj) == "after":
            paragraph(layout, context, "Switch to Before, to clean the original again.")


class FOOTSLIP_PT_clean_tuning(_UnderClean):
    bl_label = "Ground and Budgets"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.clean, active_armature(context)
        if group.method == "root":
            paragraph(layout, context, "Root changes only the travel.")
            return
        if not (obj and obj.footslip.ground_mesh):
            fields(layout, group, "ground")
        if obj:
            fields(layout, obj.footslip, "ground_mesh")
        column = layout.column(align=True)
        for name in TUNING[group.method]:
            column.prop(group, name)


CLASSES = (FOOTSLIP_PT_clean, FOOTSLIP_PT_strength, FOOTSLIP_PT_clean_tuning)
