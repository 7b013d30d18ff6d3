"""t-tests, and Newman-Keuls. Each value is one participant's, or NaN."""

from dataclasses import dataclass, field

import numpy as np
import scipy  # whose `stats` takes long to load, and so is loaded only where it is used
from scipy import special

from ...motion.rotations import Array
from ..serialize import OPTIONAL
from .intervals import varies

SIGNIFICANT = 0.05  # the level of a test


@dataclass
class TTest:
    difference: float
    t: float
    df: float
    p: float  # two-sided
    d: float  # Cohen's
    p_holm: float | None = field(default=None, metadata=OPTIONAL)  # from `add_holm`


@dataclass(frozen=True)
class RangeTest:
    """A pair's studentized range, over so many ordered means as it spans."""

    q: float
    span: int
    p: float


def t_test(values: Array, expected: float = 0.0) -> TTest | None:
    """The one-sample test. Given differences, it is the paired test."""
    values = values[~np.isnan(values)]
    if not varies(values):
        return None
    difference, deviation = values.mean() - expected, values.std(ddof=1)
    return _student(difference, deviation / np.sqrt(len(values)), len(values) - 1, deviation)


def welch_test(first: Array, second: Array) -> TTest | None:
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if min(len(first), len(second)) < 2 or not (varies(first) or varies(second)):
        return None
    variances = np.array([first.var(ddof=1), second.var(ddof=1)])
    errors = variances / (counts := np.array([len(first), len(second)]))
    degrees = errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
    deviation = np.sqrt(variances.mean())
    return _student(first.mean() - second.mean(), np.sqrt(errors.sum()), degrees, deviation)


def _student(difference: float, error: float, degrees: float, deviation: float) -> TTest:
    t = difference / error
    return TTest(
        difference, t, degrees, 2 * special.stdtr(degrees, -abs(t)), difference / deviation
    )


def holm(p_values: Array) -> Array:
    """Holm's correction for the family of them all. NaN is no test, and stays NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled, corrected = p_values[order] * np.arange(len(order), 0, -1), p_values.copy()
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def add_holm(tests: list[TTest | None]) -> None:
    """Gives each a `p_holm`, for the family of them all."""
    made = [test for test in tests if test]
    for test, p in zip(made, holm(np.array([test.p for test in made], float)), strict=True):
        test.p_holm = p


def newman_keuls(
    means: Array, counts: Array, variance: float, degrees: int
) -> dict[tuple[int, int], RangeTest]:
    """For each pair of indices into `means`. `variance` is the error's mean square for one value.

    No pair is more significant than a wider range that holds it.
    """
    order, found = np.argsort(means, kind="stable"), {}
    p_values: dict[tuple[int, int], float] = {}
    for span in range(len(means), 1, -1):
        for low in range(len(means) - span + 1):
            high = low + span - 1
            a, b = int(order[low]), int(order[high])
            q = (means[b] - means[a]) / np.sqrt(variance / 2 * (1 / counts[a] + 1 / counts[b]))
            wider = p_values.get((low - 1, high), 0.0), p_values.get((low, high + 1), 0.0)
            p_values[low, high] = max(scipy.stats.studentized_range.sf(q, span, degrees), *wider)
            found[min(a, b), max(a, b)] = RangeTest(q, span, p_values[low, high])
    return found
