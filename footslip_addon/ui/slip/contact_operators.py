"""Edit an action's contacts, and mark the ranges in which a slide is meant."""

from typing import Any

from bpy import props
from bpy.types import Context, Event

from ...errors import FootslipError
from ...slip.clean.strength import ALL_FEET, Range
from ..base import RigOperator, active_armature, read_rig
from ..properties import HIDDEN, declare
from . import step_list, user_contacts
from .user_contacts import Contact

_FRESH = {"SKIP_SAVE"}


def foot_names(_: Any, context: Context, _text: str) -> list[str]:
    obj = active_armature(context)
    return [foot.name for foot in obj.footslip.feet] if obj else []


def _foot(default: str) -> Any:
    about = "The leg's name, as the step list gives it"
    return props.StringProperty(
        name="Foot", description=about, default=default, search=foot_names, options=_FRESH
    )


def _frame(name: str, about: str) -> Any:
    return props.IntProperty(name=name, description=about, options=_FRESH)


_SPAN = {"start": _frame("Start", "The first frame"), "end": _frame("End", "The last frame")}


class _ContactOperator(RigOperator):
    bl_options = {"UNDO"}  # a redo panel would cover the bars in the Timeline

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        """`others` are the contacts without this foot's one at `frame`."""
        raise NotImplementedError

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        names, frames = [leg.name for leg in gait.legs], rig.frames_of(gait)
        if (foot := self.foot.strip().lower()) not in names:
            raise FootslipError(f"there is no foot named {self.foot}; use {', '.join(names)}")
        self.span = frames[0], frames[-1]
        contacts = [(names[s.foot], frames[s.start], frames[s.off - 1]) for s in gait.stances]
        others = [c for c in contacts if c[0] != foot or not c[1] - 0.6 < self.frame < c[2] + 0.6]
        user_contacts.set_contacts(rig.object, edited := self.edited(foot, contacts, others))
        return step_list.store_analysis(rig, rig.gait(gait.legs, edited))


class FOOTSLIP_OT_set_contact(_ContactOperator):
    """Say that a foot is on the ground over these frames"""

    bl_idname = "footslip.set_contact"
    bl_label = "Set Contact"

    def invoke(self, context: Context, _: Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        if not max(self.start, self.span[0]) < min(self.end, self.span[1]):
            first, last = self.span
            raise FootslipError(f"a contact needs two frames or more within {first:g} to {last:g}")
        return [*(others if self.replace else contacts), (foot, self.start, self.end)]


declare(
    FOOTSLIP_OT_set_contact,
    foot=_foot("left"),
    **_SPAN,
    replace=props.BoolProperty(options=HIDDEN),  # the contact at `frame`
    frame=props.IntProperty(options=HIDDEN),
)


class FOOTSLIP_OT_remove_contact(_ContactOperator):
    """Say that a step is no contact, so that it is neither measured nor held"""

    bl_idname = "footslip.remove_contact"
    bl_label = "Remove Contact"

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        if len(others) == len(contacts):
            raise FootslipError(f"the {foot} foot is not down on frame {self.frame}")
        return others


declare(FOOTSLIP_OT_remove_contact, foot=_foot("left"), frame=_frame("Frame", "Any frame of it"))


class FOOTSLIP_OT_reset_contacts(RigOperator):
    """Forget the edits to this action's contacts, and find them again"""

    bl_idname = "footslip.reset_contacts"
    bl_label = "Reset Contacts"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        user_contacts.set_contacts(rig.object, None)
        return step_list.store_analysis(rig, rig.gait(gait.legs))


class FOOTSLIP_OT_add_range(RigOperator):
    """Give some frames a strength of their own. At 0, a deliberate slide survives the cleanup"""

    bl_idname = "footslip.add_range"
    bl_label = "Keep Slide"

    def run(self, context: Context) -> str:
        if self.end < self.start:
            raise FootslipError("the range ends before it starts")
        known = [*foot_names(self, context, ""), ALL_FEET]
        if len(known) > 1 and self.foot.strip().lower() not in known:
            raise FootslipError(f"there is no foot named {self.foot}; use {', '.join(known)}")
        added = Range(self.foot, self.strength, self.start, self.end)
        user_contacts.add_range(active_armature(context), added)
        return f"Strength {self.strength:g} for {self.foot} on frames {self.start} to {self.end}"


declare(
    FOOTSLIP_OT_add_range,
    foot=_foot(ALL_FEET),
    **_SPAN,
    strength=props.FloatProperty(
        name="Strength", description="How much slide is taken out", min=0, max=1, options=_FRESH
    ),
)


class FOOTSLIP_OT_remove_range(RigOperator):
    """Clean these frames like the rest"""

    bl_idname = "footslip.remove_range"
    bl_label = "Remove Range"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> str:
        guide = user_contacts.find(active_armature(context))
        if not guide or self.index >= len(guide.ranges):
            raise FootslipError(f"there is no range {self.index}")
        guide.ranges.remove(self.index)
        return "Range removed"


declare(FOOTSLIP_OT_remove_range, index=props.IntProperty(min=0, options=HIDDEN))

CLASSES = (
    FOOTSLIP_OT_set_contact,
    FOOTSLIP_OT_remove_contact,
    FOOTSLIP_OT_reset_contacts,
    FOOTSLIP_OT_add_range,
    FOOTSLIP_OT_remove_range,
)
