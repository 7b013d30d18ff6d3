"""The one soundtrack that all the clips of a prompt get, so that no method sounds better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...words import short_list
from ..spec.compare.prompts import Comparison
from .videos import Video, digest_of_video, probed

SILENT = 1e-3  # the root mean square, of full scale, under which nothing is heard
STEADY = 0.05  # the share by which a loudness must vary, to tell one sound from another
SAME = 0.7  # the correlation of loudness, above which two are one sound and in step


@dataclass(frozen=True)
class Soundtrack:
    file: str
    digest: str


@dataclass(frozen=True)
class Prompt:
    seconds: float  # of its longest clip
    videos: Mapping[str, Video]  # by file, in the order of the methods; none if it is of motion

    def heard(self) -> dict[str, Sequence[float]]:
        """The loudness of each video that has sound, from the longest."""
        videos = sorted(self.videos.items(), key=lambda each: -each[1].seconds)
        return {file: video.loudness for file, video in videos if is_heard(video.loudness)}

    def unlike(self, loudness: Sequence[float]) -> list[str]:
        """The videos that have another sound, or the same at another time."""
        return [file for file, own in self.heard().items() if not are_in_step(own, loudness)]

    def shared(self) -> str:
        """A video whose sound all the others have too, if there is one."""
        heard = self.heard()
        file = next(iter(heard), "")
        return (
            file if file and len(heard) == len(self.videos) and not self.unlike(heard[file]) else ""
        )


def is_heard(loudness: Sequence[float]) -> bool:
    return max(loudness, default=0) > SILENT


def are_in_step(first: Sequence[float], second: Sequence[float]) -> bool:
    count = min(len(first), len(second))
    both = np.array([first[:count], second[:count]])
    steady = both.std(axis=1) <= STEADY * both.mean(axis=1)
    return bool(steady.all() if steady.any() else np.corrcoef(both)[0, 1] > SAME)


def soundtracks(
    comparison: Comparison, prompts: Mapping[str, Prompt]
) -> tuple[dict[str, Soundtrack], list[str], list[str]]:
    """By prompt, for all of them or for none, with notes and faults."""
    if not comparison.sound:
        return {}, [], []
    given = {name: str(file) for name, file in comparison.sound_files.items()}
    files = {name: given.get(name) or prompt.shared() for name, prompt in prompts.items()}
    if lacking := [name for name, file in files.items() if not file]:
        is_lost = given or any(prompt.heard() for prompt in prompts.values())
        note = (
            f"The clips are silent, since no one sound serves every method for "
            f"{short_list(lacking)}. To play a folder's sound with all, name it as compare.sound; "
            "compare.sound = false says that silence is meant."
        )
        return {}, [note] if is_lost else [], []
    faults, unlike = [], []
    wanted = [[file, prompts[name].seconds] for name, file in given.items()]
    for name, found in zip(given, probed("sounds", wanted), strict=True):
        if is_heard(found.get("loudness", ())):
            unlike += prompts[name].unlike(found["loudness"])
        else:
            faults.append(f"{given[name]}: {found.get('error', 'no sound is heard in it')}")
    notes = ["Each prompt has one sound for all its clips; compare.sound = false drops it."]
    if unlike:
        names = short_list(["/".join(Path(file).parts[-2:]) for file in unlike])
        notes.append(
            f"The sound that plays is not that of {names}, or starts at another time. "
            "Check in the gallery that the motion is in step with it."
        )
    tracks = {name: Soundtrack(file, digest_of_video(file)) for name, file in files.items()}
    return tracks, notes, faults
