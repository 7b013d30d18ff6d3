"""The procedures that choose each level by the answers so far. Portable: see `session`.

Each follows one condition. `levels` are those that were rendered, from the least, and `place` is
the index among them of the one to show next.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .rng import Rng

HELD = 6  # answers in a row that push a staircase against an end of the levels, and so end it


def nearest_place(levels: list[float], wanted: float) -> int:
    return min(range(len(levels)), key=lambda place: abs(levels[place] - wanted))


class Limits:
    """Runs rise and fall in turn. Each begins 3 to 5 levels beyond where the last one ended."""

    wanted = None

    def __init__(self, levels: list[float], runs: int, chance: Rng) -> None:
        self._top, self._runs, self._chance = len(levels) - 1, runs, chance
        self._bottom = self.place = int(levels[0] == 0)  # level 0 has nothing to see
        self.track, self.rising = 0, True

    def take(self, seen: bool) -> None:
        way = 1 if self.rising else -1
        if seen != self.rising and self._bottom <= self.place + way <= self._top:
            self.place += way
            return
        start = self.place + way * (3 + self._chance.below(3))
        self.place = max(self._bottom, min(start, self._top))
        self.track, self.rising = self.track + 1, not self.rising

    def progress(self) -> float:
        return self.track / self._runs


class Staircase:
    """One up, one down, from either end. The level wanted is continuous, and the nearest is shown.

    The step halves at each of the first `halvings` reversals, down to the levels' finest spacing.
    """

    def __init__(
        self,
        levels: list[float],
        rising: bool,
        step: float,
        down_ratio: float,
        halvings: int,
        reversals: int,
    ) -> None:
        self._levels, self._step, self._down_ratio = levels, step, down_ratio
        self._finest = min([step] + [levels[k + 1] - levels[k] for k in range(len(levels) - 1)])
        self._halvings, self._reversals = halvings, reversals
        self._turns = self._held = 0
        self._last: bool | None = None
        self.track, self.rising = int(not rising), rising
        self.place = 0 if rising else len(levels) - 1
        self.wanted = levels[self.place]

    def take(self, seen: bool) -> None:
        if self._last is not None and seen != self._last:
            self._turns += 1
            if self._turns <= self._halvings:
                self._step = max(self._step / 2, self._finest)
        moved = self.wanted + self._step * (-self._down_ratio if seen else 1)
        moved = max(self._levels[0], min(moved, self._levels[-1]))
        self._held = self._held + 1 if moved == self.wanted else 0
        self._last, self.wanted, self.place = seen, moved, nearest_place(self._levels, moved)

    def progress(self) -> float:
        return 1.0 if self._held >= HELD else self._turns / self._reversals
