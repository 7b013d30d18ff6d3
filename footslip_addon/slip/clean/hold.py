"""Choose which contacts to hold, hold them, and try again where the result shows more."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.clip import Clip
from ...motion.loops import find_loop
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.gait import WALKING, Gait
from ..contacts.legs import pelvis
from ..measure.doubts import doubt_on
from ..measure.steps import Step, mean_slip, measure_steps, reportable
from . import climb
from .settings import CleanInputs, CleanSettings
from .solver.solve import plant

LEFT_OVER = 1.0  # mm of mean slip, from which a second attempt is made
MARGIN = 1.5  # seconds from a held step, beyond which nothing changes
RELEASED = ("released", "try_root_method")  # the notes on steps that were left to slide
ROUGH_SEAM = 4.0  # frames of movement by which the ends of a clip that is meant to loop may differ
FOR_A_SEAM = 2.0  # mm of mean slip that may be left, to keep such a seam
SKID = 5.0  # mm left in one step
# A slide is meant if it is quicker than these leg lengths a second, and this share of the gait.
MEANT = (0.35, 0.9)
MEANT_OUTLIER = (0.45, 0.15)  # the same, for how much quicker it is than the steps around it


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
    first = hold_with_seam(gait, steps, strength, inputs, settings)

    def retry() -> Attempt | None:
        if not (wider := with_skids(gait, first.gait, first.steps)):
            return None
        return hold_with_seam(wider, measure_steps(wider), strength, inputs, settings)

    return with_retry(first, retry)


def meant_slides(gait: Gait) -> Array:
    """(frames, feet): the stances whose slide no fault explains, as in skating or a moonwalk."""
    spans, contacts = gait.stance_spans, gait.contacts
    drift, legs = (
        rot.horizontal(v) / gait.leg_length for v in (contacts.drift, contacts.body_velocity)
    )
    backwards = -rot.dot(drift + legs, rot.unit(legs))  # the root's speed, against the legs
    rows = layout.side_by_side(rot.norm(drift), rot.norm(legs), backwards)
    slide, pace, backwards = spans.mean(layout.take(rows, spans.frames)).T
    slide, around = slide - 10 * contacts.noise.size, signals.running_median(slide, 2, "reflect")
    quick = slide > MEANT[0] + MEANT[1] * pace
    quick |= slide - around > MEANT_OUTLIER[0] + MEANT_OUTLIER[1] * pace
    moonwalks = np.minimum(backwards, pace) > WALKING / 2 + 10 * contacts.noise.size
    # In a moonwalk the sliding foot looks the more planted, so no stance near one is sure.
    quick |= moonwalks | (signals.distance_to(moonwalks) <= 2) & (moonwalks.sum() > 1)
    meant = np.zeros_like(contacts.toes)
    meant[spans[quick].index] = True
    return meant


def with_skids(gait: Gait, after: Gait, steps: list[Step]) -> Gait | None:
    """Once a foot is still, a skid or a dragged toe next to its stance can show as a contact."""
    down, found = gait.contacts.down.copy(), after.contacts.down
    for stance in (step.stance for step in steps if step.slip_mm > SKID):
        span = slice(stance.start, stance.stop), stance.foot
        down[span] |= found[span] & ~down[span].any(axis=1, keepdims=True)
    if np.array_equal(down, gait.contacts.down):
        return None
    return replace(gait, contacts=gait.contacts.with_down(down))


def hold_with_seam(
    gait: Gait, steps: list[Step], wanted: Array, inputs: CleanInputs, settings: CleanSettings
) -> Attempt:
    """A clip that nearly loops is held as a loop, to keep its seam, unless that leaves slip."""
    rough = None
    if not (gait.loop or inputs.surface):
        rough = find_loop(gait.clip, pelvis(gait.clip.skeleton, gait.legs), ROUGH_SEAM)
    if not rough:
        return hold_once(gait, steps, wanted, inputs, settings)
    lap = hold_once(replace(gait, loop=rough), steps, wanted, inputs, settings)
    if lap.after_mm < FOR_A_SEAM:
        return lap
    plain = hold_once(gait, steps, wanted, inputs, settings)
    return plain if plain.after_mm < lap.after_mm - LEFT_OVER else lap


def hold_once(
    gait: Gait, steps: list[Step], wanted: Array, inputs: CleanInputs, settings: CleanSettings
) -> Attempt:
    wanted = wanted * ~gait.treading[:, None]
    loop, whole, strength = gait.loop, gait, wanted.copy()
    if loop:
        whole, strength = gait.unrolled(), loop.repeat(wanted)
    strength[meant_slides(whole)] = 0
    limit, spans = 1e3 * settings.max_slide * gait.leg_length, whole.stance_spans
    limits = [limit if stance.step_length else limit / 2 for stance in whole.stances]
    slips = [step.slip_mm for step in (measure_steps(whole) if loop else steps)]
    strength[spans[spans.mean(spans.of(strength)) * slips > limits].index] = 0
    opened = tuple[Note, ...]()
    if not loop:
        clip, strength = _planted(gait, strength, inputs, settings)
    elif lap := _planted_lap(gait, whole, strength, inputs, settings):
        clip, strength = lap
    else:
        clip, strength = _planted(replace(gait, loop=None), strength[loop.middle], inputs, settings)
        opened = (Note("loop_opened"),)
    after = gait.redetected(clip)
    left = measure_steps(after)
    notes = _notes(gait, steps, strength < wanted, inputs.numbered(gait)) + opened
    return Attempt(after, left, mean_slip(left, clip.fps, gait.treading), notes)


def _planted_lap(
    gait: Gait, whole: Gait, strength: Array, inputs: CleanInputs, settings: CleanSettings
) -> tuple[Clip, Array] | None:
    """As `plant`, for a loop that is unrolled in `whole`. None if it cannot loop on its ground."""
    loop = gait.loop
    assert loop
    if inputs.surface:
        inputs = replace(inputs, surface=climb.continued(inputs.surface, gait))
    clip, strength = _planted(whole, strength, inputs, settings)
    if not inputs.surface and settings.ground != "flat":
        return loop.rolled_up(whole.clip, clip), strength[loop.middle]
    lap = climb.rolled_up(gait, whole, clip)
    return None if lap is None else (lap, strength[loop.middle])


def _planted(
    gait: Gait, strength: Array, inputs: CleanInputs, settings: CleanSettings
) -> tuple[Clip, Array]:
    """As `plant`. If only a few steps are to be held, only the frames around them are solved."""
    near = signals.distance_to(strength.any(axis=1)) < MARGIN * gait.clip.fps
    if inputs.surface or near.mean() > 0.7:
        return plant(gait, strength, inputs, settings)
    out, strength = gait.clip.copy(), strength.copy()
    for span in (slice(*run) for run in signals.runs(near)):
        part, strength[span] = plant(gait.within(span), strength[span], inputs, settings)
        out.rotations[span], out.translations[span] = part.rotations, part.translations
    return out, strength


def _notes(gait: Gait, steps: list[Step], eased: Array, frames: Array) -> tuple[Note, ...]:
    notes, listed = [], [step.stance for step in reportable(steps, gait.clip.fps)]
    if eased.any() and (freed := [s for s in listed if eased[s.start : s.stop, s.foot].any()]):
        where = [(gait.legs[s.foot].name, frames[s.start]) for s in freed]
        notes += [Note("released", steps=where, of=len(listed)), Note("try_root_method")]
    return (*notes, *(doubt.note for doubt in doubt_on(gait.treading, frames, "partly_in_place")))
