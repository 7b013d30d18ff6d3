"""The velocity that the planted points share. Arrays are (frames, feet, heel and ball, ...)."""

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.rotations import Array

# Times are in seconds, heights and noise in leg lengths, and speeds in leg lengths a second.
DRIFT_WINDOW = 0.06
LEAST_CLIMB = 0.06
ABOVE = 0.1  # the other feet, from where a foot is unlikely to be planted
PIVOTING = 0.3  # a point that is faster than this is no pivot


def find_climb(rise: Array, hip_velocity: Array, fps: float) -> Array:
    """(frames,): how fast planted feet rise with the body, as in a level walk pushed uphill.

    On a slope that was really walked they do not rise, so ask which of the two the feet bear out.
    """
    hip_velocity = signals.rough_blur(hip_velocity, 0.35 * fps)
    steepest = rot.norm(rot.horizontal(hip_velocity))
    climb = np.clip(hip_velocity[:, 2], -steepest, steepest)
    if np.abs(climb).max() < LEAST_CLIMB:
        return np.zeros(len(rise))
    level, carried = (
        signals.rough_blur(
            np.exp(-(((rise - each) / LEAST_CLIMB) ** 2)).mean(axis=(1, 2)), 0.7 * fps
        )
        for each in (0, climb[:, None, None])
    )
    return climb * signals.ease_out(level / (carried + 1e-9) * 4 - 2)


def find_drift(
    velocity: Array, lift: Array, heights: Array, travel: Array, fps: float, noise: float
) -> Array:
    """(frames, 3). A root that is too fast adds a share of its own velocity, in a turn too."""
    likely = _contact_likelihood(lift, velocity, heights, noise)
    velocity, travel = velocity[..., :2], travel[:, :2]
    rough, mass = _shared_velocity(velocity, likely, fps, (1.0, 0.5), noise)
    sums = mass[:, None] * layout.side_by_side(
        rot.dot(rough, travel), rot.dot(travel, travel) + 0.1
    )
    along, size = signals.rough_blur(sums, 0.5 * fps).T
    excess = travel * np.clip(along / size, 0, 0.7)[:, None]
    spreads = (1.0, 0.5, 0.25, 0.15)
    rest, _ = _shared_velocity(velocity - excess[:, None, None], likely, fps, spreads, noise)
    return layout.side_by_side(excess + rest, np.zeros(len(rest)))


def _contact_likelihood(lift: Array, velocity: Array, heights: Array, noise: float) -> Array:
    """How planted each point looks, before the drift is known."""
    rise = np.abs(velocity[..., 2])
    lowest = heights.min(axis=2, keepdims=True)
    above_others = np.maximum(lowest - lowest.min(axis=1, keepdims=True) - ABOVE / 2, 0)
    whole_foot = (lift + 0.1 * rise).mean(axis=2, keepdims=True)
    cost = (lift / 0.02 + rise / 0.1 + whole_foot / 0.04) / (1 + noise / 0.04)
    cost += np.minimum(above_others / ABOVE, 2)
    # Of a foot that swivels, the point that moves less is the pivot.
    pace = rot.norm(velocity[..., :2]) + 0.02
    least = pace.min(axis=2, keepdims=True)
    return np.exp(-np.minimum(cost, 60)) * (least / pace) ** (
        2 * signals.ease_out(least / PIVOTING)
    )


def _shared_velocity(
    velocity: Array, likely: Array, fps: float, spreads: tuple[float, ...], noise: float
) -> tuple[Array, Array]:
    """The level velocity that most likely points share, and the weight of those that do."""
    pace, leeway = rot.norm(velocity), 8 * noise
    narrowest = DRIFT_WINDOW + min(5 * noise, 0.25)
    # Where points look alike and disagree, as in a pivot, one that stays still wins.
    pace = np.maximum(pace, signals.rough_blur(pace, 0.1 * fps))
    likely = likely * (1 + 20 * np.exp(-((pace / (0.1 + leeway)) ** 2)))
    weights = likely
    for spread in (*spreads, None):
        mass = weights.sum(axis=(1, 2))
        sums = layout.side_by_side(np.einsum("tfpx,tfp->tx", velocity, weights), mass)
        # The wide window bridges flight, when no point says anything.
        pooled = signals.rough_blur(sums, narrowest * fps)
        pooled += 0.02 * signals.rough_blur(sums, (narrowest + 3 * DRIFT_WINDOW) * fps)
        drift = pooled[:, :2] / pooled[:, 2:]
        if spread:
            astray = velocity - drift[:, None, None]
            weights = likely / (1 + rot.dot(astray, astray) / (spread + leeway) ** 2) ** 2
    return drift, mass
