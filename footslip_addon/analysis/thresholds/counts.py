"""Trials and counted answers at each level, of participants and of observers with known curves."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...experiment.schema import Condition, Protocol, Rules, Trial, level_values
from ...experiment.session.method_of_limits import MethodOfLimits
from ...experiment.session.rng import Rng
from ...experiment.session.staircase import Staircase
from ...motion.rotations import Array

TrialsByName = dict[str, list[Trial]]  # by participant

_RULES = ("runs", "down_ratio", "reversals", "halvings")


@dataclass(frozen=True)
class Counts:
    """Trials and counted answers as (participants, levels), for those who saw the condition."""

    names: list[str]
    levels: Array
    shown: Array
    seen: Array
    step: float | None = None  # a staircase's

    def without(self, names: Container[str]) -> "Counts":
        rows = [row for row, name in enumerate(self.names) if name not in names]
        kept = [self.names[row] for row in rows]
        return Counts(kept, self.levels, self.shown[rows], self.seen[rows], self.step)


def levels_of(condition: Condition) -> Array:
    return np.array(level_values(condition), float)


def has_threshold(rules: Rules, condition: Condition) -> bool:
    return rules["seen"] is not None and len(condition["levels"]) > 1


def count_answers(condition: Condition, trials: TrialsByName) -> Counts:
    levels = levels_of(condition)
    return Counts(list(trials), levels, *_tally(levels, list(trials.values())), condition["step"])


def by_condition(protocol: Protocol, tests: TrialsByName) -> list[TrialsByName]:
    """For each condition, the trials of each participant who has any."""
    found: list[TrialsByName] = [defaultdict(list) for _ in protocol["conditions"]]
    for name, trials in tests.items():
        for trial in trials:
            found[trial["condition"]][name].append(trial)
    return [dict(each) for each in found]


def threshold_counts(protocol: Protocol, grouped: list[TrialsByName]) -> dict[int, Counts]:
    """Of the conditions that have a threshold, by their index. The trials are `by_condition`."""
    pairs = enumerate(zip(protocol["conditions"], grouped, strict=True))
    return {
        k: count_answers(c, own) for k, (c, own) in pairs if has_threshold(protocol["rules"], c)
    }


def _tally(levels: Array, sessions: list[list[Trial]]) -> tuple[Array, Array]:
    places = {level: place for place, level in enumerate(levels.tolist())}
    shown, seen = np.zeros((2, len(sessions), len(levels)))
    for row, own in enumerate(sessions):
        where = [places[trial["level"]] for trial in own]
        shown[row] = np.bincount(where, minlength=len(levels))
        seen[row] = np.bincount(where, [trial["score"] for trial in own], len(levels))
    return shown, seen


@dataclass(frozen=True)
class Design:
    """How a condition's levels are shown, with their span as the unit, so that many share one."""

    procedure: str
    levels: tuple[float, ...]
    step: float
    shown: tuple[int, ...]  # with constant stimuli
    rules: tuple[tuple[str, object], ...]

    @classmethod
    def of(cls, rules: Rules, counts: Counts) -> "Design":
        procedure, span = rules["procedure"], np.ptp(counts.levels)
        levels, step = (counts.levels / span).round(9), round((counts.step or 0) / span, 9)
        if procedure == "constant":
            shown = counts.shown.max(0, initial=0).astype(int).tolist()
            return cls(procedure, tuple(levels.tolist()), step, tuple(shown), ())
        used = tuple((key, dict(rules)[key]) for key in _RULES)
        return cls(procedure, tuple(levels.tolist()), step, (), used)

    @property
    def balance(self) -> float:
        """The share of counted answers that keeps a staircase where it is, or else a half."""
        ratio = dict(self.rules)["down_ratio"] if self.step else 1
        return 1 / (1 + cast(float, ratio))

    def counts(self, probabilities: Array, observers: int) -> Counts:
        """Of observers who give the counted answer with these probabilities at the levels."""
        if self.procedure != "constant":
            return self.tally(self.trials(probabilities, observers))
        shown = np.tile(self.shown, (observers, 1))
        return self._counts(shown, np.random.default_rng(0).binomial(shown, probabilities))

    def tally(self, sessions: list[list[Trial]]) -> Counts:
        return self._counts(*_tally(np.array(self.levels), sessions))

    def _counts(self, shown: Array, seen: Array) -> Counts:
        return Counts([*map(str, range(len(shown)))], np.array(self.levels), shown, seen)

    def trials(self, probabilities: Array, observers: int) -> list[list[Trial]]:
        """The same for staircases and runs of limits, trial by trial."""
        rng, chances = np.random.default_rng(0), probabilities.tolist()
        sessions: list[list[Trial]] = [[] for _ in range(observers)]
        for number, own in enumerate(sessions):
            for track in self._tracks(number):
                while track.progress() < 1:
                    level, seen = self.levels[track.index], rng.random() < chances[track.index]
                    trial = Trial(level=level, score=seen, track=track.track, rising=track.rising)
                    own.append(trial)
                    track.step(seen)
        return sessions

    def _tracks(self, seed: int) -> list[MethodOfLimits | Staircase]:
        levels, rules = list(self.levels), cast(Rules, dict(self.rules))
        if self.procedure == "limits":
            return [MethodOfLimits(levels, rules["runs"], Rng(seed))]
        return [Staircase(levels, rising, self.step, rules) for rising in (True, False)]
