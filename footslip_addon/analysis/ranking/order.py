"""The methods' strengths, and which of them can be told apart."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...motion.rotations import Array
from ..stats.comparisons import SIGNIFICANT, holm
from ..stats.intervals import Estimate
from .bradley_terry import fit_strengths, linked
from .clustered import Contrasts, contrasts_of
from .votes import Indices, Votes


@dataclass(frozen=True)
class Order:
    best_first: Indices
    strengths: Contrasts  # against the mean of all the methods
    pairs: Indices  # (pairs, 2): every two methods, with the stronger first
    gaps: Contrasts  # the first's strength less the second's
    p_holm: Array  # NaN for a pair with no test
    padded: bool  # as in `Fit`

    @property
    def beats(self) -> NDArray[np.bool_]:
        """(methods, methods): whether the row is shown to be better than the column."""
        found = np.zeros((len(self.best_first),) * 2, bool)
        found[*self.pairs.T] = self.p_holm < SIGNIFICANT
        return found


def order_of(votes: Votes, count: int) -> Order:
    """Of `count` methods, all of which are `linked`."""
    fit, each = fit_strengths(votes.wins(count)), np.eye(count)
    best_first = np.argsort(-fit.strengths.round(9), kind="stable")
    pairs = np.array([*combinations(best_first, 2)])
    weights = np.vstack([each - 1 / count, each[pairs[:, 0]] - each[pairs[:, 1]]])
    found = contrasts_of(votes, fit, weights)
    strengths, gaps = found.part(slice(count)), found.part(slice(count, None))
    return Order(best_first, strengths, pairs, gaps, holm(gaps.p_values), fit.padded)


def linked_votes(votes: Votes, count: int) -> tuple[Indices, Votes]:
    """The methods that can be ranked together, and their trials with them numbered anew."""
    joined = linked(votes.wins(count))
    own = votes.where(joined[votes.methods[:, 0]])
    return np.flatnonzero(joined), replace(own, methods=(np.cumsum(joined) - 1)[own.methods])


def as_percent(log_odds: Estimate) -> Estimate:
    ends = log_odds.value, log_odds.low, log_odds.high
    value, low, high = (None if each is None else 100 * special.expit(each) for each in ends)
    return replace(log_odds, value=value or 0.0, low=low, high=high)


def mean_score(votes: Votes, scores: Array) -> tuple[Estimate, float]:
    """The mean of a score from 0 to 1 for each trial, in percent, with its p against 50%."""
    sides = replace(votes, methods=np.tile([0, 1], (len(scores), 1)), score=scores)
    found = contrasts_of(sides, fit_strengths(sides.wins(2)), np.array([[1.0, -1.0]]))
    padded, mean = as_percent(found.estimates(votes)[0]), 100 * float(scores.mean())
    if padded.low is None or padded.high is None:
        return replace(padded, value=mean), np.nan
    ends = {"low": min(padded.low, mean), "high": max(padded.high, mean)}
    return Estimate(mean, n=padded.n, basis=padded.basis, **ends), float(found.p_values[0])
