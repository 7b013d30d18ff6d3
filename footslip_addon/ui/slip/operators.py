"""Analyze, inject, clean and compare."""

from dataclasses import replace

from bpy import props
from bpy.types import Context

from ...errors import FootslipError
from ...notes import with_notes
from ...scene.rig.clean import clean_rig, mesh_surface
from ...scene.rig.keyed import Rig
from ...slip.clean.settings import TUNING, CleanInputs, CleanSettings
from ...slip.clean.strength import ALL_FEET
from ...slip.contacts.gait import Gait
from ...slip.inject import InjectSettings, inject
from ..base import RigOperator, active_armature, read_rig, why_no_rig
from ..properties import with_settings
from ..widgets import fields
from . import before_after, preview, step_list, user_contacts


class FOOTSLIP_OT_analyze(RigOperator):
    """Find each step, measure its slip, and say whether a viewer would notice it"""

    bl_idname = "footslip.analyze"
    bl_label = "Analyze"

    def run(self, context: Context) -> str:
        return step_list.store_analysis(*read_rig(context))


@with_settings(InjectSettings)
class FOOTSLIP_OT_inject(RigOperator):
    """Add a measured amount of slip, in a new action"""

    bl_idname = "footslip.inject"
    bl_label = "Inject Slip"

    def run(self, context: Context) -> str:
        preview.discard(active_armature(context))
        rig, gait = read_rig(context)
        result = inject(gait, InjectSettings.from_attributes(self))
        written = rig.write(gait, result.clip, "slip")
        before_after.record_edit(written.action_copy, rig, gait)
        step_list.store_analysis(rig, result.gait.with_clip(written.clip))
        rig.object.footslip.outcome = ""
        self.warn(written.notes)
        summary = f"{written.action_copy.after.name}: {result.summary()}."
        return with_notes(summary, [*result.notes, *written.notes])


@with_settings(CleanSettings)
class FOOTSLIP_OT_clean(RigOperator):
    """Plant the feet wherever they touch the ground, in a new action"""

    bl_idname = "footslip.clean"
    bl_label = "Clean Foot Slip"

    ground_mesh: props.StringProperty(
        name="Ground Mesh",
        description="The name of a mesh to set the feet on. If empty, the panel's is used",
        options={"SKIP_SAVE"},
    )

    def draw(self, context: Context) -> None:
        fields(self.layout, self, "method", "strength", "ranges", "in_place")
        if self.method != "root":
            fields(self.layout, self, "ground")
            self.layout.prop_search(self, "ground_mesh", context.scene, "objects")
        for name in TUNING[self.method]:
            self.layout.prop(self, name)

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        settings, state = CleanSettings.from_attributes(self), rig.object.footslip
        result = clean_rig(rig, gait, settings, self._inputs(context, rig, gait))
        if written := result.written:
            before_after.record_edit(written.action_copy, rig, gait)
            self.warn(written.notes)
            summary = f"{written.action_copy.after.name}: {result.cleanup.summary()}."
            state.outcome = with_notes(summary, result.notes)
        else:
            state.outcome = " ".join(map(str, result.notes))
        step_list.store_analysis(rig, result.cleanup.gait)
        return str(state.outcome)

    def _inputs(self, context: Context, rig: Rig, gait: Gait) -> CleanInputs:
        obj, ground = rig.object, rig.object.footslip.ground_mesh
        if self.ground_mesh and not (ground := context.scene.objects.get(self.ground_mesh)):
            raise FootslipError(f"the scene has no object named {self.ground_mesh}")
        surface = mesh_surface(ground, context, rig, gait) if ground else None
        names = [leg.name for leg in gait.legs]
        feet = [foot for foot in user_contacts.foot_strengths(obj) if foot.foot in names]
        feet = [replace(foot, strength=foot.strength * self.strength) for foot in feet]
        frames, marked = rig.frames_of(gait), user_contacts.ranges(obj)
        # The clip may have been trimmed since a range was marked.
        ranges = [r for r in marked if r.last >= frames[0] and r.first <= frames[-1]]
        if odd := [r.foot for r in ranges if r.foot.strip().lower() not in (*names, ALL_FEET, "")]:
            raise FootslipError(f"a range under Clean > Strength names an unknown foot: {odd[0]}")
        return CleanInputs(frames, feet + ranges, surface)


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
