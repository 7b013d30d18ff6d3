"""The staircase, which steps up and down by the answers. Portable: see `session`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..schema import Rules

MOST_AT_END = 6  # answers in a row that push it against an end of the levels, and so stop it


def nearest_index(levels: list[float], wanted: float) -> int:
    return min(range(len(levels)), key=lambda index: abs(levels[index] - wanted))


class Staircase:
    """One up, one down, from either end. The level wanted is continuous, and the nearest is shown.

    The step halves at each of the first `halvings` reversals, down to the levels' finest spacing.
    `levels` are one condition's, from the lowest, and `index` is that of the one to show next.
    """

    def __init__(self, levels: list[float], rising: bool, step: float, rules: Rules) -> None:
        self._levels, self._step_size, self._down_ratio = levels, step, rules["down_ratio"]
        self._finest = min([step] + [levels[k + 1] - levels[k] for k in range(len(levels) - 1)])
        self._halvings, self._reversals = rules["halvings"], rules["reversals"]
        self._reversed = self._at_end = 0
        self._last_seen: bool | None = None
        self.track, self.rising = 0 if rising else 1, rising
        self.index = 0 if rising else len(levels) - 1
        self.wanted = levels[self.index]

    def step(self, seen: bool) -> None:
        if self._last_seen is not None and seen != self._last_seen:
            self._reversed += 1
            if self._reversed <= self._halvings:
                self._step_size = max(self._step_size / 2, self._finest)
        moved = self.wanted + self._step_size * (-self._down_ratio if seen else 1)
        moved = max(self._levels[0], min(moved, self._levels[-1]))
        self._at_end = self._at_end + 1 if moved == self.wanted else 0
        self._last_seen, self.wanted, self.index = seen, moved, nearest_index(self._levels, moved)

    def progress(self) -> float:
        return 1.0 if self._at_end >= MOST_AT_END else self._reversed / self._reversals
