"""How often participants report an artifact that they did not see, and their sensitivity."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...experiment.schema import Rules
from ...motion.rotations import Array
from ...study.spec.experiment import Analysis
from ..stats.floors import RATES, floors_of, rate_likelihoods
from ..stats.intervals import Estimate
from ..stats.psychometric import Curve
from .counts import Counts

DETECTION_TASKS = ("yes-no", "same-different")


@dataclass(frozen=True)
class FalseAlarms:
    """Each rate is a share, followed by the two ends of its 95% interval."""

    mean: Array
    own: dict[str, Array]

    def of(self, names: list[str]) -> Array:
        """(participants, 3)"""
        return np.array([self.own.get(name, self.mean) for name in names]).reshape(-1, 3)

    def percent(self, name: str | None = None) -> Estimate | None:
        """A participant's rate, or the mean."""
        if not (self.own if name is None else name in self.own):
            return None
        value, low, high = 100 * (self.mean if name is None else self.own[name])
        return Estimate(value, low, high, len(self.own) if name is None else 1, "likelihood")


NONE = FalseAlarms(np.zeros(3), {})


def false_alarms_of(rules: Rules, analysis: Analysis, conditions: Iterable[Counts]) -> FalseAlarms:
    """A participant is taken to have one rate in all their conditions."""
    if not analysis.false_alarms or rules["task"] not in DETECTION_TASKS:
        return NONE
    curve = Curve(analysis.curve, lapse=analysis.lapse)
    logs: dict[str, Array] = defaultdict(lambda: np.zeros(len(RATES)))
    for counts in (each for each in conditions if each.names):
        found = rate_likelihoods(curve, counts.levels, counts.shown, counts.seen)
        for name, own in zip(counts.names, found, strict=True):
            logs[name] += own
    if not logs:
        return NONE
    floors = floors_of(np.array([*logs.values()]))
    return FalseAlarms(floors.mean, dict(zip(logs, floors.own, strict=True)))


def d_primes(rules: Rules, counts: Counts, floor: float) -> list[float] | None:
    """D prime at each level, from everyone's answers, with half an answer added to each count.

    False alarms are the answers at level 0, or the curves' `floor` if that was not shown.
    """
    shown, seen = counts.shown.sum(0), counts.seen.sum(0)
    hits = np.where(shown > 0, special.ndtri((seen + 0.5) / (shown + 1)), np.nan)
    if rules["task"] not in DETECTION_TASKS:
        return (np.sqrt(2) * hits).tolist() if rules["paired"] else None
    if counts.levels[0] == 0 and shown[0]:
        return (hits - hits[0]).tolist()
    return (hits - special.ndtri(max(floor, 0.5 / (shown.sum() + 1)))).tolist()
