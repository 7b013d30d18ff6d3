"""Intervals and tests of Bradley-Terry strengths, with participants and prompts as random samples.

The variance is two-way cluster-robust: that by participants, plus that by prompts, less that by
their intersections, which both include. With few clusters that is too small and too noisy, so:

- each of the first two is a jackknife's, from one Newton step without each cluster;
- each is taken to be uncertain as a chi-squared variance is, and p is averaged over both. This
  generalized p-value is Student's where one of them dominates;
- the variance is never under that of independent trials.

Satterthwaite's degrees of freedom are simpler, but find false differences with 2 or 3 prompts.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...motion.rotations import Array
from ..stats.comparisons import SIGNIFICANT
from ..stats.intervals import Estimate
from .bradley_terry import Fit, laplacian, win_chances
from .votes import Indices, Votes

_NODES = np.linspace(-4.5, 4.5, 25)  # normal scores, at which a chi-squared is evaluated
_MASSES = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


@dataclass(frozen=True)
class Contrasts:
    """Weighted sums of strengths. All but its value is NaN for one that one cluster alone gives."""

    values: Array
    errors: Array  # (contrasts, nodes): what each one's standard error may be
    masses: Array  # (nodes,): and how probably

    def part(self, chosen: slice | NDArray[np.bool_]) -> "Contrasts":
        return Contrasts(self.values[chosen], self.errors[chosen], self.masses)

    @cached_property
    def p_values(self) -> Array:
        """Two-sided, against zero."""
        return self._beyond(np.abs(self.values))

    @cached_property
    def half_widths(self) -> Array:
        """Of their 95% intervals. Newton's method starts from those of the likeliest errors."""
        widths = -special.ndtri(SIGNIFICANT / 2) * self.errors[:, self.masses.argmax()]
        for _ in range(100):
            densities = np.exp(-((widths[:, None] / self.errors) ** 2) / 2) / self.errors
            steps = (self._beyond(widths) - SIGNIFICANT) / (
                np.sqrt(2 / np.pi) * densities @ self.masses
            )
            widths += steps
            if not (np.abs(steps) > 1e-4 * widths).any():
                break
        return np.asarray(widths)

    def estimates(self, votes: Votes) -> list[Estimate]:
        n, basis = len(np.unique(votes.participant)), votes.basis
        return [
            Estimate(value, None, None, n, "none")
            if np.isnan(half)
            else Estimate(value, value - half, value + half, n, basis)
            for value, half in zip(self.values, self.half_widths, strict=True)
        ]

    def _beyond(self, distances: Array) -> Array:
        return np.asarray(2 * special.ndtr(-distances[:, None] / self.errors) @ self.masses)


def contrasts_of(votes: Votes, fit: Fit, weights: Array) -> Contrasts:
    """`weights` is (contrasts, methods), and each row sums to zero.

    A lone participant is no sample, and nor is a lone prompt, so the errors then leave them out.
    """
    scores = _Scores(votes, fit, weights)
    sampled = [each for each in (votes.participant, votes.prompt) if np.ptp(each)]
    variances, masses = np.zeros((len(weights), 1)), np.ones(1)
    for clusters in sampled:
        own, degrees = scores.jackknife(clusters)
        possible = own[:, None] * [_variance_ratios(round(each, 1)) for each in degrees]
        variances = (variances[..., None] + possible[:, None]).reshape(len(weights), -1)
        masses = np.outer(masses, _MASSES).ravel()
    if len(sampled) == 2:
        cells = votes.participant * (votes.prompt.max() + 1) + votes.prompt
        variances -= scores.sandwich(cells)[:, None]
    variances = np.maximum(variances, scores.independent()[:, None])
    return Contrasts(weights @ fit.strengths, np.sqrt(variances), masses)


@lru_cache(maxsize=1024)
def _variance_ratios(degrees: float) -> Array:
    """A true variance over its estimate, at each node."""
    return np.asarray(degrees / special.chdtri(degrees, special.ndtr(_NODES)))


class _Scores:
    """Each trial's residual and information, and the variances of contrasts that they give."""

    def __init__(self, votes: Votes, fit: Fit, weights: Array) -> None:
        self._votes, self._weights, self._count = votes, weights, len(fit.strengths)
        chances = win_chances(fit.strengths)[*votes.methods.T]
        self._residuals, self._variances = votes.score - chances, chances * (1 - chances)
        self._information = self._information_by(np.zeros(len(chances), int))[0]
        self._influence = weights @ np.linalg.inv(self._information + 1 / self._count)

    def _information_by(self, clusters: Indices) -> Array:
        """(clusters, methods, methods)."""
        shape = clusters.max() + 1, self._count, self._count
        places = np.ravel_multi_index((clusters, *self._votes.methods.T), shape)
        pairs = np.bincount(places, self._variances, prod(shape)).reshape(shape)
        return laplacian(pairs + pairs.swapaxes(1, 2))

    def _gradients_by(self, clusters: Indices) -> Array:
        """(clusters, methods)."""
        size = (clusters.max() + 1) * self._count
        places = self._count * clusters + self._votes.methods.T
        left, right = (np.bincount(side, self._residuals, size) for side in places)
        return (left - right).reshape(-1, self._count)

    def independent(self) -> Array:
        """If no trial depended on another. A tie varies less than a win or a loss does."""
        ties = np.count_nonzero(self._votes.score == 0.5)
        dispersion = max(1 - ties / (4 * self._variances.sum()), 1 / len(self._residuals))
        return np.asarray(dispersion * (self._influence * self._weights).sum(1))

    def sandwich(self, clusters: Indices) -> Array:
        """With no correction, for clusters that are many and small."""
        gradients = self._gradients_by(np.unique(clusters, return_inverse=True)[1])
        return np.asarray(((gradients @ self._influence.T) ** 2).sum(0))

    def jackknife(self, clusters: Indices) -> tuple[Array, Array]:
        """The variances and their degrees of freedom. NaN if one cluster alone gives a contrast."""
        clusters = np.unique(clusters, return_inverse=True)[1]
        own = self._information_by(clusters)
        rest = self._information - own + 1 / self._count
        inverses = np.linalg.pinv(rest, rcond=1e-10, hermitian=True)
        steps = (inverses @ self._gradients_by(clusters)[..., None])[..., 0] @ self._weights.T
        shares = ((self._influence @ own) * self._influence).sum(2)  # (clusters, contrasts)
        effective = shares.sum(0) ** 2 / (shares**2).sum(0)
        lost = np.abs(self._weights @ inverses @ rest - self._weights).max((0, 2)) > 1e-4
        variances = (1 - 1 / effective) * (steps**2).sum(0)
        return np.where(lost, np.nan, variances), np.maximum(effective - 1, 1)
