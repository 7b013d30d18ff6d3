"""Each participant's curve in one condition, or why there is none."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...motion.rotations import Array
from ..stats.psychometric import STEEPEST, Curve, fisher_scoring, grid_search, log_likelihood
from ..stats.ratios import Ratio
from .counts import Counts

REPLICATES = 500
RISES = 2.706  # twice the gain in log likelihood over a level line, at p = 0.05 on one side
FALLS = 5.412  # a squared z, at p = 0.01 on one side

FITTED, SHARP = "fitted", "sharp"
ABOVE, BELOW = "above the levels tested", "below the levels tested"
FLAT, FALLING = "no fit: the answers do not rise with the level", "no fit: the answers fall"
GUESSING = "no threshold: guessing explains the answers"
NOT_CONVERGED, ONE_LEVEL = "no fit: it did not converge", "no fit: only one level was shown"


@dataclass(frozen=True)
class Fit:
    """A sharp fit is one whose answers a step suits best. Its numbers are the penalised ones."""

    status: str
    pse: float = np.nan
    jnd: float = np.nan
    penalised: tuple[float, float] = (np.nan, np.nan)
    bracket: tuple[float, float] | None = None  # the levels either side of a step

    @property
    def found(self) -> bool:
        return self.status in (FITTED, SHARP)


def fit_rows(curve: Curve, levels: Array, shown: Array, seen: Array) -> list[Fit]:
    """One fit for each row of the counts `shown` and `seen`, which are (rows, levels)."""
    start = grid_search(curve, levels, shown, seen)
    pse, jnd, converged = fisher_scoring(curve, levels, shown, seen, start)
    *penalised, firth_converged = fisher_scoring(curve, levels, shown, seen, start, penalised=True)
    expected = curve.probability((levels - pse[:, None]) / jnd[:, None])
    peaks = log_likelihood(expected, shown, seen).sum(1)
    fits = []
    for row, used in enumerate(shown > 0):
        counts, other = (shown[row, used], seen[row, used]), (penalised[0][row], penalised[1][row])
        if used.sum() < 2:
            fits.append(Fit(ONE_LEVEL))
            continue
        tested = levels[used]
        stepped, bracket = _best_step(curve.of(row), tested, *counts)
        if cause := _not_rising(curve.of(row), tested, *counts, max(peaks[row], stepped)):
            fit = Fit(cause)
        elif stepped > peaks[row] - 1e-3:
            point = np.clip(other[0], *bracket) if tested[0] < other[0] < tested[-1] else other[0]
            fit = Fit(SHARP, point, other[1], other, bracket)
        else:
            fit = Fit(FITTED, pse[row], jnd[row], other)
        if fit.found and not tested[0] <= fit.pse <= tested[-1]:
            fit = Fit(ABOVE if fit.pse > tested[-1] else BELOW)
        if fit.found and not (firth_converged[row] and (converged[row] or fit.bracket)):
            fit = Fit(NOT_CONVERGED)
        fits.append(fit)
    return fits


def _best_step(
    curve: Curve, levels: Array, shown: Array, seen: Array
) -> tuple[float, tuple[float, float]]:
    """The likelihood of a JND of zero, at which one level may still have any share."""
    least, most = curve.probability(np.array([-1e3, 1e3]))
    shares = np.clip(seen / shown, least, most)
    under, own, over = (log_likelihood(each, shown, seen) for each in (least, shares, most))
    totals = np.cumsum(under) - under + own + over.sum() - np.cumsum(over)
    at = int(np.argmax(totals))
    before = max(at - 1, 0) if shares[at] > least else at
    after = min(at + 1, len(levels) - 1) if shares[at] < most else at
    return totals[at], (levels[before], levels[after])


def _not_rising(curve: Curve, levels: Array, shown: Array, seen: Array, peak: float) -> str:
    """The status of answers that a level line fits about as well as a curve, or else empty."""
    share = seen.sum() / shown.sum()
    if 2 * (peak - log_likelihood(share, shown, seen).sum()) > RISES:
        return ""
    apart = levels - np.average(levels, weights=shown)
    if seen @ apart < -np.sqrt(FALLS * share * (1 - share) * (shown @ apart**2)):
        return FALLING
    middle = curve.floor + curve.rise / 2
    height, error = (share - curve.floor) / curve.rise, middle * (1 - middle) / shown.sum()
    if 0.25 < height < 0.75 or (share - middle) ** 2 < RISES * error:
        return FLAT
    return ABOVE if height < 0.5 else BELOW


@dataclass(frozen=True)
class Replicates:
    pses: Array
    jnds: Array
    deviance: Ratio  # of the real answers, among theirs


def bootstrap_fits(
    curve: Curve, levels: Array, shown: Array, seen: Array, fit: Fit, shrinkage: float = 1.0
) -> Replicates:
    """Fits of simulated answers to the same trials. The penalty lets all be fitted.

    It also keeps a JND from being small, so the steepest tenth are fitted again without it.
    `shrinkage` is how much of the true JND a penalised one is known to be.
    """
    (levels, shown, seen), (pse, jnd) = (x[shown > 0] for x in (levels, shown, seen)), fit.penalised

    def deviances(answers: Array, pse: Array | float, jnd: Array | float) -> Array:
        best = log_likelihood(answers / shown, shown, answers)
        fitted = log_likelihood(curve.probability((levels - pse) / jnd), shown, answers)
        return 2 * (best - fitted).sum(-1)

    observed, jnd = float(deviances(seen, pse, jnd)), jnd / shrinkage
    probability, size = curve.probability((levels - pse) / jnd), (REPLICATES, len(levels))
    seen = np.random.default_rng(0).binomial(shown.astype(int), probability, size)
    refit = partial(fisher_scoring, curve, levels, shown, steps=20, tolerance=0.01)
    pses, jnds, _ = refit(seen, (np.array(pse), np.array(jnd)), penalised=True)
    deviance = Ratio.among(observed, deviances(seen, pses[:, None], jnds[:, None]))
    steep = np.argsort(jnds, kind="stable")[: REPLICATES // 10]
    jnds[steep] = refit(seen[steep], (pses[steep], jnds[steep]))[1]
    jnds *= jnds > np.diff(levels).min() / 10  # less is on its way to a step
    return Replicates(pses, jnds, deviance)


def moved_by(curve: Curve, others: Array, counts: Counts, found: list[Fit]) -> Array:
    """How far each PSE and JND would move with the `others` floors, which are (rows, 2).

    Gives (rows, PSE and JND, 2), with NaN for a row that has no fit.
    """
    start = np.array([fit.penalised for fit in found]).reshape(-1, 2)
    moves, rows = np.zeros((len(found), 2, 2)), ~np.isnan(start[:, 0])
    tables = counts.levels, counts.shown[rows], counts.seen[rows], tuple(start[rows].T)
    for side, floors in enumerate(others.T[:, :, None]):
        if np.any(floors != curve.guess):
            other = replace(curve, guess=floors[rows])
            *refit, _ = fisher_scoring(other, *tables, penalised=True, steps=30, tolerance=1e-3)
            moves[rows, :, side] = np.transpose(refit) - start[rows]
    return np.where(rows[:, None, None], moves, np.nan)


def widest_jnd(curve: Curve, levels: Array, shown: Array, seen: Array, fit: Fit) -> float:
    """The JND at which a sharp fit's answers are a twentieth as likely as with a step."""
    assert fit.bracket
    levels, shown, seen = (each[shown > 0] for each in (levels, shown, seen))
    jnds, pses = np.ptp(levels) * np.geomspace(STEEPEST, 2, 200), np.linspace(*fit.bracket, 41)
    probabilities = curve.probability((levels - pses[:, None]) / jnds[:, None, None])
    profile = log_likelihood(probabilities, shown, seen).sum(2).max(1)
    return float(jnds[profile >= profile.max() - np.log(20)].max())
