"""Where each foot should be: steps 1, 2 and 6 of Kovar's method, which every cleanup shares."""

from dataclasses import dataclass

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.rotations import Array
from .foot import BALL, HEEL
from .gait import Gait, Stance

CARRY = 0.1  # seconds for which a correction keeps its slope as it leaves a plant


@dataclass(frozen=True, eq=False)
class FootGoal:
    ankle: Array  # (frames, 3)
    turn: Array  # (frames, 4), the ankle's world rotation
    ground: Array  # (frames, heel and ball): the height that neither may go below


def foot_goal(gait: Gait, foot: int, stances: list[Stance], fade: float) -> FootGoal:
    """The ankle pose that holds this foot still in `stances`, fading out over `fade` seconds."""
    fps, leg, points = gait.clip.fps, gait.legs[foot], gait.points[:, foot]
    down, targets = np.zeros(points.shape[:2], bool), points.copy()
    for stance in stances:
        span = slice(stance.start, stance.stop)
        down[span] = gait.contacts.down[span, foot]
        targets[span] = _plant(points[span], down[span])

    # A double plant fixes the foot's direction. A single one keeps it, but for the blend.
    tilt = rot.to_rotvec(rot.arc(*(p[:, HEEL] - p[:, BALL] for p in (points, targets))))
    tilt = signals.fade_outward(tilt, down.all(axis=1), fade * fps, CARRY * fps / 2)
    correction = rot.from_rotvec(tilt)
    ankle = gait.pose.position(leg.ankle)
    arms = rot.rotate(correction[:, None], points - ankle[:, None])
    held = np.where(down[:, [BALL]], (targets - arms)[:, BALL], (targets - arms)[:, HEEL])
    planted = down.any(axis=1)
    goal = ankle + signals.fade_outward(held - ankle, planted, fade * fps, CARRY * fps)

    # Each point stays above its last and next plant, or above its own path where that is lower.
    ground = points[..., 2].copy()
    frames = np.arange(len(points))
    for point in (HEEL, BALL):
        if (known := down[:, point]).any():
            plants = np.interp(frames, frames[known], targets[known, point, 2])
            ground[:, point] = np.minimum(ground[:, point], plants)
    sunk = np.maximum(ground - (goal[:, None] + arms)[..., 2], 0).max(axis=1)
    clear = 1 - signals.fade_outward(planted[:, None] * 1.0, planted, CARRY * fps / 2, 1)[:, 0]
    goal[:, 2] += sunk * clear
    return FootGoal(goal, rot.multiply(correction, gait.pose.rotation(leg.ankle)), ground)


def _plant(points: Array, down: Array) -> Array:
    """One position for each heel plant and ball plant of a stance, on every frame of it.

    Each plant is placed a foot's length from the one before, and then all are moved
    together to where they disturb the motion least.
    """
    plants = sorted((*run, point) for point in (HEEL, BALL) for run in signals.runs(down[:, point]))
    targets = points.copy()
    anchor: tuple[int, int, Array] | None = None  # the plant that lasts longest so far
    for start, stop, point in plants:
        if anchor is None:
            position = points[start, point]
        else:
            until, other, base = anchor
            shared = points[min(start, until - 1) : min(stop, until)]
            foot = shared[:, point] - shared[:, other]
            position = base + rot.unit(np.median(foot, axis=0)) * np.median(rot.norm(foot))
        targets[start:stop, point] = position
        if anchor is None or stop > anchor[0]:
            anchor = (stop, point, position)
    errors = (targets - points)[down]
    centre = (errors.min(axis=0) + errors.max(axis=0)) / 2
    centre[2] = np.median(errors[:, 2])
    targets[down] -= centre
    return targets
