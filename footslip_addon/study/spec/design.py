"""Factors, and the cells that crossing them gives."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

from ...errors import FootslipError
from .settings import Value


@dataclass(frozen=True)
class Cell:
    """One combination of the factors' levels."""

    factors: dict[str, Value]  # each factor's level, by its label
    values: dict[str, Value]  # the settings that result, by key

    def __str__(self) -> str:
        return ", ".join(f"{name}={level_text(level)}" for name, level in self.factors.items())


def level_text(level: Value) -> str:
    if isinstance(level, float):
        return repr(level).removesuffix(".0")
    return str(level).lower() if isinstance(level, bool) else str(level)


@dataclass
class Design:
    """Fixed values, and factors to cross. A level is itself a design, so it may hold factors."""

    fixed: dict[str, Value] = field(default_factory=dict)
    factors: dict[str, dict[Value, "Design"]] = field(default_factory=dict)

    def fix(self, key: str, value: Value) -> None:
        if key in self.fixed:
            raise FootslipError(f"{key} is set twice")
        self.fixed[key] = value

    def vary(self, name: str, levels: list[tuple[Value, "Design"]]) -> None:
        named: dict[Value, Design] = {}
        for level, design in levels:
            if named.setdefault(level, design) is not design:
                raise FootslipError(f"{name} has the level {level_text(level)} twice")
        new = Design(factors={name: named})
        if twice := self._names() & new._names() | _inner_names(named) & {name}:
            raise FootslipError(f"{min(twice)} is a factor twice")
        for other, own in self.factors.items():
            if both := Design(factors={other: own})._keys() & new._keys():
                raise FootslipError(f"the factors {other} and {name} both set {min(both)}")
        self.factors[name] = named

    def count(self) -> int:
        sums = (sum(level.count() for level in each.values()) for each in self.factors.values())
        return math.prod(sums)

    def cells(self) -> Iterator[Cell]:
        """The last factor changes fastest. A level's values replace the fixed ones."""
        columns = [
            [(name, level, cell) for level, design in levels.items() for cell in design.cells()]
            for name, levels in self.factors.items()
        ]
        for choice in product(*columns):
            whole = Cell({}, dict(self.fixed))
            for name, level, cell in choice:
                whole.factors.update({name: level} | cell.factors)
                whole.values.update(cell.values)
            yield whole

    def _keys(self) -> set[str]:
        levels = (level for each in self.factors.values() for level in each.values())
        return set(self.fixed).union(*(level._keys() for level in levels))

    def _names(self) -> set[str]:
        return set(self.factors).union(*map(_inner_names, self.factors.values()))


def _inner_names(levels: dict[Value, Design]) -> set[str]:
    return set().union(*(level._names() for level in levels.values()))


def neighbours(cells: list[Cell], index: int) -> dict[str, dict[Value, int]]:
    """For each of a cell's factors, the most similar cell at each level that it can be set to."""
    own, found = cells[index].factors, {}
    within = dict(enumerate(cells))
    for name, level in own.items():
        within = {k: cell for k, cell in within.items() if name in cell.factors}
        alike = {k: len(cell.factors.items() & own.items()) for k, cell in within.items()}
        best: dict[Value, int] = {}
        for k, cell in within.items():
            if alike[k] > alike[best.setdefault(cell.factors[name], k)]:
                best[cell.factors[name]] = k
        found[name] = best
        within = {k: cell for k, cell in within.items() if cell.factors[name] == level}
    return found


def levels_by_factor(cells: Iterable[dict[str, Value]]) -> dict[str, list[Value]]:
    """Each factor's levels, in the order in which they first appear."""
    seen: dict[str, dict[Value, None]] = {}
    for factors in cells:
        for name, level in factors.items():
            seen.setdefault(name, {})[level] = None
    return {name: list(levels) for name, levels in seen.items()}
