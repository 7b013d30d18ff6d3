"""What one trial shows, for each task. Portable: see `session`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .staircase import nearest_index

if TYPE_CHECKING:
    from typing import Any

    from ..schema import Item, Protocol, Trial
    from .rng import Rng


class TrialMaker:
    """Conditions are given by their index in the protocol, and a block is a list of them."""

    def __init__(self, protocol: Protocol, rng: Rng, number: int) -> None:
        self._conditions, self._rules = protocol["conditions"], protocol["rules"]
        self._rng, self._task = rng, self._rules["task"]
        self._number = number  # of the participant, by order of arrival
        self._spare: list[list[int]] = []  # pairs that no practice or catch trial has shown yet

    def levels(self, condition: int) -> list[Any]:
        return [each["level"] for each in self._conditions[condition]["levels"]]

    def all_tests(self, condition: int) -> list[Trial]:
        """A test of each of a condition's clips, or of each pair in this participant's visit."""
        if self._task == "paired":
            return [self._pair(condition, clips) for clips in self._visit(condition, self._number)]
        if self._task == "sorting":
            return [self.test(condition, 0)]
        levels = enumerate(self._conditions[condition]["levels"])
        return [self.test(condition, k, item) for k, level in levels for item in level["items"]]

    def test(self, condition: int, index: int, item: Item | None = None) -> Trial:
        levels, pick = self._conditions[condition]["levels"], self._rng.pick
        item = item or pick(levels[index]["items"])
        references = [pick(alike) for alike in item["references"]]
        target = item["clip"]
        trial = self._plain(condition, levels[index]["level"], target, references)
        if self._task == "sorting":
            clips = self._rng.shuffled(pick(level["items"])["clip"] for level in levels)
            trial.update({"level": None, "target": None, "clips": clips})
        elif self._rules["paired"]:
            second = self._rng.below(2)
            clips = [references[0], target] if second else [target, references[0]]
            if self._task == "choice":
                trial["seen"] = second if trial["seen"] else 1 - second
            trial.update({"clips": clips, "references": []})
        elif item["swapped"]:
            trial["seen"] = 1 - trial["seen"]
        return trial

    def _plain(self, condition: int, level: Any, target: Any, references: list[int]) -> Trial:
        trial: Trial = {"kind": "test", "condition": condition, "level": level}
        trial.update({"target": target, "clips": [target], "references": references})
        trial["seen"] = self._rules["seen"]
        trial.update({"right": None, "told": False, "wanted": None, "track": None, "rising": None})
        return trial

    def _visit(self, condition: int, number: int) -> list[list[int]]:
        visits = self._conditions[condition]["visits"]
        return visits[number % len(visits)]

    def _pair(self, condition: int, clips: list[int]) -> Trial:
        trial = self._plain(condition, None, None, [])
        trial["clips"] = list(clips)
        return trial

    def _spare_pair(self, condition: int) -> Trial:
        """From the next visit, which has other prompts if there are enough."""
        self._spare = self._spare or self._rng.shuffled(self._visit(condition, self._number + 1))
        return self._pair(condition, self._spare.pop())

    def practice(self, block: list[int], number: int) -> Trial:
        return self._obvious("practice", block, number % 2 == 0, self._rules["practice_level"])

    def catch(self, block: list[int], number: int) -> Trial:
        """Where no clip has a right answer, the participant is told which to give."""
        trial = self._obvious("catch", block, number % 2 == 0, 0)
        if self._task == "paired":  # the sides take turns, so keeping to one key cannot pass
            trial.update({"right": (self._number + number) % 2, "told": True})
        elif trial["right"] is None:
            low, high = self._rules["lowest"], self._rules["highest"]
            span = range(low, high + 1) if self._task == "rating" else (0, 1)
            trial.update({"right": self._rng.pick(span), "told": True})
        return trial

    def _obvious(self, kind: str, block: list[int], present: bool, level: float) -> Trial:
        """A trial with the artifact plainly `present` or absent, as far as the task has such."""
        absent = [each for each in block if self._conditions[each]["absent"]]
        absent = absent if self._task == "yes-no" and not present else []
        sure = absent or [each for each in block if self._conditions[each]["present"]]
        levels = self.levels(condition := self._rng.pick(sure or block))
        if self._task == "paired":
            trial = self._spare_pair(condition)
        elif self._task == "match":
            trial = self.test(condition, 0)
            right = self._rng.below(len(trial["references"]))
            same = trial["references"][right]
            trial.update({"level": None, "target": same, "clips": [same], "right": right})
        elif self._task == "same-different" and not present:
            trial = self.test(condition, 0)
            item = self._rng.pick(self._conditions[condition]["levels"][0]["items"])
            clips = [self._rng.pick(item["references"][0]) for _ in range(2)]
            trial.update({"level": None, "target": clips[0], "clips": clips})
            trial["right"] = 1 - trial["seen"]
        elif not sure or self._rules["seen"] is None or self._rules["sides"]:
            trial = self.test(condition, self._rng.below(len(levels)))
        elif absent:
            trial = self.test(condition, 0)
            trial["right"] = 1 - trial["seen"]
        else:
            trial = self.test(condition, nearest_index(levels, level or levels[-1]))
            trial["right"] = trial["seen"]
        trial["kind"] = kind
        return trial
