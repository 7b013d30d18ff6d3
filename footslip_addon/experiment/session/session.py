"""One participant's progress through the study, as a function of a seed and the answers so far.

The server and simulated observers run this in CPython. A JATOS study has no server of ours, so
its page runs the same files in MicroPython. Those in `PORTABLE` therefore import only each other,
depend on no dictionary's order, and keep to the language that the two share.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .schedule import Schedule

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from ...files import Json
    from ..schema import Protocol, Trial

PORTABLE = ("rng", "staircase", "method_of_limits", "trials", "schedule", "session")
LEFT_SHARE = (1, 0, 0.5)  # of the win in a paired comparison, by the answer: left, right or a tie


class Session:
    def __init__(
        self, protocol: Protocol, seed: int, number: int, answers: Iterable[Any] = ()
    ) -> None:
        self._protocol, self._rules = protocol, protocol["rules"]
        self._seed, self._number = seed, number
        self._schedule = Schedule(protocol, seed, number)
        self._trials = iter(self._schedule)
        self.trial: Trial | None = next(self._trials)  # None once all are answered
        self.answered: list[Trial] = []
        for answer in answers:
            self.record(answer)

    def record(self, answer: Any) -> Trial:
        """Returns the trial with its `answer` and `score`. An impossible answer is a ValueError.

        An answer is the index of the one picked, and scores 1 if that is `seen`; or the places of
        sorted clips from the left, which score their penalty; or `ratings`, which score their
        mean, with the index of the scale that was judged `higher` if that is asked. In the task
        paired, the score is the left clip's share of the win.
        """
        trial = self.trial
        if not trial:
            raise ValueError("every trial is answered")
        trial["score"] = self._score(trial, answer)
        trial["answer"] = answer
        self.answered.append(trial)
        self.trial = next(self._trials, None)
        return trial

    def _score(self, trial: Trial, answer: Any) -> float:
        rules = self._rules
        if rules["task"] == "sorting":
            count = len(trial["clips"])
            _check(answer, count, 0, count - 1)
            if len(set(answer)) < count:
                raise ValueError("a clip is placed twice")
            return sum(penalties(self._protocol, trial, answer))
        if rules["task"] == "rating":
            if not isinstance(answer, dict) or sorted(answer) != ["higher", "ratings"]:
                raise ValueError("ratings are needed")
            count = len(rules["scales"])
            _check(answer["ratings"], count, rules["lowest"], rules["highest"])
            if rules["compare"] or answer["higher"] is not None:
                _check([answer["higher"]], 1, 0, count - 1)
            return sum(answer["ratings"]) / count
        _check([answer], 1, 0, len(rules["answers"]) - 1)
        return LEFT_SHARE[answer] if rules["task"] == "paired" else int(answer == trial["seen"])

    def files(self) -> list[str]:
        """The clips that may be shown, block by block, in an order that gives no level away."""
        clips, conditions, files = self._protocol["clips"], self._protocol["conditions"], []
        if self._rules["task"] == "paired":  # a visit has few of the clips, whatever is answered
            trials = list(Schedule(self._protocol, self._seed, self._number))[len(self.answered) :]
            return [clips[clip]["file"] for trial in trials for clip in sorted(trial["clips"])]
        for block in self._schedule.blocks:
            items = [i for c in block for level in conditions[c]["levels"] for i in level["items"]]
            shown = [item["clip"] for item in items]
            shown += [clip for item in items for alike in item["references"] for clip in alike]
            files += sorted({clips[clip]["file"] for clip in shown})
        return files

    def view(self) -> Json:
        """What the player needs next, with nothing that gives a condition away."""
        last = self.answered[-1] if self.answered else None
        view: Json = {"number": len(self.answered), "trial": None, "feedback": None}
        if last and last["kind"] == "practice":
            view["feedback"] = {"right": last["right"], "correct": is_right(last)}
        if trial := self.trial:
            clips = self._protocol["clips"]
            view["trial"] = {
                "practice": trial["kind"] == "practice",
                "before": trial["before"],
                "progress": trial["progress"],
                "told": trial["right"] if trial["told"] else None,
                "clips": [video_of(clips[clip]) for clip in trial["clips"]],
                "references": [video_of(clips[clip]) for clip in trial["references"]],
            }
            if "prompt_text" in (first := clips[trial["clips"][0]]):
                view["trial"]["prompt"] = first["prompt_text"]
        return view


def video_of(clip: Mapping[str, Any]) -> Json:
    """What the player may know of a clip."""
    return {key: clip[key] for key in ("file", "width", "height", "seconds")}


def is_right(trial: Trial) -> bool | None:
    """Whether an answered trial got its known right answer. None if it has none."""
    if trial["right"] is None:
        return None
    given = trial["answer"]["ratings"] if isinstance(trial["answer"], dict) else [trial["answer"]]
    return all(each == trial["right"] for each in given)


def penalties(protocol: Protocol, trial: Trial, answer: list[int]) -> list[int]:
    """For each level from the least, how many places its clip was put from its own."""
    levels = protocol["conditions"][trial["condition"]]["levels"]
    ranks = {item["clip"]: rank for rank, level in enumerate(levels) for item in level["items"]}
    places = {ranks[trial["clips"][shown]]: place for place, shown in enumerate(answer)}
    return [abs(places[rank] - rank) for rank in range(len(levels))]


def _check(values: Any, count: int, least: int, most: int) -> None:
    whole = isinstance(values, list) and all(type(value) is int for value in values)
    if not whole or len(values) != count or not least <= min(values) <= max(values) <= most:
        raise ValueError("this is not one of the answers")
