"""One participant's trials in order: practice, blocks, catches, breaks. Portable: see `session`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .procedures import Limits, Staircase
from .rng import Rng
from .trials import Trials

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ...files import Json


def latin_row(count: int, number: int) -> list[int]:
    """Of Williams's square, in which each block follows each other equally often.

    An odd count needs twice as many rows, so every other participant gets one reversed.
    """
    shift, backwards = divmod(number, 1 + count % 2)
    row = [(shift + ((k + 1) // 2 if k % 2 else -(k // 2))) % count for k in range(count)]
    return row[::-1] if backwards else row


class Schedule:
    """Iterating gives each trial, whose `score` must be set before the next is asked for.

    It adds `block`, `progress` from 0 to 1, and `before`: the screen to show first, if any.
    `number` counts participants from 0 as they arrive, and counterbalances them.
    """

    def __init__(self, protocol: Json, seed: int, number: int) -> None:
        self._protocol, self._rules = protocol, protocol["rules"]
        self._chance = Rng(seed)
        self._trials = Trials(protocol, self._chance)
        turn, group = divmod(number, len(protocol["groups"]))
        blocks = protocol["groups"][group]
        if self._rules["order"] == "latin":
            blocks = [blocks[k] for k in latin_row(len(blocks), turn)]
        elif self._rules["order"] == "random":
            blocks = self._chance.shuffled(blocks)
        self.blocks: list[list[int]] = blocks[: self._rules["blocks_each"] or len(blocks)]

    def __iter__(self) -> Iterator[Json]:
        for number in range(self._rules["practice"]):
            trial = self._trials.practice(self.blocks[0], number)
            trial.update({"block": None, "progress": 0.0, "before": None if number else "practice"})
            yield trial
        for block, conditions in enumerate(self.blocks):
            for count, trial in enumerate(self._with_catches(conditions)):
                every, share = self._rules["break_every"], trial["progress"]
                rests = every and count % every == 0 and share < 0.9
                first = "block" if block else "start"
                trial["before"] = ("break" if rests else None) if count else first
                trial.update({"block": block, "progress": (block + share) / len(self.blocks)})
                yield trial

    def _with_catches(self, conditions: list[int]) -> Iterator[Json]:
        """Each catch falls somewhere in its own equal share of the block."""
        count, chance, number = self._rules["catch"], self._chance, 0
        due = [(k + chance.below(100) / 100) / count for k in range(count)]
        turns = chance.shuffled(range(count))
        constant = self._rules["procedure"] == "constant"
        for trial in (self._constant if constant else self._adaptive)(conditions):
            while number < count and (trial is None or due[number] < trial["progress"]):
                catch = self._trials.catch(conditions, turns[number])
                catch["progress"] = trial["progress"] if trial else 1.0
                number += 1
                yield catch
            if trial:
                yield trial

    def _constant(self, conditions: list[int]) -> Iterator[Json | None]:
        repeated = conditions * self._rules["repeats"]
        trials = self._chance.shuffled(t for each in repeated for t in self._trials.every(each))
        for count, trial in enumerate(trials):
            trial["progress"] = count / len(trials)
            yield trial
        yield None

    def _adaptive(self, conditions: list[int]) -> Iterator[Json | None]:
        """Staircases are interleaved at random. Runs of limits take one condition at a time."""
        shuffled = self._chance.shuffled(conditions)
        live = [(each, track) for each in shuffled for track in self._tracks(each)]
        total, done = len(live), 0.0
        while live:
            place = 0 if self._rules["procedure"] == "limits" else self._chance.below(len(live))
            condition, track = live[place]
            trial, was = self._trials.test(condition, track.place), track.progress()
            trial.update({"wanted": track.wanted, "track": track.track, "rising": track.rising})
            trial["progress"] = done / total
            yield trial
            track.take(trial["score"] == 1)
            done += track.progress() - was
            if track.progress() >= 1:
                live.pop(place)
        yield None

    def _tracks(self, condition: int) -> list[Limits | Staircase]:
        rules, levels = self._rules, self._trials.levels(condition)
        if rules["procedure"] == "limits":
            return [Limits(levels, rules["runs"], self._chance)]
        step = self._protocol["conditions"][condition]["step"]
        rest = rules["down_ratio"], rules["halvings"], rules["reversals"]
        return [Staircase(levels, rising, step, *rest) for rising in (True, False)]
