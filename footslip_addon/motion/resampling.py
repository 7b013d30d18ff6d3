"""Sample a clip at other times, filtered where that skips frames; and curves through keys."""

import numpy as np

from . import rotations as rot
from .clip import BATCH, Clip
from .rotations import Array

LOBES = 3  # on each side of Lanczos's kernel
LEAST_STRIDE = 1.02  # frames; samples that are closer turn nothing quick into anything slow
BLOCK = 96  # frames that are filtered by one product of matrices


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
    if np.abs(rows - (whole := rows.round().astype(int))).max(initial=0) <= 1e-6:
        return values[whole]
    first = np.minimum(rows.astype(int), len(values) - 2)
    s, out = rows - first, np.empty((len(rows), values[0].size))
    # Catmull and Rom's, of the frame before a span, its two ends, and the frame after it.
    weights = np.column_stack([s**3, s**2, s, s**0]) @ [
        [-0.5, 1.5, -1.5, 0.5],
        [1.0, -2.5, 2.0, -0.5],
        [-0.5, 0.0, 0.5, 0.0],
        [0.0, 1.0, 0.0, 0.0],
    ]
    size = max(BATCH // max(out.shape[1], 1), 1)
    for part in (slice(k, k + size) for k in range(0, len(rows), size)):
        if np.abs(rows[part] - whole[part]).max() <= 1e-9:  # as in most of a join
            out[part] = values[whole[part]].reshape(out[part].shape)
        else:
            near = _mirrored(values, first[part, None] + np.arange(-1, 3))
            out[part] = (weights[part, None] @ near.reshape(len(near), 4, out.shape[1]))[:, 0]
    return out.reshape(len(rows), *values.shape[1:])


def _mirrored(values: Array, frames: Array) -> Array:
    """On frames that may lie up to a whole length beyond the ends, where the speed carries on."""
    found = values.take(within := frames.clip(0, len(values) - 1), axis=0)
    if (beyond := within != frames).any():
        found[beyond] = 2 * found[beyond] - values[2 * within[beyond] - frames[beyond]]
    return found


def strides_of(rows: Array) -> Array:
    """For each of these fractional frames, how far it is to the farther of its neighbours."""
    steps = np.pad(np.abs(np.diff(rows)), 1)
    return np.maximum(steps[1:], steps[:-1])


def skips_frames(strides: Array | float) -> bool:
    return bool(np.max(strides, initial=0) > LEAST_STRIDE)


def sampled(values: Array, rows: Array, strides: Array | float) -> Array:
    """As `cubic`, without whatever is too quick for samples that are `strides` frames apart."""
    if len(values) < 3 or not skips_frames(strides):
        return cubic(values, rows)
    rows, order = np.clip(rows, 0, len(values) - 1), np.argsort(rows, kind="stable")
    frames = rows.round().astype(int)
    if np.abs(rows - frames).max() > 1e-6:
        frames = (rows.astype(int) + np.arange(-2, 3)[:, None]).clip(0, len(values) - 1)
    frames = np.unique(frames)
    widths = np.interp(frames, rows[order], np.broadcast_to(strides, rows.shape)[order])
    widths = np.clip(widths, 1, max((len(values) - 1) / LOBES, 1))
    flat = np.ascontiguousarray(values).reshape(len(values), -1)
    out = flat.astype(float)
    for part in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames // BLOCK)) + 1):
        if skips_frames(widths[part]):
            out[frames[part]] = _low_passed(flat, frames[part], widths[part])
    return cubic(out.reshape(values.shape), rows)


def _low_passed(values: Array, frames: Array, widths: Array) -> Array:
    """(frames, n) on a few rising frames, each through Lanczos's kernel at its own width.

    A result is kept within the values that are one width from it, so a stop or a jump never rings.
    """
    reach = min(int(LOBES * widths.max()), len(values) - 1)
    lags, own = np.arange(-reach, reach + 1), frames - frames[0] + reach
    x = lags / (widths if np.ptp(widths) > 1e-9 else widths[:1])[:, None]
    kernels = np.sinc(x) * np.sinc(x / LOBES) * (np.abs(x) < LOBES)
    near = _mirrored(values, np.arange(frames[0] - reach, frames[-1] + reach + 1))
    matrix = np.zeros((len(frames), len(near)))
    np.put_along_axis(matrix, own[:, None] + lags, kernels / kernels.sum(axis=1)[:, None], axis=1)
    half = int(np.ceil(widths.max() - 1e-6))
    within = near[own + np.arange(-half, half + 1)[:, None]]
    return np.clip(matrix @ near, within.min(axis=0), within.max(axis=0))


def resampled(clip: Clip, rows: Array, fps: float, strides: Array | float = 1.0) -> Clip:
    """At (n,) fractional frames, and filtered first where they are `strides` frames apart."""
    turns = sampled(rot.continuous(clip.rotations), rows, strides)
    turns /= np.maximum(rot.norm(turns), 1e-12)[..., None]
    moving = (clip.translations != clip.translations[0]).any(axis=0)
    places = np.repeat(clip.translations[:1].astype(float), len(rows), axis=0)
    if moving.any():
        places[:, moving] = sampled(clip.translations[:, moving], rows, strides)
    return Clip(clip.skeleton, turns, places, fps)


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
