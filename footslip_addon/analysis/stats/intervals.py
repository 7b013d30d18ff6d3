"""Means and t-tests in which the participant is the unit."""

from functools import lru_cache

import numpy as np
from scipy import special

from ...files import Json
from ...motion.rotations import Array

TAILS = (0.025, 0.975)
ANYWHERE = (-np.inf, np.inf)

Bounds = tuple[float, float]


def estimate(value: float, low: float | None, high: float | None, n: int, basis: str) -> Json:
    """`basis` is how the 95% interval was made: participants, t, trials, runs or none."""
    return {"value": value, "low": low, "high": high, "n": n, "basis": basis}


def student(count: int) -> float:
    """How many standard errors a 95% interval reaches either way."""
    return float(special.stdtrit(count - 1, TAILS[1]))


@lru_cache(maxsize=8)
def resamples(count: int) -> Array:
    """For each resample, how often it draws each participant."""
    draws = int(np.clip(2_000_000 // count, 1000, 10_000))
    return np.random.default_rng(count).multinomial(count, [1 / count] * count, draws).astype(float)


def around(value: float, resampled: Array, count: int, bounds: Bounds = ANYWHERE) -> Json:
    """Percentiles are too close with few participants, so they are stretched as t stretches z."""
    stretch = student(count) / special.ndtri(TAILS[1]) * np.sqrt(count / (count - 1))
    ends = value + stretch * (np.quantile(resampled, TAILS) - value)
    return _within(value, ends, count, "participants", bounds)


def mean_of(values: Array, bounds: Bounds = ANYWHERE, weights: Array | None = None) -> Json | None:
    """One value for each participant, or NaN for none."""
    known = ~np.isnan(values)
    values, count = values[known], int(known.sum())
    if not count:
        return None
    weights = np.ones(count) if weights is None else weights[known]
    value = float(np.average(values, weights=weights))
    if count > 2:
        draws = resamples(count)
        return around(value, draws @ (values * weights) / (draws @ weights), count, bounds)
    return by_student(value, values, "t", bounds)


def by_student(value: float, values: Array, basis: str, bounds: Bounds) -> Json:
    """For too few values to resample."""
    if (count := len(values)) < 2:
        return estimate(value, None, None, count, "none")
    reach = student(count) * values.std(ddof=1) / np.sqrt(count)
    return _within(value, value + np.array([-reach, reach]), count, basis, bounds)


def _within(value: float, ends: Array, count: int, basis: str, bounds: Bounds) -> Json:
    if ends[1] - ends[0] <= 1e-9 * abs(value):  # a few who agree exactly do not make it certain
        return estimate(value, None, None, count, "none")
    low, high = np.clip(ends, *bounds)
    return estimate(value, low, high, count, basis)


def row_means(table: Array) -> Array:
    """Of what each row has, or NaN."""
    counts = (~np.isnan(table)).sum(1)
    return np.nansum(table, 1) / np.where(counts, counts, np.nan)


def varies(values: Array) -> bool:
    return len(values) > 1 and bool(np.ptp(values) > 1e-9 * max(np.abs(values).max(), 1e-3))
