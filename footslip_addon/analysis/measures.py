"""One number for each participant and cell, which is what means and tests are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..experiment.conditions import Factors
from ..experiment.session.session import penalties
from ..files import Json
from ..motion.rotations import Array
from ..study.spec.design import shown
from ..words import short_list
from .factors import ABSENT, levels_in, telling
from .sample import grouped
from .stats.comparisons import add_holm, t_test
from .stats.intervals import ANYWHERE, Bounds, mean_of, row_means
from .thresholds import POSITIVE, has_threshold
from .wording import listed


@dataclass(frozen=True)
class Measure:
    name: str
    about: str
    units: list[str]  # more than one cannot be compared
    names: list[str]  # of the participants
    cells: list[Factors]
    values: Array  # participants by cells, with NaN where there is none
    bounds: Bounds = ANYWHERE
    chance: float | None = None  # what guessing gives

    def at(self, factor: str, level: Any) -> list[bool]:
        return [cell.get(factor, ABSENT) == level for cell in self.cells]

    def mean(self, chosen: list[bool]) -> Json:
        """Over some cells, first for each participant."""
        values = row_means(self.values[:, chosen])
        test = None if self.chance is None else t_test(values, self.chance)
        own = {n: v for n, v in zip(self.names, values, strict=True) if not np.isnan(v)}
        found = {"cells": np.flatnonzero(chosen), "mean": mean_of(values, self.bounds)}
        return found | {"against_chance": test, "values": own}

    def summary(self, between: list[str]) -> Json:
        places, factors = np.arange(len(self.cells)), telling(self.cells, between)
        cells = [{"factors": c, **self.mean(list(places == k))} for k, c in enumerate(self.cells)]
        margins = {
            name: [{"level": x, **self.mean(self.at(name, x))} for x in levels_in(self.cells, name)]
            for name in sorted(factors, key=lambda name: len(levels_in(self.cells, name)))
        }
        for family in (cells, *margins.values()):
            add_holm([each["against_chance"] for each in family])
        return {
            "name": self.name,
            "about": self.about,
            "unit": self.units[0],
            "chance": self.chance,
            "overall": self.mean([True] * len(self.cells)),
            "by_factor": margins,
            "cells": cells,
        }


class Answers:
    """The measures that need no fit."""

    def __init__(self, protocol: Json, tests: dict[str, list[Json]]) -> None:
        self._protocol, self._rules, self._names = protocol, protocol["rules"], list(tests)
        self._conditions = list(zip(protocol["conditions"], grouped(protocol, tests), strict=True))

    def measures(self) -> list[Measure]:
        """The first is the study's main one, and those that follow are its parts."""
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
        picks = rules["task"] in ("choice", "match") and not with_thresholds
        chance = 100 / len(rules["answers"]) if picks else None
        return [Measure(*self._counted(), ["%"], self._names, cells, values, (0, 100), chance)]

    def _counted(self) -> tuple[str, str]:
        rules, clips = self._rules, self._protocol["clips"]
        answer = f"“{rules['answers'][rules['seen']]}”"
        if rules["sides"]:
            items = [i for c, _ in self._conditions for x in c["levels"] for i in x["items"]]
            own = [
                {n: v for n, v in clips[i["clip"]]["factors"].items() if n not in rules["pool"]}
                for i in items
                if not i["swapped"]
            ]
            shared = {name for condition, _ in self._conditions for name in condition["factors"]}
            sides = {shown(v): None for each in own for n, v in each.items() if n not in shared}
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
        scale, whole = f"from {span[0]} to {span[1]}", self._table(self._conditions, _score)
        if len(scales) == 1:
            return [
                Measure(scales[0], f"The mean rating, {scale}.", [""], self._names, *whole, span)
            ]
        about = f"The mean of the ratings for {listed(scales)}, each {scale}."
        measures = [Measure("Mean rating", about, [""], self._names, *whole, span)]
        for place, name in enumerate(scales):
            table = self._table(self._conditions, _rating(place))
            measures.append(Measure(name, f"The rating, {scale}.", [""], self._names, *table, span))
        return measures

    def _table(
        self, conditions: list[tuple[Json, dict[str, list[Json]]]], value: Callable[[Json], float]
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
        return Measure("Sorting penalty", about, ["places"], *table, POSITIVE)


def _score(trial: Json) -> float:
    return float(trial["score"])


def _rating(place: int) -> Callable[[Json], float]:
    return lambda trial: trial["answer"]["ratings"][place]


def _cell(condition: Json, level: float | None) -> Factors:
    return dict(condition["factors"]) | ({} if level is None else {condition["factor"]: level})
