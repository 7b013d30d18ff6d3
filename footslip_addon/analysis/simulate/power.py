"""The power to detect a stated difference, and the participants that it needs.

The study's own t-test is run once, on many simulated observers. Its standard error and degrees of
freedom are scaled to fewer of them, and the noncentral t distribution gives the power.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...study.spec.experiment import Anova
from ...words import counted
from ..effects import MOST_FACTORS, anova_of
from ..factors import in_order_of_testing
from ..measures import AnswerMeasures, Measure
from ..mixed_model import pooled_samples
from ..stats.comparisons import SIGNIFICANT, TTest
from ..thresholds.counts import TrialsByName
from ..thresholds.study_fits import StudyFits
from .difference import Difference
from .sample_size import WANTED, participants_needed
from .simulation import Simulator

MOST_PARTICIPANTS = 10_000
OBSERVERS, TRIALS = (120, 1200), 150_000  # the fewest and most observers, and trials to aim for


@dataclass(frozen=True)
class Power:
    """Of a t-test, with figures that are for one participant who is recruited."""

    difference: float  # that the analysis finds on average
    error: float
    counted: float  # the share of participants whom the test can use
    samples: int  # 2 if it is Welch's
    comparisons: int  # that Holm's correction is over

    def at(self, participants: int) -> float:
        """With several comparisons this is Bonferroni's power, which Holm's is never under."""
        if (degrees := participants * self.counted - self.samples) < 0.9:
            return 0.0
        critical = -special.stdtrit(degrees, SIGNIFICANT / self.comparisons / 2)
        shift = abs(self.difference) / self.error * participants**0.5
        return float(np.nan_to_num(1 - special.nctdtr(degrees, shift, critical), nan=1))


def power_lines(simulator: Simulator) -> list[str]:
    if not (stated := simulator.population.difference):
        return []
    if not (power := power_of(simulator, stated)):
        return [f"There is no power to detect {stated}: too few observers give a figure to test."]
    protocol, people = simulator.setup.protocol, simulator.settings.participants
    test = "Welch's" if power.samples > 1 else "a paired" if stated.factor else "a one-sample"
    holm = f", with Holm's correction for {power.comparisons} comparisons" * (power.comparisons > 1)
    share = min(power.at(people), 0.99)
    least = "at least " if holm or share == 0.99 else ""
    groups = len(protocol["groups"])
    needed = participants_needed(range(groups, MOST_PARTICIPANTS + 1, groups), power.at)
    count = f"about {needed:,}" if needed else f"over {MOST_PARTICIPANTS:,}"
    lines = [
        f"Power to detect {stated}, by {test} t-test at p < {SIGNIFICANT}{holm}:",
        f"  {least}{share:.0%} with {counted(people, 'participant')}. "
        f"{WANTED:.0%} needs {count} participants.",
    ]
    if power.difference != stated.size:
        lines.append(f"  The analysis would measure it as about {power.difference:.2g}.")
    if sampled := [name for name, keys in pooled_samples(protocol["rules"]).items() if keys]:
        lines.append(
            f"  That holds for these {sampled[0]}s. The mixed model's test, of {sampled[0]}s in "
            "general, has less power."
        )
    return lines


def power_of(simulator: Simulator, stated: Difference) -> Power | None:
    sessions = simulator.many_sessions(TRIALS, OBSERVERS)
    size, measure = len(sessions), _measure(simulator, simulator.counted_tests(sessions))
    test, samples, comparisons = _test(simulator, measure, stated)
    if not test or not test.t:
        return None
    found = -test.difference if stated.factor else test.difference
    error = abs(test.difference / test.t)
    # The stated size has no sampling error, but the ends of a scale or of the levels can shrink it.
    difference = stated.size if abs(found - stated.size) < 2.5 * error else found
    if difference * stated.size < 0:
        return None
    return Power(difference, error * size**0.5, (test.df + samples) / size, samples, comparisons)


def _measure(simulator: Simulator, tests: TrialsByName) -> Measure | None:
    protocol = simulator.setup.protocol
    if not tests:
        return None
    study = StudyFits(protocol, simulator.setup.analysis, tests)
    if not study.counts:
        return AnswerMeasures(protocol, tests).measures()[0]
    points = [study.points(index) for index in study.counts]
    values = np.array([[each.get(name, np.nan) for each in points] for name in tests])
    cells = [protocol["conditions"][index]["factors"] for index in study.counts]
    return Measure("Threshold", "", [""], [*tests], cells, values)


def _test(
    simulator: Simulator, measure: Measure | None, stated: Difference
) -> tuple[TTest | None, int, int]:
    """The test as the report has it, its number of samples, and the size of its family."""
    rules = simulator.setup.protocol["rules"]
    if not measure:
        return None, 1, 1
    if not stated.factor:
        first = [k == 0 for k in range(len(measure.cells))]
        return measure.mean(first).against_chance, 1, len(measure.cells)
    factors = dict.fromkeys([stated.factor, *in_order_of_testing(measure.cells, rules["between"])])
    result = anova_of(measure, Anova(factors=(*factors,)[:MOST_FACTORS]), rules)
    family = [p for p in (result.pairs if result else ()) if p.factor == stated.factor and p.t_test]
    pair = next((each for each in family if each.levels == stated.levels), None)
    return (pair.t_test, 1 if pair.paired else 2, len(family)) if pair else (None, 1, 1)
