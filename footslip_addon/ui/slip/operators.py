"""Analyze, inject, clean and compare, and edit the contacts and ranges that those go by."""

from typing import Any

from bpy import props
from bpy.types import Context, Event

from ...errors import FootslipError
from ...notes import with_notes
from ...scene.rig.clean import clean_rig
from ...scene.rig.floor import floor_height
from ...scene.rig.ground_mesh import usable_surface
from ...scene.rig.keyed import Rig
from ...slip.clean.settings import CleanSettings
from ...slip.clean.strength import ALL_FEET
from ...slip.contacts.arms import HANDS, hands_of
from ...slip.contacts.floor_work import find_floor_work
from ...slip.contacts.gait import Gait
from ...slip.inject import InjectSettings, inject
from ...slip.measure.doubts import after_doubts
from ...slip.measure.ground_speed import measure
from ..base import RigOperator, active_armature, read_rig, why_no_rig
from ..properties import HIDDEN, as_typed, with_settings
from ..widgets import fields
from . import before_after, cleaning, limits, preview, reading_cache, step_list, user_contacts
from .user_contacts import Contact

_SKIP_SAVE = {"SKIP_SAVE"}


class FOOTSLIP_OT_analyze(RigOperator):
    """Find each step, measure its slip, and say whether a viewer would notice it"""

    bl_idname = "footslip.analyze"
    bl_label = "Analyze"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        message = step_list.store_analysis(rig, gait)
        self.is_warning = bool(rig.object.footslip.doubts)
        if not preview.is_showing(rig.object):
            reading_cache.keep(context, reading_cache.reading_of(rig, gait))
        return message


class FOOTSLIP_OT_go_to_doubt(RigOperator):
    """Go to the first frame that is in doubt"""

    bl_idname = "footslip.go_to_doubt"
    bl_label = "Go to Doubt"
    bl_options = {"UNDO", "INTERNAL"}

    index: props.IntProperty(min=0, options=HIDDEN)

    def run(self, context: Context) -> str:
        obj = active_armature(context)
        assert obj
        if self.index >= len(obj.footslip.doubts):
            raise FootslipError(f"there is no doubt {self.index}")
        context.scene.frame_current = obj.footslip.doubts[self.index].spans[0].start
        return f"Frame {context.scene.frame_current}"


@with_settings(InjectSettings)
class FOOTSLIP_OT_inject(RigOperator):
    """Add a measured amount of slip, in a new action"""

    bl_idname = "footslip.inject"
    bl_label = "Inject Slip"
    uses_scene_units = False

    def run(self, context: Context) -> str:
        preview.discard(active_armature(context))
        rig, gait = read_rig(context)
        result = inject(gait, InjectSettings.from_attributes(self))
        written = rig.write(gait, result.clip, "slip", keying="dense")
        before_after.record_edit(written.action_copy, rig, gait)
        step_list.store_analysis(rig, result.gait.with_clip(written.clip))
        rig.object.footslip.outcome = ""
        self.warn(written.notes)
        summary = f"{written.action_copy.after.name}: {result.summary()}."
        return with_notes(summary, [*result.notes, *written.notes, *written.remarks])


def as_layer_property(**details: Any) -> Any:
    about = "Put the fix in an additive layer over the action, with an influence slider"
    return props.BoolProperty(name="As NLA Layer", description=about, **details)


@with_settings(CleanSettings)
class FOOTSLIP_OT_clean(RigOperator):
    """Plant the feet wherever they touch the ground, in a new action"""

    bl_idname = "footslip.clean"
    bl_label = "Clean Foot Slip"

    ground_mesh: props.StringProperty(
        name="Ground Mesh",
        description="The name of a mesh to set the feet on, from now on. If empty, the panel's",
        options={"SKIP_SAVE"},
    )
    as_layer: as_layer_property(options=_SKIP_SAVE)
    max_slide_length: limits.as_length("max_slide")
    max_hips_length: limits.as_length("max_hips")

    def draw(self, context: Context) -> None:
        fields(self.layout, self, "method", "strength", "ranges", "in_place", "as_layer")
        if self.method != "root":
            column = fields(self.layout, self, "ground")
            column.prop_search(self, "ground_mesh", context.scene, "objects")
        limits.draw(fields(self.layout, self), self, self)

    def run(self, context: Context) -> str:
        if not self.as_layer:
            return self._clean(context)
        with cleaning.without_last_layer(active_armature(context)):
            return self._clean(context)

    def _clean(self, context: Context) -> str:
        rig, gait = read_rig(context, context.scene.objects.get(self.ground_mesh))
        settings, state = as_typed(CleanSettings, self), rig.object.footslip
        ground = cleaning.ground_of(context, rig.object, self.ground_mesh)
        inputs = cleaning.clean_inputs(context, rig, gait, self.strength, ground)
        result = clean_rig(rig, gait, settings, inputs, self.as_layer)
        if self.ground_mesh:  # so that the result is judged against it from now on
            state.ground_mesh = ground
        if written := result.written:
            cleaning.record_clean(written.action_copy, rig, gait)
            self.warn(written.notes)
        step_list.store_analysis(rig, result.cleanup.gait, result.cleanup.doubts)
        doubts = step_list.source_doubts(rig, gait)
        state.outcome = after_doubts(doubts, result.summary())
        self.is_warning = result.needs_attention or bool(doubts)
        return str(state.outcome)


class FOOTSLIP_OT_compare(RigOperator):
    """Switch between the last edit and the action that it was made from"""

    bl_idname = "footslip.compare"
    bl_label = "Before and After"
    bl_options = {"UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        if reason := why_no_rig(context):
            return reason
        showing = before_after.side_showing(active_armature(context))
        return None if showing else "Clean, inject or edit this armature's action first"

    def run(self, context: Context) -> str:
        if not before_after.switch(obj := active_armature(context)):
            step_list.store_analysis(*read_rig(context))
        return f"Showing {before_after.side_showing(obj)}"


class FOOTSLIP_OT_discard_preview(RigOperator):
    """Reset the sliders, and go back to the action as it was"""

    bl_idname = "footslip.discard_preview"
    bl_label = "Reset"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> str:
        preview.discard(active_armature(context))
        preview.reset_sliders(context.scene)
        return "Preview discarded"


def foot_names(_: Any, context: Context, _text: str) -> list[str]:
    obj = active_armature(context)
    return [foot.name for foot in obj.footslip.feet] if obj else []


def known_foot(typed: str, names: list[str]) -> str:
    if (foot := typed.strip().lower()) not in names:
        raise FootslipError(f"there is no foot named {typed}; use {', '.join(names)}")
    return foot


def foot_property(default: str) -> Any:
    about = "The foot's name, such as left or right"
    return props.StringProperty(
        name="Foot", description=about, default=default, search=foot_names, options=_SKIP_SAVE
    )


def frame_property(name: str, about: str) -> Any:
    return props.IntProperty(name=name, description=about, options=_SKIP_SAVE)


def _hand_contacts(context: Context, rig: Rig, gait: Gait) -> list[Contact]:
    """With one that has no frames, so that removing the last does not bring them all back."""
    mesh = usable_surface(rig.object.footslip.ground_mesh, context, rig, gait)
    hands, frames = find_floor_work(gait, floor_height(rig, gait), mesh).hands, rig.frames_of(gait)
    stances = hands.stances if hands else []
    empty = HANDS[0], frames[0] - 10, frames[0] - 20
    return [empty, *((HANDS[s.foot], frames[s.start], frames[s.stop - 1]) for s in stances)]


class _ContactOperator(RigOperator):
    bl_options = {"UNDO"}  # a redo panel would cover the bars in the Timeline

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        """`others` are the contacts without this foot's one at `frame`."""
        raise NotImplementedError

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        names, frames = [leg.name for leg in gait.legs], rig.frames_of(gait)
        known = [*names, *(hand.leg.name for hand in hands_of(gait))]
        foot, self.span = known_foot(self.foot, known), (frames[0], frames[-1])
        listed = measure(gait).gait
        contacts = [(names[s.foot], frames[s.start], frames[s.off - 1]) for s in listed.stances]
        contacts += _hand_contacts(context, rig, listed) if foot in HANDS or gait.hand_spans else []
        others = [c for c in contacts if c[0] != foot or not c[1] - 0.6 < self.frame < c[2] + 0.6]
        user_contacts.set_contacts(rig.object, edited := self.edited(foot, contacts, others))
        return step_list.store_analysis(rig, rig.gait(gait.legs, edited))


class FOOTSLIP_OT_set_contact(_ContactOperator):
    """Mark a foot as being on the ground over these frames"""

    bl_idname = "footslip.set_contact"
    bl_label = "Set Contact"

    foot: foot_property("left")
    start: frame_property("Start", "The first frame")
    end: frame_property("End", "The last frame")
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

    foot: foot_property("left")
    frame: frame_property("Frame", "Any frame of the contact")

    def edited(self, foot: str, contacts: list[Contact], others: list[Contact]) -> list[Contact]:
        if len(others) == len(contacts):
            part = foot if foot in HANDS else f"{foot} foot"
            raise FootslipError(f"the {part} is not down on frame {self.frame}")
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

    foot: foot_property(ALL_FEET)
    start: frame_property("Start", "The first frame")
    end: frame_property("End", "The last frame")
    strength: props.FloatProperty(
        name="Strength", description="Share of slide to remove", min=0, max=1, options=_SKIP_SAVE
    )

    def run(self, context: Context) -> str:
        if self.end < self.start:
            raise FootslipError("the range ends before it starts")
        if names := foot_names(self, context, ""):
            known_foot(self.foot, [*names, ALL_FEET])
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
