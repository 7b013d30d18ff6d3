"""Put one step somewhere else."""

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip
from ...motion.rotations import Array
from ..measure.steps import measure_steps
from .follow import FeetChange, follow
from .region import Region

HELD = 10.0  # seconds; much longer than a swing, whose own easing is what fades the move
CARRY = 0.06  # seconds for which a foot that has lifted goes on along the turned way
HIPS_LAG = 0.15  # seconds over which the hips take up their share of the move


def move_step(region: Region, offset: Array, angle: float) -> Clip:
    """Turn the region's step about its footprint by radians to the left, and add (3,) metres."""
    gait, loop, fps = region.whole, region.measured.gait.loop, region.whole.clip.fps
    offsets = np.tile(offset, (len(region.gait.clip), 1))
    offsets = loop.repeat_vectors(offsets) if loop else offsets  # a lap may be turned
    moves, down = np.zeros((*region.free.shape, 3)), np.zeros(region.free.shape, bool)
    turn = rot.about_axis(rot.UP, angle)
    for step in (step for step in measure_steps(gait) if step.stance in region.stances):
        stance, centre = step.stance, step.footprint.mean(axis=0)
        rows, foot = slice(stance.start, stance.off), stance.foot
        arm = gait.pose.position(gait.legs[foot].ankle)[rows] - centre
        moves[rows, foot] = offsets[stance.start] + rot.rotate(turn, arm) - arm
        down[rows, foot] = True
    turns = np.zeros(moves.shape)
    for foot in np.flatnonzero(down.any(axis=0)):
        own = down[:, foot]
        share = signals.bridge(own * 1.0, own | ~region.free[:, foot])[:, None]
        moves[:, foot] = share * signals.fade_outward(moves[:, foot], own, HELD * fps, CARRY * fps)
        turns[:, foot] = share * angle * rot.UP
    hips = signals.blur(moves.mean(axis=1), HIPS_LAG * fps)
    return follow(region, FeetChange(moves, turns, np.zeros(moves.shape), hips))
