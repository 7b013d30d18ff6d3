"""Analyze, inject, clean and compare."""

from dataclasses import replace

from bpy import props
from bpy.types import Context

from ...errors import FootslipError
from ...scene.rig.ground_mesh import level_floor, mesh_surface
from ...scene.rig.keyed import Rig
from ...slip.clean.cleanup import clean
from ...slip.clean.settings import TUNING, CleanInputs, CleanSettings
from ...slip.clean.strength import ALL_FEET
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Legs
from ...slip.inject import InjectSettings, inject
from ..base import RigOperator, active_armature, read_rig, why_no_rig
from ..properties import declare, with_settings
from ..widgets import fields
from . import compare, preview, step_list, user_contacts
from .activate_action import activate_action

BARELY_BETTER = 0.9  # of the slip before


class FOOTSLIP_OT_analyze(RigOperator):
    """Find each step, measure its slip, and hold it against the thresholds"""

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
        activate_action(written.take, rig, gait)
        step_list.store_analysis(rig, result.gait.with_clip(written.clip))
        rig.object.footslip.outcome = ""
        self.warn(written.notes)
        notes = (*map(str, result.notes), *written.notes)
        return " ".join([f"{written.take.after.name}: {result.summary()}.", *notes])


@with_settings(CleanSettings)
class FOOTSLIP_OT_clean(RigOperator):
    """Plant the feet wherever they touch the ground, in a new action"""

    bl_idname = "footslip.clean"
    bl_label = "Clean Foot Slip"

    def draw(self, context: Context) -> None:
        fields(self.layout, self, "method", "strength", "ranges", "in_place")
        if self.method != "root":
            fields(self.layout, self, "ground")
            self.layout.prop_search(self, "ground_mesh", context.scene, "objects")
        for name in TUNING[self.method]:
            self.layout.prop(self, name)

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        if rig.timing.blocked:
            raise FootslipError("the keys are held poses, as in blocking; interpolate them first")
        state, (settings, notes) = rig.object.footslip, self._settings(rig, gait.legs)
        result = clean(gait, settings, self._guides(context, rig, gait))
        if result.skipped:
            step_list.store_analysis(rig, gait)
            state.outcome = " ".join(map(str, result.notes))
            return str(state.outcome)
        written = rig.write(gait, result.clip, "clean", result.travel)
        if written.clip is not result.clip:
            result = result.measured_on(gait.redetected(written.clip))
        if written.notes and result.after_mm > BARELY_BETTER * result.before_mm:
            written.take.abandon()
            figures = f"{result.before_mm:.1f} mm to {result.after_mm:.1f} mm"
            raise FootslipError(
                f"the rig defeats the fix, which only took the slip from {figures}, "
                f"so nothing was changed. {written.notes[0]}"
            )
        activate_action(written.take, rig, gait)
        step_list.store_analysis(rig, result.gait)
        self.warn(written.notes)
        notes += (*map(str, result.notes), *written.notes)
        if rig.timing.baked:
            first, last = rig.frames[[0, -1]]
            notes += (
                f"What was changed is keyed on frames {first:g} to {last:g}, and stops there.",
            )
        state.outcome = " ".join([f"{written.take.after.name}: {result.summary()}.", *notes])
        return str(state.outcome)

    def _settings(self, rig: Rig, legs: Legs) -> tuple[CleanSettings, tuple[str, ...]]:
        settings = CleanSettings.from_attributes(self)
        if rig.can_stretch(legs):
            return settings, ()
        needs = "leg bones that are not connected, have location keys, and only their action moves"
        if settings.method == "lengthen":
            raise FootslipError(f"lengthen needs {needs}")
        notes = (f"No stretch was used, since that needs {needs}.",) * bool(settings.max_stretch)
        return replace(settings, stretch=False, max_stretch=0.0), notes

    def _guides(self, context: Context, rig: Rig, gait: Gait) -> CleanInputs:
        obj, ground = rig.object, rig.object.footslip.ground_mesh
        if self.ground_mesh and not (ground := context.scene.objects.get(self.ground_mesh)):
            raise FootslipError(f"the scene has no object named {self.ground_mesh}")
        surface = level_floor(rig, gait) if self.ground == "flat" else None
        if ground:
            surface = mesh_surface(ground, context.evaluated_depsgraph_get(), rig, gait)
        names = [leg.name for leg in gait.legs]
        feet = [foot for foot in user_contacts.foot_strengths(obj) if foot.foot in names]
        feet = [replace(foot, strength=foot.strength * self.strength) for foot in feet]
        frames = rig.frames_of(gait)
        # The clip may have been trimmed since a range was marked.
        ranges = [
            r for r in user_contacts.ranges(obj) if r.last >= frames[0] and r.first <= frames[-1]
        ]
        if odd := [r.foot for r in ranges if r.foot.strip().lower() not in (*names, ALL_FEET, "")]:
            raise FootslipError(f"a range under Clean > Strength is for no known foot: {odd[0]}")
        return CleanInputs(frames, feet + ranges, surface)


declare(
    FOOTSLIP_OT_clean,
    ground_mesh=props.StringProperty(
        name="Ground Mesh",
        description="The name of a mesh to set the feet on. Empty takes the one in the panel",
        options={"SKIP_SAVE"},
    ),
)


class FOOTSLIP_OT_compare(RigOperator):
    """Switch between the last edit and the action that it was made from"""

    bl_idname = "footslip.compare"
    bl_label = "Before and After"
    bl_options = {"UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        unedited = "Neither side of this armature's last edit is playing"
        return why_no_rig(context) or (
            None if compare.showing(active_armature(context)) else unedited
        )

    def run(self, context: Context) -> str:
        if not compare.switch(obj := active_armature(context)):
            step_list.store_analysis(*read_rig(context))
        return f"Showing {compare.showing(obj)}"


class FOOTSLIP_OT_discard_preview(RigOperator):
    """Reset the sliders, and go back to the action as it was"""

    bl_idname = "footslip.discard_preview"
    bl_label = "Reset"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> str:
        preview.discard(active_armature(context))
        preview.reset_sliders(context.scene)
        return "Preview discarded"


CLASSES = (
    FOOTSLIP_OT_analyze,
    FOOTSLIP_OT_inject,
    FOOTSLIP_OT_clean,
    FOOTSLIP_OT_compare,
    FOOTSLIP_OT_discard_preview,
)
