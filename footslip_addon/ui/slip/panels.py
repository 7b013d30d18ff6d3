"""The sidebar's Steps panel: the list, the contacts, and how visible the slip is."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ...slip.contacts.arms import HANDS
from ...slip.measure.thresholds import ViewingContext
from ...words import counted
from ..base import active_armature, why_no_rig
from ..units import in_scene_units
from ..widgets import ClosedPanel, SidebarPanel, paragraph
from . import contexts, step_list, user_contacts

VISUAL_ACUITY = 1 / 60  # degrees
NEW_CONTACT_FRAMES = 10
LISTED_STEPS = 4
NOTICEABLE_ICON = "ERROR"

_DIRECTIONS = {"gliding": "forwards", "moonwalking": "backwards", "none": ""}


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


def _short_name(foot: str) -> str:
    """As in L, R2 or L Hand."""
    return foot[0].upper() + "".join(
        w if w.isdigit() else f" {w.title()}" for w in foot.split()[1:]
    )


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
        seen = step_list.is_noticeable(step, viewing)
        amount = in_scene_units(context.scene, _amount(step.slip_mm, "mm"))
        remark = _DIRECTIONS.get(step.direction, step.direction)
        if self.list_id == "shot":
            seen, amount = shows_in_shot(step, viewing), "" if out else _amount(step.pixels, "px")
            remark = "off frame" if out else f"{step.visual_angle:.2f}°"
        name, icon = _short_name(step.foot), NOTICEABLE_ICON if seen else "BLANK1"
        # A hand's longer name takes the place of the remark.
        split = layout.split(factor=0.35 if (is_short := len(name) <= 2) else 0.65, align=True)
        split.label(text=f"{name}  {step.start}", icon=icon, translate=False)
        if is_short:
            split = split.split(factor=0.46, align=True)
        split.label(text=amount)
        if is_short:
            split.label(text=remark)

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        layout.prop(self, "use_filter_sort_alpha", text="In Order of Time", icon="TIME")

    def filter_items(self, context: Context, state: Any, _: str) -> tuple[list[int], list[int]]:
        if not analyzed(context):  # they are another action's
            return [0] * len(state.steps), []
        return [], [] if self.use_filter_sort_alpha else worst_first(state.steps)


def worst_first(steps: Any) -> list[int]:
    """Each step's place in the list."""
    slips = [-round(step.slip_mm, 1) for step in steps]  # alike ones stay in order of time
    order = sorted(range(len(steps)), key=slips.__getitem__)
    return sorted(range(len(order)), key=order.__getitem__)


class FOOTSLIP_PT_slip(SidebarPanel):
    bl_label = "Steps"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, active_armature(context)
        if not obj:
            layout.label(text="Select an armature")
            return
        state, rows = obj.footslip, {"rows": LISTED_STEPS, "maxrows": LISTED_STEPS}
        if analyzed(context):
            viewing = contexts.chosen(context.scene)
            seen = sum(step_list.is_noticeable(step, viewing) for step in state.steps)
            feet = sum(step.foot not in HANDS for step in state.steps)
            text = f"{seen} of {counted(feet, 'step')} noticeable"
            if state.steps and not feet:
                text = "Hands have no threshold"
            layout.label(text=text, icon=NOTICEABLE_ICON if seen else "BLANK1")
        else:
            layout.label(text="Not analyzed yet", icon="BLANK1")
        layout.template_list("FOOTSLIP_UL_steps", "", state, "steps", state, "active_step", **rows)
        layout.prop(context.scene.footslip, "edit_footprints", toggle=True, icon="MOD_DYNAMICPAINT")


class FOOTSLIP_PT_contacts(ClosedPanel):
    bl_label = "Contacts"
    bl_parent_id = "FOOTSLIP_PT_slip"

    def draw(self, context: Context) -> None:
        layout, obj, now = self.layout, analyzed(context), context.scene.frame_current
        layout.enabled, step = bool(obj), obj and active_step(obj)
        layout.prop(context.scene.footslip, "edit_contacts", toggle=True, icon="GREASEPENCIL")
        row = layout.row(align=True)
        add = row.operator("footslip.set_contact", text="Add")
        add.start, add.end = now, now + NEW_CONTACT_FRAMES
        edit_row, remove_row = row.row(align=True), row.row(align=True)
        edit = edit_row.operator("footslip.set_contact", text="Edit")
        remove = remove_row.operator("footslip.remove_contact", text="Remove")
        edit_row.enabled = remove_row.enabled = bool(step)
        if step:
            edit.foot, edit.start, edit.end = step.foot, step.start, step.end
            edit.replace, edit.frame = True, step.start
            remove.foot, remove.frame = step.foot, step.start
        row = layout.row()
        row.enabled = bool(obj and user_contacts.contacts(obj) is not None)
        row.operator("footslip.reset_contacts", icon="LOOP_BACK")


class FOOTSLIP_PT_thresholds(ClosedPanel):
    bl_label = "What Viewers Notice"
    bl_parent_id = "FOOTSLIP_PT_slip"

    def draw(self, context: Context) -> None:
        layout, scene, viewing = self.layout, context.scene, contexts.chosen(context.scene)
        split = layout.split(factor=0.32)
        split.label(text="Viewed On")
        row = split.row(align=True)
        row.prop(scene.footslip, "viewing", text="")
        row.operator("footslip.load_context", text="", icon="FILEBROWSER")
        if viewing.measured:
            row.operator("footslip.remove_context", text="", icon="X")
        about = f"{viewing.source}. Per step, on straight walks."
        if viewing.measured:
            about = f"Measured: {viewing.name}\n{viewing.source}. Per step."
        paragraph(layout, context, about)
        limits = viewing.describe()
        if (obj := analyzed(context)) and (step := active_step(obj)) and step.direction != "none":
            limits = [*limits, f"This step: {step.direction} {step.slip_per_step_mm:.1f} mm"]
        paragraph(layout.box(), context, in_scene_units(scene, "\n".join(limits)))


class FOOTSLIP_PT_in_shot(ClosedPanel):
    bl_label = "In This Shot"
    bl_parent_id = "FOOTSLIP_PT_slip"

    def draw(self, context: Context) -> None:
        layout, obj, shown = self.layout, analyzed(context), context.scene.footslip
        if not obj or not (state := obj.footslip).camera:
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
