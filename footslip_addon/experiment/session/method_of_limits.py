"""The method of limits, which steps one level at a time. Portable: see `session`."""

from .rng import Rng


class MethodOfLimits:
    """Runs rise and fall in turn. Each begins 3 to 5 levels beyond where the last one ended.

    `levels` are one condition's, from the lowest, and `index` is that of the one to show next.
    """

    wanted = None  # it asks only for levels that were rendered

    def __init__(self, levels: list[float], runs: int, rng: Rng) -> None:
        self._top, self._runs, self._rng = len(levels) - 1, runs, rng
        self._bottom = self.index = 1 if levels[0] == 0 else 0  # level 0 has nothing to see
        self.track, self.rising = 0, True

    def step(self, seen: bool) -> None:
        way = 1 if self.rising else -1
        if seen != self.rising and self._bottom <= self.index + way <= self._top:
            self.index += way
            return
        start = self.index + way * (3 + self._rng.below(3))
        self.index = max(self._bottom, min(start, self._top))
        self.track, self.rising = self.track + 1, not self.rising

    def progress(self) -> float:
        return self.track / self._runs
