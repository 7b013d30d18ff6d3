"""All of a study's conditions with a threshold, which share their participants' false alarms."""

from dataclasses import replace

import numpy as np

from ...experiment.schema import Protocol
from ...study.spec.experiment import Analysis
from .counts import Design, TrialsByName, by_condition, threshold_counts
from .curves import CurveFits, CurveSummary, curve_of
from .false_alarms import d_primes, false_alarms_of
from .guessing import ChanceTests, chance_tests
from .limits import LimitsSummary, false_alarm_shifts, summarize_runs

MANY_FALSE_ALARMS = 0.1  # runs of limits never show level 0, and seldom tell fewer from none


class StudyFits:
    """Conditions are given by their index in the protocol.

    `tests` has everyone's trials, and the guessers among them are left out here.
    """

    def __init__(self, protocol: Protocol, analysis: Analysis, tests: TrialsByName) -> None:
        self._rules, self._analysis = protocol["rules"], analysis
        self._curve, grouped = curve_of(self._rules, analysis), by_condition(protocol, tests)
        everyone = threshold_counts(protocol, grouped)
        self.chance = chance_tests(self._rules, everyone) if analysis.guessing else ChanceTests()
        # If everyone guessed, all stay, so that a report can show their answers.
        self.left_out = left_out = (
            self.chance.guessers if tests.keys() - self.chance.guessers else ()
        )
        self.trials = [{n: own for n, own in each.items() if n not in left_out} for each in grouped]
        self.counts = {index: each.without(left_out) for index, each in everyone.items()}
        judged = (each.without(self.chance.guessers) for each in everyone.values())
        self.false_alarms = false_alarms_of(self._rules, analysis, judged)

    def curves(self, index: int) -> CurveFits:
        counts, unproven = self.counts[index], self.chance.unproven.get(index, ())
        return CurveFits(self._rules, self._analysis, counts, unproven, self.false_alarms)

    def runs(self, index: int) -> LimitsSummary:
        """The mean of runs is the method's own figure, so only many false alarms change it."""
        counts, rates, shifts = self.counts[index], self.false_alarms.mean.copy(), np.zeros(3)
        rates[:2] *= rates[0] >= MANY_FALSE_ALARMS
        if rates.any():
            design = Design.of(self._rules, counts)
            shifts = false_alarm_shifts(design, self._curve, self.curves(index), rates)
        unproven = self.chance.unproven.get(index, ())
        return summarize_runs(counts.levels, self.trials[index], unproven, shifts)

    def points(self, index: int) -> dict[str, float]:
        """Each participant's threshold, or NaN."""
        if self._rules["procedure"] != "limits":
            return dict(zip(self.counts[index].names, self.curves(index).pses, strict=True))
        own = self.runs(index).participants
        return {p.participant: p.threshold.value if p.threshold else np.nan for p in own}

    def summary(self, index: int) -> CurveSummary | LimitsSummary:
        limits = self._rules["procedure"] == "limits"
        return self.runs(index) if limits else self.curves(index).summary()

    def d_primes(self, index: int) -> list[float] | None:
        floor = replace(self._curve, guess=self.false_alarms.mean[0]).floor
        return d_primes(self._rules, self.counts[index], float(floor))
