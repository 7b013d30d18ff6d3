"""Many simulated comparisons, and how often their intervals and tests are right."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from footslip_addon.analysis.ranking.bradley_terry import fit_strengths
from footslip_addon.analysis.ranking.order import order_of
from footslip_addon.analysis.ranking.votes import Votes


@dataclass(frozen=True)
class Design:
    participants: int
    prompts: int
    methods: int = 3
    trials: int | None = None  # for each participant, drawn at random; or else every pair
    guessers: int = 0

    def votes(self, rng):
        pairs = combinations(range(self.methods), 2)
        rows = np.array([(prompt, *pair) for pair in pairs for prompt in range(self.prompts)])
        own = [rng.permutation(rows)[: self.trials] for _ in range(self.participants)]
        people, rows = np.repeat(np.arange(len(own)), len(own[0])), np.vstack(own)
        return Votes(rng.permuted(rows[:, 1:], axis=1), np.zeros(len(rows)), people, rows[:, 0])


def orders(design, preferences, studies, seed=0):
    rng = np.random.default_rng(seed)
    votes, guessing = design.votes(rng), np.arange(design.guessers)
    for _ in range(studies):
        yield order_of(preferences.repeated(rng, votes, guessing), design.methods)


def true_strengths(design, preferences):
    """What endless participants and prompts would give."""
    shares = preferences.share(preferences.merits[:, None] - preferences.merits)
    shares += (0.5 - shares) * design.guessers / design.participants
    return fit_strengths(shares * (1 - np.eye(design.methods))).strengths


def coverage(design, preferences, studies):
    """The shares of intervals that hold the truth: of strengths, and of their gaps."""
    truth, held = true_strengths(design, preferences), []
    for order in orders(design, preferences, studies):
        gaps = truth[order.pairs[:, 0]] - truth[order.pairs[:, 1]]
        both = (order.strengths, truth), (order.gaps, gaps)
        held.append([np.mean(abs(own.values - true) <= own.half_widths) for own, true in both])
    return np.mean(held, 0)


def told_apart(design, preferences, studies):
    """The share of studies in which any two methods are called different."""
    return np.mean([order.beats.any() for order in orders(design, preferences, studies, seed=1)])
