"""Whether answers rise with the level more than those of people who guess.

A guesser's staircase wanders, and their runs of limits end somewhere, so both seem to have a
threshold. The usual tables do not allow for that, and simulated guessers take their place.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ...experiment.schema import Rules
from ..stats.psychometric import Curve, curve_grid, grid_likelihoods, log_likelihood
from ..stats.ratios import Ratio
from .counts import Counts, Design, TrialsByName

GUESSERS = 1000
STRICT = 0.01  # the significance level for a study, and for all of a participant's answers
USUAL = 0.05  # for a condition, and for a participant's answers in one
# For the last, where a participant has few trials that are far from their threshold.
LENIENT = {"limits": 0.2, "halving": 0.2}
FLOORS = (0.0, 0.25, 0.5)
UNDECIDED = (0.25, 0.75)  # shares of counted answers that are neither "never" nor "always"


def _rises(counts: Counts) -> list[float]:
    """For each participant, how much better a rising curve fits than a level line."""
    levels, shown, seen = counts.levels, counts.shown, counts.seen
    grid, curves = curve_grid(levels, 49, 9), (Curve(guess=each, lapse=0.02) for each in FLOORS)
    best = np.max([grid_likelihoods(c, levels, shown, seen, grid).max(1) for c in curves], axis=0)
    level = log_likelihood((seen.sum(1) / shown.sum(1))[:, None], shown, seen).sum(1)
    return [max(2 * each, 0) for each in (best - level).tolist()]


@lru_cache(maxsize=256)
def _of_guessers(design: Design) -> Ratio:
    guesses = design.counts(np.full(len(design.levels), design.balance), GUESSERS)
    return Ratio.among(0, np.array(_rises(guesses)))


def ratios_of(design: Design, counts: Counts) -> list[Ratio]:
    """One for each participant. Guessers whose staircases do not drift are the hardest to tell."""
    if not counts.names:
        return []
    usual = _of_guessers(design)
    return [Ratio(each) + usual for each in _rises(counts)]


def guessed_by(design: Design, counts: Counts) -> set[str]:
    """The participants whose answers in this condition, taken alone, may be guesses."""
    level, ratios = LENIENT.get(design.procedure, USUAL), ratios_of(design, counts)
    return {name for name, each in zip(counts.names, ratios, strict=True) if each.p >= level}


@dataclass(frozen=True)
class ChanceTests:
    """How often guessing gives answers that rise as much, in the conditions with a threshold."""

    conditions: dict[int, float] = field(default_factory=dict)
    participants: dict[str, float] = field(default_factory=dict)
    unproven: dict[int, set[str]] = field(default_factory=dict)  # who gets no threshold in each
    guessers: frozenset[str] = frozenset()  # not those who steadily see nothing, or everything

    def without_guessers(self, tests: TrialsByName) -> TrialsByName:
        """If that is nobody, all stay, so that a report can show their answers."""
        return {name: own for name, own in tests.items() if name not in self.guessers} or tests


def chance_tests(rules: Rules, conditions: dict[int, Counts]) -> ChanceTests:
    """The study is tested first, so that many conditions give guessers no more chances than one."""
    by_participant: dict[str, Ratio] = defaultdict(Ratio)
    by_condition, undecided = {}, defaultdict(list)
    for index, counts in conditions.items():
        ratios = ratios_of(Design.of(rules, counts), counts)
        by_condition[index] = sum(ratios, Ratio())
        shares = counts.seen.sum(1) / counts.shown.sum(1)
        for name, ratio, share in zip(counts.names, ratios, shares, strict=True):
            by_participant[name] += ratio
            undecided[name].append(UNDECIDED[0] < share < UNDECIDED[1])
    people = {name: each.p for name, each in by_participant.items()}
    # In a choice of two clips, someone who sees nothing can only guess.
    forced = rules["task"] == "choice" and rules["paired"]
    guessers = (n for n, p in people.items() if p >= STRICT and np.mean(undecided[n]) >= 0.5)
    study, unproven = sum(by_condition.values(), Ratio()).p, {}
    for index, counts in conditions.items():
        nobody = study >= STRICT or by_condition[index].p >= USUAL
        unproven[index] = guessed_by(Design.of(rules, counts), counts)
        unproven[index] |= {name for name in counts.names if nobody or people[name] >= STRICT}
    tests = {index: each.p for index, each in by_condition.items()}
    return ChanceTests(tests, people, unproven, frozenset(() if forced else guessers))
