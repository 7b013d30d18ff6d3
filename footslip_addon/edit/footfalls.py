"""Pair the footfalls of two clips. `pairs` are (pairs, 2) seconds, in the first and the second."""

import numpy as np

from ..motion.resampling import monotone
from ..motion.rotations import Array
from ..slip.contacts.gait import STEP_TIMES, Gait

BOTH = -1
FAR = 1e6  # seconds

Footfall = tuple[float, int]  # when, and which foot


def footfalls(gait: Gait) -> list[Footfall]:
    """Of the first two legs. A landing on both is one."""
    found: list[Footfall] = []
    for stance in (s for s in gait.stances if s.start and s.foot < 2):
        time = stance.start / gait.clip.fps
        if found and time - found[-1][0] < STEP_TIMES[0]:
            found[-1] = found[-1][0], BOTH
        else:
            found.append((time, stance.foot))
    return found


def strides(gait: Gait) -> list[tuple[int, int]]:
    """The rows from each landing to that foot's next, with one step of the other foot between."""
    steps = [s for s in gait.stances if s.start and s.foot < 2]
    return [
        (first.start, last.start)
        for first, middle, last in zip(steps, steps[1:], steps[2:], strict=False)
        if first.foot == last.foot != middle.foot
        and first.step_length
        and middle.step_length
        and 0.25 < (middle.start - first.start) / (last.start - first.start) < 0.75
    ]


def pair_footfalls(ours: list[Footfall], theirs: list[Footfall]) -> Array:
    """(pairs, 2) times, in step from the first of each. A foot that lands twice counts once."""
    pairs, i, j = [], 0, 0
    while i < len(ours) and j < len(theirs):
        if ours[i][1] == theirs[j][1]:
            pairs.append((ours[i][0], theirs[j][0]))
            i, j = i + 1, j + 1
        elif ours[i][1] == BOTH or (i and ours[i][1] == ours[i - 1][1]):
            i += 1
        else:
            j += 1
    return np.array(pairs).reshape(-1, 2)


def most_pairs(ours: list[Footfall], theirs: list[Footfall]) -> Array:
    return max(pair_footfalls(ours, theirs), pair_footfalls(theirs, ours)[:, ::-1], key=len)


def time_ratio(pairs: Array) -> float:
    """Seconds of the second clip to one of the first."""
    return float(np.median(np.divide(*np.diff(pairs, axis=0).T[::-1]))) if len(pairs) > 1 else 1.0


def map_times(pairs: Array, times: Array, outer: float) -> Array:
    """The second clip's times at the first's. Beyond the pairs it goes at the `outer` pace."""
    reach = np.array([1, outer]) * (np.median(np.diff(pairs[:, 0])) if len(pairs) > 1 else 1)
    keys = np.vstack([pairs[0] - reach * [[FAR], [1]], pairs, pairs[-1] + reach * [[1], [FAR]]])
    return monotone(keys, times)
