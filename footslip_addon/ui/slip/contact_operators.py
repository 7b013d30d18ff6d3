"""Edit an action's contacts, and mark the ranges in which a slide is meant."""

from typing import Any

from bpy import props
from bpy.types import Context, Event

from ...errors import FootslipError
from ...slip.clean.strength import ALL_FEET
from ..base import RigOperator, active_armature, read_rig
from ..properties import HIDDEN
from . import step_list, user_contacts
from .user_contacts import Contact

_SKIP_SAVE = {"SKIP_SAVE"}


def foot_names(_: Any, context: Context, _text: str) -> list[str]:
    obj = active_armature(context)
    return [foot.name for foot in obj.footslip.feet] if obj else []


def _known_foot(typed: str, names: list[str]) -> str:
    if (foot := typed.strip().lower()) not in names:
        raise FootslipError(f"there is no foot named {typed}; use {', '.join(names)}")
    return foot


def _foot(default: str) -> Any:
    about = "The foot's name, such as left or right"
    return props.StringProperty(
        name="Foot", description=about, default=default, search=foot_names, options=_SKIP_SAVE
    )


def _frame(name: str, about: str) -> Any:
    return props.IntProperty(name=name, description=about, options=_SKIP_SAVE)


class _ContactOperator(RigOperator):
    bl_options = {"UNDO"}  # a redo panel would cover the bars in the Timeline

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        """`others` are the contacts without this foot's one at `frame`."""
        raise NotImplementedError

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        names, frames = [leg.name for leg in gait.legs], rig.frames_of(gait)
        foot, self.span = _known_foot(self.foot, names), (frames[0], frames[-1])
        contacts = [(names[s.foot], frames[s.start], frames[s.off - 1]) for s in gait.stances]
        others = [c for c in contacts if c[0] != foot or not c[1] - 0.6 < self.frame < c[2] + 0.6]
        user_contacts.set_contacts(rig.object, edited := self.edited(foot, contacts, others))
        return step_list.store_analysis(rig, rig.gait(gait.legs, edited))


class FOOTSLIP_OT_set_contact(_ContactOperator):
    """Mark a foot as being on the ground over these frames"""

    bl_idname = "footslip.set_contact"
    bl_label = "Set Contact"

    foot: _foot("left")
    start: _frame("Start", "The first frame")
    end: _frame("End", "The last frame")
    replace: props.BoolProperty(options=HIDDEN)  # the contact at `frame`
    frame: props.IntProperty(options=HIDDEN)

    def invoke(self, context: Context, _: Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        if not max(self.start, self.span[0]) < min(self.end, self.span[1]):
            first, last = self.span
            raise FootslipError(f"a contact needs two frames or more within {first:g} to {last:g}")
        return [*(others if self.replace else contacts), (foot, self.start, self.end)]


class FOOTSLIP_OT_remove_contact(_ContactOperator):
    """Remove this contact, so that its slip is neither measured nor cleaned"""

    bl_idname = "footslip.remove_contact"
    bl_label = "Remove Contact"

    foot: _foot("left")
    frame: _frame("Frame", "Any frame of the contact")

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        if len(others) == len(contacts):
            raise FootslipError(f"the {foot} foot is not down on frame {self.frame}")
        return others


class FOOTSLIP_OT_reset_contacts(RigOperator):
    """Discard your edits to this action's contacts, and detect them again"""

    bl_idname = "footslip.reset_contacts"
    bl_label = "Reset Contacts"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        user_contacts.set_contacts(rig.object, None)
        return step_list.store_analysis(rig, rig.gait(gait.legs))


class FOOTSLIP_OT_add_range(RigOperator):
    """Give these frames their own Clean strength. At 0, Clean keeps a deliberate slide"""

    bl_idname = "footslip.add_range"
    bl_label = "Keep Slide"

    foot: _foot(ALL_FEET)
    start: _frame("Start", "The first frame")
    end: _frame("End", "The last frame")
    strength: props.FloatProperty(
        name="Strength", description="Share of slide to remove", min=0, max=1, options=_SKIP_SAVE
    )

    def run(self, context: Context) -> str:
        if self.end < self.start:
            raise FootslipError("the range ends before it starts")
        if names := foot_names(self, context, ""):
            _known_foot(self.foot, [*names, ALL_FEET])
        row = user_contacts.record_of(active_armature(context), create=True).ranges.add()
        row.foot, row.strength, row.start, row.end = self.foot, self.strength, self.start, self.end
        return f"Strength {self.strength:g} for {self.foot} on frames {self.start} to {self.end}"


class FOOTSLIP_OT_remove_range(RigOperator):
    """Remove this range, so that its frames are cleaned like the rest"""

    bl_idname = "footslip.remove_range"
    bl_label = "Remove Range"
    bl_options = {"UNDO", "INTERNAL"}

    index: props.IntProperty(min=0, options=HIDDEN)

    def run(self, context: Context) -> str:
        record = user_contacts.record_of(active_armature(context))
        if not record or self.index >= len(record.ranges):
            raise FootslipError(f"there is no range {self.index}")
        record.ranges.remove(self.index)
        return "Range removed"
