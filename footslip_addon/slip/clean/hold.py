"""Choose which contacts to hold, hold them, and try again where the result shows more."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from ...motion import signals
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.gait import Gait
from ..measure.steps import Step, mean_slip, measure_steps, reportable
from .settings import CleanInputs, CleanSettings
from .solve import plant

LEFT_OVER = 1.0  # mm of mean slip, from which a second attempt is made
SKID = 5.0  # mm left in one step


class _Measured(Protocol):
    @property
    def after_mm(self) -> float: ...


Result = TypeVar("Result", bound=_Measured)


@dataclass(frozen=True, eq=False)
class Attempt:
    gait: Gait
    steps: list[Step]
    after_mm: float  # mean slip
    notes: tuple[Note, ...]


def with_retry(first: Result, retry: Callable[[], Result | None]) -> Result:
    """If slip is left, try once more and keep the better. `retry` gives None if it cannot help."""
    if first.after_mm > LEFT_OVER and (second := retry()) and second.after_mm < first.after_mm:
        return second
    return first


def hold_feet(
    gait: Gait, steps: list[Step], strength: Array, inputs: CleanInputs, settings: CleanSettings
) -> Attempt:
    """`strength` is (frames, feet), from 0 to 1."""
    first = _attempt(gait, steps, strength, inputs, settings)

    def retry() -> Attempt | None:
        if not (wider := _with_skids(gait, first)):
            return None
        return _attempt(wider, measure_steps(wider), strength, inputs, settings)

    return with_retry(first, retry)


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
    gait: Gait, steps: list[Step], wanted: Array, inputs: CleanInputs, settings: CleanSettings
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
    clip, strength = plant(whole, strength, inputs.surface, settings)
    if loop:
        clip, strength = loop.rolled_up(whole.clip, clip), strength[loop.middle]
    after = gait.redetected(clip)
    left = measure_steps(after)
    notes = _notes(gait, steps, strength < wanted, inputs.numbered(gait))
    return Attempt(after, left, mean_slip(left, clip.fps, gait.treading), notes)


def _notes(gait: Gait, steps: list[Step], eased: Array, frames: Array) -> tuple[Note, ...]:
    notes, listed = [], [step.stance for step in reportable(steps, gait.clip.fps)]
    if freed := [s for s in listed if eased[s.start : s.stop, s.foot].any()]:
        where = [(gait.legs[s.foot].name, frames[s.start]) for s in freed]
        notes += [Note("released", steps=where, of=len(listed)), Note("try_root_method")]
    if runs := signals.runs(gait.treading):
        spans = [(frames[start], frames[stop - 1]) for start, stop in runs]
        notes.append(Note("partly_in_place", spans=spans))
    return tuple(notes)
