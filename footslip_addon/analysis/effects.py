"""Which factors matter to a measure: an ANOVA and its pairs of levels, or why there is none."""

from dataclasses import replace
from itertools import combinations, product
from math import prod

import numpy as np

from ..errors import FootslipError
from ..experiment.conditions import Naming, is_among
from ..files import Json
from ..motion.rotations import Array
from ..study.spec.experiment import Anova
from ..words import counted
from .factors import ABSENT, decides, levels_in, telling, varying
from .measures import Measure
from .stats.anova import anova
from .stats.comparisons import add_holm, newman_keuls, t_test, welch_test
from .stats.intervals import mean_of, row_means

MOST_FACTORS = 3
MOST_COMPARED = 12  # levels of one factor that are compared in pairs


def effects_of(measure: Measure, wanted: Anova | None, rules: Json) -> Json | None:
    """Without `wanted` the factors are chosen, and there may be none."""
    found: Json = {"measure": measure.name, "unit": measure.units[0], "why_not": None}
    found |= {"factors": list(wanted.factors) if wanted else [], "only": {}, "averaged": []}
    found |= {"between": [], "n": 0, "left_out": [], "effects": [], "cells": [], "pairs": []}
    between = rules["between"]
    try:
        if wanted:
            naming = Naming(measure.cells)
            factors = [*dict.fromkeys(naming.factor("analysis.anova", n) for n in wanted.factors)]
            choice = naming.choice("analysis.anova", wanted.only)
            kept = [k for k, cell in enumerate(measure.cells) if is_among(cell, choice)]
            cells = [measure.cells[k] for k in kept]
            measure = replace(measure, cells=cells, values=measure.values[:, kept])
            found["only"] = dict(wanted.only)
            factors = [name for name in factors if name in varying(cells)]
            if not factors:
                raise FootslipError("its factors have only one level each")
        elif not (
            factors := sorted(telling(measure.cells, between), key=lambda n: n not in between)
        ):
            return None
        factors = factors[:MOST_FACTORS]
        rest = [name for name in telling(measure.cells, between) if name not in factors]
        found |= {"factors": factors, "between": [name for name in factors if name in between]}
        found["averaged"] = [
            n for n in rest if not any(decides(measure.cells, f, n) for f in factors)
        ]
        if len(measure.units) > 1:
            raise FootslipError("the conditions' levels are in different units")
        return found | _Layout(measure, factors, rules).tested()
    except FootslipError as error:
        return found | {"why_not": error.cause}


class _Layout:
    """`table` has an axis of participants, and one for each factor."""

    def __init__(self, measure: Measure, factors: list[str], rules: Json) -> None:
        self._measure, self._factors, self._rules = measure, factors, rules
        self._levels = [levels_in(measure.cells, name) for name in factors]
        self._between = [name in rules["between"] for name in factors]
        if prod(shape := [len(each) for each in self._levels]) > 20 * len(measure.cells):
            raise FootslipError("few combinations of these factors are in the study")
        members: dict[tuple[int, ...], list[int]] = {}
        for column, cell in enumerate(measure.cells):
            own = (x.index(cell.get(n, ABSENT)) for n, x in zip(factors, self._levels, strict=True))
            members.setdefault(tuple(own), []).append(column)
        self._crossed = len(members) == prod(shape)
        self.table, due = np.full((len(measure.values), *shape), np.nan), self._due()
        for place, columns in members.items():
            values = measure.values[:, columns]
            whole = ~(np.isnan(values) & due[:, columns]).any(1)
            self.table[:, *place] = np.where(whole, row_means(values), np.nan)

    def _due(self) -> Array:
        """The cells of each participant's own group. A mean over only some would mislead."""
        keys = [tuple(map(cell.get, self._rules["between"])) for cell in self._measure.cells]
        groups = np.array([list(dict.fromkeys(keys)).index(key) for key in keys])
        own = groups[np.argmax(~np.isnan(self._measure.values), 1)]
        return np.asarray(own[:, None] == groups)

    def tested(self) -> Json:
        names = self._measure.names
        sizes = [len(x) for x, split in zip(self._levels, self._between, strict=True) if not split]
        whole = (~np.isnan(self.table)).reshape(len(names), -1).sum(1) == prod(sizes)
        found: Json = {"why_not": self._why_not(whole)}
        if not found["why_not"]:
            self.table = self.table[whole]
            effects = self._anova()
            found |= {"n": len(self.table), "effects": effects}
            found["left_out"] = [name for name, kept in zip(names, whole, strict=True) if not kept]
            if all(effect["F"] is None for effect in effects):
                found |= {"why_not": "the participants do not differ, so there is no error term"}
                found["effects"] = []
        found["cells"] = [
            {"levels": [x[k] for x, k in zip(self._levels, place, strict=True)]}
            | {"mean": mean_of(self.table[:, *place], self._measure.bounds)}
            for place in np.ndindex(self.table.shape[1:])
        ]
        pairs = (self._pairs(k, found.get("effects", [])) for k in range(len(self._factors)))
        return found | {"pairs": [pair for each in pairs for pair in each]}

    def _why_not(self, whole: Array) -> str | None:
        if not self._crossed:
            return "not every combination of these factors is in the study"
        if len(whole) < 2:
            return "there is only one participant"
        if whole.sum() < 2:
            hint = "; with experiment.blocks_each = 0 everyone sees them all"
            cause = f"it needs two participants with a value in every cell, and has {whole.sum()}"
            return cause + hint * bool(self._rules["blocks_each"])
        groups = self._groups(self.table[whole])
        count = prod(len(self._levels[self._factors.index(name)]) for name in groups)
        if groups and (len({*zip(*groups.values(), strict=True)}) < count or whole.sum() <= count):
            return f"its {counted(count, 'group')} each need a participant, and one needs two"
        return None

    def _groups(self, table: Array) -> dict[str, Array]:
        first = np.argmax(~np.isnan(table).reshape(len(table), -1), 1)
        places = zip(self._factors, np.unravel_index(first, table.shape[1:]), strict=True)
        return {name: place for name, place in places if name in self._rules["between"]}

    def _anova(self) -> list[Json]:
        axes = tuple(k + 1 for k, split in enumerate(self._between) if split)
        within = [name for name in self._factors if name not in self._rules["between"]]
        return anova(np.nansum(self.table, axes), within, self._groups(self.table))

    def _pairs(self, axis: int, effects: list[Json]) -> list[Json]:
        name, levels = self._factors[axis], self._levels[axis]
        if len(levels) > MOST_COMPARED:
            return []
        parts = np.moveaxis(self.table, axis + 1, 0).reshape(len(levels), len(self.table), -1)
        ranges, main = {}, next((each for each in effects if each["factors"] == (name,)), None)
        if main and main["F"] is not None and len(levels) > 2:
            counts, degrees = (~np.isnan(parts)).sum((1, 2)), main["df"][1]
            means = np.nanmean(parts, (1, 2))
            ranges = newman_keuls(means, counts, main["ss_error"] / degrees, degrees)
        pairs: list[Json] = [
            {"factor": name, "levels": [levels[a], levels[b]], "where": where, "paired": paired}
            | {"t_test": test, "newman_keuls": ranges.get((a, b))}
            for a, b in combinations(range(len(levels)), 2)
            for where, paired, test in self._t_tests(axis, parts[a], parts[b])
            if test or ranges
        ]
        add_holm([pair["t_test"] for pair in pairs])
        return pairs

    def _t_tests(self, axis: int, a: Array, b: Array) -> list[tuple[Json, bool, Json | None]]:
        """A paired test takes the cells that someone has at both levels, so gaps do not stop it.

        Where nobody has both, different people are compared, in one cell at a time.
        """
        if self._between[axis]:
            return [({}, False, welch_test(row_means(a), row_means(b)))]
        if not np.isnan(a - b).all():
            return [({}, True, t_test(row_means(a - b)))]
        names, levels = ([*x[:axis], *x[axis + 1 :]] for x in (self._factors, self._levels))
        cells = (dict(zip(names, each, strict=True)) for each in product(*levels))
        return [(cell, False, welch_test(a[:, k], b[:, k])) for k, cell in enumerate(cells)]
