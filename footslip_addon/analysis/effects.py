"""Which factors matter to a measure: an ANOVA and its pairs of levels, or why there is none."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product
from math import prod

import numpy as np

from ..errors import FootslipError
from ..experiment.conditions import FactorNames, is_among
from ..experiment.schema import Factors, Rules
from ..motion.rotations import Array
from ..study.spec.experiment import Anova
from ..study.spec.settings import Value
from ..words import counted
from .factors import ABSENT, determines, distinguishing, in_order_of_testing, levels_in, varying
from .measures import Measure
from .serialize import UNSTORED
from .stats.anova import Effect, anova
from .stats.comparisons import RangeTest, TTest, add_holm, newman_keuls, t_test, welch_test
from .stats.intervals import Estimate, mean_of, row_means
from .terms import Terms

MOST_FACTORS = 3
MOST_COMPARED = 12  # levels of one factor that are compared in pairs


@dataclass(frozen=True)
class AnovaCell:
    levels: list[Value]  # one of each factor
    mean: Estimate | None


@dataclass(frozen=True)
class Pair:
    """Two levels of a factor, compared."""

    factor: str
    levels: list[Value]
    where: Factors  # the other factors' levels, if it is not over them all
    paired: bool
    t_test: TTest | None
    newman_keuls: RangeTest | None


@dataclass
class AnovaResult:
    measure: str
    unit: str
    why_not: str | None = None  # there are no effects
    factors: list[str] = field(default_factory=list)
    only: dict[str, tuple[Value, ...]] = field(default_factory=dict)  # the levels that were chosen
    averaged: list[str] = field(default_factory=list)  # factors
    between: list[str] = field(default_factory=list)
    n: int = 0
    left_out: list[str] = field(default_factory=list)  # participants who lack a cell
    effects: list[Effect] = field(default_factory=list)
    cells: list[AnovaCell] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    main: bool = False  # it is of the study's main measure
    terms: Terms = field(default_factory=Terms, metadata=UNSTORED)


def anova_of(measure: Measure, wanted: Anova | None, rules: Rules) -> AnovaResult | None:
    """Without `wanted` the factors are chosen, and there may be none."""
    found = AnovaResult(measure.name, measure.units[0], terms=measure.terms)
    between = rules["between"]
    try:
        if wanted:
            found.factors, names = list(wanted.factors), FactorNames(measure.cells)
            factors = [*dict.fromkeys(names.factor("analysis.anova", n) for n in wanted.factors)]
            choice = names.choice("analysis.anova", wanted.only)
            kept = [k for k, cell in enumerate(measure.cells) if is_among(cell, choice)]
            cells = [measure.cells[k] for k in kept]
            measure = replace(measure, cells=cells, values=measure.values[:, kept])
            found.only = dict(wanted.only)
            factors = [name for name in factors if name in varying(cells)]
            if not factors:
                raise FootslipError("its factors have only one level each")
        else:
            factors = in_order_of_testing(measure.cells, between)
            if not factors:
                return None
        found.factors = factors = factors[:MOST_FACTORS]
        found.between = [name for name in factors if name in between]
        found.averaged = [
            name
            for name in distinguishing(measure.cells, between)
            if not any(determines(measure.cells, factor, name) for factor in factors)
        ]
        if len(measure.units) > 1:
            raise FootslipError("the conditions' levels are in different units")
        _FactorialTable(measure, factors, rules).add_tests(found)
    except FootslipError as error:
        found.why_not = error.cause
    return found


class _FactorialTable:
    """`table` has an axis of participants, and one for each factor."""

    def __init__(self, measure: Measure, factors: list[str], rules: Rules) -> None:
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
        self.table, expected = np.full((len(measure.values), *shape), np.nan), self._expected()
        for place, columns in members.items():
            values = measure.values[:, columns]
            whole = ~(np.isnan(values) & expected[:, columns]).any(1)
            self.table[:, *place] = np.where(whole, row_means(values), np.nan)

    def _expected(self) -> Array:
        """Marks the cells of each participant's own group. A mean over only some would mislead."""
        keys = [tuple(map(cell.get, self._rules["between"])) for cell in self._measure.cells]
        groups = np.array([list(dict.fromkeys(keys)).index(key) for key in keys])
        own = groups[np.argmax(~np.isnan(self._measure.values), 1)]
        return np.asarray(own[:, None] == groups)

    def add_tests(self, found: AnovaResult) -> None:
        names = self._measure.names
        sizes = [len(x) for x, split in zip(self._levels, self._between, strict=True) if not split]
        whole = (~np.isnan(self.table)).reshape(len(names), -1).sum(1) == prod(sizes)
        found.why_not = self._why_not(whole)
        if not found.why_not:
            self.table = self.table[whole]
            within = [name for name in self._factors if name not in found.between]
            summed = np.nansum(self.table, tuple(np.flatnonzero(self._between) + 1))
            found.n, found.effects = len(summed), anova(summed, within, self._groups(self.table))
            found.left_out = [name for name, kept in zip(names, whole, strict=True) if not kept]
            if all(effect.F is None for effect in found.effects):
                found.why_not = "the participants do not differ, so there is no error term"
                found.effects = []
        for place in np.ndindex(self.table.shape[1:]):
            levels = [x[k] for x, k in zip(self._levels, place, strict=True)]
            mean = mean_of(self.table[:, *place], self._measure.bounds)
            found.cells.append(AnovaCell(levels, mean))
        for axis in range(len(self._factors)):
            found.pairs += self._pairs(axis, found.effects)

    def _why_not(self, whole: Array) -> str | None:
        if not self._crossed:
            return "not every combination of these factors is in the study"
        if len(whole) < 2:
            return "there is only one participant"
        if whole.sum() < 2:
            hint = "; with experiment.blocks_each = 0 everyone sees them all"
            cause = f"it needs two participants with a value in every cell, and has {whole.sum()}"
            return cause + hint if self._rules["blocks_each"] else cause
        groups = self._groups(self.table[whole])
        count = prod(len(self._levels[self._factors.index(name)]) for name in groups)
        if groups and (len({*zip(*groups.values(), strict=True)}) < count or whole.sum() <= count):
            return f"its {counted(count, 'group')} each need a participant, and one needs two"
        return None

    def _groups(self, table: Array) -> dict[str, Array]:
        first = np.argmax(~np.isnan(table).reshape(len(table), -1), 1)
        places = zip(self._factors, np.unravel_index(first, table.shape[1:]), strict=True)
        return {name: place for name, place in places if name in self._rules["between"]}

    def _pairs(self, axis: int, effects: list[Effect]) -> list[Pair]:
        name, levels = self._factors[axis], self._levels[axis]
        if len(levels) > MOST_COMPARED:
            return []
        parts = np.moveaxis(self.table, axis + 1, 0).reshape(len(levels), len(self.table), -1)
        ranges, main = {}, next((each for each in effects if each.factors == (name,)), None)
        if main and main.F is not None and len(levels) > 2:
            counts, degrees = (~np.isnan(parts)).sum((1, 2)), main.df[1]
            means = np.nanmean(parts, (1, 2))
            ranges = newman_keuls(means, counts, main.ss_error / degrees, degrees)
        pairs = [
            Pair(name, [levels[a], levels[b]], where, paired, test, ranges.get((a, b)))
            for a, b in combinations(range(len(levels)), 2)
            for where, paired, test in self._t_tests(axis, parts[a], parts[b])
            if test or ranges
        ]
        add_holm([pair.t_test for pair in pairs])
        return pairs

    def _t_tests(self, axis: int, a: Array, b: Array) -> list[tuple[Factors, bool, TTest | None]]:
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
