"""Choose which contacts to hold, hold them, and try again where the result shows more."""

from dataclasses import dataclass, replace

import numpy as np

from ...motion import signals
from ...motion.rotations import Array
from ...words import counted, short_list
from ..contacts.gait import Gait
from ..measure.steps import Step, mean_slip, measure_steps, reportable
from .settings import CleanInputs, CleanSettings
from .solve import plant

LEFT_OVER = 1.0  # mm of mean slip, from which a second attempt is made
SKID = 5.0  # mm left in one step
ROOT_ADVICE = "The root method can correct a speed that is far out."


@dataclass(frozen=True, eq=False)
class Attempt:
    gait: Gait
    steps: list[Step]
    slip_mm: float
    notes: tuple[str, ...]


def hold_feet(
    gait: Gait, steps: list[Step], strength: Array, guides: CleanInputs, settings: CleanSettings
) -> Attempt:
    first = _attempt(gait, steps, strength, guides, settings)
    if first.slip_mm > LEFT_OVER and (wider := _with_skids(gait, first)):
        second = _attempt(wider, measure_steps(wider), strength, guides, settings)
        if second.slip_mm < first.slip_mm:
            return second
    return first


def _with_skids(gait: Gait, attempt: Attempt) -> Gait | None:
    """Once a foot is still, a skid or a dragged toe next to its stance can show as a contact."""
    down, found = gait.contacts.down.copy(), attempt.gait.contacts.down
    for stance in (step.stance for step in attempt.steps if step.slip_mm > SKID):
        span = slice(stance.start, stance.stop), stance.foot
        down[span] |= found[span] & ~down[span].any(axis=1, keepdims=True)
    if np.array_equal(down, gait.contacts.down):
        return None
    return replace(gait, contacts=gait.contacts.with_down(down))


def _attempt(
    gait: Gait, steps: list[Step], wanted: Array, guides: CleanInputs, settings: CleanSettings
) -> Attempt:
    wanted = wanted * ~gait.treading[:, None]
    loop, whole, strength = gait.loop, gait, wanted.copy()
    if loop:
        whole, strength = gait.unrolled(), loop.repeat(wanted)
    for step in measure_steps(whole) if loop else steps:
        stance = step.stance
        span = slice(stance.start, stance.stop), stance.foot
        limit = 1e3 * settings.max_slide * gait.leg_length * (1 if stance.step_length else 0.5)
        if step.slip_mm * strength[span].mean() > limit:
            strength[span] = 0
    clip, strength = plant(whole, strength, guides.surface, settings)
    if loop:
        clip, strength = loop.rolled_up(whole.clip, clip), strength[loop.middle]
    after = gait.redetected(clip)
    left = measure_steps(after)
    notes = _notes(gait, steps, strength < wanted, guides.numbered(gait))
    return Attempt(after, left, mean_slip(left, clip.fps, gait.treading), notes)


def _notes(gait: Gait, steps: list[Step], eased: Array, frames: Array) -> tuple[str, ...]:
    notes, listed = [], [step.stance for step in reportable(steps, gait.clip.fps)]
    if freed := [s for s in listed if eased[s.start : s.stop, s.foot].any()]:
        where = short_list([f"{gait.legs[s.foot].name} at {frames[s.start]:.0f}" for s in freed])
        notes.append(
            f"Released {len(freed)} of {counted(len(listed), 'step')}, in whole or part, as "
            f"holding them would wreck the pose: {where}. {ROOT_ADVICE}"
        )
    if spans := signals.runs(gait.treading):
        where = short_list(
            [f"{frames[start]:.0f} to {frames[stop - 1]:.0f}" for start, stop in spans]
        )
        notes.append(f"It walks on the spot on frames {where}, which are not held or counted.")
    return tuple(notes)
