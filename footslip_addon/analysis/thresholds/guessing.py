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
from .counts import Counts, Design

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


def _ratios(design: Design, counts: Counts) -> dict[str, Ratio]:
    """By participant. Guessers whose staircases do not drift are the hardest to tell."""
    if not counts.names:
        return {}
    usual = _of_guessers(design)
    return {n: Ratio(rise) + usual for n, rise in zip(counts.names, _rises(counts), strict=True)}


def level_within_condition(procedure: str) -> float:
    """The significance level for one participant's answers in one condition."""
    return LENIENT.get(procedure, USUAL)


def _unproven(procedure: str, ratios: dict[str, Ratio]) -> set[str]:
    return {name for name, each in ratios.items() if each.p >= level_within_condition(procedure)}


def guessed_by(design: Design, counts: Counts) -> set[str]:
    """The participants whose answers in this condition, taken alone, may be guesses."""
    return _unproven(design.procedure, _ratios(design, counts))


@dataclass(frozen=True)
class ChanceTests:
    """How often guessing gives answers that rise as much, in the conditions with a threshold."""

    conditions: dict[int, float] = field(default_factory=dict)
    participants: dict[str, float] = field(default_factory=dict)
    unproven: dict[int, set[str]] = field(default_factory=dict)  # who gets no threshold in each
    guessers: frozenset[str] = frozenset()  # not those who steadily see nothing, or everything


def chance_tests(rules: Rules, conditions: dict[int, Counts]) -> ChanceTests:
    """The study is tested first, so that many conditions give guessers no more chances than one."""
    by_participant: dict[str, Ratio] = defaultdict(Ratio)
    ratios = {k: _ratios(Design.of(rules, counts), counts) for k, counts in conditions.items()}
    by_condition = {index: sum(own.values(), Ratio()) for index, own in ratios.items()}
    undecided = defaultdict(list)
    for index, counts in conditions.items():
        shares = counts.seen.sum(1) / counts.shown.sum(1)
        for (name, ratio), share in zip(ratios[index].items(), shares, strict=True):
            by_participant[name] += ratio
            undecided[name].append(UNDECIDED[0] < share < UNDECIDED[1])
    people = {name: each.p for name, each in by_participant.items()}
    # In a choice of two clips, someone who sees nothing can only guess.
    forced = rules["task"] == "choice" and rules["paired"]
    guessers = (n for n, p in people.items() if p >= STRICT and np.mean(undecided[n]) >= 0.5)
    study, unproven = sum(by_condition.values(), Ratio()).p, {}
    for index, counts in conditions.items():
        nobody = study >= STRICT or by_condition[index].p >= USUAL
        unproven[index] = _unproven(rules["procedure"], ratios[index])
        unproven[index] |= {name for name in counts.names if nobody or people[name] >= STRICT}
    tests = {index: each.p for index, each in by_condition.items()}
    return ChanceTests(tests, people, unproven, frozenset(() if forced else guessers))
