"""Which of the factors of some conditions tell them apart."""

from collections.abc import Container
from typing import Any

from ..experiment.conditions import Factors, described

ABSENT = "none"  # the level of a factor that a cell lacks


def levels_in(cells: list[Factors], factor: str) -> list[Any]:
    return list(dict.fromkeys(cell.get(factor, ABSENT) for cell in cells))


def varying(cells: list[Factors]) -> list[str]:
    names = dict.fromkeys(name for cell in cells for name in cell)
    return [name for name in names if len(levels_in(cells, name)) > 1]


def decides(cells: list[Factors], factor: str, other: str) -> bool:
    pairs = {(cell.get(factor, ABSENT), cell.get(other, ABSENT)) for cell in cells}
    return len(pairs) == len(levels_in(cells, factor))


def telling(cells: list[Factors], kept: Container[str] = ()) -> list[str]:
    """Without those that another decides, as a direction decides the view that it has."""
    names = varying(cells)
    for name in names[::-1]:
        others = [n for n in names if n != name and all(n in cell for cell in cells)]
        if name not in kept and any(decides(cells, other, name) for other in others):
            names.remove(name)
    return names


def labels(cells: list[Factors]) -> list[str]:
    names = telling(cells) if len(cells) != 1 else list(cells[0])
    return [described({name: cell[name] for name in names if name in cell}) for cell in cells]
