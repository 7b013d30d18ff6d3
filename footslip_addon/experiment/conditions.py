"""A set's clips, sorted into the conditions and levels that an experiment compares."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ..errors import FootslipError
from ..study.spec.design import Cell, level_text
from ..study.spec.experiment import MASKS, Experiment, Levels
from ..study.spec.settings import KEYS, NONE, SECOND, Value, option_of
from ..study.spec.values import SHORT_KEYS, factor_name, is_number, standard_spelling
from ..words import nearest, short_list
from .schema import Condition, Factors, Item, Level

FILE, FOLDER = "motion.file", "motion.folder"

# The directions of slip below and above no slip at all.
_SIGNED = {
    "inject.speed": ("moonwalking", "gliding"),
    "inject.front": ("moonwalking", "gliding"),
    "inject.side": ("inwards", "outwards"),
    "inject.turn": ("right", "left"),
}


class FactorNames:
    """Finds factors and levels as people type them."""

    def __init__(self, cells: Iterable[Factors]) -> None:
        self.levels: dict[str, set[str]] = defaultdict(set)
        for factors in cells:
            for name, level in factors.items():
                self.levels[name].add(_normalized(level))

    def find(self, typed: str) -> str | None:
        given, known = standard_spelling(typed), self.levels
        words = given, factor_name(SHORT_KEYS.get(given, given))
        return next((n for word in words for n in known if standard_spelling(n) == word), None)

    def factor(self, key: str, typed: str) -> str:
        """Like `find`, but an unknown name is an error in the study key `key`."""
        if name := self.find(typed):
            return name
        known = f"the nearest is {nearest(typed, self.levels)}" if self.levels else "there is none"
        raise FootslipError(f"{key} names {typed}, which is not a factor here; {known}")

    def choice(self, key: str, chosen: Levels) -> dict[str, set[str]]:
        """The levels that the study key `key` chooses, checked, as `is_among` takes them."""
        found = {self.factor(key, name): set(map(_normalized, levels)) for name, levels in chosen}
        for name, levels in found.items():
            if lacking := sorted(levels - self.levels[name]):
                known = short_list(sorted(self.levels[name]), 8)
                raise FootslipError(f"{key}: {name} has no level {lacking[0]}, only {known}")
        return found


def is_among(factors: Factors, choice: dict[str, set[str]]) -> bool:
    return all(name in factors and _normalized(factors[name]) in choice[name] for name in choice)


def described(factors: Factors) -> str:
    return str(Cell(factors, {})) or "all clips"


def folder_of(file: Value) -> str:
    """Of a level of motion.file. It is "." for the study's own folder, and for a generator."""
    return str(PurePosixPath(str(file)).parent)


def _normalized(level: Value) -> str:
    return level_text(level).casefold()


@dataclass(frozen=True)
class _ClipLevel:
    clip: int
    level: float | None
    sign: int  # the direction of its slip, or 0


class ConditionSorter:
    """Sorts clips into conditions. `cells` are the factors of each clip, in the study's order."""

    def __init__(self, cells: list[Factors], experiment: Experiment) -> None:
        self._cells, self._experiment, names = cells, experiment, FactorNames(cells)
        self.blocks = [names.factor("experiment.blocks", each) for each in experiment.blocks]
        self.between = [names.factor("experiment.between", each) for each in experiment.between]
        self._sides = experiment.sides and names.factor("experiment.sides", experiment.sides)
        self._references = names.choice("experiment.references", experiment.references)
        self._named = [] if experiment.level in ((), (NONE,)) else experiment.level
        self._named = [names.factor("experiment.level", each) for each in self._named]
        if "pool" in experiment.changed():
            self.pool = [names.factor("experiment.pool", each) for each in experiment.pool]
        else:
            used = {*self._named, *self.blocks, *self.between}
            self.pool = [name for name in experiment.pool if name in names.levels.keys() - used]
        is_reference = [bool(self._references) and is_among(c, self._references) for c in cells]
        self._targets = [clip for clip, found in enumerate(is_reference) if not found]
        self._reference_clips = [clip for clip, found in enumerate(is_reference) if found]
        if not self._targets:
            raise FootslipError("experiment.references leaves no clip to compare with them")
        self.paired = experiment.task == "same-different" or (
            experiment.task == "choice" and not self._sides
        )

    def conditions(self) -> list[Condition]:
        found: dict[tuple[Any, ...], list[_ClipLevel]] = defaultdict(list)
        for clip in self._targets:
            cell, factor = self._cells[clip], self._level_factor(self._cells[clip])
            shared = [(n, v) for n, v in cell.items() if n not in (factor, self._sides, *self.pool)]
            found[factor, *shared].append(_clip_level(clip, factor, cell.get(factor)))
        return [
            self._condition(factor, dict(shared) | folder | more, sign, own)
            for (factor, *shared), pooled in found.items()
            for folder, members in self._by_folder(pooled)
            for more, sign, own in _by_direction(factor, dict(shared), members)
        ]

    def _by_folder(self, members: list[_ClipLevel]) -> list[tuple[Factors, list[_ClipLevel]]]:
        """Folders often hold methods or groups, so only `pool` itself can average over them.

        They stay together if they only go with the levels or the sides.
        """
        if FILE not in self.pool or "pool" in self._experiment.changed():
            return [({}, members)]
        folders: dict[str, list[_ClipLevel]] = defaultdict(list)
        places: dict[tuple[Any, ...], set[str]] = defaultdict(set)
        for each in members:
            cell = self._cells[each.clip]
            folders[folder := folder_of(cell.get(FILE, ""))].append(each)
            places[each.level, each.sign, cell.get(self._sides)].add(folder)
        if all(len(found) == 1 for found in places.values()):
            return [({}, members)]
        return [({FOLDER: folder}, own) for folder, own in folders.items()]

    def _level_factor(self, cell: Factors) -> str:
        """The factor that gives a cell's level: as named, or the last injected or numeric one."""
        if self._named:
            factor = next((name for name in self._named if name in cell), "")
            if factor and not is_number(cell[factor]):
                raise FootslipError(f"experiment.level is {factor}, whose levels are not numbers")
            if factor:
                return factor
        if self._experiment.level == (NONE,) or self._experiment.task == "rating" or self._sides:
            return ""
        taken = {*self.pool, *self.blocks, *self.between}
        numeric = [name for name, level in cell.items() if is_number(level) and name not in taken]
        return ([name for name in numeric if "inject." in name] or numeric or [""])[-1]

    def _condition(
        self, factor: str, factors: Factors, sign: int, members: list[_ClipLevel]
    ) -> Condition:
        by_level: dict[float | None, list[int]] = defaultdict(list)
        for each in sorted(members, key=lambda each: each.level or 0):
            by_level[each.level].append(each.clip)
        slots = self._reference_slots(factors, list(by_level.values()))
        if self._experiment.task == "choice" and self.paired and not self._references:
            del by_level[next(iter(by_level))]  # nothing is to be chosen between two of one clip
        swaps = list({self._cells[each.clip].get(self._sides): None for each in members})
        if self._sides and (len(swaps) != 2 or None in swaps):
            raise FootslipError(
                f"experiment.sides needs two levels of {self._sides} in {described(factors)}"
            )
        levels: list[Level] = [
            {"level": level, "items": [self._item(clip, slots, swaps) for clip in clips]}
            for level, clips in by_level.items()
        ]
        key = factor.removeprefix(f"{SECOND}.")
        unit = option_of(key).unit if key in KEYS else ""
        below, above = _SIGNED[key] if key in _SIGNED and sign else ("", "")
        return {
            "factors": factors,
            "factor": factor,
            "unit": "%" if key == "inject.speed" else unit,
            "direction": above if sign > 0 else below,
            "levels": levels,
            "step": None,  # `make_protocol` fills in these three
            "present": False,
            "absent": False,
        }

    def _reference_slots(self, factors: Factors, by_level: list[list[int]]) -> list[list[int]]:
        """For each reference that a trial shows, the clips that it may be."""
        task = self._experiment.task
        if not self._references:
            if (self.paired or task == "match") and len(by_level) < 2:
                raise FootslipError(
                    f"the task {task} needs two levels or experiment.references, "
                    f"and {described(factors)} has neither"
                )
            if task == "match":
                return [by_level[0], by_level[-1]]
            return [by_level[0]] if self.paired else []
        slots: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for clip in self._reference_clips:
            own = {n: level for n, level in self._cells[clip].items() if n not in self.pool}
            if all(factors.get(n, v) == v for n, v in own.items() if n not in self._references):
                slots[tuple(own.items())].append(clip)
        least, most = {"match": (2, 9), "sorting": (0, 0)}.get(task, (1, 1 if self.paired else 9))
        if not least <= len(slots) <= most:
            span = least if least == most else f"{least} to {most}"
            raise FootslipError(
                f"experiment.references gives {len(slots)} for {described(factors)}, "
                f"and the task {task} takes {span}"
            )
        return list(slots.values())

    def _item(self, clip: int, slots: list[list[int]], swaps: list[Any]) -> Item:
        """A clip's references have its own motion and seed, though not always its start."""
        own = self._cells[clip]
        shared = [name for name in self.pool if name in own and name not in MASKS]
        references = [
            [c for c in slot if all(self._cells[c].get(n, own[n]) == own[n] for n in shared)]
            or slot
            for slot in slots
        ]
        swapped = bool(self._sides) and own[self._sides] == swaps[1]
        return {"clip": clip, "references": references, "swapped": swapped}


def _clip_level(clip: int, factor: str, value: Any) -> _ClipLevel:
    """A level of slip is its size. For a speed, that is its error as a percentage."""
    key = factor.removeprefix(f"{SECOND}.")
    if key not in _SIGNED:
        return _ClipLevel(clip, None if value is None else float(value), 0)
    amount = round(100 * (value - 1), 9) if key == "inject.speed" else float(value)
    return _ClipLevel(clip, abs(amount), (amount > 0) - (amount < 0))


def _by_direction(
    factor: str, shared: Factors, members: list[_ClipLevel]
) -> list[tuple[Factors, int, list[_ClipLevel]]]:
    """Opposite directions have thresholds of their own, and share the clip without slip."""
    signs = {each.sign for each in members} - {0}
    if len(signs) < 2:
        return [({}, sum(signs), members)]
    name = "slip direction" if "direction" in shared else "direction"
    below, above = _SIGNED[factor.removeprefix(f"{SECOND}.")]
    ways = (1, above), (-1, below)
    return [({name: way}, sign, [p for p in members if p.sign != -sign]) for sign, way in ways]
