"""Clean one step or a range of frames, and move a step."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy import props
from bpy.types import Context, Object

from ....errors import FootslipError
from ....scene.rig.floor import floor_height
from ....scene.rig.ground_mesh import usable_surface
from ....scene.rig.keyed import Rig
from ....scene.rig.local import fixes
from ....scene.rig.local.fixes import LocalFix
from ....slip.clean.settings import CleanInputs, CleanSettings
from ....slip.contacts.arms import hands_of
from ....slip.contacts.gait import Gait
from ....slip.local.region import Region
from ...base import RigOperator, read_rig
from ...properties import as_typed
from .. import cleaning, step_list
from ..operators import foot_property, frame_property, known_foot

_SKIP_SAVE = {"SKIP_SAVE"}


def select_step(obj: Object, foot: str, frame: float) -> None:
    """Make the foot's nearest step the active one, and stay on the current frame."""
    state = obj.footslip
    own = {
        index: max(step.start - frame, frame - step.end)
        for index, step in enumerate(state.steps)
        if step.foot == foot
    }
    if own:
        analyzed, state.analyzed = state.analyzed, ""
        state.active_step, state.analyzed = min(own, key=own.__getitem__), analyzed


def _strength() -> Any:
    about, limits = "How much of the slide is taken out", {"min": 0, "max": 1, "default": 1}
    return props.FloatProperty(
        name="Strength", description=about, subtype="FACTOR", options=_SKIP_SAVE, **limits
    )


def _ground(context: Context, rig: Rig, gait: Gait) -> CleanInputs:
    surface = usable_surface(rig.object.footslip.ground_mesh, context, rig, gait)
    return CleanInputs(surface=surface, floor=floor_height(rig, gait))


class _LocalOperator(RigOperator):
    def finish(self, rig: Rig, gait: Gait, fix: LocalFix) -> str:
        if fix.written:
            cleaning.record_clean(fix.written.action_copy, rig, gait, adjusted=True)
        step_list.store_analysis(rig, gait.redetected(fix.written.clip) if fix.written else gait)
        self.is_warning = not fix.written or bool(fix.written.notes)
        rig.object.footslip.outcome = fix.summary()
        return fix.summary()

    def clean(self, context: Context, rig: Rig, region: Region) -> str:
        """With the panel's budgets, and the strengths that are set for feet and frames."""
        settings = replace(
            as_typed(CleanSettings, context.scene.footslip.clean), strength=self.strength, ranges=""
        )
        inputs = cleaning.clean_inputs(context, rig, region.gait, self.strength, None)
        return self.finish(rig, region.gait, fixes.clean_locally(rig, region, settings, inputs))


class _OneStep:
    foot: foot_property("")
    frame: frame_property("Frame", "Any frame of the step")

    def step(self: Any, context: Context, rig: Rig, gait: Gait) -> Region:
        """Without a foot, the step that is selected in the list."""
        state = rig.object.footslip
        if not self.foot:
            if not step_list.is_current(rig.object) or state.active_step >= len(state.steps):
                raise FootslipError("no step is selected; press Analyze, and click one")
            step = state.steps[state.active_step]
            self.foot, self.frame = step.foot, (step.start + step.end) // 2
        limbs = [each.leg.name for each in (*gait.feet, *hands_of(gait))]
        self.foot = known_foot(self.foot, limbs)
        return fixes.step_at(rig, gait, _ground(context, rig, gait), self.foot, self.frame)


class FOOTSLIP_OT_clean_step(_OneStep, _LocalOperator):
    """Plant the selected step. Only it and the swings beside it change"""

    bl_idname = "footslip.clean_step"
    bl_label = "Clean This Step"

    strength: _strength()

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        message = self.clean(context, rig, self.step(context, rig, gait))
        select_step(rig.object, self.foot, self.frame)
        return message


class FOOTSLIP_OT_clean_range(_LocalOperator):
    """Plant the feet and hands within the preview range. No frame outside it changes"""

    bl_idname = "footslip.clean_range"
    bl_label = "Clean Range"

    start: frame_property("Start", "The first frame that may change")
    end: frame_property("End", "The last frame that may change")
    strength: _strength()

    def run(self, context: Context) -> str:
        scene, given = context.scene, self.properties.is_property_set
        if not (scene.use_preview_range or (given("start") and given("end"))):
            raise FootslipError("there is no preview range; press P in the Timeline, and drag")
        self.start = self.start if given("start") else scene.frame_preview_start
        self.end = self.end if given("end") else scene.frame_preview_end
        rig, gait = read_rig(context)
        region = fixes.frame_range(rig, gait, _ground(context, rig, gait), self.start, self.end)
        return self.clean(context, rig, region)


class FOOTSLIP_OT_move_step(_OneStep, _LocalOperator):
    """Move or turn a step. The limb and the hips follow, and the other steps stay"""

    bl_idname = "footslip.move_step"
    bl_label = "Move Step"

    offset: props.FloatVectorProperty(
        name="Offset",
        description="How far the footprint moves, along the world's axes",
        subtype="TRANSLATION",
        options=_SKIP_SAVE,
    )
    angle: props.FloatProperty(
        name="Angle",
        description="How far it turns about its middle, anticlockwise from above",
        subtype="ANGLE",
        min=-np.pi / 2,
        max=np.pi / 2,
        options=_SKIP_SAVE,
    )

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        region, offset = self.step(context, rig, gait), np.array(self.offset)
        if not (offset.any() or self.angle):
            return "The step stays where it is"
        message = self.finish(rig, gait, fixes.move_rig_step(rig, region, offset, self.angle))
        select_step(rig.object, self.foot, self.frame)
        return message
