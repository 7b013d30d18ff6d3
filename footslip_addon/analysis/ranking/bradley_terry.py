"""The Bradley-Terry model: the log odds that one method beats another is their strengths' gap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.sparse.csgraph import connected_components

from ...motion.rotations import Array

MOST_STEPS, LONGEST_STEP, CONVERGED = 200, 2.0, 1e-9  # of Newton's method, in log odds


@dataclass(frozen=True)
class Fit:
    strengths: Array  # in log odds, with a mean of zero
    padded: bool  # some methods never lost to the rest, so each pair was given one more tie


def linked(wins: Array) -> NDArray[np.bool_]:
    """The methods that have most of the trials, of those that a chain of comparisons joins."""
    groups = connected_components(wins > 0, connection="weak")[1]
    return np.asarray(groups == np.bincount(groups, wins.sum(1)).argmax())


def fit_strengths(wins: Array) -> Fit:
    """By maximum likelihood, from how often each row beat each column. All must be `linked`.

    If some methods never lost to the rest, the likelihood has no maximum. One tie is then added
    to each pair that met, which for two methods is Firth's penalty.
    """
    padded = bool(connected_components(wins > 0, connection="strong")[0] > 1)
    if padded:
        wins = wins + 0.5 * (wins + wins.T > 0)
    trials, strengths = wins + wins.T, np.zeros(len(wins))
    for _ in range(MOST_STEPS):
        chances = win_chances(strengths)
        information = laplacian(trials * chances * chances.T) + 1 / len(wins)  # keeps the mean
        step = np.linalg.solve(information, (wins - trials * chances).sum(1))
        if (size := np.abs(step).max()) < CONVERGED:
            break
        strengths += step * min(1, LONGEST_STEP / size)
    return Fit(strengths, padded)


def win_chances(strengths: Array) -> Array:
    """(methods, methods): the probability that the row beats the column."""
    return np.asarray(special.expit(strengths[:, None] - strengths))


def laplacian(weights: Array) -> Array:
    """The information about strengths, from each pair's. Both are (..., methods, methods)."""
    return np.asarray(weights.sum(-1)[..., None] * np.eye(weights.shape[-1]) - weights)
