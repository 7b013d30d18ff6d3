"""The panels that list the steps and say who would see them."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ...slip.measure.thresholds import ViewingContext
from ..base import active_armature, why_no_rig
from ..widgets import Tab, paragraph
from . import contexts, step_list, user_contacts

FINEST = 1 / 60  # degrees that an eye resolves
NEW_CONTACT = 10  # frames


def analyzed(context: Context) -> Object | None:
    obj = active_armature(context)
    return obj if obj and not why_no_rig(context) and step_list.is_current(obj) else None


def chosen_step(obj: Object) -> Any:
    state = obj.footslip
    return state.steps[state.active_step] if 0 <= state.active_step < len(state.steps) else None


def shows_in_shot(step: Any, viewing: ViewingContext) -> bool:
    large = step.in_frame and step.pixels >= 1 and step.visual_angle >= FINEST
    return bool(large and step_list.is_noticeable(step, viewing))


def _amount(value: float, unit: str) -> str:
    return f"{value:.{int(value < 99.95)}f} {unit}"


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
        """Worst first."""
        if self.use_filter_sort_alpha:
            return [], []
        return [], worst_first(state.steps)


def worst_first(steps: Any) -> list[int]:
    """Each step's place in the list."""
    order = sorted(range(len(steps)), key=[-step.slip_per_step_mm for step in steps].__getitem__)
    return sorted(range(len(order)), key=order.__getitem__)


class FOOTSLIP_PT_slip(Tab):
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
        paragraph(layout, context, state.summary)
        layout.label(text="Foot and frame, slip per step:")
        layout.template_list("FOOTSLIP_UL_steps", "", state, "steps", state, "active_step", rows=4)
        viewing = contexts.chosen(context.scene)
        _chooser(layout, shown, viewing)
        seen = sum(step_list.is_noticeable(step, viewing) for step in state.steps)
        layout.label(text=f"{seen} of {len(state.steps)} steps noticeable", icon="HIDE_OFF")
        if step_list.lacks_lengths(obj, viewing):
            paragraph(
                layout.box(), context, "Analyze again: this context needs the steps' lengths."
            )


def _chooser(layout: UILayout, shown: Any, viewing: ViewingContext) -> None:
    column = layout.column(align=True)
    column.label(text="Viewed On")
    row = column.row(align=True)
    row.prop(shown, "viewing", text="")
    row.operator("footslip.load_context", text="", icon="FILEBROWSER")
    if viewing.measured:
        row.operator("footslip.remove_context", text="", icon="X")


class _UnderSlip(Tab):
    bl_parent_id = "FOOTSLIP_PT_slip"
    bl_options = {"DEFAULT_CLOSED"}


class _OfSteps(_UnderSlip):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(analyzed(context))


class FOOTSLIP_PT_in_shot(_OfSteps):
    bl_label = "In This Shot"

    def draw(self, context: Context) -> None:
        layout, obj, shown = self.layout, analyzed(context), context.scene.footslip
        assert obj
        state = obj.footslip
        if not state.camera:
            paragraph(
                layout,
                context,
                "Give the scene a camera that is neither panoramic nor disabled, and Analyze.",
            )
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
        caveat = f"This is geometry on top of thresholds that were measured for {basis}."
        paragraph(layout.box(), context, caveat)


class FOOTSLIP_PT_contacts(_OfSteps):
    bl_label = "Contacts"

    def draw(self, context: Context) -> None:
        layout, obj, now = self.layout, analyzed(context), context.scene.frame_current
        assert obj
        layout.prop(context.scene.footslip, "edit_contacts", toggle=True, icon="GREASEPENCIL")
        row = layout.row(align=True)
        add = row.operator("footslip.set_contact", text="Add")
        add.start, add.end = now, now + NEW_CONTACT
        if step := chosen_step(obj):
            edit = row.operator("footslip.set_contact", text="Edit")
            edit.foot, edit.start, edit.end = step.foot, step.start, step.end
            edit.replace, edit.frame = True, step.start
            remove = row.operator("footslip.remove_contact", text="Remove")
            remove.foot, remove.frame = step.foot, step.start
        if user_contacts.contacts(obj) is not None:
            layout.operator("footslip.reset_contacts", icon="LOOP_BACK")


class FOOTSLIP_PT_thresholds(_UnderSlip):
    bl_label = "Thresholds"

    def draw(self, context: Context) -> None:
        viewing = contexts.chosen(context.scene)
        about = f"{viewing.source}. Per step, on straight walks."
        if viewing.measured:
            about = f"Measured: {viewing.name}\n{viewing.source}. Per step."
        paragraph(self.layout, context, about)
        paragraph(self.layout.box(), context, "\n".join(viewing.describe()))


CLASSES = (
    FOOTSLIP_UL_steps,
    FOOTSLIP_PT_slip,
    FOOTSLIP_PT_in_shot,
    FOOTSLIP_PT_contacts,
    FOOTSLIP_PT_thresholds,
)
