"""The sidebar's Clean panel: the buttons, their result, and their settings."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ...scene import compat
from ...scene.rig.actions.layers import is_layer
from ...slip.measure.doubts import IN_DOUBT
from ..base import active_armature, why_no_rig
from ..messages import draw_message
from ..widgets import LINE, ClosedPanel, SidebarPanel, button, fields, paragraph
from . import before_after, limits, user_contacts
from .panels import active_step, analyzed

RESULT_LINES = 6


def result_text(obj: Object) -> str:
    """The last cleanup's message while that is what plays, or else the analysis. Less doubts."""
    state = obj.footslip
    if not state.shows_outcome or before_after.side_showing(obj) == "before":
        return str(state.summary)
    doubts = " ".join([IN_DOUBT, *(doubt.text for doubt in state.doubts), ""])
    return str(state.outcome.replace(doubts, "") if state.doubts else state.outcome)


def _without_analysis(context: Context) -> str:
    obj = active_armature(context)
    if obj and obj.footslip.shows_outcome and not obj.footslip.analyzed:
        return str(obj.footslip.outcome)  # as of Clean All Actions, when none of them plays
    return f"{why_no_rig(context) or 'Press Analyze to see how far the feet slip'}."


def _draw_result(layout: UILayout, context: Context) -> None:
    box, height = layout.box().column(align=True), RESULT_LINES
    if not (obj := analyzed(context)):
        draw_message(box, context, _without_analysis(context), height)
        return
    if on_the_spot := obj.footslip.ground_speed > 0:
        height -= 2
    draw_message(box, context, result_text(obj), height, [d.text for d in obj.footslip.doubts])
    if on_the_spot:
        row = box.row(align=True)
        row.scale_y = 2 * LINE
        row.operator("footslip.clean", text="Add Root Motion", icon="TRACKING").method = "root"


def _draw_before_after(layout: UILayout, obj: Object | None) -> None:
    side = before_after.side_showing(obj) if obj else None
    look: dict[str, Any] = {"text": f"Showing {side.title()}"} if side else {}
    if layered := obj and is_layer(compat.action_of(obj)):  # its slider shares the row
        layout, look = layout.split(factor=0.34, align=True), {"text": (side or "after").title()}
    layout.operator("footslip.compare", icon="ARROW_LEFTRIGHT", depress=side == "after", **look)
    if layered:
        before_after.draw_layer_influence(layout, obj)


class FOOTSLIP_PT_clean(SidebarPanel):
    bl_label = "Clean"

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        row = layout.row(align=True)
        row.operator("footslip.analyze", icon="VIEWZOOM")
        row.prop(state, "show_overlay", text="", icon="OVERLAY")
        row.prop(state, "show_timeline", text="", icon="TIME")
        column = layout.column(align=True)
        row = column.row(align=True)
        row.scale_y = 1.4
        button(row, "clean", state.clean, icon="SNAP_ON").as_layer = state.clean_as_layer
        row = column.row(align=True)
        row.operator("footslip.clean_step")
        row.operator("footslip.clean_range")
        row = column.row(align=True)
        button(row, "clean_all", state.clean)
        row.operator("footslip.restore_originals")
        row = layout.row()
        row.prop(state.clean, "in_place")
        row.prop(state, "clean_as_layer")
        _draw_before_after(layout.row(align=True), active_armature(context))
        _draw_result(layout, context)


class FOOTSLIP_PT_clean_tuning(ClosedPanel):
    bl_label = "Ground and Limits"
    bl_parent_id = "FOOTSLIP_PT_clean"

    def draw(self, context: Context) -> None:
        layout, state, obj = self.layout, context.scene.footslip, active_armature(context)
        group = state.clean
        fields(layout, group, "method")
        if group.method == "root":
            reason = "Root changes only the root motion, and has no ground or limits."
            paragraph(layout, context, reason)
            return
        fields(layout, group, "ground").active = not (obj and obj.footslip.ground_mesh)
        if obj:
            fields(layout, obj.footslip, "ground_mesh")
        limits.draw(layout.column(align=True), group, state)


class FOOTSLIP_PT_strength(ClosedPanel):
    bl_label = "Strength"
    bl_parent_id = "FOOTSLIP_PT_clean"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, analyzed(context)
        column = layout.column(align=True)
        column.prop(context.scene.footslip.clean, "strength", slider=True)
        if not obj:
            paragraph(layout, context, "Press Analyze to set a strength for each foot or step.")
            return
        for foot in obj.footslip.feet:
            column.prop(foot, "strength", text=foot.name.title())
        for index, each in enumerate(getattr(user_contacts.record_of(obj), "ranges", ())):
            column = layout.column(align=True)
            top, bottom = column.row(align=True), column.row(align=True)
            top.prop(each, "foot", text="")
            top.prop(each, "strength")
            top.operator("footslip.remove_range", text="", icon="X").index = index
            bottom.prop(each, "start")
            bottom.prop(each, "end")
        if step := active_step(obj):
            label = f"Keep Slide of {step.foot.title()} at {step.start}"
            keep = layout.operator("footslip.add_range", text=label, icon="ADD")
            keep.foot, keep.start, keep.end = step.foot, step.start, step.end
        if before_after.side_showing(obj) == "after":
            paragraph(layout, context, "To clean the original again, switch to Before first.")
