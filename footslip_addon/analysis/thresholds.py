"""A condition's threshold from psychometric curves: each participant's, their mean, and pooled."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..files import Json
from ..motion.rotations import Array
from ..study.spec.experiment import Analysis
from ..words import counted
from .fits import ABOVE, BELOW, FITTED, SHARP, Fit, fit_rows, redrawn, spanning, widest_jnd
from .halving import shrinkage
from .stats.intervals import Bounds, around, estimate, mean_of, resamples
from .stats.psychometric import Curve, refine

NOBODY, TOO_FEW = (
    "nobody was shown this",
    "no threshold: half or more of the participants have none",
)
POSITIVE = (0.0, np.inf)


@dataclass(frozen=True)
class Counts:
    """A row for each participant who was shown the condition, and a column for each level."""

    names: list[str]
    levels: Array
    shown: Array
    seen: Array
    step: float | None = None  # a staircase's


def levels_of(condition: Json) -> Array:
    return np.array([each["level"] for each in condition["levels"]], float)


def has_threshold(rules: Json, condition: Json) -> bool:
    return rules["seen"] is not None and len(condition["levels"]) > 1


def bounds_of(levels: Array) -> Bounds:
    """No interval goes below zero unless the levels do."""
    return (0.0 if levels[0] >= 0 else -np.inf), np.inf


def count(condition: Json, trials: dict[str, list[Json]]) -> Counts:
    levels = levels_of(condition)
    places = {level: place for place, level in enumerate(levels)}
    shown, seen = np.zeros((2, len(trials), len(levels)))
    for row, own in enumerate(trials.values()):
        where = [places[trial["level"]] for trial in own]
        shown[row] = np.bincount(where, minlength=len(levels))
        seen[row] = np.bincount(where, [trial["score"] for trial in own], len(levels))
    return Counts(list(trials), levels, shown, seen, condition["step"])


def curve_of(rules: Json, analysis: Analysis) -> Curve:
    guessed = rules["task"] == "choice" and rules["paired"]
    return Curve(analysis.curve, 0.5 * guessed, analysis.lapse)


def verdict(statuses: list[str], found: int) -> str:
    """Of a condition, from its participants'. A minority's mean would stand for nobody."""
    if 2 * found > len(statuses):
        return FITTED
    if not statuses:
        return NOBODY
    usual, times = Counter(s for s in statuses if s not in (FITTED, SHARP)).most_common(1)[0]
    return usual if 2 * times >= len(statuses) else TOO_FEW


class Thresholds:
    def __init__(self, rules: Json, analysis: Analysis, counts: Counts) -> None:
        self._curve, self._counts = curve_of(rules, analysis), counts
        self._accept = self._curve.past(1 - analysis.accept / 100) if analysis.accept else None
        self._bounds = bounds_of(counts.levels)
        self.fits = fit_rows(self._curve, counts.levels, counts.shown, counts.seen)
        self.pses = np.array([fit.pse for fit in self.fits])
        self._adaptive = rules["procedure"] != "constant"
        self._shrinkage = 1.0
        usable = [fit.penalised for fit in self.fits if fit.found]
        if rules["procedure"] == "halving" and counts.step and len(usable) > 1:
            means = np.mean(usable, 0)
            self._shrinkage = shrinkage(self._curve, rules, counts.levels, counts.step, *means)
        self.jnds = np.array([self._averaged(fit) for fit in self.fits])
        statuses = [fit.status for fit in self.fits]
        self.too_sharp = statuses.count(SHARP) >= statuses.count(FITTED)  # for a mean JND

    def _averaged(self, fit: Fit) -> float:
        """A staircase's trials make the likeliest curve too steep, and the penalty offsets that."""
        return fit.penalised[1] / self._shrinkage if self._adaptive else fit.jnd

    def summary(self) -> Json:
        counts = self._counts
        rows = zip(counts.names, self.fits, counts.shown, counts.seen, strict=True)
        people = [{"participant": name} | self._own(fit, n, k) for name, fit, n, k in rows]
        status = verdict([fit.status for fit in self.fits], sum(fit.found for fit in self.fits))
        means = dict.fromkeys(("threshold", "jnd", "jnd_below", "accept", "median"))
        return {
            "status": status,
            **(means | self._means(people) if status == FITTED else means),
            "cautions": self._cautions(status),
            "pooled": self._pooled() if people else None,
            "participants": people,
        }

    def _own(self, fit: Fit, shown: Array, seen: Array) -> Json:
        own = dict.fromkeys(("threshold", "jnd", "jnd_below", "jnd_averaged", "accept"))
        own |= {"status": fit.status, "bracket": fit.bracket}
        if fit.found:
            pses, jnds = redrawn(self._curve, self._counts.levels, shown, fit)
            pse = self._by_trials(fit.pse, pses, *(fit.bracket or ()))
            own |= {"threshold": pse, "jnd_averaged": self._averaged(fit)}
            if fit.bracket:
                own["jnd_below"] = widest_jnd(self._curve, self._counts.levels, shown, seen, fit)
            else:
                own["jnd"] = self._by_trials(fit.jnd, jnds)
            if self._accept is not None:
                point, points = fit.pse + self._accept * fit.jnd, pses + self._accept * jnds
                own["accept"] = self._tested(self._by_trials(point, points))
        return own | {"shown": shown.astype(int), "seen": seen.astype(int)}

    def _by_trials(self, value: float, replicates: Array, *more: float) -> Json:
        low, high = np.clip(spanning(replicates, value, *more), *self._bounds)
        return estimate(value, low, high, 1, "trials")

    def _tested(self, found: Json | None) -> Json | None:
        levels = self._counts.levels
        return found if found and levels[0] <= found["value"] <= levels[-1] else None

    def _means(self, people: list[Json]) -> Json:
        if len(people) == 1:
            return {key: people[0][key] for key in ("threshold", "jnd", "jnd_below", "accept")}
        means: Json = {"threshold": mean_of(self.pses, self._bounds), "median": self._median()}
        if self.too_sharp:
            most = [p["jnd_below"] or p["jnd"]["high"] for p in people if p["threshold"]]
            means["jnd_below"] = np.median(most)
        else:
            means["jnd"] = mean_of(self.jnds, POSITIVE)
        if self._accept is not None:
            points = self.pses + self._accept * self.jnds
            means["accept"] = self._tested(mean_of(points, self._bounds))
        return means

    def _median(self) -> float:
        """Someone whose threshold is beyond the levels still has a rank."""
        beyond = {ABOVE: np.inf, BELOW: -np.inf}
        return float(np.nanmedian([beyond.get(fit.status, fit.pse) for fit in self.fits]))

    def _cautions(self, status: str) -> list[str]:
        tally, total = Counter(fit.status for fit in self.fits), len(self.fits)
        if status != FITTED:
            parts = ", ".join(f"{times} {cause}" for cause, times in tally.most_common())
            return [f"Of {total} participants: {parts}."] * (len(tally) > 1)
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

    def _pooled(self) -> Json:
        """One curve for all the trials, so its JND also holds how participants differ."""
        counts, people = self._counts, len(self.fits)
        shown, seen = counts.shown.sum(0), counts.seen.sum(0)
        (fit,) = fit_rows(self._curve, counts.levels, shown[None], seen[None])
        pooled = self._own(fit, shown, seen)
        if fit.found and people > 2:
            draws, start = resamples(people)[:1000], (np.array(fit.pse), np.array(fit.jnd))
            tables = draws @ counts.shown, draws @ counts.seen
            pses, jnds, _ = refine(self._curve, counts.levels, *tables, start, False, 30, 1e-3)
            pooled["threshold"] = around(fit.pse, pses, people, self._bounds)
            pooled["jnd"] = pooled["jnd"] and around(fit.jnd, jnds, people, POSITIVE)
            if self._accept is not None and pooled["accept"]:
                point, points = pooled["accept"]["value"], pses + self._accept * jnds
                pooled["accept"] = around(point, points, people, self._bounds)
        return pooled
