"""Which conditions `--difference` is between."""

from dataclasses import dataclass

from ...errors import FootslipError
from ...experiment.conditions import FactorNames
from ...experiment.schema import Protocol
from ...study.spec.settings import Value
from ..effects import MOST_COMPARED
from ..factors import ABSENT, determines, in_order_of_testing, levels_in
from ..measures import chance_of
from ..settings import Simulation
from ..terms import Terms
from ..thresholds.counts import has_threshold
from ..wording import amount, with_unit


@dataclass(frozen=True)
class Difference:
    """Of a factor's second level from its first, or of the first condition from chance."""

    size: float
    unit: str
    factor: str
    levels: list[Value]  # the first and the second
    bases: dict[int, list[int]]  # for each condition that is moved, those that it is to differ from
    chance: float | None
    between: str  # says what differs from what

    def __str__(self) -> str:
        size = amount(self.size)
        size = f"{size} percentage points" if self.unit == "%" else with_unit(size, self.unit)
        return f"a difference of {size} {self.between}"


def difference_of(protocol: Protocol, settings: Simulation) -> Difference | None:
    """None if none is stated, or in a comparison, which has its own forecast."""
    rules, conditions, terms = protocol["rules"], protocol["conditions"], Terms.of(protocol)
    if not settings.difference or rules["task"] == "paired":
        return None
    if rules["task"] == "sorting":
        raise FootslipError("--difference is for thresholds, shares and ratings, and not sorting")
    graded = [k for k, each in enumerate(conditions) if has_threshold(rules, each)]
    measured, chance = graded or range(len(conditions)), None if graded else chance_of(rules)
    units = {conditions[k]["unit"] for k in graded} or {"" if rules["task"] == "rating" else "%"}
    if len(units) > 1:
        raise FootslipError("--difference needs conditions whose levels are in one unit")
    cells = [conditions[k]["factors"] for k in measured]
    if chance and not settings.factor:
        words = f"from chance, in {terms.cell(cells[0])}" if cells[1:] else "from chance"
        return Difference(settings.difference, "%", "", [], {0: [0]}, chance, words)
    factors = in_order_of_testing(cells, rules["between"])
    if not factors:
        raise FootslipError("--difference is between two conditions, and this study has only one")
    factor = (
        FactorNames(cells).factor("--factor", settings.factor) if settings.factor else factors[0]
    )
    if not 2 <= len(levels := levels_in(cells, factor)) <= MOST_COMPARED:
        raise FootslipError(
            f"--difference needs a factor of 2 to {MOST_COMPARED} levels, and {factor} has "
            f"{len(levels)}; name another with --factor"
        )
    first, second = (
        [k for k, cell in zip(measured, cells, strict=True) if cell.get(factor, ABSENT) == level]
        for level in levels[:2]
    )
    others = [name for name in factors if not determines(cells, factor, name)]
    rest = [[each["factors"].get(name) for name in others] for each in conditions]
    bases = {k: [base for base in first if rest[base] == rest[k]] or first for k in second}
    words = f"from {terms.phrase(factor, levels[0])} to {terms.named(factor, levels[1])}"
    return Difference(settings.difference, min(units), factor, levels[:2], bases, None, words)
