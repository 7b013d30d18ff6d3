"""Answers given before an edit of a study, in the terms of a later edition."""

from collections import defaultdict

from ..experiment.schema import Factors, Protocol, Stimulus, Trial, items_of
from .ranking.votes import is_comparison

# Editions must agree on what an answer means. Instructions and numbers of trials may differ.
_SHARED_RULES = (
    *("task", "procedure", "question", "answers", "seen", "paired", "between", "gap", "replays"),
    *("scales", "lowest", "highest", "ends", "compare", "calibrate", "degrees"),
)


class IncompatibleError(Exception):
    """Answers given before an edit of the study cannot be pooled with those given after it."""


def _agree(one: Factors, other: Factors) -> bool:
    """A setting that was fixed may have become a factor, or the other way round."""
    return all(other.get(name, level) == level for name, level in one.items())


def _as_seen(clip: Stimulus) -> tuple[str | None, str | None]:
    return clip["sha256"], clip.get("prompt_text")


class EditionMap:
    """Renumbers the clips and conditions of one edition's trials as another edition has them."""

    def __init__(self, source: Protocol, target: Protocol) -> None:
        before, after = dict(source["rules"]), dict(target["rules"])
        self._changed = [key for key in _SHARED_RULES if before.get(key) != after.get(key)]
        self._in_pairs = is_comparison(target)
        self._has_runs = after["procedure"] == "limits"
        alike = defaultdict(list)
        for k, clip in enumerate(target["clips"]):
            alike[_as_seen(clip)].append((k, clip["factors"]))
        clips = source["clips"]
        found = ([k for k, new in alike[_as_seen(c)] if _agree(c["factors"], new)] for c in clips)
        self._clips = {old: new[0] for old, new in enumerate(found) if len(new) == 1}
        self._conditions = [
            [
                k
                for k, new in enumerate(target["conditions"])
                if old["factor"] == new["factor"] and _agree(old["factors"], new["factors"])
            ]
            for old in source["conditions"]
        ]
        self._source, self._target = items_of(source), items_of(target)
        self._sizes = [len(condition["levels"]) for condition in target["conditions"]]

    def trials(self, trials: list[Trial]) -> list[Trial]:
        if self._changed:
            raise IncompatibleError(f"experiment.{self._changed[0]} was different")
        found = [self._trial(trial) for trial in trials]
        pairs = zip(trials, found, strict=True)
        homes = {
            (old["condition"], new["condition"]) for old, new in pairs if old["kind"] == "test"
        }
        if self._has_runs and len(homes) > len(dict(homes)):
            raise IncompatibleError("their runs crossed what are now several conditions")
        return found

    def _trial(self, trial: Trial) -> Trial:
        if not all(clip in self._clips for clip in trial["clips"] + trial["references"]):
            raise IncompatibleError("a clip that they saw has been changed or removed")
        new = trial.copy()
        new["clips"] = [self._clips[clip] for clip in trial["clips"]]
        new["references"] = [self._clips[clip] for clip in trial["references"]]
        new["target"] = self._clips.get(trial["target"])
        if trial["kind"] != "test":
            return new  # only test trials are analysed by condition
        own = new["clips"][0] if new["target"] is None else new["target"]
        homes = [k for k in self._conditions[trial["condition"]] if (k, own) in self._target]
        if not homes or not self._means_the_same(trial, new := new | {"condition": homes[0]}):
            raise IncompatibleError("their clips were arranged into other conditions")
        return new

    def _means_the_same(self, old: Trial, new: Trial) -> bool:
        if old["target"] is None:
            whole = all((new["condition"], clip) in self._target for clip in new["clips"])
            return whole and (self._in_pairs or len(new["clips"]) == self._sizes[new["condition"]])
        old_level, was = self._source[old["condition"], old["target"]]
        level, now = self._target[new["condition"], new["target"]]
        if (old_level, was["swapped"]) != (level, now["swapped"]):
            return False
        others = new["references"] or [clip for clip in new["clips"] if clip != new["target"]]
        fits = all(clip in slot for clip, slot in zip(others, now["references"], strict=False))
        return fits and len(was["references"]) == len(now["references"])
