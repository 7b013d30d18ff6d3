"""One number for each participant and cell, which is what means and tests are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from ..experiment.schema import Condition, Factors, Protocol, Rules, Trial
from ..experiment.session.session import penalties
from ..files import Json
from ..motion.rotations import Array
from ..study.spec.design import level_text
from ..study.spec.settings import Value
from ..words import short_list
from .factors import ABSENT, distinguishing, labels, levels_in
from .serialize import INLINE, UNSTORED, rounded
from .stats.comparisons import TTest, add_holm, t_test
from .stats.intervals import UNBOUNDED, Bounds, Estimate, mean_of, row_means
from .terms import Terms
from .thresholds.counts import TrialsByName, by_condition, has_threshold
from .thresholds.curves import POSITIVE
from .wording import FEW, listed


@dataclass(frozen=True)
class Mean:
    """A measure over some of its cells, averaged first within each participant."""

    name: str = field(metadata=UNSTORED)
    label: Json = field(metadata=INLINE)  # its cell's `factors` or its `level`, for the JSON only
    cells: list[int]
    mean: Estimate | None
    against_chance: TTest | None
    values: dict[str, float]  # by participant


@dataclass(frozen=True)
class PublishedMean:
    where: Factors
    value: float  # the paper's
    summary: Mean = field(metadata=INLINE)  # ours


@dataclass(frozen=True)
class MeasureSummary:
    name: str
    about: str
    unit: str
    chance: float | None
    overall: Mean
    by_factor: dict[str, list[Mean]]
    cells: list[Mean]

    def headline(self) -> list[Mean]:
        """Each condition if they are few, and else each level of each factor."""
        margins = [row for rows in self.by_factor.values() for row in rows]
        return self.cells if len(self.cells) <= FEW else margins


@dataclass(frozen=True)
class Measure:
    name: str
    about: str
    units: list[str]  # more than one cannot be compared
    names: list[str]  # of the participants
    cells: list[Factors]
    values: Array  # (participants, cells), with NaN where there is none
    bounds: Bounds = UNBOUNDED
    chance: float | None = None  # what guessing gives
    terms: Terms = field(default_factory=Terms)

    def at(self, factor: str, level: Value) -> list[bool]:
        return [cell.get(factor, ABSENT) == level for cell in self.cells]

    def mean(self, chosen: list[bool], name: str = "", **label: object) -> Mean:
        values = row_means(self.values[:, chosen])
        test = None if self.chance is None else t_test(values, self.chance)
        own = {n: v for n, v in zip(self.names, values, strict=True) if not np.isnan(v)}
        cells = np.flatnonzero(chosen).tolist()
        return Mean(name, label, cells, mean_of(values, self.bounds), test, own)

    def summary(self, between: list[str]) -> MeasureSummary:
        indices, factors = np.arange(len(self.cells)), distinguishing(self.cells, between)
        named = enumerate(zip(labels(rounded(self.cells), self.terms), self.cells, strict=True))
        cells = [self.mean(list(indices == k), name, factors=cell) for k, (name, cell) in named]
        margins = {
            name: [
                self.mean(self.at(name, x), self.terms.cell({name: rounded(x)}), level=x)
                for x in levels_in(self.cells, name)
            ]
            for name in sorted(factors, key=lambda name: len(levels_in(self.cells, name)))
        }
        for family in (cells, *margins.values()):
            add_holm([each.against_chance for each in family])
        about = self.name, self.about, self.units[0], self.chance
        return MeasureSummary(*about, self.mean([True] * len(self.cells)), margins, cells)


class AnswerMeasures:
    """The measures that need no fit."""

    def __init__(self, protocol: Protocol, trials: TrialsByName) -> None:
        self._protocol, self._rules, self._names = protocol, protocol["rules"], list(trials)
        self._terms, grouped = Terms.of(protocol), by_condition(protocol, trials)
        self._conditions = list(zip(protocol["conditions"], grouped, strict=True))

    def measures(self) -> list[Measure]:
        """The first is the study's main one, and those that follow are its parts."""
        if self._rules["task"] == "paired":  # its answers are ranked instead
            return []
        if self._rules["task"] == "sorting":
            return [self._penalties()]
        if self._rules["task"] == "rating":
            return self._ratings()
        return self.shares(with_thresholds=False)

    def shares(self, with_thresholds: bool) -> list[Measure]:
        rules = self._rules
        chosen = [c for c in self._conditions if has_threshold(rules, c[0]) == with_thresholds]
        if not chosen:
            return []
        cells, values = self._table(chosen, lambda trial: 100 * trial["score"])
        chance = None if with_thresholds else chance_of(rules)
        (name, about), table = self._share_wording(), (self._names, cells, values)
        return [Measure(name, about, ["%"], *table, (0, 100), chance, self._terms)]

    def _share_wording(self) -> tuple[str, str]:
        """The name of the share that is measured, and a sentence about it."""
        rules, clips = self._rules, self._protocol["clips"]
        answer = f"“{rules['answers'][rules['seen'] or 0]}”"
        if rules["sides"]:
            items = [i for c, _ in self._conditions for x in c["levels"] for i in x["items"]]
            own = [
                {n: v for n, v in clips[i["clip"]]["factors"].items() if n not in rules["pool"]}
                for i in items
                if not i["swapped"]
            ]
            shared = {name for condition, _ in self._conditions for name in condition["factors"]}
            sides = {
                level_text(v): None for each in own for n, v in each.items() if n not in shared
            }
            return "Picks of the second", (
                f"A pick counts if it is of the version that is {answer} in "
                f"{short_list(list(sides))}, "
                "on whichever side it was shown."
            )
        if rules["task"] == "choice" and not rules["seen"]:
            return "Picks of the reference", "The share of picks of the reference."
        if rules["task"] == "choice":
            return "Picks of the test clip", "The share of picks of the clip that is no reference."
        return f"Answers of {answer}", f"The share of trials that were answered {answer}."

    def _ratings(self) -> list[Measure]:
        scales, span = self._rules["scales"], (self._rules["lowest"], self._rules["highest"])
        scale = f"from {span[0]} to {span[1]}"

        def measure(name: str, about: str, value: Callable[[Trial], float]) -> Measure:
            cells, values = self._table(self._conditions, value)
            return Measure(name, about, [""], self._names, cells, values, span, terms=self._terms)

        if len(scales) == 1:
            return [measure(scales[0], f"The mean rating, {scale}.", itemgetter("score"))]
        about = f"The mean of the ratings for {listed(scales)}, each {scale}."
        parts = [measure(n, f"The rating, {scale}.", _rating(k)) for k, n in enumerate(scales)]
        return [measure("Mean rating", about, itemgetter("score")), *parts]

    def _table(
        self, conditions: list[tuple[Condition, TrialsByName]], value: Callable[[Trial], float]
    ) -> tuple[list[Factors], Array]:
        cells, columns = [], []
        for condition, trials in conditions:
            for level in (each["level"] for each in condition["levels"]):
                cells.append(_cell(condition, level))
                own = (
                    [value(trial) for trial in trials.get(name, ()) if trial["level"] == level]
                    for name in self._names
                )
                columns.append([sum(each) / len(each) if each else np.nan for each in own])
        return cells, np.array(columns).T

    def _penalties(self) -> Measure:
        cells, parts = [], []
        for condition, trials in self._conditions:
            cells += [_cell(condition, each["level"]) for each in condition["levels"]]
            parts.append(part := np.full((len(self._names), len(condition["levels"])), np.nan))
            for row, name in enumerate(self._names):
                if own := [penalties(self._protocol, t, t["answer"]) for t in trials.get(name, ())]:
                    part[row] = np.mean(own, 0)
        about = "How many places a clip was put from its own, as a mean over clips."
        table = self._names, cells, np.hstack(parts)
        return Measure("Sorting penalty", about, ["places"], *table, POSITIVE, terms=self._terms)


def chance_of(rules: Rules) -> float | None:
    """The percentage that guessing gives, in a task where one clip is picked."""
    return 100 / len(rules["answers"]) if rules["task"] in ("choice", "match") else None


def _rating(scale: int) -> Callable[[Trial], float]:
    return lambda trial: trial["answer"]["ratings"][scale]


def _cell(condition: Condition, level: float | None) -> Factors:
    return dict(condition["factors"]) | ({} if level is None else {condition["factor"]: level})
