"""When each heel and ball is on the ground, however much the ground seems to slide.

Slip from a wrong root speed moves every planted point alike. So the detector first finds the
velocity that the low, level points share, which is the *drift*, and then tests each point's
speed against that and not against zero.
"""

from dataclasses import dataclass

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.rotations import Array
from .foot import BALL, HEEL

# Times are in seconds, heights in leg lengths, and speeds in leg lengths a second.
JITTER = 0.015  # smoothing before any speed is taken
LONGEST_SWING = 1.2  # a foot that stays up for longer may be standing on something
DRIFT_WINDOW = 0.06
LOW = 0.06  # above the ground that the point itself has shown
STILL = 0.3  # sideways, against the drift
STILL_SHARE = 0.15  # of the gait's speed, where that gives more
LEVEL = 0.3  # up or down
RESTING = 0.6  # of those three limits, which a contact must get under at some point
PEEL_SPEED = 0.12  # of the heel, relative to a planted ball
PEEL_HEIGHT = 0.02
SHORTEST_GAP = 0.08
SHORTEST_CONTACT = 0.06
LONGEST_SCUFF = 0.3
FARTHEST_SCUFF = 0.05
RAISED = 0.1  # above the other feet, from where a stance has to prove itself
PERCHED = 0.03  # how far a raised foot may wander and still count as resting on something


@dataclass(frozen=True, eq=False)
class Contacts:
    down: Array  # (frames, feet, heel and ball), true on the ground
    on_heel: Array  # (frames − 1, feet): between two frames, the heel and not the ball supports
    drift: Array  # (frames, 3): the planted points' velocity, zero if nothing slips
    gait: Array  # (frames, 3): the velocity at which the legs carry the body


def detect_contacts(points: Array, hips: Array, fps: float, leg_length: float) -> Contacts:
    """From `sole_points` and the position of the hips."""
    smooth, slope = signals.trend(points / leg_length, JITTER * fps)
    velocity = slope * fps
    heights = smooth[..., 2]
    lift = heights - signals.without_bumps(heights, round(LONGEST_SWING / 2 * fps))
    rise = np.abs(velocity[..., 2])

    drift = _drift(rot.level(velocity), lift, rise, heights, fps)
    travel = rot.level(signals.trend(hips / leg_length, JITTER * fps)[1]) * fps
    gait = signals.blur(travel - drift, 0.25 * fps)
    allowed = np.maximum(STILL, STILL_SHARE * rot.norm(gait))[:, None, None]
    speed = rot.norm(rot.level(velocity) - drift[:, None, None]) / allowed
    unrest = np.maximum.reduce([lift / LOW, speed, rise / (LEVEL * allowed / STILL)])

    # A heel that is peeling up or swinging round a planted ball has left the ground.
    turning = signals.blur(velocity[:, :, HEEL] - velocity[:, :, BALL], 2 * JITTER * fps)
    peel = np.maximum(rot.norm(turning) / PEEL_SPEED, lift[..., HEEL] / PEEL_HEIGHT)
    on_ball = unrest[..., BALL] < np.minimum(unrest[..., HEEL], 1)
    on_heel = unrest[..., HEEL] < np.minimum(unrest[..., BALL], 1)
    unrest[..., HEEL] = np.maximum(unrest[..., HEEL], peel * on_ball)
    # Nor is a ball down while a slow foot is still lowering it about the heel.
    unrest[..., BALL] = np.maximum(unrest[..., BALL], lift[..., BALL] / PEEL_HEIGHT * on_heel)

    down = np.stack([_foot_down(foot, fps) for foot in unrest.swapaxes(0, 1)], axis=1)
    steadied = smooth - signals.integral(drift / fps)[:, None, None]
    _join_scuffs(down, steadied, lift, fps)
    _drop_raised(down, steadied, fps)
    held, pace = down[1:] & down[:-1], signals.blur(speed * allowed, 2 * JITTER * fps)[1:]
    pivoting = pace[..., BALL] > 2 * pace[..., HEEL] + 0.05
    heel_supports = held[..., HEEL] & (pivoting | ~held[..., BALL])
    return Contacts(down, heel_supports, drift * leg_length, gait * leg_length)


def _drift(velocity: Array, lift: Array, rise: Array, heights: Array, fps: float) -> Array:
    """The commonest velocity among the points that look planted by height alone."""
    lowest = heights.min(axis=2, keepdims=True)
    above_others = np.maximum(lowest - lowest.min(axis=1, keepdims=True) - RAISED / 2, 0)
    whole_foot = (lift + 0.1 * rise).mean(axis=2, keepdims=True)
    cost = lift / 0.02 + rise / 0.1 + whole_foot / 0.04 + np.minimum(above_others / RAISED, 2)
    # Where points look alike and disagree, as in a pivot, one that is truly still wins.
    likely = np.exp(-np.minimum(cost, 60)) * (1 + 4 * np.exp(-((rot.norm(velocity) / 0.05) ** 2)))
    weights = likely
    for spread in (1.0, 0.5, 0.25, 0.15, 0.15):
        total = (velocity * weights[..., None]).sum(axis=(1, 2))
        mass = weights.sum(axis=(1, 2))
        # The wide window bridges flight, when no point says anything.
        near, wide = (
            signals.blur(np.column_stack([total, mass]), window * fps)
            for window in (DRIFT_WINDOW, 4 * DRIFT_WINDOW)
        )
        pooled = near + 0.02 * wide
        drift = pooled[:, :3] / pooled[:, 3:]
        weights = likely / (1 + (rot.norm(velocity - drift[:, None, None]) / spread) ** 2) ** 2
    return drift


def _foot_down(unrest: Array, fps: float) -> Array:
    """(frames, heel and ball): where `unrest` is under 1, less flicker."""
    gap, slow = SHORTEST_GAP * fps, unrest < 1
    for start, stop in signals.runs(slow.any(axis=1)):
        # A foot that only skims the floor comes to no real rest, then or just after.
        if unrest[start : stop + round(gap)].min() > RESTING:
            slow[start:stop] = False
    down = np.column_stack([signals.tidy(p, gap, SHORTEST_CONTACT / 2 * fps) for p in slow.T])
    stance = signals.tidy(down.any(axis=1), gap, SHORTEST_CONTACT * fps)
    for start, stop in signals.runs(stance & ~down.any(axis=1)):
        down[start:stop] = down[stop]
    return down & stance[:, None]


def _join_scuffs(down: Array, points: Array, lift: Array, fps: float) -> None:
    """A short skid that never leaves the ground is slip within one stance, and not a step."""
    for foot in range(down.shape[1]):
        for start, stop in signals.runs(~down[:, foot].any(axis=1)):
            if start == 0 or stop == len(down) or stop - start > LONGEST_SCUFF * fps:
                continue
            skid = rot.norm(points[stop, foot] - points[start - 1, foot])
            grounded = lift[start:stop, foot].max(axis=0) < PEEL_HEIGHT
            down[start:stop, foot] = grounded & (skid < FARTHEST_SCUFF)


def _drop_raised(down: Array, points: Array, fps: float) -> None:
    """Clear stances of a foot that is held in the air while another does the standing."""
    lowest = points[..., 2].min(axis=2)
    standing = down.any(axis=2)
    for foot in range(down.shape[1]):
        others = np.delete(lowest, foot, axis=1).min(axis=1)
        for start, stop in signals.runs(standing[:, foot]):
            if (lowest[start:stop, foot] - others[start:stop]).min() < RAISED:
                continue
            inner = points[start:stop, foot]
            wander = np.quantile(rot.norm(inner - np.median(inner, axis=0)), 0.9, axis=0).min()
            if wander > PERCHED / 2 or stop - start < 0.4 * fps:
                down[start:stop, foot] = False
