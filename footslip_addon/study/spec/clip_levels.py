"""A pattern in motion.clip is a factor, with a level for each clip of the file that it matches."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from ...errors import FootslipError
from ...formats.load import open_captures
from ...formats.settings import ImportSettings
from .design import Cell
from .settings import SECOND
from .shots import shot_of

Levels = dict[str, str]  # by its label, the value that picks each clip


def with_clip_levels(cells: list[Cell]) -> Iterator[Cell]:
    """The levels are found for each cell, since files that are levels too have other clips."""
    find = cache(_levels)
    for cell in cells:
        for first in _divided(cell, "motion.clip", 0, find):
            yield from _divided(first, f"{SECOND}.motion.clip", -1, find)


def _divided(
    cell: Cell, key: str, character: int, find: Callable[[str, ImportSettings], Levels]
) -> list[Cell]:
    if not set("*;").intersection(str(cell.values.get(key, ""))):
        return [cell]
    characters = shot_of(cell.values).characters
    if not (characters and (motion := characters[character].motion).clip):
        return [cell]  # a match or a generated motion
    levels = find(motion.file, ImportSettings.from_attributes(motion))
    own = [Cell(cell.factors | {key: n}, cell.values | {key: v}) for n, v in levels.items()]
    return own or [cell]


def _levels(file: str, settings: ImportSettings) -> Levels:
    """None if the file is at fault. Planning then reports it, and only its own clips fail."""
    try:
        captures = open_captures(Path(file), settings)
        chosen, names = captures.chosen, list(captures.file.clip_names)
    except FootslipError:
        return {}
    levels = {}
    for index, name in ((index, names[index]) for index in chosen):
        if name and name == name.strip("; ") and names.count(name) == 1:
            levels[name] = name
        else:
            levels[f"{name} {index}".strip()] = str(index)
    return levels
