"""Simulated observers of a paired comparison, who differ from each other as the prompts do."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize, special

from ...errors import FootslipError
from ...experiment.schema import Protocol
from ...motion.rotations import Array
from ..ranking.votes import Indices, Votes, clip_numbers, method_names
from ..settings import Simulation

CLIP_SPREAD = 2.0  # how many times more a method's clips differ than its observers do
TIE_WIDTH = 0.25  # deviations of the noise, within which two clips look equally good


@dataclass(frozen=True)
class Preferences:
    """Thurstone's model. Merits are in deviations of the noise of one comparison.

    A clip's merit to an observer is its method's, plus the clip's own, plus the observer's taste
    for the method.
    """

    methods: int
    lead: float  # the share of the wins that the first method takes from each other, on average
    taste_sd: float
    clip_sd: float
    ties: bool

    @cached_property
    def merits(self) -> Array:
        """Each method's. All but the first are equal."""
        gap = optimize.brentq(lambda gap: self.share(gap) - self.lead, -100, 100)
        return float(gap) * np.eye(self.methods)[0]

    def share(self, gaps: Array | float) -> Array:
        """Of the wins, over all observers and prompts, for a method with so much more merit."""
        deviation = np.sqrt(1 + 2 * self.taste_sd**2 + 2 * self.clip_sd**2)
        edges = (gaps + side * self.ties * TIE_WIDTH for side in (-1, 1))
        return np.asarray(sum(special.ndtr(edge / deviation) for edge in edges) / 2)

    def draw_clips(self, rng: np.random.Generator, prompts: int) -> Array:
        """(prompts, methods): each clip's merit."""
        return self.merits + rng.normal(0, self.clip_sd, (prompts, self.methods))

    def draw_tastes(self, rng: np.random.Generator, observers: int) -> Array:
        """(observers, methods)."""
        return rng.normal(0, self.taste_sd, (observers, self.methods))

    def scores(self, rng: np.random.Generator, merits: Array) -> Array:
        """The left clip's share of the win, from the (trials, 2) merits of left and right."""
        seen = merits[:, 0] - merits[:, 1] + rng.normal(size=len(merits))
        return np.where(np.abs(seen) < self.ties * TIE_WIDTH, 0.5, seen > 0)

    def repeated(self, rng: np.random.Generator, votes: Votes, guessing: Indices) -> Votes:
        """The same trials, with new observers and new prompts. Those in `guessing` only guess."""
        clips = self.draw_clips(rng, votes.prompt.max() + 1)
        tastes = self.draw_tastes(rng, votes.participant.max() + 1)
        merits = clips[votes.prompt[:, None], votes.methods]
        merits += tastes[votes.participant[:, None], votes.methods]
        guesses = rng.choice([1, 0, 0.5][: 2 + self.ties], len(merits))
        scores = np.where(np.isin(votes.participant, guessing), guesses, self.scores(rng, merits))
        return replace(votes, score=scores)


class Panel:
    """What all the observers of one simulated study share: the clips' merits."""

    def __init__(self, protocol: Protocol, settings: Simulation) -> None:
        if given := [name for name in ("pse", "jnd", "share") if getattr(settings, name)]:
            raise FootslipError(f"--{given[0]} is not for a comparison; give --difference")
        if not abs(settings.difference) < 50:
            raise FootslipError(
                "--difference is in percentage points from 50% of the wins, and must be under 50"
            )
        self._names, (self._methods, prompts) = method_names(protocol), clip_numbers(protocol)
        spreads = settings.spread, CLIP_SPREAD * settings.spread
        lead, ties = 0.5 + settings.difference / 100, protocol["rules"]["tie"]
        self.preferences = Preferences(len(self._names), lead, *spreads, ties)
        rng = np.random.default_rng([settings.seed, 0, 1])  # no observer has this seed
        self._merits = self.preferences.draw_clips(rng, prompts.max() + 1)[prompts, self._methods]

    def merits_to_one(self, rng: np.random.Generator) -> Array:
        """Each clip's, to a new observer."""
        return np.asarray(self._merits + self.preferences.draw_tastes(rng, 1)[0, self._methods])

    def assumptions(self) -> list[str]:
        own = self.preferences
        lead = f"“{self._names[0]}” takes {100 * own.lead:g}% of the wins against any other method"
        people, prompts = (100 * own.share(sd * 2**0.5) - 50 for sd in (own.taste_sd, own.clip_sd))
        return [
            "No method is better than another." if own.lead == 0.5 else f"On average, {lead}.",
            f"Observers differ in a method's share of the wins by about {people:.0f} percentage "
            f"points, and prompts by {prompts:.0f}. The clips' metrics play no part.",
        ]
