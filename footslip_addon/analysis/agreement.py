"""How well ratings follow the clips' true values."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..experiment.schema import Trial
from ..motion.rotations import Array
from .sample import Sample
from .stats.comparisons import TTest, t_test
from .stats.intervals import Estimate, mean_of, varies


@dataclass(frozen=True)
class ParticipantAgreement:
    """The last three are percentages of the trials on which one scale is truly the highest."""

    participant: str
    spearman: float | None
    rated_higher: float | None = None
    rated_equal: float | None = None
    picked: float | None = None


@dataclass(frozen=True)
class Agreement:
    """Means over participants, but for `overall`, which is Spearman's r of all their ratings."""

    overall: float | None
    spearman: Estimate | None
    against_zero: TTest | None
    rated_higher: Estimate | None
    rated_equal: Estimate | None
    picked: Estimate | None
    participants: list[ParticipantAgreement]


def agreement_of(sample: Sample) -> Agreement | None:
    """Spearman's r is over all the scales of all the trials, with mid-ranks for ties."""
    clips = sample.protocol["clips"]
    if sample.rules["task"] != "rating" or "truth" not in clips[0]:
        return None
    people, truths, ratings = [], [], []
    for name, trials in sample.trials.items():
        truths.append(np.array([clips[trial["target"]]["truth"] for trial in trials]))
        ratings.append(np.array([trial["answer"]["ratings"] for trial in trials]))
        people.append(_participant(name, truths[-1], ratings[-1], trials))
    rows = [(p.spearman, p.rated_higher, p.rated_equal, p.picked) for p in people]
    spearman, *shares = np.array(rows, float).T
    higher, equal, picked = (mean_of(each, (0, 100)) for each in shares)
    overall = _spearman(np.vstack(truths), np.vstack(ratings))
    test = t_test(np.arctanh(np.clip(spearman, -0.999, 0.999)))
    return Agreement(overall, mean_of(spearman, (-1, 1)), test, higher, equal, picked, people)


def _spearman(truths: Array, ratings: Array) -> float | None:
    truths, ratings = truths.ravel(), ratings.ravel()
    return scipy.stats.spearmanr(truths, ratings)[0] if varies(truths) and varies(ratings) else None


def _participant(
    name: str, truths: Array, ratings: Array, trials: list[Trial]
) -> ParticipantAgreement:
    """`truths` and `ratings` are (trials, scales)."""
    spearman, best = _spearman(truths, ratings), truths == truths.max(1, keepdims=True)
    clear = best.sum(1) == 1
    if truths.shape[1] < 2 or not clear.any():
        return ParticipantAgreement(name, spearman)
    best, ratings = best[clear], ratings[clear]
    lead = ratings[best] - np.where(best, -np.inf, ratings).max(1)
    picks = np.array([trial["answer"]["higher"] for trial in trials], float)[clear]
    picked = None if np.isnan(picks).all() else 100 * np.mean(picks == best.argmax(1))
    higher, equal = 100 * np.mean(lead > 0), 100 * np.mean(lead == 0)
    return ParticipantAgreement(name, spearman, higher, equal, picked)
