"""One participant's trials in order: practice, blocks, catches, breaks. Portable: see `session`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .method_of_limits import MethodOfLimits
from .rng import Rng
from .staircase import Staircase
from .trials import TrialMaker

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..schema import Protocol, Trial


def latin_row(count: int, number: int) -> list[int]:
    """A row of Williams's Latin square, in which each block follows each other equally often.

    An odd count needs twice as many rows, so every other participant gets one reversed.
    """
    shift, backwards = divmod(number, 1 + count % 2)
    row = [(shift + ((k + 1) // 2 if k % 2 else -(k // 2))) % count for k in range(count)]
    return row[::-1] if backwards else row


class Schedule:
    """Iterating gives each trial, whose `score` must be set before the next is asked for.

    `number` counts participants from 0 as they arrive, and counterbalances them.
    """

    def __init__(self, protocol: Protocol, seed: int, number: int) -> None:
        self._protocol, self._rules = protocol, protocol["rules"]
        self._rng = Rng(seed)
        self._maker = TrialMaker(protocol, self._rng, number)
        row, group = divmod(number, len(protocol["groups"]))
        blocks = protocol["groups"][group]
        if self._rules["order"] == "latin":
            blocks = [blocks[k] for k in latin_row(len(blocks), row)]
        elif self._rules["order"] == "random":
            blocks = self._rng.shuffled(blocks)
        self.blocks: list[list[int]] = blocks[: self._rules["blocks_each"] or len(blocks)]

    def __iter__(self) -> Iterator[Trial]:
        for number in range(self._rules["practice"]):
            trial = self._maker.practice(self.blocks[0], number)
            trial.update({"block": None, "progress": 0.0, "before": None if number else "practice"})
            yield trial
        for block, conditions in enumerate(self.blocks):
            for count, trial in enumerate(self._with_catches(conditions)):
                every, share = self._rules["break_every"], trial["progress"]
                has_break = every and count % every == 0 and share < 0.9
                first = "block" if block else "start"
                trial["before"] = ("break" if has_break else None) if count else first
                trial.update({"block": block, "progress": (block + share) / len(self.blocks)})
                yield trial

    def _with_catches(self, conditions: list[int]) -> Iterator[Trial]:
        """Each catch falls somewhere in its own equal share of the block."""
        count, rng, number = self._rules["catch"], self._rng, 0
        due = [(k + rng.below(100) / 100) / count for k in range(count)]
        order = rng.shuffled(range(count))
        constant = self._rules["procedure"] == "constant"
        for trial in (self._constant if constant else self._adaptive)(conditions):
            while number < count and (trial is None or due[number] < trial["progress"]):
                catch = self._maker.catch(conditions, order[number])
                catch["progress"] = trial["progress"] if trial else 1.0
                number += 1
                yield catch
            if trial:
                yield trial

    def _constant(self, conditions: list[int]) -> Iterator[Trial | None]:
        repeated = conditions * self._rules["repeats"]
        trials = self._rng.shuffled(t for each in repeated for t in self._maker.all_tests(each))
        for count, trial in enumerate(trials):
            trial["progress"] = count / len(trials)
            yield trial
        yield None

    def _adaptive(self, conditions: list[int]) -> Iterator[Trial | None]:
        """Staircases are interleaved at random. Runs of limits take one condition at a time."""
        shuffled = self._rng.shuffled(conditions)
        running = [(each, track) for each in shuffled for track in self._tracks(each)]
        total, done = len(running), 0.0
        while running:
            picked = 0 if self._rules["procedure"] == "limits" else self._rng.below(len(running))
            condition, track = running[picked]
            trial, before = self._maker.test(condition, track.index), track.progress()
            trial.update({"wanted": track.wanted, "track": track.track, "rising": track.rising})
            trial["progress"] = done / total
            yield trial
            track.step(trial["score"] == 1)
            done += track.progress() - before
            if track.progress() >= 1:
                running.pop(picked)
        yield None

    def _tracks(self, condition: int) -> list[MethodOfLimits | Staircase]:
        rules, levels = self._rules, self._maker.levels(condition)
        if rules["procedure"] == "limits":
            return [MethodOfLimits(levels, rules["runs"], self._rng)]
        step = self._protocol["conditions"][condition]["step"]
        return [Staircase(levels, rising, step or 0, rules) for rising in (True, False)]
