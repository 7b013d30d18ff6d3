"""Likelihood ratios, judged by their mean and variance in simulations."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...motion.rotations import Array


@dataclass(frozen=True)
class Ratio:
    """Twice a log likelihood ratio, and how it is spread if nothing is amiss. Such ratios add."""

    value: float = 0.0
    mean: float = 0.0
    variance: float = 0.0

    @classmethod
    def among(cls, value: float, simulated: Array) -> "Ratio":
        return cls(value, float(simulated.mean()), float(simulated.var()))

    def __add__(self, other: "Ratio") -> "Ratio":
        return Ratio(
            self.value + other.value, self.mean + other.mean, self.variance + other.variance
        )

    @property
    def p(self) -> float:
        """From the gamma distribution of that mean and variance (Satterthwaite's method)."""
        if min(self.mean, self.variance) < np.finfo(np.float32).eps:
            return 1.0
        scale = self.variance / self.mean
        return float(special.gammaincc(self.mean / scale, max(self.value, 0) / scale))
