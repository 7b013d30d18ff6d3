"""The frames on which a local change may move each foot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...motion import signals
from ...motion.rotations import Array
from ..contacts.gait import Gait, Stance

LONGEST_FADE = 0.5  # seconds of swing, on each side of a step


@dataclass(frozen=True, eq=False)
class Region:
    """A loop is played on past its ends, so that a change meets itself at the seam."""

    gait: Gait
    whole: Gait  # the gait itself, or its loop unrolled
    free: Array  # (frames of `whole`, feet): where each may move

    @property
    def middle(self) -> slice:
        """The gait's own frames, within `whole`."""
        return self.gait.loop.middle if self.gait.loop else slice(0, len(self.gait.clip))

    @property
    def frames(self) -> Array:
        """(frames of the gait,): where anything may change."""
        return self.free[self.middle].any(axis=1)

    @cached_property
    def stances(self) -> list[Stance]:
        """Those of `whole` that lie here, if only in part."""
        return [s for s in self.whole.stances if self.free[s.start : s.stop, s.foot].any()]


def around_step(gait: Gait, stance: Stance) -> Region:
    """One stance and the swings beside it. A stance that a loop's seam cuts counts as one."""
    loop, whole = gait.loop, gait.unrolled() if gait.loop else gait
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
    return Region(gait, whole, free)


def within_frames(gait: Gait, frames: Array) -> Region:
    """Every foot, on the true ones of (frames,)."""
    free = np.tile(frames[:, None], len(gait.legs))
    if not (loop := gait.loop):
        return Region(gait, gait, free)
    if loop.period < loop.frames:  # its first and last frames are one pose
        free[[0, -1]] = free[0] & free[-1]
    return Region(gait, gait.unrolled(), loop.repeat(free))
