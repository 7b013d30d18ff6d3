"""The sidebar's Slip, Clean and Inject panels."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ...slip.clean.settings import TUNING
from ...slip.measure.thresholds import ViewingContext
from ..base import active_armature, why_no_rig
from ..widgets import ClosedPanel, SidebarPanel, button, fields, paragraph, wrapped
from . import before_after, contexts, preview, step_list, user_contacts

VISUAL_ACUITY = 1 / 60  # degrees
NEW_CONTACT_FRAMES = 10


def analyzed(context: Context) -> Object | None:
    """The active armature, if its step list is up to date."""
    obj = active_armature(context)
    return obj if obj and not why_no_rig(context) and step_list.is_current(obj) else None


def active_step(obj: Object) -> Any:
    state = obj.footslip
    return state.steps[state.active_step] if 0 <= state.active_step < len(state.steps) else None


def shows_in_shot(step: Any, viewing: ViewingContext) -> bool:
    large = step.in_frame and step.pixels >= 1 and step.visual_angle >= VISUAL_ACUITY
    return bool(large and step_list.is_noticeable(step, viewing))


def _amount(value: float, unit: str) -> str:
    return f"{value:.1f} {unit}" if value < 99.95 else f"{value:.0f} {unit}"


class FOOTSLIP_UL_steps(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        state: Any,
        step: Any,
        _icon: int,
        _owner: Any,
        _name: str,
    ) -> None:
        viewing, out = contexts.chosen(context.scene), state.camera and not step.in_frame
        seen, amount = step_list.is_noticeable(step, viewing), _amount(step.slip_per_step_mm, "mm")
        remark = "" if step.direction == "none" else step.direction
        if self.list_id == "shot":
            seen, amount = shows_in_shot(step, viewing), "" if out else _amount(step.pixels, "px")
            remark = f"{step.visual_angle:.2f}°"
        foot = step.foot[0].upper() + "".join(step.foot.split()[1:])
        split = layout.split(factor=0.33)
        split.label(text=f"{foot}  {step.start}", icon="HIDE_OFF" if seen else "BLANK1")
        split = split.split(factor=0.43)
        middle = split.row()
        middle.alignment = "RIGHT"
        middle.label(text=amount)
        split.label(text="off frame" if out else remark)

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        layout.prop(self, "use_filter_sort_alpha", text="In Order of Time", icon="TIME")

    def filter_items(self, _: Context, state: Any, _name: str) -> tuple[list[int], list[int]]:
        return [], [] if self.use_filter_sort_alpha else worst_first(state.steps)


def worst_first(steps: Any) -> list[int]:
    """Each step's place in the list."""
    order = sorted(range(len(steps)), key=[-step.slip_per_step_mm for step in steps].__getitem__)
    return sorted(range(len(order)), key=order.__getitem__)


def _draw_doubts(layout: UILayout, context: Context, doubts: Any) -> None:
    """Each line is a flat button, so that a click anywhere on a doubt goes to its frames."""
    column = layout.box().column(align=True)
    column.scale_y = 0.8
    for index, doubt in enumerate(doubts):
        for number, line in enumerate(wrapped(context, doubt.text, margin=84)):
            row, icon = column.row(), "BLANK1" if number else "ERROR"
            row.alignment = "LEFT"
            look = {"text": line, "icon": icon, "emboss": False, "translate": False}
            row.operator("footslip.go_to_doubt", **look).index = index


class FOOTSLIP_PT_slip(SidebarPanel):
    bl_label = "Slip"

    def draw(self, context: Context) -> None:
        layout, shown = self.layout, context.scene.footslip
        row = layout.row(align=True)
        row.operator("footslip.analyze", icon="VIEWZOOM")
        row.prop(shown, "show_overlay", text="", icon="OVERLAY")
        row.prop(shown, "show_timeline", text="", icon="TIME")
        if not (obj := analyzed(context)):
            return
        state = obj.footslip
        if state.doubts:
            _draw_doubts(layout, context, state.doubts)
        paragraph(layout, context, state.summary)
        layout.label(text="Foot and frame, slip per step:")
        rows = {"rows": 3, "maxrows": 3}  # which leaves room for Clean's result on a small screen
        layout.template_list("FOOTSLIP_UL_steps", "", state, "steps", state, "active_step", **rows)
        viewing = contexts.chosen(context.scene)
        split = layout.split(factor=0.32)
        split.label(text="Viewed On")
        row = split.row(align=True)
        row.prop(shown, "viewing", text="")
        row.operator("footslip.load_context", text="", icon="FILEBROWSER")
        if viewing.measured:
            row.operator("footslip.remove_context", text="", icon="X")
        seen = sum(step_list.is_noticeable(step, viewing) for step in state.steps)
        layout.label(text=f"{seen} of {len(state.steps)} steps noticeable", icon="HIDE_OFF")


class _NeedsSteps(ClosedPanel):
    bl_parent_id = "FOOTSLIP_PT_slip"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(analyzed(context))


class FOOTSLIP_PT_in_shot(_NeedsSteps):
    bl_label = "In This Shot"

    def draw(self, context: Context) -> None:
        layout, obj, shown = self.layout, analyzed(context), context.scene.footslip
        assert obj
        state = obj.footslip
        if not state.camera:
            advice = "Add a scene camera (not panoramic or disabled), then press Analyze."
            paragraph(layout, context, advice)
            return
        viewing = contexts.chosen(context.scene)
        seen = sum(shows_in_shot(step, viewing) for step in state.steps)
        out = sum(not step.in_frame for step in state.steps)
        summary = f"{state.camera}: {seen} noticeable and large enough to see, {out} off frame."
        paragraph(layout, context, summary)
        layout.template_list(
            "FOOTSLIP_UL_steps", "shot", state, "steps", state, "active_step", rows=3
        )
        layout.prop(shown, "screen_angle")
        basis = "your study's clips" if viewing.measured else "straight walks"
        caveat = f"An estimate: the thresholds were measured on {basis}, not on this shot."
        paragraph(layout.box(), context, caveat)


class FOOTSLIP_PT_contacts(_NeedsSteps):
    bl_label = "Contacts"

    def draw(self, context: Context) -> None:
        layout, obj, now = self.layout, analyzed(context), context.scene.frame_current
        assert obj
        layout.prop(context.scene.footslip, "edit_contacts", toggle=True, icon="GREASEPENCIL")
        row = layout.row(align=True)
        add = row.operator("footslip.set_contact", text="Add")
        add.start, add.end = now, now + NEW_CONTACT_FRAMES
        if step := active_step(obj):
            edit = row.operator("footslip.set_contact", text="Edit")
            edit.foot, edit.start, edit.end = step.foot, step.start, step.end
            edit.replace, edit.frame = True, step.start
            remove = row.operator("footslip.remove_contact", text="Remove")
            remove.foot, remove.frame = step.foot, step.start
        if user_contacts.contacts(obj) is not None:
            layout.operator("footslip.reset_contacts", icon="LOOP_BACK")


class FOOTSLIP_PT_thresholds(ClosedPanel):
    bl_label = "Thresholds"
    bl_parent_id = "FOOTSLIP_PT_slip"

    def draw(self, context: Context) -> None:
        viewing = contexts.chosen(context.scene)
        about = f"{viewing.source}. Per step, on straight walks."
        if viewing.measured:
            about = f"Measured: {viewing.name}\n{viewing.source}. Per step."
        paragraph(self.layout, context, about)
        paragraph(self.layout.box(), context, "\n".join(viewing.describe()))


class FOOTSLIP_PT_clean(SidebarPanel):
    bl_label = "Clean"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.clean, active_armature(context)
        row = layout.row()
        row.prop(group, "method", text="")
        row.prop(group, "in_place")
        button(layout, "clean", group, icon="SNAP_ON")
        if not obj:
            return
        if side := before_after.side_showing(obj):
            label, after = f"Showing {side.title()}", side == "after"
            layout.operator("footslip.compare", text=label, icon="ARROW_LEFTRIGHT", depress=after)
        if obj.footslip.outcome and analyzed(context):
            paragraph(layout, context, obj.footslip.outcome)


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


class FOOTSLIP_PT_clean_tuning(ClosedPanel):
    bl_label = "Ground and Budgets"
    bl_parent_id = "FOOTSLIP_PT_clean"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.clean, active_armature(context)
        if group.method == "root":
            reason = "Root changes only the root motion, and needs none of these."
            paragraph(layout, context, reason)
            return
        if not (obj and obj.footslip.ground_mesh):
            fields(layout, group, "ground")
        if obj:
            fields(layout, obj.footslip, "ground_mesh")
        column = layout.column(align=True)
        for name in TUNING[group.method]:
            column.prop(group, name)


class FOOTSLIP_PT_inject(SidebarPanel):
    bl_label = "Inject"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.inject, active_armature(context)
        fields(layout, group, "speed", "front", "side", "turn", "pop", slider=True)
        layout.prop(group, "clean_first")
        if obj and obj.footslip.preview_note:
            title = "Previewing\n" if preview.is_showing(obj) else ""
            paragraph(layout.box(), context, title + obj.footslip.preview_note)
        row = layout.row(align=True)
        button(row, "inject", group, icon="FORCE_WIND")
        row.operator("footslip.discard_preview", icon="LOOP_BACK")
