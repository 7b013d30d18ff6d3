"""What one trial shows, for each task. Portable: see `session`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .procedures import nearest_place

if TYPE_CHECKING:
    from ...files import Json
    from .rng import Rng


class Trials:
    """Makes trials, which are dictionaries:

    kind: practice, catch or test.
    condition: an index into the protocol's. level: its level here, if it has levels.
    clips: indices into the protocol's, in the order shown. target: the one that is judged.
    references: those that loop beside them.
    seen: the answer that scores 1, where one is picked.
    right: the answer that is known to be right, if any. told: whether the player names it.
    wanted, track, rising: from an adaptive procedure, the level that it asked for, the number of
    its run or staircase within the condition, and whether that began from below.
    """

    def __init__(self, protocol: Json, chance: Rng) -> None:
        self._conditions, self._rules = protocol["conditions"], protocol["rules"]
        self._chance, self._task = chance, self._rules["task"]

    def levels(self, condition: int) -> list[float]:
        return [each["level"] for each in self._conditions[condition]["levels"]]

    def every(self, condition: int) -> list[Json]:
        """A test of each of a condition's clips."""
        if self._task == "sorting":
            return [self.test(condition, 0)]
        levels = enumerate(self._conditions[condition]["levels"])
        return [self.test(condition, k, item) for k, level in levels for item in level["items"]]

    def test(self, condition: int, place: int, item: Json | None = None) -> Json:
        levels, pick = self._conditions[condition]["levels"], self._chance.pick
        item = item or pick(levels[place]["items"])
        references = [pick(alike) for alike in item["references"]]
        target, seen = item["clip"], self._rules["seen"]
        trial = {"kind": "test", "condition": condition, "level": levels[place]["level"]}
        trial.update({"target": target, "clips": [target], "references": references, "seen": seen})
        trial.update({"right": None, "told": False, "wanted": None, "track": None, "rising": None})
        if self._task == "sorting":
            clips = self._chance.shuffled(pick(level["items"])["clip"] for level in levels)
            trial.update({"level": None, "target": None, "clips": clips})
        elif self._rules["paired"]:
            second = self._chance.below(2)
            clips = [references[0], target] if second else [target, references[0]]
            if self._task == "choice":
                seen = second if seen else 1 - second
            trial.update({"clips": clips, "references": [], "seen": seen})
        elif item["swapped"]:
            trial["seen"] = 1 - seen
        return trial

    def practice(self, block: list[int], number: int) -> Json:
        return self._known("practice", block, number % 2 == 0, self._rules["practice_level"])

    def catch(self, block: list[int], number: int) -> Json:
        """Where no clip has a right answer, the participant is told which to give."""
        trial = self._known("catch", block, number % 2 == 0, 0)
        if trial["right"] is None:
            low, high = self._rules["lowest"], self._rules["highest"]
            span = range(low, high + 1) if self._task == "rating" else (0, 1)
            trial.update({"right": self._chance.pick(span), "told": True})
        return trial

    def _known(self, kind: str, block: list[int], present: bool, level: float) -> Json:
        """A trial with the artifact plainly `present` or absent, as far as the task has such."""
        absent = [each for each in block if self._conditions[each]["absent"]]
        absent = absent if self._task == "yes-no" and not present else []
        sure = absent or [each for each in block if self._conditions[each]["present"]]
        levels = self.levels(condition := self._chance.pick(sure or block))
        if self._task == "match":
            trial = self.test(condition, 0)
            right = self._chance.below(len(trial["references"]))
            same = trial["references"][right]
            trial.update({"level": None, "target": same, "clips": [same], "right": right})
        elif self._task == "same-different" and not present:
            trial = self.test(condition, 0)
            item = self._chance.pick(self._conditions[condition]["levels"][0]["items"])
            clips = [self._chance.pick(item["references"][0]) for _ in range(2)]
            trial.update({"level": None, "target": clips[0], "clips": clips})
            trial["right"] = 1 - trial["seen"]
        elif not sure or self._rules["seen"] is None or self._rules["sides"]:
            trial = self.test(condition, self._chance.below(len(levels)))
        elif absent:
            trial = self.test(condition, 0)
            trial["right"] = 1 - trial["seen"]
        else:
            trial = self.test(condition, nearest_place(levels, level or levels[-1]))
            trial["right"] = trial["seen"]
        trial["kind"] = kind
        return trial
