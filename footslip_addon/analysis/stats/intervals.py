"""Means and their 95% intervals, in which the participant is the unit."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import special

from ...motion.rotations import Array

TAILS = (0.025, 0.975)
UNBOUNDED = (-np.inf, np.inf)

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A value from `n` participants, with its 95% interval if it has one."""

    value: float
    low: float | None
    high: float | None
    n: int
    basis: str  # how the interval was made: participants, t, trials, runs, likelihood or none


def critical_t(count: int) -> float:
    """How many standard errors a 95% interval reaches either way."""
    return float(special.stdtrit(count - 1, TAILS[1]))


@lru_cache(maxsize=8)
def resamples(count: int) -> Array:
    """How often each resample draws each participant, as (resamples, participants)."""
    draws = int(np.clip(2_000_000 // count, 1000, 10_000))
    return np.random.default_rng(count).multinomial(count, [1 / count] * count, draws).astype(float)


def bootstrap_estimate(
    value: float, resampled: Array, count: int, bounds: Bounds = UNBOUNDED
) -> Estimate:
    """Percentiles are too close with few participants, so they are stretched as t stretches z."""
    stretch = critical_t(count) / special.ndtri(TAILS[1]) * np.sqrt(count / (count - 1))
    ends = value + stretch * (np.quantile(resampled, TAILS) - value)
    return _clipped(value, ends, count, "participants", bounds)


def mean_of(
    values: Array, bounds: Bounds = UNBOUNDED, weights: Array | None = None
) -> Estimate | None:
    """The mean of `values`, which has one for each participant, or NaN for none."""
    known = ~np.isnan(values)
    values, count = values[known], int(known.sum())
    if not count:
        return None
    weights = np.ones(count) if weights is None else weights[known]
    value = float(np.average(values, weights=weights))
    if count > 2:
        draws = resamples(count)
        resampled = draws @ (values * weights) / (draws @ weights)
        return bootstrap_estimate(value, resampled, count, bounds)
    return t_estimate(value, values, "t", bounds)


def skewed_mean_of(values: Array) -> Estimate | None:
    """The same for positive values with a long upper tail, by Cox's method for log-normal ones."""
    values = values[~np.isnan(values)]
    if (count := len(values)) < 3:
        return mean_of(values, (0, np.inf))
    value, variance = float(values.mean()), np.log(values).var(ddof=1)
    reach = critical_t(count) * np.sqrt(variance / count + variance**2 / (2 * (count - 1)))
    return _clipped(value, value * np.exp([-reach, reach]), count, "participants", UNBOUNDED)


def t_estimate(value: float, values: Array, basis: str, bounds: Bounds) -> Estimate:
    """With Student's interval, for too few values to resample."""
    if (count := len(values)) < 2:
        return Estimate(value, None, None, count, "none")
    half_width = critical_t(count) * values.std(ddof=1) / np.sqrt(count)
    return _clipped(value, value + np.array([-half_width, half_width]), count, basis, bounds)


def _clipped(value: float, ends: Array, count: int, basis: str, bounds: Bounds) -> Estimate:
    if ends[1] - ends[0] <= 1e-9 * abs(value):  # a few who agree exactly do not make it certain
        return Estimate(value, None, None, count, "none")
    low, high = np.clip(ends, *bounds)
    return Estimate(value, low, high, count, basis)


def widened(found: Estimate | None, moves: Array, bounds: Bounds) -> Estimate | None:
    """By another source of error, the ends of whose interval would move the value by `moves`.

    The two are added in quadrature on each side, as in Zou and Donner's MOVER method.
    """
    if not found or found.low is None or found.high is None:
        return found
    under = np.hypot(found.value - found.low, np.nanmin([*moves, 0]))
    over = np.hypot(found.high - found.value, np.nanmax([*moves, 0]))
    low, high = np.clip([found.value - under, found.value + over], *bounds)
    return replace(found, low=low, high=high)


def row_means(table: Array) -> Array:
    """The mean of each row's values that are not NaN, or NaN if it has none."""
    counts = (~np.isnan(table)).sum(1)
    return np.nansum(table, 1) / np.where(counts, counts, np.nan)


def varies(values: Array) -> bool:
    return len(values) > 1 and bool(np.ptp(values) > 1e-9 * max(np.abs(values).max(), 1e-3))
