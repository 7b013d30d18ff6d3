"""The results of a paired comparison: the ranking, the pairs, and the metrics beside them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ...words import short_list
from ..sample import Sample
from ..serialize import INLINE, UNSTORED
from ..stats.intervals import Estimate
from ..wording import listed
from .metrics import Predictor, metric_means, metric_values, predictors
from .order import Order, as_percent, linked_votes, mean_score, order_of
from .votes import Indices, Votes, clip_numbers, clips_shown, is_comparison, method_names, votes_of


@dataclass(frozen=True)
class Record:
    """Counts of trials."""

    wins: int
    ties: int
    losses: int

    @property
    def trials(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def percent(self) -> float | None:
        """Won, with a tie as half."""
        return 100 * (self.wins + self.ties / 2) / self.trials if self.trials else None


@dataclass(frozen=True)
class RankedMethod:
    """It has no strength and no ranks if no chain of comparisons joins it to the others."""

    method: str
    strength: Estimate | None  # in log odds, against the mean of the methods
    ranks: tuple[int, int] | None  # the best and the worst that the tests leave open, from 1
    better_than: list[str]  # by those tests
    record: Record = field(metadata=INLINE)
    metrics: dict[str, Estimate | None]

    @property
    def rank_text(self) -> str:
        return "–".join(map(str, dict.fromkeys(self.ranks or ())))


@dataclass(frozen=True)
class MethodPair:
    """Its figures are for the first method, which is the stronger."""

    methods: tuple[str, str]
    record: Record = field(metadata=INLINE)
    difference: Estimate  # of their strengths
    preferred: Estimate  # the percentage of wins that this difference gives
    p: float | None
    p_holm: float | None
    told_apart: bool


@dataclass(frozen=True)
class Comparison:
    ranking: list[RankedMethod] = field(metadata=UNSTORED)  # best first; `Results` stores it
    trials: int
    prompts: int  # that were shown
    ties: int
    left: Estimate  # the percentage of wins of the left clip
    basis: str  # of the intervals
    padded: bool  # one tie was added to each pair, since some methods never lost to the rest
    pairs: list[MethodPair]
    predictors: list[Predictor]


def comparison_of(sample: Sample) -> Comparison | None:
    if not is_comparison(protocol := sample.protocol):
        return None
    names, votes = method_names(protocol), votes_of(protocol, sample.trials)
    values, methods = metric_values(protocol), clip_numbers(protocol)[0]
    records = _records(votes, len(names))
    ranking = [
        RankedMethod(name, None, None, [], Record(*records[k].sum(0)), metric_means(values, own))
        for k, name in enumerate(names)
        for own in [np.flatnonzero(methods == k)]
    ]
    joined, own = linked_votes(votes, len(names))
    order = order_of(own, len(joined))
    ranked = _ranked([ranking[k] for k in joined], order, own)
    return Comparison(
        ranking=ranked + [each for k, each in enumerate(ranking) if k not in joined],
        trials=len(votes.score),
        prompts=len(np.unique(votes.prompt)),
        ties=int(np.sum(votes.score == 0.5)),
        left=mean_score(votes, votes.score)[0],
        basis=own.basis,
        padded=order.padded,
        pairs=[*_pairs([names[k] for k in joined], order, own)],
        predictors=predictors(values, clips_shown(sample.trials), votes),
    )


def _records(votes: Votes, count: int) -> Indices:
    """(count, count, 3): the row's wins, ties and losses against the column."""
    left = np.dstack([votes.tally(count, 1.0 * (votes.score == each)) for each in (1, 0.5, 0)])
    return (left + left.swapaxes(0, 1)[..., ::-1]).astype(int)


def _ranked(methods: list[RankedMethod], order: Order, votes: Votes) -> list[RankedMethod]:
    strengths, beats = order.strengths.estimates(votes), order.beats
    return [
        replace(
            methods[k],
            strength=strengths[k],
            ranks=(1 + int(beats[:, k].sum()), len(methods) - int(beats[k].sum())),
            better_than=[methods[other].method for other in order.best_first if beats[k, other]],
        )
        for k in order.best_first
    ]


def _pairs(names: list[str], order: Order, votes: Votes) -> Iterator[MethodPair]:
    records, beats = _records(votes, len(names)), order.beats
    tests = zip(order.gaps.estimates(votes), order.gaps.p_values, order.p_holm, strict=True)
    for (a, b), (gap, p, p_holm) in zip(order.pairs, tests, strict=True):
        figures = Record(*records[a, b]), gap, as_percent(gap), p, p_holm, bool(beats[a, b])
        yield MethodPair((names[a], names[b]), *figures)


def comparison_notes(found: Comparison | None) -> list[str]:
    return [*_notes(found)] if found else []


def _notes(found: Comparison) -> Iterator[str]:
    if apart := [each.method for each in found.ranking if not each.strength]:
        yield f"No answers link {short_list(apart)} to the methods that are ranked."
    if found.padded:
        yield (
            "Some methods never lost to the rest, so the answers set no limit to their lead. One "
            "tie is added to each pair to keep the strengths finite, and the true lead may be "
            "above its interval."
        )
    if lone := [noun for noun in ("participant", "prompt") if noun not in found.basis]:
        what = listed([f"one {noun}" for noun in lone])
        yield f"The ranking is from {what}, so its intervals and tests say nothing of others."
    if any(pair.difference.low is None for pair in found.pairs):
        yield "A figure that rests on one participant or one prompt has no interval and no test."
