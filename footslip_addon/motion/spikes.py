"""Mend the spikes in `curves` of (joints, n, frames). A joint's n curves are judged together.

A spike jumps away and jumps back. An impact changes the velocity once, and is left.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import rotations as rot
from . import signals
from .rotations import Array

LONGEST_SPIKE = 0.026  # seconds, or else one frame, or two from 50 fps
FITTED = 6  # sound frames, through which a spike is drawn again
FEWEST_FRAMES = 8
NARROW = 6  # frames either way, up to which comparing whole curves is quicker than sorting


def without_spikes(curves: Array, fps: float, limit: float) -> Array:
    """A spike's jump in velocity is `limit` times the usual."""
    longest = max(int(LONGEST_SPIKE * fps), 2 if fps >= 50 else 1)
    out = curves.copy()
    for _ in range(2):  # a large spike hides a small one beside it
        if not (bad := _find_spikes(out, longest, limit)).any():
            break
        _redraw(out, bad)
    return out


def _find_spikes(curves: Array, longest: int, limit: float) -> Array:
    """(joints, frames) booleans."""
    steps = np.diff(curves).astype(np.float32)  # which is exact enough to judge by, and quicker
    jumps = steps - _running_median(steps, longest + 1)
    sizes, rough = _lengths(jumps), _lengths(np.diff(steps, prepend=steps[..., :1]))
    last, calmest, half = rough.shape[1] - 1, np.median(rough, axis=1), 3 * longest + 3
    windows = sliding_window_view(_reflected(rough, half), 2 * half + 1, axis=1)

    def usual(joints: Array, frames: Array | int) -> Array:
        """It is slow, so it is only worked out where all else points to a spike."""
        return np.maximum(np.sort(windows[joints, frames])[:, half], calmest[joints]) / 2

    joints, starts = np.nonzero(sizes > limit * calmest[:, None] / 2 + 1e-9)
    later = starts[:, None] + np.arange(longest + 1)
    left = rot.norm(jumps[joints[:, None], :, later.clip(0, last)].cumsum(axis=1))
    lengths = ((left < 0.5 * left[:, :1]) & (later <= last)).argmax(axis=1)
    found = np.column_stack([joints, starts, lengths])[lengths > 0]
    found = found[sizes[found[:, 0], found[:, 1]] > limit * usual(found[:, 0], found[:, 1]) + 1e-9]

    bad = np.zeros((len(curves), last + 2), bool)
    for joint, start, length in found.tolist():
        if not bad[joint, start]:
            bad[joint, start + 1 : start + length + 1] = True
    every = np.arange(len(curves))
    for end, own, inner in ((0, 1, 2), (-1, last, last - 1)):  # an end has no way back to show
        near = np.maximum(2 * usual(every, own), rough[:, inner])
        bad[:, end] = rough[:, own] > limit * near + 1e-9
    return bad & ((~bad).sum(axis=1, keepdims=True) >= FEWEST_FRAMES // 2)


def _lengths(curves: Array) -> Array:
    return np.sqrt(np.einsum("jnf,jnf->jf", curves, curves))


def _reflected(curves: Array, half: int) -> Array:
    return curves.take(np.pad(np.arange(curves.shape[-1]), half, "reflect"), axis=-1)


def _running_median(curves: Array, half: int) -> Array:
    """Of any `half` + 2 values in a window, the least and the greatest can be dropped together."""
    if half > NARROW:
        return np.stack([signals.running_median(own.T, half, "reflect").T for own in curves])
    padded = _reflected(curves, half)
    waiting = [padded[..., k : k + curves.shape[-1]] for k in range(2 * half + 1)]
    held, waiting = waiting[: half + 1], waiting[half + 1 :]
    for least in waiting:
        for k, each in enumerate(held):
            least, held[k] = np.minimum(least, each), np.maximum(least, each)
        most = held.pop()
        for k, each in enumerate(held):
            most, held[k] = np.maximum(most, each), np.minimum(most, each)
    return held[0]


def _redraw(curves: Array, bad: Array) -> None:
    """Put each bad frame on a cubic through the sound ones around it, or at an end on a line."""
    (joints, frames), count, good = np.nonzero(bad), bad.shape[1], np.flatnonzero(~bad)
    first, after, stop = (np.searchsorted(good, joints * count + k) for k in (0, frames, count))
    chosen = np.maximum(after - FITTED // 2, first)[:, None] + np.arange(FITTED)
    near = good[np.minimum(chosen, stop[:, None] - 1)] - (joints * count)[:, None]
    used = np.arange(4) < np.where((first < after) & (after < stop), 4, 2)[:, None]
    powers = (near - frames[:, None])[..., None].astype(float) ** np.arange(4)
    powers *= (chosen < stop[:, None])[..., None] & used[:, None]
    normal = powers.swapaxes(1, 2) @ powers + ~used[:, None] * np.eye(4)
    weights = np.linalg.solve(normal, powers.swapaxes(1, 2))[:, :1]
    curves[joints, :, frames] = (weights @ curves[joints[:, None], :, near])[:, 0]
