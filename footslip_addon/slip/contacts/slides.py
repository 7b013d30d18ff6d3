"""Stances that a foot slides into and out of, as it does between an animator's few keys.

Such a foot is too quick to look planted, yet it is on the floor and is not overtaking the body. A
captured foot does the same for a moment as it lands and leaves, so only longer slides are evidence.
Lengths are in leg lengths, and times in seconds.
"""

import numpy as np

from ...motion import layout
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...motion.spans import Spans

LONGEST, FARTHEST = 0.5, 0.25  # that a stance is extended by
MEANT = 0.5  # a slide that goes this far is no part of a stance
FASTEST = 1.0  # of a slide, in speeds of the gait
SUNK, LEVEL, CLEAR = -0.04, 0.003, 0.01  # over a point's height in its stance
GENTLE, HOVER = 0.2, 0.02  # the gradient and height of a flat foot that dips or hovers between keys
LANDING = 0.06  # for which a captured foot may slide on the level
LEAST = 0.003  # of level slide after that
HABIT = 1 / 4  # of the lift-offs; if so many slide, then all stances are extended
KEYED_RATE = 60  # frames a second; a faster clip is seldom keyed, so it takes more to show a habit
ALONE = 0.015  # of a flat foot's slide, which needs no such habit


def extend_stances(down: Array, points: Array, speeds: Array, fps: float) -> None:
    """Add the slides to (frames, feet, heel and ball) `down`.

    `points` have the drift taken out. `speeds` is the gait's, and zero where the body stands.
    """
    standing = down.any(axis=2)
    changes, feet = np.nonzero(standing[1:] != standing[:-1])
    if not len(feet):
        return
    # Arrays from here are (frames leading away from a stance, ends of stances, heel and ball).
    ways = np.where(standing[changes, feet], 1, -1)
    wanted = changes + (ways < 0) + ways * np.arange(round(LONGEST * fps) + 2)[:, None]
    wanted = np.asfortranarray(wanted)
    rows = np.clip(wanted, 0, len(down) - 1)
    ends, beyond, path = rows[0], rows[1:], layout.take_each(points, rows, feet)
    outside = np.minimum.accumulate((beyond == wanted[1:]) & ~standing[beyond, feet])
    free = np.asfortranarray(outside[..., None] & down[ends, feet])
    floor = np.maximum(path[0, ..., 2], _planted_heights(down, points[..., 2])[ends, feet])
    moves, rise = np.diff(path, axis=0), path[1:, ..., 2] - floor
    far, pace = rot.norm(moves[..., :2]), speeds[beyond, None]

    # Under a body that stands, a slide from one stance to the next is a shuffled step.
    lifts = (free & (rise > HOVER)).any(axis=(0, 2))[:, None]
    level = (free & (np.abs(rise) < LEVEL)).all(axis=2, keepdims=True)
    free &= np.where(pace > 0, far * fps < FASTEST * pace, level & lifts)
    flat = free & (np.abs(moves[..., 2]) < GENTLE * far) & (rise < HOVER)
    flat = flat.all(axis=2, keepdims=True)
    sliding = free & (rise > SUNK) & (flat | (rise < CLEAR))
    if down.shape[1] > 2:  # paws skim the floor in every step
        sliding &= flat & level
    sliding &= np.minimum.accumulate(sliding.any(axis=2, keepdims=True))
    slid = (far * sliding).cumsum(axis=0).max(axis=2, keepdims=True)
    sliding &= (slid < FARTHEST) & (slid[-1] < MEANT)

    late = np.clip(np.arange(1, len(far) + 1) - LANDING * fps, 0, 1)
    level_foot, flat_foot, any_point = (
        late @ (far * (sliding & evidence)).max(axis=2)
        for evidence in (flat & level, flat, flat | (rise < LEVEL))
    )
    # A captured heel may skim in, and a runner may trail a toe now and then.
    shown = any_point[ways > 0] > LEAST
    if shown.sum() < max(HABIT * len(shown), 2 if fps <= KEYED_RATE else 3):
        sliding &= ((level_foot > LEAST) | (flat_foot > ALONE))[:, None]
    frame, end, point = np.nonzero(sliding)
    down[beyond[frame, end], feet[end], point] = True


def _planted_heights(down: Array, heights: Array) -> Array:
    """Like both arguments: where a point is down, its mean height until it lifts."""
    means = heights.copy("F")
    for point in range(down.shape[2]):
        runs = Spans.runs(down[..., point])
        means[..., point][runs.index] = runs.each(runs.mean(runs.of(heights[..., point])))
    return means
