"""The false-alarm rates that fit many participants' answers best.

One participant's trials say little about the floor of a curve, so each is given the rate that is
expected from their answers and from everyone else's (empirical Bayes). Thresholds and JNDs are
integrated out, under the distribution that each condition shows.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import interpolate, special

from ...motion.rotations import Array
from .intervals import TAILS
from .psychometric import Curve, curve_grid, grid_likelihoods

RATES = np.linspace(0, 0.6, 25)
# Of people's rates. A wide spread about a mean below zero suits a few who are eager.
MEANS, SPREADS = np.linspace(-0.6, 0.6, 241), (0.001, 0.03, 0.06, 0.1, 0.2, 0.4)
ODD = 0.02  # the share of participants whose curves may be anywhere
USUAL = 1.0  # the mean of the exponential prior on the mean rate
ROUNDS = 10


@dataclass(frozen=True)
class Floors:
    """Each row is a rate, and the two ends of its 95% interval."""

    mean: Array  # (3,)
    own: Array  # (participants, 3)


def rate_likelihoods(curve: Curve, levels: Array, shown: Array, seen: Array) -> Array:
    """(participants, rates): the log likelihood of one condition's counts at each of `RATES`."""
    grid, found = curve_grid(levels, 49, 11), np.empty((len(seen), len(RATES)))
    pse, jnd = grid
    axes = np.stack([pse, np.log(jnd)])
    finest = np.array([np.diff(np.unique(axis))[0] for axis in axes]) ** 2 / 4
    for column, rate in enumerate(RATES):
        logs = grid_likelihoods(replace(curve, guess=rate), levels, shown, seen, grid)
        peaks = logs.max(1)
        likelihoods, prior = np.exp(logs - peaks[:, None]), np.full(len(pse), 1 / len(pse))
        for _ in range(ROUNDS):  # of expectation maximisation
            weights = prior * ((1 / (likelihoods @ prior)) @ likelihoods) / len(seen)
            apart = (axes - (axes @ weights)[:, None]) ** 2
            normal = np.exp(-(1 / (2 * np.maximum(apart @ weights, finest))) @ apart)
            prior = (1 - ODD) * normal / normal.sum() + ODD / len(pse)
        found[:, column] = peaks + np.log(likelihoods @ prior)
    return found


def floors_of(logs: Array) -> Floors:
    """From (participants, rates) log likelihoods. People's rates are normal, and cut off at 0."""
    means, spreads = (each.ravel() for each in np.meshgrid(MEANS, SPREADS))
    fine = np.linspace(RATES[0], RATES[-1], 121)
    logs = interpolate.CubicSpline(RATES, logs, axis=1)(fine)
    edges = np.r_[-np.inf, (fine[1:] + fine[:-1]) / 2, np.inf]
    priors = np.diff(special.ndtr((edges - means[:, None]) / spreads[:, None]))
    likelihoods = np.exp(logs - logs.max(1, keepdims=True))
    each = likelihoods @ priors.T + 1e-300
    averages = priors @ fine
    total = np.log(each).sum(0) - averages / USUAL - spreads / USUAL
    best = int(total.argmax())
    near = total >= total[best] - special.ndtri(TAILS[1]) ** 2 / 2
    own = likelihoods * priors[best] @ fine / each[:, best]
    weights = special.softmax(total)
    below = np.cumsum(likelihoods * ((weights / each) @ priors), 1)
    low, high = (fine[(below < tail).sum(1).clip(0, len(fine) - 1)] for tail in TAILS)
    mean = np.array([averages[best], averages[near].min(), averages[near].max()])
    return Floors(mean, np.column_stack([own, np.minimum(low, own), np.maximum(high, own)]))
