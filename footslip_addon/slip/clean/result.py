"""What a cleanup did, and how much slip there was before it and after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Clip
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.gait import Gait
from ..contacts.legs import Legs
from ..measure.doubts import Doubt, after_doubts, doubt_on, find_doubts, too_high
from ..measure.floor_work import measure_floor_work
from ..measure.ground_speed import Measured, best_travel, on_moving_ground, with_ground
from ..measure.steps import Step, counted_steps, mean_slip, measure_steps
from .hold import LEFT_OVER, RELEASED
from .root import root_motion
from .settings import CleanInputs

APART = 2.0  # mm between two figures for one result, from which the user is told why


def slip_left(before: Gait, after: Gait, steps: list[Step], ignored: Array) -> float:
    """Mean millimetres, over the stances that were found before or over the new `steps`.

    Whichever slip more count, so a stance that the cleanup lost or let go is not forgotten.
    """
    earlier = measure_steps(before.with_pose(after.pose))
    return max(mean_slip(each, after.clip.fps, ignored) for each in (steps, earlier))


@dataclass(frozen=True, eq=False)
class CleanResult:
    gait: Gait  # with its contacts found afresh, so that the cleanup does not mark its own work
    given: Gait  # whose stances were to be held
    inputs: CleanInputs
    steps: list[Step]  # of the result. These and the slip are against any `removed` travel
    before_mm: float  # mean slip
    after_mm: float
    # These three are (frames, 3) metres.
    hips: Array  # how far they moved, apart from the `travel`
    travel: Array  # the part of the change that carries the whole body
    removed: Array  # the travel that a result in place is meant to be played with
    ignored: Array  # (frames,) that the figures leave out, since they walk on the spot
    notes: tuple[Note, ...] = ()
    skipped: bool = False  # the clip is as it was, and the first note says why
    known_doubts: Sequence[Doubt] = ()  # that came with the clip
    hands: Gait | None = None  # as they were given, if any bears weight
    hands_mm: tuple[float, float] | None = None  # their mean slip, before and after
    arms: Legs = ()  # if they were changed to hold the hands, or to spare an elbow

    @property
    def clip(self) -> Clip:
        return self.gait.clip

    @property
    def hips_mm(self) -> float:
        return 1e3 * float(rot.norm(self.hips).mean())

    @property
    def stretch(self) -> float:
        """The largest change in a thigh's length, as a fraction."""
        knees = [leg.knee for leg in self.gait.legs]
        old, new = (rot.norm(each.clip.translations[:, knees]) for each in (self.given, self.gait))
        return float(np.abs(new / np.maximum(old, 1e-9) - 1)[old > 0].max(initial=0))

    @cached_property
    def doubts(self) -> list[Doubt]:
        """About the figure for after. Noise that was taken out may still have hidden a stance."""
        inputs, frames = self.inputs, self.inputs.numbered(self.gait)
        noise = self.given.contacts.noise.size
        doubts = find_doubts(self.gait, frames, inputs.floor, inputs.surface, noise)
        if inputs.surface:
            doubts += too_high(self.given, self.gait, frames)
        return [*self.known_doubts, *doubts, *doubt_on(self.ignored, frames, "not_counted")]

    @property
    def with_hands_mm(self) -> tuple[float, float]:
        """The slip before and after, each with the hands' added."""
        before, after = self.hands_mm or (0.0, 0.0)
        return self.before_mm + before, self.after_mm + after

    @property
    def lost_steps(self) -> list[Note]:
        """Why the figure for after is higher than an analysis of the result, if it is."""
        found = mean_slip(self.steps, self.clip.fps, self.ignored)
        return [Note("steps_lost", mm=found)] if self.after_mm > found + APART else []

    def slip_beyond(self, mm: float) -> float:
        """The sum of what each step slips by more than this."""
        steps = counted_steps(self.steps, self.clip.fps, self.ignored)
        return sum(max(step.slip_mm - mm, 0) for step in steps)

    def measured_on(self, gait: Gait) -> "CleanResult":
        """This result as it really came out, with the contacts of `gait`."""
        moving, removed = gait, self.removed
        if removed.any():
            found = on_moving_ground(gait) if gait.on_the_spot else with_ground(gait, removed)
            steps, removed = found.steps, found.travel
            # A foot that rolls through a few frames has another speed at its heel than at its ball.
            earlier = self.given.with_clip(found.gait.clip)
            travel = best_travel(Measured(earlier, measure_steps(earlier), removed), gait)
            moving = gait.with_clip(root_motion.with_travel(gait, travel))
        else:
            steps = self.steps if gait is self.gait else measure_steps(gait)
        after_mm = slip_left(self.given, moving, steps, self.ignored)
        result = replace(self, gait=gait, steps=steps, after_mm=after_mm, removed=removed)
        notes = (result.speed_note() if n.code == "ground_speed" else n for n in self.notes)
        return replace(result, notes=tuple(notes)).with_hand_slip(moving)

    def followed_by(self, later: "CleanResult") -> "CleanResult":
        """This cleanup and a `later` one of its result, as one."""
        said = {note.code for note in self.notes}
        both = replace(
            later,
            given=self.given,
            before_mm=self.before_mm,
            hips=self.hips + later.hips,
            travel=self.travel + later.travel,
            notes=(*self.notes, *(note for note in later.notes if note.code not in said)),
        ).measured_on(later.gait)
        if both.after_mm >= LEFT_OVER:
            return both
        # The later one held the steps that this one let go.
        return replace(both, notes=tuple(n for n in both.notes if n.code not in RELEASED))

    def speed_note(self) -> Note:
        """For a result on the spot."""
        return Note("ground_speed", speed=root_motion.speed_of(self.removed, self.gait))

    def with_hand_slip(self, moving: Gait) -> "CleanResult":
        """Over the stances found before or those in `moving`, which has any `removed` travel."""
        if not self.hands:
            return self
        before, held = map(measure_steps, (self.hands, self.hands.with_clip(moving.clip)))
        found = measure_floor_work(
            moving.redetected(moving.clip), self.inputs.floor, self.inputs.surface
        ).steps
        mm = [float(np.mean([s.slip_mm for s in own] or [0])) for own in (before, held, found)]
        return replace(self, hands_mm=(mm[0], max(mm[1:])))

    def summary(self) -> str:
        parts = [f"slip {self.before_mm:.1f} mm before, {self.after_mm:.1f} mm after"]
        if self.hands_mm:
            parts = parts if self.given.stances or self.steps else []
            parts.append("hand slip {:.1f} mm before, {:.1f} mm after".format(*self.hands_mm))
        if self.hips_mm >= 0.05:
            parts.append(f"hips moved {self.hips_mm:.1f} mm")
        if self.stretch >= 5e-4:
            parts.append(f"legs stretched by up to {self.stretch:.1%}")
        return after_doubts(self.doubts, "; ".join(parts))
