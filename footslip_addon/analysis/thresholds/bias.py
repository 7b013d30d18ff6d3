"""What a procedure and its analysis make of an observer whose curve is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...motion.rotations import Array
from ..stats.psychometric import Curve
from .counts import Design

OBSERVERS = 500
ROUNDS = 2

# The mean PSE and JND that it finds for observers with these probabilities, in spans of the levels.
Estimator = Callable[[Design, Curve, Array], Array]


@dataclass(frozen=True)
class Bias:
    shift: float = 0.0  # of the PSE, in the levels' unit
    factor: float = 1.0  # of the JND


def bias_of(estimator: Estimator, design: Design, curve: Curve, found: Array, span: float) -> Bias:
    """For the observer whose mean PSE and JND come out as `found`."""
    bias = Bias()
    for _ in range(ROUNDS):
        true = np.array([found[0] - bias.shift, found[1] / bias.factor]) / span
        means = means_for(estimator, design, curve, true)
        if not np.isnan(means).any():
            bias = Bias((means[0] - true[0]) * span, means[1] / true[1])
    return bias


def means_for(estimator: Estimator, design: Design, curve: Curve, true: Array) -> Array:
    """Bias changes slowly, so that of a similar observer serves, and is simulated only once."""
    pse, jnd = round(20 * true[0]) / 20, 2 ** (round(4 * np.log2(true[1])) / 4)
    similar = replace(curve, guess=round(40 * float(curve.guess)) / 40)
    means = _means(estimator, design, similar, pse, jnd)
    return np.array([means[0] + true[0] - pse, means[1] * true[1] / jnd])


@lru_cache(maxsize=4096)
def _means(estimator: Estimator, design: Design, curve: Curve, pse: float, jnd: float) -> Array:
    return estimator(design, curve, curve.probability((np.array(design.levels) - pse) / jnd))
