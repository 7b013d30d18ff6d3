"""Bend curves so that they end as they begin, in value and in speed.

Positions are (frames, ..., 3) in metres, and rotations are (frames, ..., 4).
"""

import numpy as np

from . import rotations as rot
from . import signals
from .rotations import Array

POSE_FADE, SPEED_FADE = 1.5, 0.35  # seconds each side of the seam, at most
SPEED_SHOWN, CORNER = 0.07, 0.05  # seconds over which a speed and a change of it are measured
MOST_DETOUR = 0.04  # radians or metres
SHARP = (1.05, 1.35)  # times a joint's sharpest change elsewhere, over which a seam is smoothed


def _pose_offset(gap: Array, count: int, fps: float) -> Array:
    """Half of the `gap` from the last frame to the first is closed at each end."""
    fade = signals.ease_out(np.arange(count) / max(min(POSE_FADE * fps, count - 1), 1))
    return np.multiply.outer((fade[::-1] - fade) / 2, gap)


def speed_offset(steps: Array, fps: float) -> Array:
    """The offset that closes the gap in speed of (frames − 1, ...) steps. It is 0 at both ends."""
    few = min(max(round(SPEED_SHOWN * fps), 2), len(steps))
    apart = np.vstack([steps[:1] * 0, steps[:few] - steps[::-1][:few]]).cumsum(axis=0)
    # The slope of a parabola, since one step is mostly noise, and less what noise could explain.
    powers = np.vander(np.arange(few + 1.0), 3)
    fit = np.linalg.pinv(powers)
    scatter = np.tensordot(np.eye(few + 1) - powers @ fit, apart, 1)
    doubt = 4 * (scatter**2).sum(axis=0) / max(few - 2, 1) * (fit[1] @ fit[1])
    gap = np.tensordot(fit[1], apart, 1)
    gap *= np.maximum(1 - doubt / (gap**2 + 1e-30), 0)
    # A large gap is closed sooner, or it would carry the joint far from its pose.
    width = np.clip(
        13.5 * MOST_DETOUR / (rot.norm(gap) + 1e-12), max(2 * CORNER * fps, 2), SPEED_FADE * fps
    )
    frames = np.arange(len(steps) + 1).reshape(-1, *[1] * np.ndim(width))
    bump = frames * np.maximum(1 - frames / np.minimum(width, len(steps)), 0) ** 2
    return -(bump + bump[::-1])[..., None] / 2 * gap


def close_positions(places: Array, fps: float, in_speed: bool = True) -> Array:
    places = places + _pose_offset(places[0] - places[-1], len(places), fps)
    return places + speed_offset(np.diff(places, axis=0), fps) if in_speed else places


def close_rotations(turns: Array, fps: float, in_speed: bool = True) -> Array:
    gap = rot.to_rotvec(rot.between(turns[-1], turns[0]))
    turns = rot.multiply(rot.from_rotvec(_pose_offset(gap, len(turns), fps)), turns)
    if not in_speed:
        return turns
    return rot.multiply(rot.from_rotvec(speed_offset(rot.spin(turns), fps)), turns)


def without_corner(turns: Array, fps: float) -> Array:
    """Smooth the seam of a closed loop, where jitter that was cut and rejoined left a corner."""
    lag, period = max(round(CORNER * fps), 1), len(turns) - 1
    if period <= 8 * lag:
        return turns

    def sharpest(own: Array) -> Array:
        spins = rot.to_rotvec(rot.between(own[:-lag], own[lag:]))
        return rot.norm(spins[lag:] - spins[:-lag]).max(axis=0)

    rows, out = np.arange(-4 * lag, 4 * lag + 1), turns.copy()
    seam = rot.continuous(turns[rows % period])
    excess = sharpest(seam[2 * lag : -2 * lag]) / (sharpest(turns) + 1e-9)
    needed = 1 - signals.ease_out((excess - SHARP[0]) / (SHARP[1] - SHARP[0]))
    smooth = rot.unit(signals.trend(seam, 0.6 * lag)[0])
    share = signals.ease_out((np.abs(rows) - lag) / (3 * lag))[:, None] * needed
    out[rows % period] = rot.towards(seam, smooth, share)
    out[-1] = out[0]
    return out
