"""Put a gait's steps where the panel can list them."""

from bpy.types import Object

from ..feet.gait import Gait
from ..feet.report import ON_THE_SPOT, analyze
from ..motion.rotations import Array
from .properties import stamp


def store_analysis(obj: Object, gait: Gait, frames: Array) -> str:
    """List the gait's steps in the panel. `frames` are the scene frames of its rows."""
    state, report = obj.footslip, analyze(gait)
    stamp(state)
    state.analyzed = obj.animation_data.action.name
    state.summary = report.summary() + f". {ON_THE_SPOT}" * report.on_the_spot
    if not 0.1 < gait.leg_length < 3:
        state.summary += f". The legs are {gait.leg_length:.3g} m long; check the scale."
    names = (leg.joint_names(gait.clip.skeleton).values() for leg in gait.legs)
    state.found_legs = "\n".join(", ".join(filter(None, leg)) for leg in names)
    state.steps.clear()
    for judged in report.steps:
        row, step = state.steps.add(), judged.step
        row.foot, row.direction = judged.foot, step.direction
        row.start, row.end = round(frames[step.stance.start]), round(frames[step.stance.stop - 1])
        row.slip_mm, row.slip_per_step_mm = step.slip_mm, step.slip_per_step_mm
        row.noticeable = " ".join(judged.noticeable_on)
    return str(state.summary)
