"""Filters along the first axis of an array, which is time.

`values` are (frames, ...) in any unit, and a result has their shape and unit unless it says
otherwise. A `mask` is (frames,) booleans. Widths such as `sigma` and `half` are in frames.
"""

from functools import lru_cache
from typing import Literal

import numpy as np

from .rotations import Array

SHORT = 128  # frames
WIDE = 16


def _filtered(values: Array, kernel: Array) -> Array:
    half, count = len(kernel) // 2, len(values)
    columns = values.reshape(count, -1).T
    rows = [np.convolve(column, kernel[::-1])[half : half + count] for column in columns]
    return np.stack(rows, axis=-1).reshape(values.shape)


def _bell(sigma: float, count: int) -> tuple[Array, Array]:
    sigma = max(sigma, 0.3)
    half = min(int(np.ceil(3 * sigma)), count)
    lags = np.arange(-half, half + 1.0)
    return lags, np.exp(-0.5 * (lags / sigma) ** 2)


def _column(per_frame: Array, like: Array) -> Array:
    return per_frame.reshape(-1, *[1] * (like.ndim - 1))


def blur(values: Array, sigma: float) -> Array:
    """A Gaussian-weighted mean of the frames around each one."""
    if len(values) <= SHORT:
        return _applied(_matrices(sigma, len(values))[0], values)
    _, bell = _bell(sigma, len(values))
    return _filtered(values, bell) / _column(_coverage(bell, len(values)), values)


def rough_blur(values: Array, sigma: float) -> Array:
    """Nearly `blur`, and much quicker where it is wide, since it first pools a few frames."""
    if sigma <= WIDE or len(values) <= SHORT:
        return blur(values, sigma)
    count, stride = len(values), int(sigma / 5)
    starts = np.arange(0, count, stride)
    sums = np.add.reduceat(values.reshape(count, -1), starts, dtype=float)
    sums = np.column_stack([sums, np.diff(starts, append=count)])
    sums = _filtered(sums, _bell(sigma / stride, len(sums))[1])
    frames, middles = np.arange(count), starts + (stride - 1) / 2
    means = [np.interp(frames, middles, column / sums[:, -1]) for column in sums.T[:-1]]
    return np.stack(means, axis=-1).reshape(values.shape)


def _coverage(kernel: Array, count: int) -> Array:
    """`count` ones, filtered: the sum of the part of the kernel that is within the clip."""
    sums, first = np.append(0, kernel.cumsum()), len(kernel) // 2 - np.arange(count)
    return sums.take(first + count, mode="clip") - sums.take(first, mode="clip")


def trend(values: Array, sigma: float) -> tuple[Array, Array]:
    """The height and slope (per frame) of a line fitted around each frame.

    Unlike `blur`, this leaves steady travel as it is right up to both ends.
    """
    if len(values) < 2:
        return values.astype(float), np.zeros(values.shape)
    if len(values) <= SHORT:
        _, height, slope = _matrices(sigma, len(values))
        return _applied(height, values), _applied(slope, values)
    lags, bell = _bell(sigma, len(values))
    s0, s1, s2 = (_column(_coverage(bell * lags**k, len(values)), values) for k in range(3))
    y0, y1 = _filtered(values, bell), _filtered(values, bell * lags)
    spread = s0 * s2 - s1**2
    return (s2 * y0 - s1 * y1) / spread, (s0 * y1 - s1 * y0) / spread


@lru_cache(maxsize=256)
def _matrices(sigma: float, count: int) -> tuple[Array, Array, Array]:
    """The two filters as matrices. A clip's many stances share a few lengths."""
    reach, bell = _bell(sigma, count)
    lags = np.arange(count) - np.arange(count)[:, None]
    weights = np.interp(lags, reach, bell, left=0, right=0)
    s0, s1, s2 = ((weights * lags**power).sum(axis=1, keepdims=True) for power in range(3))
    scaled = weights / np.maximum(s0 * s2 - s1**2, 1e-300)
    return weights / s0, scaled * (s2 - s1 * lags), scaled * (s0 * lags - s1)


def _applied(matrix: Array, values: Array) -> Array:
    return (matrix @ values.reshape(len(values), -1)).reshape(values.shape)


def running_min(values: Array, half: int) -> Array:
    """The least value within `half` frames either way."""
    width = 2 * half + 1
    least = values.take(np.arange(-half, len(values) + half), axis=0, mode="clip")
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
    change = values.take(whole + 1, axis=0, mode="clip") - values[whole]
    return values[whole] + _column(rows - whole, values) * change


def at_knots(values: Array, knots: Array, at: Array) -> Array:
    """The same for (knots, columns) values whose rows lie at rising `knots`. The ends are held."""
    return np.column_stack([np.interp(at, knots, column) for column in values.T])


def median(values: Array) -> Array:
    """As `np.median`, which is several times slower on the few frames of a stance."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def running_median(
    values: Array, half: int = 2, mode: Literal["edge", "reflect"] = "edge"
) -> Array:
    """Of the frames within `half` either way. Unless reflected, an end is its own median."""
    rows = np.pad(np.arange(len(values)), half, mode) if len(values) else np.empty(0, int)
    return np.sort(values[rows[np.arange(len(values)) + np.arange(2 * half + 1)[:, None]]], axis=0)[
        half
    ]


def runs(mask: Array) -> list[tuple[int, int]]:
    """(start, stop) of each stretch of true frames; `stop` is exclusive."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def debounce(mask: Array, gap: float, shortest: float) -> Array:
    """Fill inner gaps of under `gap` frames, then drop runs of under `shortest`."""
    mask = mask.copy()
    for start, stop in runs(~mask):
        if start > 0 and stop < len(mask) and stop - start < gap:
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
    count = len(known)
    for start, stop in runs(~known):
        room = stop - start + 1 if start > 0 and stop < count else np.inf
        for edge, way in ((start - 1, 1), (stop, -1)):
            if not 0 <= edge < count:
                continue
            away = np.arange(1, min(stop - start, int(max(width, carry))) + 1)
            frames = edge + way * away
            faded[frames] += ease_out(away / min(width, room))[:, None] * values[edge]
            if 0 <= edge - way < count and known[edge - way]:
                lean = away * np.maximum(1 - away / min(carry, room), 0) ** 2
                faded[frames] += lean[:, None] * (values[edge] - values[edge - way])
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
    order = np.arange(len(at))
    passed, share = np.divmod(np.interp(np.arange(len(known)), at, order), 1)
    return np.interp(passed + 1 - ease_out(share), order, values[at])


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
