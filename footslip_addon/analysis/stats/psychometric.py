"""The psychometric function, and its fit to many tables of counts at once.

A bootstrap refits hundreds of tables for each participant, which is too many for an optimiser
that takes one at a time. `levels` is (levels,), and `shown` and `seen` are (tables, levels).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ...motion.rotations import Array

STEEPEST, FLATTEST = 1e-3, 10.0  # JNDs that are searched, as shares of the levels' span
_EPSILON = 1e-12


@dataclass(frozen=True)
class Curve:
    kind: str = "logistic"
    guess: float | Array = 0.0  # or the false-alarm rate. It may be (tables, 1)
    lapse: float = 0.0  # the share of answers that are given at random

    @property
    def floor(self) -> float | Array:
        return self.guess * (1 - self.lapse) + self.lapse / 2

    @property
    def rise(self) -> float | Array:
        return (1 - self.guess) * (1 - self.lapse)

    def of(self, tables: Array | int) -> "Curve":
        """The curve of some of the tables, or of one."""
        if isinstance(self.guess, np.ndarray):
            guess = self.guess[tables]
            return replace(self, guess=guess if guess.ndim > 1 else float(guess[0]))
        return self

    def probability(self, offset: Array | float) -> Array:
        """The probability of the counted answer, at a level that is `offset` JNDs above the PSE."""
        return np.clip(self.floor + self.rise * self._shape(offset)[0], _EPSILON, 1 - _EPSILON)

    def offset_at(self, share: float) -> float:
        """How many JNDs above the PSE the underlying curve reaches `share`."""
        inverse = special.logit if self.kind == "logistic" else special.ndtri
        return float(inverse(share) / inverse(0.75))

    def _shape(self, offset: Array | float) -> tuple[Array, Array, Array]:
        """The underlying curve, its slope, and the slope of that slope's logarithm."""
        if self.kind == "logistic":
            height = special.expit((scale := np.log(3)) * offset)
            return height, scale * height * (1 - height), scale * (1 - 2 * height)
        z = (scale := special.ndtri(0.75)) * offset
        return special.ndtr(z), scale * np.exp(-z * z / 2) / np.sqrt(2 * np.pi), -scale * z

    def terms(self, offset: Array, shown: Array, seen: Array) -> tuple[Array, Array, Array]:
        """By level: the likelihood's slope, the information, and the slope of its logarithm."""
        height, slope, bend = self._shape(offset)
        probability = np.clip(self.floor + self.rise * height, _EPSILON, 1 - _EPSILON)
        gain = self.rise * slope / (probability * (1 - probability))
        information = shown * gain * self.rise * slope
        score = (seen - shown * probability) * gain
        return score, information, 2 * bend - gain * (1 - 2 * probability)


def log_likelihood(probability: Array, shown: Array, seen: Array) -> Array:
    """The binomial log likelihood at each level."""
    return special.xlogy(seen, probability) + special.xlog1py(shown - seen, -probability)


def curve_grid(levels: Array, points: int, widths: int) -> tuple[Array, Array]:
    """The PSEs and JNDs of so many curves, which span all that these levels can tell apart."""
    span = np.ptp(levels)
    pses = np.linspace(levels[0] - span / 2, levels[-1] + span / 2, points)
    pse, jnd = np.meshgrid(pses, span * np.geomspace(0.25 / len(levels), 2, widths))
    return pse.ravel(), jnd.ravel()


def grid_likelihoods(
    curve: Curve, levels: Array, shown: Array, seen: Array, grid: tuple[Array, Array]
) -> Array:
    """The log likelihood of each table under each curve, as (tables, curves)."""
    probability = curve.probability((levels[:, None] - grid[0]) / grid[1])
    return seen @ np.log(probability) + (shown - seen) @ np.log1p(-probability)


def grid_search(curve: Curve, levels: Array, shown: Array, seen: Array) -> tuple[Array, Array]:
    """The likeliest PSE and JND on a grid, since with lapses a likelihood may have two peaks."""
    grid, best = curve_grid(levels, 121, 16), np.zeros(len(seen), int)
    guesses = np.round(np.broadcast_to(curve.guess, (len(seen), 1))[:, 0], 2)
    for guess in np.unique(guesses):
        alike, rows = replace(curve, guess=guess), guesses == guess
        best[rows] = grid_likelihoods(alike, levels, shown[rows], seen[rows], grid).argmax(1)
    return grid[0][best], grid[1][best]


def fisher_scoring(
    curve: Curve,
    levels: Array,
    shown: Array,
    seen: Array,
    start: tuple[Array, Array],
    penalised: bool = False,
    steps: int = 200,
    tolerance: float = 1e-5,  # of a step, in JNDs
) -> tuple[Array, Array, Array]:
    """Each table's PSE and JND of greatest likelihood, and whether they converged.

    Jeffreys's prior as a penalty (Firth's method) keeps a JND above zero where the answers change
    all at once.
    """
    pse, jnd = (np.array(np.broadcast_to(each, len(seen)), float) for each in start)
    shown, span = np.broadcast_to(shown, seen.shape), np.ptp(levels)
    active, pace, last = np.arange(len(seen)), np.ones(len(seen)), np.zeros((2, len(seen)))
    for _ in range(steps):
        offset = (levels - pse[active, None]) / jnd[active, None]
        score, weight, bend = curve.of(active).terms(offset, shown[active], seen[active])
        total = weight.sum(1) + _EPSILON
        middle = (weight * offset).sum(1) / total
        apart = offset - middle[:, None]
        scatter = (weight * apart**2).sum(1) + _EPSILON
        if penalised:
            score += weight * (1 / total[:, None] + apart**2 / scatter[:, None]) * bend / 2
        tilt = (score * apart).sum(1) / scatter
        step = np.stack([score.sum(1) / total - tilt * middle, tilt])
        size = np.abs(step).max(0)
        # Scoring can overshoot to and fro, so a row that turns back slows down.
        turned = (step * last[:, active]).sum(0) < 0
        pace[active] = np.where(turned, pace[active] / 2, np.minimum(pace[active] * 1.25, 1))
        last[:, active] = step
        shift, tilt = step * pace[active] / np.maximum(2 * size, 1)
        jnd[active] = np.clip(jnd[active] / (1 + tilt), STEEPEST * span, FLATTEST * span)
        moved = pse[active] - shift * jnd[active]
        pse[active] = np.clip(moved, levels[0] - span, levels[-1] + span)
        if not len(active := active[size > tolerance]):
            break
    return pse, jnd, ~np.isin(np.arange(len(seen)), active)
