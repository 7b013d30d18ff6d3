"""The frames on which a local change may move each foot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...motion import signals
from ...motion.clip import Clip
from ...motion.rotations import Array
from ..clean import root_motion
from ..contacts.gait import Gait, Stance
from ..measure.ground_speed import Measured, measure

LONGEST_FADE = 0.5  # seconds of swing, on each side of a step


@dataclass(frozen=True, eq=False)
class Region:
    """A change is worked out on `whole`, where the ground is still and a loop has no seam."""

    gait: Gait
    measured: Measured  # in which a cycle on the spot travels
    whole: Gait  # that, with any loop unrolled
    free: Array  # (frames of `whole`, feet): where each may move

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


def around_step(gait: Gait, stance: Stance) -> Region:
    """A stance of `measure(gait)` and the swings beside it. One that a seam cuts counts whole."""
    measured = measure(gait)
    loop, whole = measured.gait.loop, _unrolled(measured.gait)
    down, row = np.zeros(len(whole.clip), bool), stance.start + (loop.margin if loop else 0)
    chosen = down.copy()
    for each in (s for s in whole.stances if s.foot == stance.foot):
        down[each.start : each.off] = True
        chosen[each.start : each.off] |= each.start <= row < each.stop
    if loop:
        phases = (np.arange(len(down)) - loop.margin) % loop.period
        chosen = np.isin(phases, phases[chosen])
    near = signals.distance_to(chosen) < LONGEST_FADE * gait.clip.fps
    free = np.zeros((len(down), len(gait.legs)), bool)
    for span in (slice(*run) for run in signals.runs(chosen | ~down)):
        free[span, stance.foot] = near[span] & chosen[span].any()
    return Region(gait, measured, whole, free)


def within_frames(gait: Gait, frames: Array) -> Region:
    """Every foot, on the true ones of (frames,)."""
    free, measured = np.tile(frames[:, None], len(gait.legs)), measure(gait)
    if loop := measured.gait.loop:
        if loop.period < loop.frames:  # its first and last frames are one pose
            free[[0, -1]] = free[0] & free[-1]
        free = loop.repeat(free)
    return Region(gait, measured, _unrolled(measured.gait), free)


def _unrolled(gait: Gait) -> Gait:
    return gait.unrolled() if gait.loop else gait
