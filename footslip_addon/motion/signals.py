"""Filters along the first axis of an array, which is time.

`values` are (frames, ...) in any unit, and a result has their shape and unit unless it says
otherwise. A `mask` is (frames,) booleans. Widths such as `sigma` and `half` are in frames.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np

from . import layout
from .rotations import Array

SHORT = 128  # frames
NARROWEST, WIDE = 0.3, 16  # of a sigma
BLOCK = 16  # frames that one row of a matrix product filters
CACHED = 50_000  # numbers that are worked on together, and so stay in the cache
MEAN, HEIGHT, SLOPE = range(3)  # of the frames around each one, and of a line fitted to them


def _rows(values: Array) -> Array:
    """(curves, frames), which is no copy of an array in the order of `layout`."""
    return values.T.reshape(-1, len(values))


def _from_rows(rows: Array, like: Array) -> Array:
    return rows.reshape(*like.shape[:0:-1], rows.shape[1]).T


def _over_windows(rows: Array, before: int, step: int, matrix: Array) -> Array:
    """Each row's windows times the `matrix`, end to end. Beyond a row's ends is zero.

    A window begins every `step` frames, from `before` the first.
    """
    (curves, frames), width = rows.shape, len(matrix)
    count = -(-frames // step)
    padded = np.zeros((curves, (count - 1) * step + width))
    padded[:, before : before + frames] = rows
    strides = padded.strides[0], step * padded.itemsize, padded.itemsize
    windows: Array = np.ndarray((curves, count, width), float, padded.data, 0, strides)
    out, batch = np.empty((curves * count, matrix.shape[1])), max(CACHED // (count * width), 1)
    for first in range(0, curves, batch):
        some = np.ascontiguousarray(windows[first : first + batch]).reshape(-1, width)
        some.dot(matrix, out[first * count : (first + batch) * count])
    return out.reshape(curves, -1)


def filtered(values: Array, kernel: Array, stride: int = 1) -> Array:
    """The sum around each frame, weighted by a kernel of odd length. Beyond the ends is zero.

    With a `stride`, the values lie that many frames apart, and the result has every frame.
    As a matrix product over blocks of frames, it is several times as fast as `np.convolve`.
    """
    frames = (len(values) - 1) * stride + 1
    taps = _taps(len(kernel) // 2, stride)
    matrix, block = np.concatenate([[0], kernel, [0]]).take(taps), taps.shape[1] // stride
    sums = _over_windows(_rows(values), (len(taps) - block) // 2, block, matrix)
    return _from_rows(sums[:, :frames], values)


@lru_cache(maxsize=64)
def _taps(half: int, stride: int) -> Array:
    """(a window's values, its block's frames): their places in a kernel with a zero at each end."""
    reach = -(-half // stride)
    block = max(BLOCK // stride, min(reach // 2, 4 * BLOCK // stride), 1)
    lags = np.arange(-reach, block + reach)[:, None] * stride - np.arange(block * stride)
    return (lags + half + 1).clip(0, 2 * half + 2)


def reach_of(sigma: float) -> int:
    """The frames either way that count in a `blur` or a `trend`."""
    return math.ceil(3 * max(sigma, NARROWEST))


def _bell(sigma: float, count: int) -> tuple[Array, Array]:
    half = min(reach_of(sigma), count)
    lags = np.arange(-half, half + 1.0)
    return lags, np.exp(-0.5 * (lags / max(sigma, NARROWEST)) ** 2)


def _column(per_frame: Array, like: Array) -> Array:
    return per_frame.reshape(-1, *[1] * (like.ndim - 1))


def blur(values: Array, sigma: float) -> Array:
    """A Gaussian-weighted mean of the frames around each one."""
    return _fit(values, sigma, MEAN)


def rough_blur(values: Array, sigma: float) -> Array:
    """Nearly `blur`, and much quicker where it is wide, since it first pools a few frames."""
    if sigma <= WIDE or len(values) <= SHORT:
        return blur(values, sigma)
    count, stride, rows = len(values), int(sigma / 5), _rows(values)
    pools = -(-count // stride)
    sums = np.empty((len(rows) + 1, pools))
    sums[:-1] = _over_windows(rows, 0, stride, np.ones((stride, 1)))
    sums[-1], sums[-1, -1] = stride, count - (pools - 1) * stride
    sums = filtered(sums.T, _bell(sigma / stride, pools)[1]).T
    # Straight lines between the pools' middles: each pool's frames from it and the two beside it.
    means = (sums[:-1] / sums[-1]).take(np.arange(pools)[:, None] + (-1, 0, 1), 1, mode="clip")
    away = (np.arange(stride) - (stride - 1) / 2) / stride
    shares = np.maximum([-away, 1 - np.abs(away), away], 0)
    return _from_rows((means.reshape(-1, 3) @ shares).reshape(len(rows), -1)[:, :count], values)


def blur_known(values: Array, known: Array, sigma: float) -> Array:
    """As `blur`, of the frames that are `known`. Those are ones, and the others' values zero."""
    bell = _bell(sigma, len(values))[1]
    return filtered(values, bell) / _column(np.maximum(filtered(known, bell), 1e-300), values)


def trend_known(values: Array, known: Array, sigma: float) -> tuple[Array, Array]:
    """The same for a `trend`. It is level on a frame that has no other in reach."""
    lags, bell = _bell(sigma, len(values))
    s0, s1, s2 = (_column(filtered(known, bell * lags**k), values) for k in range(3))
    y0, y1 = filtered(values, bell), filtered(values, bell * lags)
    spread = s0 * s2 - s1**2
    slopes = (s0 * y1 - s1 * y0) / np.where(spread > 0, spread, np.inf)
    return (y0 - s1 * slopes) / np.maximum(s0, 1e-300), slopes


def trend(values: Array, sigma: float) -> tuple[Array, Array]:
    """The height and slope (per frame) of a line fitted around each frame.

    Unlike `blur`, this leaves steady travel as it is right up to both ends.
    """
    return smoothed(values, sigma), slope(values, sigma)


def smoothed(values: Array, sigma: float) -> Array:
    """The height of the `trend` alone."""
    return _fit(values, sigma, HEIGHT) if len(values) > 1 else values.astype(float)


def slope(values: Array, sigma: float) -> Array:
    """The slope of the `trend` alone."""
    return _fit(values, sigma, SLOPE) if len(values) > 1 else np.zeros(values.shape)


def _fit(values: Array, sigma: float, part: int) -> Array:
    if (count := len(values)) <= SHORT:
        return _from_rows(_rows(values) @ _matrices(sigma, count)[part].T, values)
    lags, bell = _bell(sigma, count)
    if count > 4 * (half := len(bell) // 2):  # away from the ends, one kernel serves every frame
        kernel = bell * lags / (bell @ lags**2) if part == SLOPE else bell / bell.sum()
        out = filtered(values, kernel)
        ends = _fit(np.concatenate([values[: 2 * half], values[-2 * half :]]), sigma, part)
        out[:half], out[-half:] = ends[:half], ends[-half:]
        return out
    if part == MEAN:
        return blur_known(values, np.ones(count), sigma)
    return trend_known(values, np.ones(count), sigma)[part == SLOPE]


@lru_cache(maxsize=256)
def _matrices(sigma: float, count: int) -> tuple[Array, Array, Array]:
    """The `MEAN`, `HEIGHT` and `SLOPE` as matrices. A clip's many stances share a few lengths."""
    reach, bell = _bell(sigma, count)
    lags = np.arange(count) - np.arange(count)[:, None]
    weights = np.interp(lags, reach, bell, left=0, right=0)
    s0, s1, s2 = ((weights * lags**power).sum(axis=1, keepdims=True) for power in range(3))
    scaled = weights / np.maximum(s0 * s2 - s1**2, 1e-300)
    return weights / s0, scaled * (s2 - s1 * lags), scaled * (s0 * lags - s1)


def running_min(values: Array, half: int) -> Array:
    """The least value within `half` frames either way."""
    width = 2 * half + 1
    least = layout.take(values, np.arange(-half, len(values) + half))
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        least = np.minimum(least[:-step], least[step:])
        covered += step
    return least


def without_bumps(values: Array, half: int) -> Array:
    """Cut off every rise that is over within 2 × `half` frames. Stairs and slopes stay."""
    return -running_min(-running_min(values, half), half)


def interpolated(values: Array) -> Array:
    """(frames, n), with a straight line across each run of NaN. A column of only NaN is zero."""
    out, frames = values.copy(), np.arange(len(values))
    for column in np.flatnonzero(np.isnan(values).any(axis=0)):
        known = ~np.isnan(values[:, column])
        out[:, column] = (
            np.interp(frames, frames[known], values[known, column]) if known.any() else 0
        )
    return out


def at_rows(values: Array, rows: Array) -> Array:
    """The values at fractional rows, by straight lines between the whole ones."""
    whole = rows.astype(int)
    before, after = layout.take(values, whole), layout.take(values, whole + 1)
    return before + _column(rows - whole, values) * (after - before)


def at_knots(values: Array, knots: Array, at: Array) -> Array:
    """The same for (knots, columns) values whose rows lie at rising `knots`. The ends are held."""
    return np.column_stack([np.interp(at, knots, column) for column in values.T])


def median(values: Array) -> Array:
    """As `np.median`, whose checks take several times as long as a stance's few frames."""
    low, high = _neighbours_in_order(values, (len(values) - 1) // 2)
    return (low + (low if len(values) % 2 else high)) / 2


def quantile(values: Array, share: float) -> Array:
    """The same for `np.quantile`."""
    rank, beyond = divmod(share * (len(values) - 1), 1)
    low, high = _neighbours_in_order(values, int(rank))
    return low + beyond * (high - low)


def _neighbours_in_order(values: Array, rank: int) -> tuple[Array, Array]:
    """The values of this rank and the next."""
    following = min(rank + 1, len(values) - 1)
    if len(values) <= SHORT:
        ordered = np.sort(values, axis=0)
        return ordered[rank], ordered[following]
    parted = np.partition(values, rank, axis=0)
    return parted[rank], parted[following:].min(axis=0)


def running_median(
    values: Array, half: int = 2, mode: Literal["edge", "reflect"] = "edge"
) -> Array:
    """Of the frames within `half` either way. Unless reflected, an end is its own median."""
    if not (count := len(values)):
        return values
    rows = np.arange(-half, count + half) if mode == "edge" else np.pad(range(count), half, mode)
    padded = layout.take(values, rows)
    if half == 2:  # of five, which these comparisons find far sooner than a sort of each
        a, b, c, d, e = (padded[k : k + count] for k in range(5))
        f = np.maximum(np.minimum(a, b), np.minimum(c, d))
        g = np.minimum(np.maximum(a, b), np.maximum(c, d))
        return np.maximum(np.minimum(f, g), np.minimum(np.maximum(f, g), e))
    return np.sort([padded[k : k + count] for k in range(2 * half + 1)], axis=0)[half]


def runs(mask: Array) -> list[tuple[int, int]]:
    """(start, stop) of each stretch of true frames; `stop` is exclusive."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def debounce(mask: Array, gap: float, shortest: float) -> Array:
    """Fill inner gaps of under `gap` frames, then drop runs of under `shortest`."""
    mask = mask.copy()
    for (_, start), (stop, _) in pairwise(runs(mask)):
        if stop - start < gap:
            mask[start:stop] = True
    for start, stop in runs(mask):
        if stop - start < shortest:
            mask[start:stop] = False
    return mask


def integral(rate: Array) -> Array:
    """The running sum of a per-frame rate, by trapezoids, from zero."""
    return np.cumsum(rate, axis=0) - (rate + rate[0]) / 2


def ease_out(t: Array) -> Array:
    """Kovar's blend, 2t³ − 3t² + 1: from 1 at t = 0 to 0 at t = 1, level at both."""
    t = np.minimum(np.maximum(t, 0.0), 1.0)
    return (2 * t - 3) * t * t + 1


def fade_outward(values: Array, known: Array, width: float, carry: float) -> Array:
    """Keep the `known` frames of (frames, n) `values`, and ease them to zero in between.

    Gaps shorter than `width` blend from one side to the other. The slope at each edge is
    carried on for `carry` frames, so that the result has no corner there.
    """
    faded = np.where(known[:, None], values, 0.0)
    count, farthest = len(known), int(max(width, carry))
    last, following = neighbours(known)
    frames, room = np.arange(count), following - last
    for edges, way in ((last, 1), (following, -1)):
        rows = np.flatnonzero(~known & (way * (frames - edges) <= farthest))
        edge = edges[rows].astype(int)
        away, inner = way * (rows - edge), (edge - way).clip(0, count - 1)
        share = ease_out(away / np.minimum(width, room[rows]))
        lean = known[inner] * away * np.maximum(1 - away / np.minimum(carry, room[rows]), 0) ** 2
        at_edge, within = layout.take(faded, edge), layout.take(faded, inner)
        faded[rows] += share[:, None] * at_edge + lean[:, None] * (at_edge - within)
    return faded


def neighbours(mask: Array) -> tuple[Array, Array]:
    """For each frame, the last true frame and the next; infinite where there is none."""
    frames = np.arange(len(mask), dtype=float)
    last = np.maximum.accumulate(np.where(mask, frames, -np.inf))
    return last, np.minimum.accumulate(np.where(mask, frames, np.inf)[::-1])[::-1]


def distance_to(mask: Array) -> Array:
    frames, (last, following) = np.arange(len(mask)), neighbours(mask)
    return np.minimum(frames - last, following - frames)


def inside(mask: Array, width: float) -> Array:
    """0 outside `mask`, easing up to 1 over the first and last `width` frames of each run."""
    return 1 - ease_out(distance_to(~mask) / max(width, 1))


def bridge(values: Array, known: Array) -> Array:
    """The `known` values of one curve, with eased steps between them; zero if there are none."""
    if not known.any():
        return np.zeros(len(known))
    at = np.flatnonzero(known)
    last, following = (ends.clip(at[0], at[-1]).astype(int) for ends in neighbours(known))
    share = ease_out((np.arange(len(known)) - last) / np.maximum(following - last, 1))
    return values[following] + share * (values[last] - values[following])


def envelope(values: Array, sigma: float) -> Array:
    """A smooth curve that lies on or over `values`."""
    return np.maximum(blur(-running_min(-values, round(2 * sigma)), sigma), values)


def fit_polyline(values: Array, spacing: float) -> Array:
    """The least-squares fit to (frames, n) `values`, of lines about `spacing` frames long.

    Unlike a blur, it keeps their sum, and fitting it again changes nothing.
    """
    if len(values) < 3:
        return values
    count = max(round((len(values) - 1) / max(spacing, 2)), 1)
    at = np.linspace(0, count, len(values))
    knot = np.minimum(at.astype(int), count - 1)
    on, back = at - knot, 1 - (at - knot)
    diagonal, sums = np.zeros(count + 1), np.zeros((count + 1, values.shape[1]))
    for index, share in ((knot, back), (knot + 1, on)):
        np.add.at(diagonal, index, share**2)
        np.add.at(sums, index, share[:, None] * values)
    beside = np.bincount(knot, on * back)
    for k in range(count):  # the normal equations are tridiagonal
        diagonal[k + 1] -= beside[k] ** 2 / diagonal[k]
        sums[k + 1] -= beside[k] / diagonal[k] * sums[k]
    sums[-1] /= diagonal[-1]
    for k in reversed(range(count)):
        sums[k] = (sums[k] - beside[k] * sums[k + 1]) / diagonal[k]
    return back[:, None] * sums[knot] + on[:, None] * sums[knot + 1]
