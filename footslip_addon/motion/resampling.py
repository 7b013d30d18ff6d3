"""Curves through samples: between a clip's frames, and through keys that must not be overshot."""

from dataclasses import replace

import numpy as np

from . import rotations as rot
from .clip import Clip
from .rotations import Array


def hermite(ends: tuple[Array, Array], slopes: tuple[Array, Array], share: Array) -> Array:
    """Each row's cubic, that share of the way along. Slopes are per whole span."""
    s = share.reshape(-1, *[1] * (ends[0].ndim - 1))
    rise = ends[1] - ends[0]
    return (
        ends[0] + s * rise + s * (1 - s) * ((1 - s) * (slopes[0] - rise) - s * (slopes[1] - rise))
    )


def cubic(values: Array, rows: Array) -> Array:
    """(frames, ...) values at (n,) fractional frames, with no corners. The ends are held."""
    rows = np.clip(rows, 0, len(values) - 1)
    if np.allclose(rows, whole := rows.round().astype(int), rtol=0, atol=1e-6):
        return values[whole]
    first, slopes = np.minimum(rows.astype(int), len(values) - 2), np.gradient(values, axis=0)
    ends, leans = ((each[first], each[first + 1]) for each in (values, slopes))
    return hermite(ends, leans, rows - first)


def resampled(clip: Clip, rows: Array, fps: float) -> Clip:
    out = replace(clip[np.zeros(len(rows), int)], fps=fps)
    for joint in range(len(clip.skeleton)):
        out.rotations[:, joint] = rot.unit(cubic(rot.continuous(clip.rotations[:, joint]), rows))
        out.translations[:, joint] = cubic(clip.translations[:, joint], rows)
    return out


def monotone(pairs: Array, at: Array) -> Array:
    """A smooth curve through (keys, x and y) that only rises or only falls between two of them.

    The ends are held. The slopes are Fritsch and Butland's weighted harmonic means.
    """
    keys, values = pairs.T
    if len(keys) == 1:
        return np.full(len(at), float(values[0]))
    widths = np.diff(keys)
    secants = np.diff(values) / widths
    before, after = secants[:-1], secants[1:]
    near, far = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    inner = np.zeros(len(before))
    sums = near * after + far * before
    np.divide((near + far) * before * after, sums, out=inner, where=before * after > 0)
    slopes = np.concatenate([secants[:1], inner, secants[-1:]])
    k = np.clip(np.searchsorted(keys, at, side="right") - 1, 0, len(widths) - 1)
    share = np.clip((at - keys[k]) / widths[k], 0, 1)
    leans = slopes[k] * widths[k], slopes[k + 1] * widths[k]
    return hermite((values[k], values[k + 1]), leans, share)
