"""What a method's folder holds: its motions or its videos, each under the name of its prompt."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ....errors import FootslipError
from ....formats.catalogue import is_motion_file
from ....formats.clip_names import telling_name
from ....formats.load import open_captures
from ....formats.motion_file import NoMotionError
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


def folded(name: str) -> str:
    """What names of one prompt share. macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def is_video_file(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def files_of(method: Method) -> list[Path]:
    """Its motion files and videos, also in the folders inside it, but none that is hidden."""
    found, pattern = [], method.pattern.lower().replace("[", "[[]")
    for folder, inner, names in os.walk(method.folder):
        inner[:] = [name for name in inner if not name.startswith(".")]
        wanted = (n for n in names if not n.startswith(".") and fnmatchcase(n.lower(), pattern))
        found += [Path(folder, name) for name in wanted]
    return sorted(file for file in found if is_motion_file(file) or is_video_file(file))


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
        if len(chosen) == 1:
            yield Sample(name, file, values, opened.text_of(chosen[0]))
            continue
        for index in chosen:
            own = values | {"motion.clip": str(index)}
            yield Sample(telling_name(opened, index), file, own, opened.text_of(index))


def _name_of(file: Path, method: Method) -> str:
    return file.relative_to(method.folder).with_suffix("").as_posix()
