"""Analyze, inject and clean."""

from dataclasses import replace

from bpy.types import Context

from ..errors import FootslipError
from ..feet.cleanup import Cleaned, CleanSettings, clean
from ..feet.inject import Injected, InjectSettings, inject
from ..scene.rig import Rig
from . import preview
from .analysis import store_analysis
from .base import RigOperator, active_armature, read_rig
from .properties import with_settings


class FOOTSLIP_OT_analyze(RigOperator):
    """Find each step, measure its slip, and hold it against the published thresholds"""

    bl_idname = "footslip.analyze"
    bl_label = "Analyze"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        return store_analysis(rig.object, gait, rig.frames_of(gait))


class _Edit(RigOperator):
    def deliver(self, rig: Rig, result: Cleaned | Injected, suffix: str) -> str:
        if preview.is_showing(rig.object):
            preview.keep(rig.object)
        preview.reset_sliders(rig.scene)
        action = rig.write(result.clip, suffix)
        store_analysis(rig.object, result.gait, rig.frames_of(result.gait))
        return " ".join([f"{action.name}: {result.summary()}.", *result.notes])


@with_settings(InjectSettings)
class FOOTSLIP_OT_inject(_Edit):
    """Add a measured amount of slip, in a new action"""

    bl_idname = "footslip.inject"
    bl_label = "Inject Slip"

    def run(self, context: Context) -> str:
        preview.discard(active_armature(context))
        rig, gait = read_rig(context)
        result = inject(gait, InjectSettings.taken_from(self), rig.can_stretch(gait.legs))
        return self.deliver(rig, result, "slip")


@with_settings(CleanSettings)
class FOOTSLIP_OT_clean(_Edit):
    """Plant the feet wherever they touch the ground, in a new action"""

    bl_idname = "footslip.clean"
    bl_label = "Clean Foot Slip"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        settings = CleanSettings.taken_from(self)
        if not rig.can_stretch(gait.legs):
            if settings.method == "lengthen":
                raise FootslipError(
                    "lengthen needs leg bones that are not connected and have location keys"
                )
            settings = replace(settings, stretch=False)
        return self.deliver(rig, clean(gait, settings), "clean")


class FOOTSLIP_OT_discard_preview(RigOperator):
    """Reset the sliders, and go back to the action as it was"""

    bl_idname = "footslip.discard_preview"
    bl_label = "Reset"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> str:
        preview.discard(active_armature(context))
        preview.reset_sliders(context.scene)
        return "Preview discarded"


CLASSES = (FOOTSLIP_OT_analyze, FOOTSLIP_OT_inject, FOOTSLIP_OT_clean, FOOTSLIP_OT_discard_preview)
