"""A condition's threshold from psychometric curves: each participant's, their mean, and pooled."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..experiment.schema import Condition, Rules, Trial, level_values
from ..experiment.session.staircase import Staircase
from ..motion.rotations import Array
from ..study.spec.experiment import Analysis
from ..words import counted
from . import fits
from .fits import ABOVE, BELOW, FITTED, REPLICATES, SHARP, Fit, fit_rows
from .serialize import OPTIONAL
from .stats.intervals import TAILS, Bounds, Estimate, bootstrap_estimate, mean_of, resamples
from .stats.psychometric import Curve, fisher_scoring

NOBODY = "nobody was shown this"
TOO_FEW = "no threshold: half or more of the participants have none"
POSITIVE = (0.0, np.inf)


@dataclass(frozen=True)
class Counts:
    """Trials and counted answers as (participants, levels), for those who saw the condition."""

    names: list[str]
    levels: Array
    shown: Array
    seen: Array
    step: float | None = None  # a staircase's


@dataclass(kw_only=True)
class CurveFit:
    """One participant's fit, or the pooled one. Figures are in the levels' unit."""

    participant: str = field(default="", metadata=OPTIONAL)
    threshold: Estimate | None = None
    jnd: Estimate | None = None
    jnd_below: float | None = None  # a sharp fit has this bound instead of a JND
    jnd_averaged: float | None = None  # what it adds to the mean JND
    accept: Estimate | None = None  # the level that is unseen `analysis.accept` of the time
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
    cautions: list[str]
    pooled: CurveFit | None
    participants: list[CurveFit]


def levels_of(condition: Condition) -> Array:
    return np.array(level_values(condition), float)


def has_threshold(rules: Rules, condition: Condition) -> bool:
    return rules["seen"] is not None and len(condition["levels"]) > 1


def bounds_of(levels: Array) -> Bounds:
    """No interval goes below zero unless the levels do."""
    return (0.0 if levels[0] >= 0 else -np.inf), np.inf


def count_answers(condition: Condition, trials: dict[str, list[Trial]]) -> Counts:
    levels = levels_of(condition)
    places = {level: place for place, level in enumerate(levels)}
    shown, seen = np.zeros((2, len(trials), len(levels)))
    for row, own in enumerate(trials.values()):
        where = [places[trial["level"]] for trial in own]
        shown[row] = np.bincount(where, minlength=len(levels))
        seen[row] = np.bincount(where, [trial["score"] for trial in own], len(levels))
    return Counts(list(trials), levels, shown, seen, condition["step"])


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


def _shrinkage(
    curve: Curve, rules: Rules, levels: Array, step: float, pse: float, jnd: float
) -> float:
    """The mean penalised JND over the true one, from halving staircases run on a known observer.

    They end on steps far finer than a JND, which makes a fit steeper than a penalty can offset.
    """
    probabilities, rng = curve.probability((levels - pse) / jnd), np.random.default_rng(0)
    shown, seen = np.zeros((2, REPLICATES, len(levels)))
    for row in range(REPLICATES):
        for rising in (True, False):
            staircase = Staircase(levels.tolist(), rising, step, rules)
            while staircase.progress() < 1:
                answer = bool(rng.random() < probabilities[staircase.index])
                shown[row, staircase.index] += 1
                seen[row, staircase.index] += answer
                staircase.step(answer)
    found = [fit.penalised[1] for fit in fit_rows(curve, levels, shown, seen) if fit.found]
    return float(np.mean(found)) / jnd if found else 1.0


class CurveFits:
    """One condition's fits. `pses` and `jnds` have one for each participant, or NaN."""

    def __init__(self, rules: Rules, analysis: Analysis, counts: Counts) -> None:
        self._curve, self._counts = curve_of(rules, analysis), counts
        self._accept = self._curve.offset_at(1 - analysis.accept / 100) if analysis.accept else None
        self._bounds = bounds_of(counts.levels)
        self.fits = fit_rows(self._curve, counts.levels, counts.shown, counts.seen)
        self.pses = np.array([fit.pse for fit in self.fits])
        self._adaptive = rules["procedure"] != "constant"
        self._shrinkage = 1.0
        usable = [fit.penalised for fit in self.fits if fit.found]
        if rules["procedure"] == "halving" and counts.step and len(usable) > 1:
            means = np.mean(usable, 0)
            self._shrinkage = _shrinkage(self._curve, rules, counts.levels, counts.step, *means)
        self.jnds = np.array([self._averaged(fit) for fit in self.fits])
        statuses = [fit.status for fit in self.fits]
        self.too_sharp = statuses.count(SHARP) >= statuses.count(FITTED)  # for a mean JND

    def _averaged(self, fit: Fit) -> float:
        """A staircase's trials make the likeliest curve too steep, and the penalty offsets that."""
        return fit.penalised[1] / self._shrinkage if self._adaptive else fit.jnd

    def summary(self) -> CurveSummary:
        counts = self._counts
        rows = zip(self.fits, counts.shown, counts.seen, counts.names, strict=True)
        people = [self._with_intervals(*row) for row in rows]
        status = condition_status([f.status for f in self.fits], sum(f.found for f in self.fits))
        pooled, cautions = self._pooled() if people else None, self._cautions(status)
        found = CurveSummary(status=status, cautions=cautions, pooled=pooled, participants=people)
        if status == FITTED:
            self._add_means(found)
        return found

    def _with_intervals(self, fit: Fit, shown: Array, seen: Array, name: str = "") -> CurveFit:
        levels, (trials, answers) = self._counts.levels, np.array([shown, seen], int).tolist()
        own = CurveFit(
            participant=name, status=fit.status, bracket=fit.bracket, shown=trials, seen=answers
        )
        if not fit.found:
            return own
        pses, jnds = fits.bootstrap_fits(self._curve, levels, shown, fit)
        own.threshold = self._by_trials(fit.pse, pses, *(fit.bracket or ()))
        own.jnd_averaged = self._averaged(fit)
        if fit.bracket:
            own.jnd_below = fits.widest_jnd(self._curve, levels, shown, seen, fit)
        else:
            own.jnd = self._by_trials(fit.jnd, jnds)
        if self._accept is not None:
            point, points = fit.pse + self._accept * fit.jnd, pses + self._accept * jnds
            own.accept = self._if_within_levels(self._by_trials(point, points))
        return own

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
            found.jnd = mean_of(self.jnds, POSITIVE)
        if self._accept is not None:
            points = self.pses + self._accept * self.jnds
            found.accept = self._if_within_levels(mean_of(points, self._bounds))

    def _median(self) -> float:
        """Someone whose threshold is beyond the levels still has a rank."""
        beyond = {ABOVE: np.inf, BELOW: -np.inf}
        return float(np.nanmedian([beyond.get(fit.status, fit.pse) for fit in self.fits]))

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
        if failed := total - sum(tally[each] for each in (FITTED, SHARP, ABOVE, BELOW)):
            cautions.append(f"No curve fits {failed} of {total} participants, who are left out.")
        if tally[SHARP]:
            cautions.append(
                f"For {counted(tally[SHARP], 'participant')} the answers change too sharply for "
                "these levels to measure a JND. Their threshold is of a penalised fit, and its "
                "interval reaches at least to the levels on either side of the change."
            )
        return cautions

    def _pooled(self) -> CurveFit:
        """One curve for all the trials, so its JND also holds how participants differ."""
        counts, people = self._counts, len(self.fits)
        shown, seen = counts.shown.sum(0), counts.seen.sum(0)
        (fit,) = fit_rows(self._curve, counts.levels, shown[None], seen[None])
        pooled = self._with_intervals(fit, shown, seen)
        if fit.found and people > 2:
            draws, start = resamples(people)[:1000], (np.array(fit.pse), np.array(fit.jnd))
            tables = draws @ counts.shown, draws @ counts.seen
            pses, jnds, _ = fisher_scoring(
                self._curve, counts.levels, *tables, start, steps=30, tolerance=1e-3
            )
            pooled.threshold = bootstrap_estimate(fit.pse, pses, people, self._bounds)
            pooled.jnd = pooled.jnd and bootstrap_estimate(fit.jnd, jnds, people, POSITIVE)
            if self._accept is not None and pooled.accept:
                point, points = pooled.accept.value, pses + self._accept * jnds
                pooled.accept = bootstrap_estimate(point, points, people, self._bounds)
        return pooled
