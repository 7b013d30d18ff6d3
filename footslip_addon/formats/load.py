"""The one way to read a motion file."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..motion.clip import Clip
from ..words import counted, nearest, short_list
from .bvh.convert import NEW_SPACE, BvhMotion, empty_bvh
from .capture import Capture
from .catalogue import format_of
from .gaps import without_gaps
from .interpret import Body, find_body, interpret
from .motion_file import MotionFile, RawMotion
from .settings import ImportSettings

SAMPLED_CLIPS = 8  # of a file, from which its legs, unit and up axis are found


class Captures:
    """The clips of a file, which share its legs, unit and up axis. Each is read when asked for."""

    def __init__(self, file: MotionFile, settings: ImportSettings) -> None:
        self.file, self.settings = file, settings
        self._read: dict[int, RawMotion] = {}
        self.names = list(map(file.label_of, range(len(file.clip_names))))

    @cached_property
    def chosen(self) -> list[int]:
        """The clips that the settings name, or else all."""
        return self._named(self.settings.clip)

    def _named(self, clip: str) -> list[int]:
        text, names = clip.strip("; "), list(self.file.clip_names)
        if not text:
            return list(range(len(names)))
        wanted = [text] if text in names else [part.strip() for part in text.split(";")]
        with errors_in(self.file.path):
            return sorted({k for name in wanted if name for k in _matching(name, names)})

    def check(self) -> None:
        """Raise any error that every clip would have."""
        with errors_in(self.file.path):
            assert self.chosen and self._body

    def capture(self, index: int, own_floor: bool = False) -> Capture:
        """Stimuli stand on their `own_floor`."""
        with errors_in(self.file.path):
            body = self._body
            raw = self._read.pop(index, None) or self._whole(index)
            return interpret(raw, self.file, body, self.settings, own_floor, index)

    def single(self, own_floor: bool = False, clip: str = "") -> Capture:
        """The only one that `clip` names, or else that the settings do."""
        if len(chosen := self._named(clip) if clip else self.chosen) != 1:
            names = short_list([self.names[k] for k in chosen], 8)
            cause = f"one clip is needed, and there are {len(chosen)}: {names}; choose with clip"
            raise FootslipError(cause, file=str(self.file.path))
        return self.capture(chosen[0], own_floor)

    def _whole(self, index: int) -> RawMotion:
        return without_gaps(self.file.read(index), self.settings)

    @cached_property
    def _body(self) -> Body:
        count, errors = len(self.names), []
        for index in range(0, count, -(-count // SAMPLED_CLIPS)):
            try:
                self._read[index] = self._whole(index)
            except FootslipError as error:  # one bad clip does not spoil the others
                errors.append(error)
        if not self._read:
            raise errors[0]
        return find_body([raw.clip for raw in self._read.values()], self.file, self.settings)


def _matching(name: str, names: list[str]) -> list[int]:
    """By its exact name, by a pattern in any letter case, or by its number from 0."""
    if found := [k for k, each in enumerate(names) if each == name]:
        return found
    pattern = name.lower().replace("[", "[[]")
    # Blender and Mixamo put the armature's name and a bar before a take's.
    forms = [(each.lower(), each.lower().rpartition("|")[2]) for each in names]
    if found := [k for k, own in enumerate(forms) if any(fnmatchcase(f, pattern) for f in own)]:
        return found
    if name.isdecimal() and len(name) < 10 and int(name) < len(names):
        return [int(name)]
    hint = f"the nearest is {nearest(name, names)}" if any(names) else "they are numbered from 0"
    raise FootslipError(f"none of its {counted(len(names), 'clip')} is named {name}; {hint}")


def open_captures(path: Path, settings: ImportSettings) -> Captures:
    with errors_in(path):
        return Captures(format_of(path).module.open_file(path, settings), settings)


def load_capture(path: Path, settings: ImportSettings, own_floor: bool = False) -> Capture:
    """The file's only clip, or the one that the settings name."""
    return open_captures(path, settings).single(own_floor)


def generated_capture(clip: Clip, name: str) -> Capture:
    """Of a clip in metres with Z up. Its name is its digest, and it is saved as a new BVH file."""
    file, settings = BvhMotion(empty_bvh(clip)), ImportSettings(units="m", up="Z", first_frame=0)
    body = find_body([clip], file, settings)
    capture = interpret(RawMotion(clip, name), file, body, settings, own_floor=True)
    return replace(capture, space=replace(NEW_SPACE, floor=capture.space.floor))
