"""Whether answers given before an edit of the study can be pooled with those given after it."""

from collections import defaultdict

from ..files import Json

# What an answer means. Instructions, consent and the numbers of trials may differ.
SHARED = (
    *("task", "procedure", "question", "answers", "seen", "paired", "between", "gap", "replays"),
    *("scales", "lowest", "highest", "ends", "compare"),
)


class UnlikeError(Exception):
    """Says how the editions differ."""


def _agree(one: Json, other: Json) -> bool:
    """A setting that was fixed may have become a factor, or the other way round."""
    return all(other["factors"].get(name, level) == level for name, level in one["factors"].items())


class Translation:
    """From one edition's indices to another's, by factors."""

    def __init__(self, source: Json, target: Json) -> None:
        self._rules = [key for key in SHARED if source["rules"][key] != target["rules"][key]]
        alike = defaultdict(list)
        for k, clip in enumerate(target["clips"]):
            alike[clip["sha256"]].append((k, clip))
        found = ([k for k, new in alike[c["sha256"]] if _agree(c, new)] for c in source["clips"])
        self._clips = [each[0] if len(each) == 1 else None for each in found]
        self._conditions = [
            [
                k
                for k, new in enumerate(target["conditions"])
                if old["factor"] == new["factor"] and _agree(old, new)
            ]
            for old in source["conditions"]
        ]
        self._source, self._target = _items(source), _items(target)
        self._sizes = [len(condition["levels"]) for condition in target["conditions"]]

    def trials(self, trials: list[Json]) -> list[Json]:
        if self._rules:
            raise UnlikeError(f"experiment.{self._rules[0]} was different")
        return [self._trial(trial) for trial in trials]

    def _trial(self, trial: Json) -> Json:
        clips, references = ([self._clips[c] for c in trial[k]] for k in ("clips", "references"))
        if None in clips + references:
            raise UnlikeError("a clip that they saw has been changed or removed")
        target = None if trial["target"] is None else self._clips[trial["target"]]
        own = clips[0] if target is None else target
        homes = (k for k in self._conditions[trial["condition"]] if (k, own) in self._target)
        moved = {"condition": next(homes, None), "target": target}
        new = trial | moved | {"clips": clips, "references": references}
        if trial["kind"] == "test" and not self._means_the_same(trial, new):
            raise UnlikeError("their clips were arranged into other conditions")
        return new

    def _means_the_same(self, old: Json, new: Json) -> bool:
        if old["target"] is None:
            whole = all((new["condition"], clip) in self._target for clip in new["clips"])
            return whole and len(new["clips"]) == self._sizes[new["condition"]]
        was = self._source[old["condition"], old["target"]]
        now = self._target.get((new["condition"], new["target"]))
        if not now or any(was[key] != now[key] for key in ("level", "swapped")):
            return False
        others = new["references"] or [clip for clip in new["clips"] if clip != new["target"]]
        fits = all(clip in slot for clip, slot in zip(others, now["references"], strict=False))
        return fits and len(was["references"]) == len(now["references"])


def _items(protocol: Json) -> dict[tuple[int, int], Json]:
    return {
        (index, item["clip"]): item | {"level": level["level"]}
        for index, condition in enumerate(protocol["conditions"])
        for level in condition["levels"]
        for item in level["items"]
    }
