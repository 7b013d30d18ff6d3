"""The frames on which a local change may move each foot and planted hand."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...motion import signals
from ...motion.clip import Clip
from ...motion.rotations import Array
from ..clean.root import root_motion
from ..clean.settings import CleanInputs
from ..contacts.floor_work import FloorWork, find_floor_work
from ..contacts.gait import Gait, Stance
from ..measure.ground_speed import Measured, measure

LONGEST_FADE = 0.5  # seconds of swing, on each side of a step


@dataclass(frozen=True, eq=False)
class Region:
    """A change is worked out on `whole`, where the ground is still and a loop has no seam."""

    gait: Gait
    measured: Measured  # in which a cycle on the spot travels
    work: FloorWork  # of that
    free: Array  # (frames of `whole`, its limbs): where each may move

    @cached_property
    def limbs(self) -> Gait:
        """The measured gait, in which any hands that bear weight are two more feet."""
        feet, hands = self.measured.gait, self.work.hands
        if not hands:
            return feet
        joined = {
            name: np.concatenate([getattr(each.contacts, name) for each in (feet, hands)], axis=1)
            for name in ("down", "on_heel", "toes", "overhang")
        }
        points = np.concatenate([feet.points, hands.points], axis=1)
        contacts = replace(feet.contacts, **joined)
        return Gait(feet.pose, feet.feet + hands.feet, points, contacts, feet.loop)

    @cached_property
    def whole(self) -> Gait:
        """The `limbs`, with any loop unrolled."""
        return self.limbs.unrolled() if self.limbs.loop else self.limbs

    def unrolled(self, values: Array) -> Array:
        """(frames of the gait, ...) values, on the frames of `whole`."""
        return loop.repeat(values) if (loop := self.limbs.loop) else values

    @property
    def middle(self) -> slice:
        """The gait's own frames, within `whole`."""
        return loop.middle if (loop := self.measured.gait.loop) else slice(len(self.gait.clip))

    def travelling(self, clip: Clip, sign: int = 1) -> Clip:
        """An edit of the gait's clip as it is measured, or with -1 the other way round."""
        return root_motion.with_travel(self.gait.with_clip(clip), sign * self.measured.travel)

    @property
    def frames(self) -> Array:
        """(frames of the gait,): where anything may change."""
        return self.free[self.middle].any(axis=1)

    @cached_property
    def stances(self) -> list[Stance]:
        """Those of `whole` that lie here, if only in part."""
        return [s for s in self.whole.stances if self.free[s.start : s.stop, s.foot].any()]


def find_limbs(gait: Gait, inputs: CleanInputs | None = None) -> Region:
    """With nothing free yet. `inputs` has the ground on which hands are looked for."""
    measured, inputs = measure(gait), inputs or CleanInputs()
    work = find_floor_work(measured.gait, inputs.floor, inputs.surface)
    return Region(gait, measured, work, np.zeros((0, 0), bool))


def around_step(gait: Gait, stance: Stance, inputs: CleanInputs | None = None) -> Region:
    """A stance of its `limbs` and the swings beside it. One that a seam cuts counts whole."""
    region = find_limbs(gait, inputs)
    loop, whole = region.limbs.loop, region.whole
    down, row = np.zeros(len(whole.clip), bool), stance.start + (loop.margin if loop else 0)
    chosen = down.copy()
    for each in (s for s in whole.stances if s.foot == stance.foot):
        down[each.start : each.off] = True
        chosen[each.start : each.off] |= each.start <= row < each.stop
    if loop:
        phases = (np.arange(len(down)) - loop.margin) % loop.period
        chosen = np.isin(phases, phases[chosen])
    near = signals.distance_to(chosen) < LONGEST_FADE * gait.clip.fps
    free = np.zeros((len(down), len(whole.legs)), bool)
    for span in (slice(*run) for run in signals.runs(chosen | ~down)):
        free[span, stance.foot] = near[span] & chosen[span].any()
    return replace(region, free=free)


def within_frames(gait: Gait, frames: Array, inputs: CleanInputs | None = None) -> Region:
    """Every limb, on the true ones of (frames,)."""
    region = find_limbs(gait, inputs)
    free = np.tile(frames[:, None], len(region.limbs.legs))
    if (loop := region.limbs.loop) and loop.period < loop.frames:  # its two ends are one pose
        free[[0, -1]] = free[0] & free[-1]
    return replace(region, free=region.unrolled(free))
