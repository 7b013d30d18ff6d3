"""The answers of a paired comparison, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...experiment.conditions import described
from ...experiment.pairs import METHOD
from ...experiment.schema import Protocol, Trial
from ...motion.rotations import Array
from ...study.spec.design import level_text

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Votes:
    """One row for each trial. Methods, participants and prompts are numbered from 0."""

    methods: Indices  # (trials, 2): on the left, and on the right
    score: Array  # the left one's share of the win: 1, 0, or 0.5 for a tie
    participant: Indices
    prompt: Indices

    def where(self, chosen: NDArray[np.bool_]) -> "Votes":
        return Votes(*(column[chosen] for column in vars(self).values()))

    @property
    def basis(self) -> str:
        """What intervals take for random samples, as an `Estimate` names it."""
        columns = {"participants": self.participant, "prompts": self.prompt}
        return " and ".join(name for name, own in columns.items() if np.ptp(own)) or "trials"

    def tally(self, count: int, weights: Array) -> Array:
        """(count, count): the sum of the trials' `weights`, by the left method and the right."""
        cells = count * self.methods[:, 0] + self.methods[:, 1]
        return np.bincount(cells, weights, count**2).reshape(count, count).astype(float)

    def wins(self, count: int) -> Array:
        """(count, count): how often the row beat the column. A tie is half a win for each."""
        return self.tally(count, self.score) + self.tally(count, 1 - self.score).T


def is_comparison(protocol: Protocol) -> bool:
    return protocol["rules"]["task"] == "paired"


def has_methods(protocol: Protocol) -> bool:
    """Whether its clips are those of `[compare]`, which may be rated as well as paired."""
    return all("prompt_text" in clip for clip in protocol["clips"])


def method_names(protocol: Protocol) -> list[str]:
    """In the study's order."""
    if is_comparison(protocol):  # whose clips are in another order, to hide their methods
        return protocol["conditions"][0]["methods"]
    return [*{level_text(clip["factors"][METHOD]): None for clip in protocol["clips"]}]


def clip_numbers(protocol: Protocol) -> tuple[Indices, Indices]:
    """Each clip's method, and its prompt."""
    names, factors = method_names(protocol), [clip["factors"] for clip in protocol["clips"]]
    methods = [names.index(level_text(each[METHOD])) for each in factors]
    prompts = [described({k: v for k, v in each.items() if k != METHOD}) for each in factors]
    return np.array(methods), np.unique(prompts, return_inverse=True)[1]


def clips_shown(tests: Mapping[str, list[Trial]]) -> Indices:
    """(trials, 2), in the order of `votes_of`."""
    return np.array([trial["clips"] for own in tests.values() for trial in own])


def votes_of(protocol: Protocol, tests: Mapping[str, list[Trial]]) -> Votes:
    """From each participant's test trials."""
    clips, (methods, prompts) = clips_shown(tests), clip_numbers(protocol)
    scores = np.array([trial["score"] for own in tests.values() for trial in own], float)
    people = np.repeat(np.arange(len(tests)), [len(own) for own in tests.values()])
    return Votes(methods[clips], scores, people, prompts[clips[:, 0]])
