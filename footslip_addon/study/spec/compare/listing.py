"""What a method's folder holds: its motions or its videos, each under the name of its prompt."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ....errors import FootslipError
from ....formats.catalogue import is_motion_file
from ....formats.clip_names import telling_name
from ....formats.load import open_captures
from ....formats.motion_file import MotionFile, NoMotionError
from ....formats.settings import ImportSettings
from ..settings import VIDEO_FILE, Value
from .section import Method

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".ogv", ".gif")


@dataclass(frozen=True)
class Sample:
    """One method's motion or video of one prompt."""

    name: str  # of the prompt
    file: Path
    values: dict[str, Value]  # that pick it, by keys such as motion.file
    text: str = ""  # of the prompt, if the file has it
    assumed_fps: float = 0.0  # the rate at which it is read, if nothing states that


def folded(name: str) -> str:
    """What names of one prompt share. macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def is_video_file(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def visible_files(top: Path) -> list[Path]:
    """Also those in the folders inside it, but none that is hidden."""
    found = []
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(found)


def files_of(method: Method) -> list[Path]:
    """Its motion files and videos."""
    pattern = method.pattern.lower().replace("[", "[[]")
    wanted = (f for f in visible_files(method.folder) if fnmatchcase(f.name.lower(), pattern))
    return [file for file in wanted if is_motion_file(file) or is_video_file(file)]


def video_samples(method: Method, files: list[Path]) -> Iterator[Sample]:
    for file in filter(is_video_file, files):
        yield Sample(_name_of(file, method), file, {VIDEO_FILE: str(file)})


def motion_samples(method: Method, files: list[Path], settings: ImportSettings) -> Iterator[Sample]:
    """In a file of several clips, such as a batch of MDM's, each clip is a prompt."""
    for file in filter(is_motion_file, files):
        name, values = _name_of(file, method), method.values | {"motion.file": str(file)}
        try:
            captures = open_captures(file, settings)
            chosen, opened = captures.chosen, captures.file
        except NoMotionError:  # such as a data set's Mean.npy
            continue
        except FootslipError:  # planning reports it
            yield Sample(name, file, values)
            continue
        for index, own in zip(chosen, _clip_names(opened, chosen, name), strict=True):
            clip = {"motion.clip": str(index)} if len(chosen) > 1 else {}
            yield Sample(own, file, values | clip, opened.text_of(index), opened.assumed_fps)


def _clip_names(file: MotionFile, chosen: list[int], name: str) -> Iterator[str]:
    """By their texts or their own names, if those differ, or else by the file's `name`.

    Later samples of one prompt are numbered, as in "walk (2)".
    """
    names = [file.text_of(k) or (file.clip_names[k] and telling_name(file, k)) for k in chosen]
    counts: Counter[str] = Counter()
    for own in names:
        own = " ".join(own.split()) if own.strip() and len(set(names)) > 1 else name
        counts[key := folded(own)] += 1
        yield own if counts[key] == 1 else f"{own} ({counts[key]})"


def _name_of(file: Path, method: Method) -> str:
    return file.relative_to(method.folder).with_suffix("").as_posix()
