"""A condition's threshold from psychometric curves: each participant's, their mean, and pooled."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field, replace

import numpy as np

from ...experiment.schema import Rules
from ...motion.rotations import Array
from ...study.spec.experiment import Analysis
from ...words import counted
from ..serialize import OPTIONAL
from ..stats.floors import floors_of, rate_likelihoods
from ..stats.intervals import (
    TAILS,
    Bounds,
    Estimate,
    bootstrap_estimate,
    mean_of,
    resamples,
    row_means,
    skewed_mean_of,
    widened,
)
from ..stats.psychometric import Curve, fisher_scoring
from ..stats.ratios import Ratio
from . import fits
from .bias import OBSERVERS, Bias, bias_of
from .counts import Counts, Design
from .false_alarms import NONE, FalseAlarms
from .fits import ABOVE, BELOW, FITTED, FLAT, GUESSING, SHARP, Fit, fit_rows
from .guessing import guessed_by

NOBODY = "nobody was shown this"
TOO_FEW = "no threshold: half or more of the participants have none"
POSITIVE = (0.0, np.inf)
FEW_FALSE_ALARMS = 0.05  # so few leave no bias that is worth simulating
POOR_FIT = 0.01  # a significance level
POORLY_FITTED = (
    "The answers stray from the curves more than chance allows. Check that each level looks "
    "stronger than the last, or try another analysis.curve or analysis.lapse."
)


@dataclass(frozen=True)
class GoodnessOfFit:
    deviance: float
    expected: float  # if the curves are right
    p: float

    @classmethod
    def of(cls, ratio: Ratio) -> "GoodnessOfFit":
        return cls(ratio.value, ratio.mean, ratio.p)


@dataclass(kw_only=True)
class CurveFit:
    """One participant's fit, or the pooled one. Figures are in the levels' unit."""

    participant: str = field(default="", metadata=OPTIONAL)
    threshold: Estimate | None = None
    jnd: Estimate | None = None
    jnd_below: float | None = None  # a sharp fit has this bound instead of a JND
    jnd_averaged: float | None = None  # what it adds to the mean JND
    accept: Estimate | None = None  # the level that is unseen `analysis.accept` of the time
    floor: float  # the share of counted answers that are guesses or false alarms
    goodness_of_fit: GoodnessOfFit | None = None
    status: str
    bracket: tuple[float, float] | None
    shown: list[int]
    seen: list[int]


@dataclass(kw_only=True)
class CurveSummary:
    """A condition's means over participants, which it has only if its status is `FITTED`."""

    status: str
    threshold: Estimate | None = None
    jnd: Estimate | None = None
    jnd_below: float | None = None
    accept: Estimate | None = None
    median: float | None = None
    threshold_bias: float = 0.0  # was taken from participants' thresholds before averaging them
    goodness_of_fit: GoodnessOfFit | None = None  # of the participants' curves together
    cautions: list[str]
    pooled: CurveFit | None
    participants: list[CurveFit]


def bounds_of(levels: Array) -> Bounds:
    """No interval goes below zero unless the levels do."""
    return (0.0 if levels[0] >= 0 else -np.inf), np.inf


def curve_of(rules: Rules, analysis: Analysis) -> Curve:
    guessed = rules["task"] == "choice" and rules["paired"]
    return Curve(analysis.curve, 0.5 if guessed else 0.0, analysis.lapse)


def condition_status(statuses: list[str], found: int) -> str:
    """A condition has a threshold if most participants do. A minority's mean would mislead."""
    if 2 * found > len(statuses):
        return FITTED
    if not statuses:
        return NOBODY
    usual, times = Counter(s for s in statuses if s not in (FITTED, SHARP)).most_common(1)[0]
    return usual if 2 * times >= len(statuses) else TOO_FEW


def _screened(curve: Curve, counts: Counts, unproven: Container[str]) -> list[Fit]:
    found = fit_rows(curve, counts.levels, counts.shown, counts.seen)
    return [
        Fit(GUESSING) if name in unproven and (fit.found or fit.status == FLAT) else fit
        for name, fit in zip(counts.names, found, strict=True)
    ]


def _estimates(design: Design, found: list[Fit]) -> Array:
    """(2, fits): the PSEs and JNDs to average, or NaN.

    A staircase's trials make the likeliest curve too steep, and the penalty offsets that.
    """
    adaptive = design.procedure != "constant"
    return (
        np.array([(f.pse, f.penalised[1] if adaptive else f.jnd) for f in found]).reshape(-1, 2).T
    )


def _mean_fit(design: Design, curve: Curve, counts: Counts) -> Array:
    found = _screened(curve, counts, guessed_by(design, counts))
    return row_means(_estimates(design, found))


def _mean_fit_at_floor(design: Design, curve: Curve, probabilities: Array) -> Array:
    return _mean_fit(design, curve, design.counts(probabilities, OBSERVERS))


def _mean_fit_and_floor(design: Design, curve: Curve, probabilities: Array) -> Array:
    """The false alarms are estimated too, from those who are not taken for guessers."""
    counts = design.counts(probabilities, OBSERVERS)
    kept = ~np.isin(counts.names, [*guessed_by(design, counts)])
    if kept.any():
        logs = rate_likelihoods(curve, counts.levels, counts.shown[kept], counts.seen[kept])
        curve = replace(curve, guess=floors_of(logs).mean[0])
    return _mean_fit(design, curve, counts)


class CurveFits:
    """One condition's fits. `pses` and `jnds` have one for each participant, or NaN.

    Those who are `unproven` may have guessed, and get none.
    """

    def __init__(
        self,
        rules: Rules,
        analysis: Analysis,
        counts: Counts,
        unproven: Container[str] = (),
        false_alarms: FalseAlarms = NONE,
    ) -> None:
        plain, design = curve_of(rules, analysis), Design.of(rules, counts)
        self._counts, self._bounds = counts, bounds_of(counts.levels)
        self._design, self.span = design, float(np.ptp(counts.levels))
        self._accept = plain.offset_at(1 - analysis.accept / 100) if analysis.accept else None
        self._floors = plain.guess + false_alarms.of(counts.names)
        self._mean_floor = plain.guess + false_alarms.mean
        self._curve = replace(plain, guess=self._floors[:, :1])
        self.fits = _screened(self._curve, counts, unproven)
        estimates, self._bias = _estimates(design, self.fits), Bias()
        # Halving staircases end on steps far finer than a JND, which no penalty can offset.
        eager = false_alarms.mean[0] > FEW_FALSE_ALARMS
        if (design.procedure == "halving" or eager) and sum(fit.found for fit in self.fits) > 1:
            usual = replace(plain, guess=self._mean_floor[0])
            estimator = _mean_fit_and_floor if eager else _mean_fit_at_floor
            self._bias = bias_of(estimator, design, usual, row_means(estimates), self.span)
        self.pses, self.jnds = estimates[0] - self._bias.shift, estimates[1] / self._bias.factor
        statuses = [fit.status for fit in self.fits]
        self.too_sharp = statuses.count(SHARP) >= statuses.count(FITTED)  # for a mean JND

    def mean_moves(self) -> Array:
        """(2, 2): how far the mean PSE and JND move, at each end of the false alarms' interval."""
        floors = self._floors[:, :1] + self._mean_floor[1:] - self._mean_floor[0]
        moves = fits.moved_by(self._curve, floors.clip(0, None), self._counts, self.fits)
        return row_means(moves.reshape(-1, 4).T).reshape(2, 2)

    def summary(self) -> CurveSummary:
        counts, self._deviance = self._counts, Ratio()
        people = self._with_intervals(self._curve, self._floors, counts, self.fits)
        for own, jnd in zip(people, self.jnds, strict=True):
            own.jnd_averaged = jnd if own.threshold else None
        together = GoodnessOfFit.of(self._deviance)
        status = condition_status([f.status for f in self.fits], sum(f.found for f in self.fits))
        pooled, cautions = self._pooled(status) if people else None, self._cautions(status)
        found = CurveSummary(status=status, cautions=cautions, pooled=pooled, participants=people)
        if status == FITTED:
            self._add_means(found)
            found.goodness_of_fit, found.threshold_bias = together, self._bias.shift
            if together.p < POOR_FIT:
                cautions.append(POORLY_FITTED)
        return found

    def _with_intervals(
        self, curve: Curve, floors: Array, counts: Counts, found: list[Fit]
    ) -> list[CurveFit]:
        rows = []
        for row, moves in enumerate(fits.moved_by(curve, floors[:, 1:], counts, found)):
            fit, tables = found[row], (counts.shown[row], counts.seen[row])
            shown, seen = np.array(tables, int).tolist()
            about = {"status": fit.status, "bracket": fit.bracket, "floor": floors[row, 0]}
            rows.append(CurveFit(participant=counts.names[row], shown=shown, seen=seen, **about))
            if fit.found:
                self._add_figures(rows[-1], curve.of(row), fit, tables, moves)
        return rows

    def _add_figures(
        self, own: CurveFit, curve: Curve, fit: Fit, tables: tuple[Array, Array], moves: Array
    ) -> None:
        levels, shrinkage = self._counts.levels, min(self._bias.factor, 1) if own.participant else 1
        again = fits.bootstrap_fits(curve, levels, *tables, fit, shrinkage)
        self._deviance += again.deviance
        own.goodness_of_fit = GoodnessOfFit.of(again.deviance)
        own.threshold = self._by_trials(fit.pse, again.pses, *(fit.bracket or ()))
        if fit.bracket:
            own.jnd_below = fits.widest_jnd(curve, levels, *tables, fit)
        else:
            own.jnd = self._by_trials(fit.jnd, again.jnds)
        if self._accept is not None:
            point, points = fit.pse + self._accept * fit.jnd, again.pses + self._accept * again.jnds
            own.accept = self._if_within_levels(self._by_trials(point, points))
        self._widen(own, moves)

    def _widen(self, found: CurveFit | CurveSummary, moves: Array) -> None:
        """By another source of error, which moves the PSE and the JND by up to `moves`."""
        found.threshold = widened(found.threshold, moves[0], self._bounds)
        found.jnd = widened(found.jnd, moves[1], POSITIVE)
        found.accept = widened(found.accept, [1, self._accept or 0] @ moves, self._bounds)

    def _by_trials(self, value: float, replicates: Array, *more: float) -> Estimate:
        """With the middle 95% of `replicates`, widened if need be to hold `value` and `more`."""
        low, high = np.quantile(replicates, TAILS)
        low, high = np.clip([min(low, value, *more), max(high, value, *more)], *self._bounds)
        return Estimate(value, low, high, 1, "trials")

    def _if_within_levels(self, found: Estimate | None) -> Estimate | None:
        levels = self._counts.levels
        return found if found and levels[0] <= found.value <= levels[-1] else None

    def _add_means(self, found: CurveSummary) -> None:
        if len(people := found.participants) == 1:
            found.threshold, found.accept = people[0].threshold, people[0].accept
            found.jnd, found.jnd_below = people[0].jnd, people[0].jnd_below
            return
        found.threshold, found.median = mean_of(self.pses, self._bounds), self._median()
        if self.too_sharp:
            bounds = [p.jnd.high if p.jnd else p.jnd_below for p in people if p.threshold]
            found.jnd_below = float(np.median(np.array(bounds)))
        else:
            found.jnd = skewed_mean_of(self.jnds)
        if self._accept is not None:
            points = self.pses + self._accept * self.jnds
            found.accept = self._if_within_levels(mean_of(points, self._bounds))
        self._widen(found, self.mean_moves())
        # A bias is simulated for one typical observer, so the interval allows for none or twice it.
        doubt = self._bias.shift, (self._bias.factor - 1) * np.nanmean(self.jnds)
        self._widen(found, np.outer(doubt, (-1, 1)))

    def _median(self) -> float:
        """Someone whose threshold is beyond the levels still has a rank."""
        beyond = {ABOVE: np.inf, BELOW: -np.inf}
        pairs = zip(self.fits, self.pses, strict=True)
        return float(np.nanmedian([beyond.get(fit.status, pse) for fit, pse in pairs]))

    def _cautions(self, status: str) -> list[str]:
        tally, total = Counter(fit.status for fit in self.fits), len(self.fits)
        if status != FITTED:
            parts = ", ".join(f"{times} {cause}" for cause, times in tally.most_common())
            return [f"Of {total} participants: {parts}."] if len(tally) > 1 else []
        cautions = [
            f"The threshold is {side} for {tally[side]} of {total} participants. The mean leaves "
            f"them out, so it is too {way}; the median, {self._median():.3g}, counts them."
            for side, way in ((ABOVE, "low"), (BELOW, "high"))
            if tally[side]
        ]
        if tally[GUESSING]:
            who = f"{tally[GUESSING]} of {total} participants"
            cautions.append(f"Guessing explains the answers of {who}, who are left out.")
        if failed := total - sum(tally[each] for each in (FITTED, SHARP, ABOVE, BELOW, GUESSING)):
            cautions.append(f"No curve fits {failed} of {total} participants, who are left out.")
        if tally[SHARP]:
            cautions.append(
                f"For {counted(tally[SHARP], 'participant')} the answers change too sharply for "
                "these levels to measure a JND. Their threshold is of a penalised fit, and its "
                "interval reaches at least to the levels on either side of the change."
            )
        return cautions

    def _pooled(self, status: str) -> CurveFit:
        """One curve for all the trials, so its JND also holds how participants differ."""
        counts, kept = self._counts, np.array([fit.status != GUESSING for fit in self.fits])
        guessed = status == GUESSING
        shown, seen = (each[kept | guessed] for each in (counts.shown, counts.seen))
        whole = Counts([""], counts.levels, shown.sum(0)[None], seen.sum(0)[None])
        curve, floors = replace(self._curve, guess=self._mean_floor[0]), self._mean_floor[None]
        fit = (
            Fit(GUESSING) if guessed else fit_rows(curve, whole.levels, whole.shown, whole.seen)[0]
        )
        (pooled,) = self._with_intervals(curve, floors, whole, [fit])
        pooled.jnd_averaged = _estimates(self._design, [fit])[1, 0] if fit.found else None
        if fit.found and (people := len(shown)) > 2:
            draws, start = resamples(people)[:1000], (np.array(fit.pse), np.array(fit.jnd))
            pses, jnds, _ = fisher_scoring(
                curve, counts.levels, draws @ shown, draws @ seen, start, steps=30, tolerance=1e-3
            )
            pooled.threshold = bootstrap_estimate(fit.pse, pses, people, self._bounds)
            pooled.jnd = pooled.jnd and bootstrap_estimate(fit.jnd, jnds, people, POSITIVE)
            if self._accept is not None and pooled.accept:
                point, points = pooled.accept.value, pses + self._accept * jnds
                pooled.accept = bootstrap_estimate(point, points, people, self._bounds)
            self._widen(pooled, fits.moved_by(curve, floors[:, 1:], whole, [fit])[0])
        return pooled
