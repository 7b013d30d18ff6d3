"""Put a gait's steps where the panel, the viewport and the timeline can show them."""

import json
import random
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...motion.rotations import Array
from ...scene import compat
from ...scene.rig.keyed import Rig
from ...scene.stage import screen_slip
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import SOLE
from ...slip.measure.report import ON_THE_SPOT, JudgedStep, analyze
from ...slip.measure.thresholds import PUBLISHED, ViewingContext
from ...slip.measure.visibility_levels import NOTICEABLE, UNJUDGED, visibility_of
from ..properties import empty, redraw, stamp

TRAIL_POINTS = 8

_KEPT = ("summary", "found_legs", "camera")


def name_of(action: Action | None) -> str:
    return str(action.name) if action else "(no action)"


def playing(obj: Object) -> str:
    return name_of(compat.action_of(obj))


def is_current(obj: Object) -> bool:
    """Whether the listed steps are those of the action that is playing."""
    return bool(obj.footslip.analyzed == playing(obj))


def store_analysis(rig: Rig, gait: Gait) -> str:
    state, scene, report = rig.object.footslip, rig.scene, analyze(gait)
    frames, to_world = rig.frames_of(gait), np.linalg.inv(rig.space)
    stamp(state)
    state.summary = report.summary() + f". {ON_THE_SPOT}" * report.on_the_spot
    if not 0.1 < gait.leg_length < 3:
        state.summary += f". The legs are {gait.leg_length:.3g} m long; check the scale."
    if rig.timing.blocked:
        state.summary += ". The keys are held poses, which hide the contacts."
    state.found_legs = "\n".join(f"{leg.name}: {leg.listed(rig.skeleton)}" for leg in gait.legs)
    strengths = {foot.name: foot.strength for foot in state.feet}
    empty(state, "feet")
    for leg in gait.legs:
        foot = state.feet.add()
        foot.name, foot.strength = leg.name, strengths.get(leg.name, 1.0)

    state.size = gait.leg_length * float(np.cbrt(abs(np.linalg.det(to_world))))
    empty(state, "steps")
    for judged in report.steps:
        _fill(state.steps.add(), judged, frames, to_world[:3, :3], SOLE * gait.leg_length)
    state.camera = scene.camera.name if screen_slip.can_see(scene) else ""
    if state.camera:
        steps = [judged.step for judged in report.steps]
        seen = screen_slip.screen_slips(scene, steps, frames, to_world, scene.footslip.screen_angle)
        for row, each in zip(state.steps, seen, strict=True):
            row.in_frame, row.pixels, row.visual_angle = each.in_frame, each.pixels, each.degrees
    _renewed(rig.object)
    return str(state.summary)


def _fill(row: Any, judged: JudgedStep, frames: Array, to_world: Array, sole: float) -> None:
    step = judged.step
    row.foot, row.direction = judged.foot, step.direction
    row.start, row.end = round(frames[step.stance.start]), round(frames[step.stance.off - 1])
    row.slip_mm, row.slip_per_step_mm = step.slip_mm, step.slip_per_step_mm
    row.step_length_mm = 1e3 * step.stance.step_length
    row.levels = " ".join(judged.level(context).key for context in PUBLISHED)
    footprint = step.footprint.copy()
    footprint[:, 2] = min(footprint[0, 2] + sole, footprint[1, 2]) - sole / 2
    along = np.linspace(0, len(step.slide) - 1, TRAIL_POINTS).round().astype(int)
    row.footprint = (footprint @ to_world.T).ravel().tolist()
    row.trail = (step.slide[along] @ to_world.T).ravel().tolist()


def _renewed(obj: Object) -> None:
    state = obj.footslip
    if not is_current(obj) or state.active_step >= len(state.steps):
        slips = [step.slip_per_step_mm for step in state.steps]
        state.analyzed = ""  # so that choosing the worst step does not jump to it
        state.active_step = int(np.argmax(slips or [0]))
    state.analyzed = playing(obj)
    state.revision = random.getrandbits(31)  # a count would repeat after an undo
    redraw()


def level_key(step: Any, context: ViewingContext) -> str:
    """A measured context may have been loaded since the analysis, so it judges the step now."""
    if context.measured:
        slip = step.direction, step.slip_per_step_mm
        return visibility_of(context.judge(*slip, step.step_length_mm), *slip).key
    stored = dict(zip(PUBLISHED, step.levels.split(), strict=False))
    return str(stored.get(context.key, UNJUDGED.key))


def lacks_lengths(obj: Object, context: ViewingContext) -> bool:
    """Whether the context needs step lengths, and the steps are from a file that kept none."""
    shares = [each.direction for each in context.thresholds if each.unit == "%"]
    lacking = (step.step_length_mm < 0 for step in obj.footslip.steps if step.direction in shares)
    return context.measured and any(lacking)


def is_noticeable(step: Any, context: ViewingContext) -> bool:
    return level_key(step, context) == NOTICEABLE.key


def saved(obj: Object) -> str:
    """The analysis as text, so that before and after can be switched without measuring again."""
    state = obj.footslip

    def plain(row: Any) -> dict[str, Any]:
        values = ((name, getattr(row, name)) for name in type(row).__annotations__)
        return {name: np.array(value).tolist() for name, value in values}

    kept = {name: getattr(state, name) for name in _KEPT}
    return json.dumps(kept | {"steps": [plain(row) for row in state.steps]})


def restore(obj: Object, text: str) -> None:
    state, stored = obj.footslip, json.loads(text)
    for name in _KEPT:
        setattr(state, name, stored[name])
    empty(state, "steps")
    for values in stored["steps"]:
        row = state.steps.add()
        for name, value in values.items():
            setattr(row, name, value)
    _renewed(obj)
