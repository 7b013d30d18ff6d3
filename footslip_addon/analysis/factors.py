"""Which of the factors of some conditions tell them apart."""

from collections.abc import Container, Iterable
from typing import Any

from ..experiment.schema import Condition, Factors, Protocol
from ..study.spec.design import levels_by_factor
from .terms import Terms, graded

ABSENT = "none"  # the level of a factor that a cell lacks


def levels_in(cells: list[Factors], factor: str) -> list[Any]:
    return list(dict.fromkeys(cell.get(factor, ABSENT) for cell in cells))


def every_level(protocols: Iterable[Protocol]) -> dict[str, list[Any]]:
    """By factor, of the clips and of the conditions."""
    parts = (x for each in protocols for x in (*each["clips"], *each["conditions"]))
    return levels_by_factor(each["factors"] for each in parts)


def varying(cells: list[Factors]) -> list[str]:
    names = dict.fromkeys(name for cell in cells for name in cell)
    return [name for name in names if len(levels_in(cells, name)) > 1]


def determines(cells: list[Factors], factor: str, other: str) -> bool:
    """Whether each level of `factor` comes with only one level of `other`."""
    pairs = {(cell.get(factor, ABSENT), cell.get(other, ABSENT)) for cell in cells}
    return len(pairs) == len(levels_in(cells, factor))


def distinguishing(cells: list[Factors], kept: Container[str] = ()) -> list[str]:
    """The factors that vary, less any that another determines, as a direction may a view."""
    names = varying(cells)
    for name in names[::-1]:
        others = [n for n in names if n != name and all(n in cell for cell in cells)]
        if name not in kept and any(determines(cells, other, name) for other in others):
            names.remove(name)
    return names


def in_order_of_testing(cells: list[Factors], between: Container[str]) -> list[str]:
    """The distinguishing factors, with those between groups first."""
    return sorted(distinguishing(cells, between), key=lambda name: name not in between)


def labels(cells: list[Factors], terms: Terms) -> list[str]:
    names = distinguishing(cells) if len(cells) != 1 else list(cells[0])
    return [terms.cell({name: cell[name] for name in names if name in cell}) for cell in cells]


def condition_names(conditions: list[Condition]) -> list[str]:
    """Their labels. A lone condition is named for what its levels are of."""
    if len(conditions) == 1:
        return [conditions[0]["direction"] or graded(conditions[0]["factor"], "")[0]]
    return labels([each["factors"] for each in conditions], Terms())
