"""The settings of the clips that were shown, and which of them the draft has yet to tell."""

import statistics
from pathlib import PurePath

from ...experiment.schema import Stimulus
from ...files import Json
from ...study.spec.settings import (
    GENERATED,
    SECOND,
    Value,
    is_path,
    option_of,
)
from ..sample import Sample
from ..terms import Terms
from .prose import level_list

Settings = dict[str, Value]

WORDS = Terms()  # of settings, which keep their signs
# The scene's sentences list every value of these.
IN_SCENE: tuple[str, ...] = ("stage.stage", "camera.camera", "motion.file", "cloth.garment")
IN_SCENE += ("character.colour", "character.character", "walk.speed", "hop.height", "hop.period")
# These are told by the video's own sentence, or do not change what is seen.
_UNTOLD: tuple[str, ...] = ("seed", "render.size", "render.fps", "render.seconds", "render.engine")
_UNTOLD += ("render.device", "camera.distance", "camera.fit", "stage.length", "stage.width")
_UNTOLD += ("distractors.style", f"{SECOND}.walk.style")
_UNTOLD += ("motion.repeat", "motion.prefilter", "motion.contacts", "match.clock")


class ClipSettings:
    """The settings of some clips. It remembers which have been told, so that the rest can be."""

    def __init__(self, clips: list[Stimulus]) -> None:
        self.clips, self.told = clips, set(_UNTOLD)
        self._settings = [_settings_of(clip) for clip in clips]

    def each(self, key: str) -> list[Value]:
        """The second character has the first one's value unless it has its own."""
        first, default = key.removeprefix(f"{SECOND}."), option_of(key).default
        return [own.get(key, own.get(first, default)) for own in self._settings]

    def usual(self, key: str) -> list[Value]:
        """What each clip would have if the key were not set."""
        if key.startswith(SECOND):
            return self.each(key.removeprefix(f"{SECOND}."))
        return [option_of(key).default] * len(self.clips)

    def values(self, key: str) -> list[Value]:
        return list(dict.fromkeys(self.each(key)))

    def tell(self, key: str) -> list[Value]:
        """One that varies is not done with, since it remains to say where it does."""
        if len(values := self.values(key)) == 1:
            self.told.add(key)
        return values

    def words(self, key: str) -> str:
        return level_list(WORDS, key, self.tell(key), "or")

    def untold(self) -> list[str]:
        keys = dict.fromkeys(key for own in self._settings for key in own)
        return [key for key in keys if key not in self.told]

    def share_with_second(self) -> float:
        return statistics.mean(any(k.startswith(SECOND) for k in own) for own in self._settings)


def _settings_of(clip: Stimulus) -> Settings:
    """Those that are not at their defaults, and a few that matter even if they are."""
    own = clip["settings"]
    keys = ["crowd.system"] if own.get("crowd.count") else []
    if any(key.startswith("match.") for key in own):
        keys = ["match.detail", *(["match.teams"] if own.get("match.file") == GENERATED else [])]
    values = {key: option_of(key).default for key in keys} | own
    return {k: PurePath(str(v)).name if is_path(k, v) else v for k, v in values.items()}


def records(sample: Sample, clips: list[Stimulus]) -> list[Json]:
    """The manifest speaks only for clips that are still those that were seen."""
    known = {clip["sha256"]: clip for clip in (sample.manifest or {"clips": []})["clips"]}
    found = [known[clip["sha256"]] for clip in clips if clip["sha256"] in known]
    return found if len(found) == len(clips) else []
