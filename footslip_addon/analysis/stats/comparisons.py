"""t-tests, and Newman-Keuls. Each value is one participant's, or NaN."""

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

from ...files import Json
from ...motion.rotations import Array
from .intervals import varies


def t_test(values: Array, expected: float = 0.0) -> Json | None:
    """Two-sided, with Cohen's d. Of differences, it is the paired test."""
    values = values[~np.isnan(values)]
    if not varies(values):
        return None
    found, apart = stats.ttest_1samp(values, expected), values.mean() - expected
    size = apart / values.std(ddof=1)
    return {"difference": apart, "t": found[0], "df": len(values) - 1, "p": found[1], "d": size}


def welch_test(first: Array, second: Array) -> Json | None:
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if min(len(first), len(second)) < 2 or not (varies(first) or varies(second)):
        return None
    a, b = ((each.mean(), each.std(ddof=1), len(each)) for each in (first, second))
    found, apart = stats.ttest_ind_from_stats(*a, *b, equal_var=False), a[0] - b[0]
    errors = np.array([a[1] ** 2 / a[2], b[1] ** 2 / b[2]])
    degrees = errors.sum() ** 2 / (errors**2 / [a[2] - 1, b[2] - 1]).sum()
    size = apart / np.sqrt((a[1] ** 2 + b[1] ** 2) / 2)
    return {"difference": apart, "t": found[0], "df": degrees, "p": found[1], "d": size}


def add_holm(tests: list[Json | None]) -> None:
    """Gives each a `p_holm`, for the family of them all."""
    if made := [test for test in tests if test]:
        # multipletests collects garbage on each call, which a lone test can do without.
        chances = [test["p"] for test in made]
        corrected = multipletests(chances, method="holm")[1] if len(made) > 1 else chances
        for test, p in zip(made, corrected, strict=True):
            test["p_holm"] = p


def newman_keuls(
    means: Array, counts: Array, variance: float, degrees: int
) -> dict[tuple[int, int], Json]:
    """For each pair of places in `means`. `variance` is the error's mean square for one value.

    No pair is more significant than a wider range that holds it.
    """
    order, found = np.argsort(means, kind="stable"), {}
    chances: dict[tuple[int, int], float] = {}
    for span in range(len(means), 1, -1):
        for low in range(len(means) - span + 1):
            high = low + span - 1
            a, b = int(order[low]), int(order[high])
            q = (means[b] - means[a]) / np.sqrt(variance / 2 * (1 / counts[a] + 1 / counts[b]))
            wider = chances.get((low - 1, high), 0.0), chances.get((low, high + 1), 0.0)
            chances[low, high] = max(stats.studentized_range.sf(q, span, degrees), *wider)
            found[min(a, b), max(a, b)] = {"q": q, "span": span, "p": chances[low, high]}
    return found
