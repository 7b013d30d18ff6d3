"""The psychometric function, and its fit to many tables of counts at once.

A bootstrap refits hundreds of tables for each participant, which is too many for an optimiser
that takes one at a time. Rows of `shown` and `seen` are tables, and columns are levels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...motion.rotations import Array

STEEPEST, FLATTEST = 1e-3, 10.0  # JNDs that are searched, as shares of the levels' span
_EDGE = 1e-12
_SETTLED = 1e-5  # of a step, in JNDs


@dataclass(frozen=True)
class Curve:
    kind: str = "logistic"
    guess: float = 0.0
    lapse: float = 0.0  # the share of answers that are a coin's

    @property
    def floor(self) -> float:
        return self.guess * (1 - self.lapse) + self.lapse / 2

    @property
    def rise(self) -> float:
        return (1 - self.guess) * (1 - self.lapse)

    def chance(self, past: Array | float) -> Array:
        """Of the counted answer, at a level so many JNDs past the PSE."""
        return np.clip(self.floor + self.rise * self._shape(past)[0], _EDGE, 1 - _EDGE)

    def past(self, share: float) -> float:
        """How many JNDs past the PSE the underlying curve reaches `share`."""
        inverse = special.logit if self.kind == "logistic" else special.ndtri
        return float(inverse(share) / inverse(0.75))

    def _shape(self, past: Array | float) -> tuple[Array, Array, Array]:
        """The underlying curve, its slope, and the slope of that slope's logarithm."""
        if self.kind == "logistic":
            height = special.expit((scale := np.log(3)) * past)
            return height, scale * height * (1 - height), scale * (1 - 2 * height)
        z = (scale := special.ndtri(0.75)) * past
        return special.ndtr(z), scale * np.exp(-z * z / 2) / np.sqrt(2 * np.pi), -scale * z

    def terms(self, past: Array, shown: Array, seen: Array) -> tuple[Array, Array, Array]:
        """By level: the likelihood's slope, the information, and the slope of its logarithm."""
        height, slope, bend = self._shape(past)
        chance = np.clip(self.floor + self.rise * height, _EDGE, 1 - _EDGE)
        gain = self.rise * slope / (chance * (1 - chance))
        information = shown * gain * self.rise * slope
        return (seen - shown * chance) * gain, information, 2 * bend - gain * (1 - 2 * chance)


def likelihood(chance: Array, shown: Array, seen: Array) -> Array:
    """Its logarithm, for each level."""
    return special.xlogy(seen, chance) + special.xlog1py(shown - seen, -chance)


def search(curve: Curve, levels: Array, shown: Array, seen: Array) -> tuple[Array, Array]:
    """The likeliest PSE and JND on a grid, since with lapses a likelihood may have two peaks."""
    span = np.ptp(levels)
    points = np.linspace(levels[0] - span / 2, levels[-1] + span / 2, 121)
    jnds = span * np.geomspace(0.25 / len(levels), 2, 16)
    pse, jnd = (each.ravel() for each in np.meshgrid(points, jnds))
    chance = curve.chance((levels[:, None] - pse) / jnd)
    best = np.argmax(seen @ np.log(chance) + (shown - seen) @ np.log1p(-chance), axis=1)
    return pse[best], jnd[best]


def refine(
    curve: Curve,
    levels: Array,
    shown: Array,
    seen: Array,
    start: tuple[Array, Array],
    penalised: bool = False,
    steps: int = 200,
    settled: float = _SETTLED,
) -> tuple[Array, Array, Array]:
    """Fisher scoring to the PSE and JND of greatest likelihood, and whether each row got there.

    Jeffreys's prior as a penalty (Firth's method) keeps a JND above zero where the answers change
    all at once.
    """
    pse, jnd = (np.array(np.broadcast_to(each, len(seen)), float) for each in start)
    shown, span = np.broadcast_to(shown, seen.shape), np.ptp(levels)
    live, pace, last = np.arange(len(seen)), np.ones(len(seen)), np.zeros((2, len(seen)))
    for _ in range(steps):
        past = (levels - pse[live, None]) / jnd[live, None]
        pull, weight, bend = curve.terms(past, shown[live], seen[live])
        total = weight.sum(1) + _EDGE
        middle = (weight * past).sum(1) / total
        apart = past - middle[:, None]
        scatter = (weight * apart**2).sum(1) + _EDGE
        if penalised:
            pull += weight * (1 / total[:, None] + apart**2 / scatter[:, None]) * bend / 2
        tilt = (pull * apart).sum(1) / scatter
        step = np.stack([pull.sum(1) / total - tilt * middle, tilt])
        size = np.abs(step).max(0)
        # Scoring can overshoot to and fro, so a row that turns back slows down.
        turned = (step * last[:, live]).sum(0) < 0
        pace[live] = np.where(turned, pace[live] / 2, np.minimum(pace[live] * 1.25, 1))
        last[:, live] = step
        shift, tilt = step * pace[live] / np.maximum(2 * size, 1)
        jnd[live] = np.clip(jnd[live] / (1 + tilt), STEEPEST * span, FLATTEST * span)
        pse[live] = np.clip(pse[live] - shift * jnd[live], levels[0] - span, levels[-1] + span)
        if not len(live := live[size > settled]):
            break
    return pse, jnd, ~np.isin(np.arange(len(seen)), live)
