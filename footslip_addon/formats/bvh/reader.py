"""BVH text to a `BvhFile`, or to one message that names the line and the cause."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import FootslipError, errors_in
from ...motion.clip import FPS_LIMITS
from ...motion.rotations import Array
from ...notes import Note
from ..motion_file import MAX_BYTES, MAX_DEPTH, MAX_JOINT_FRAMES, MAX_JOINTS, MAX_VALUE
from .file import POSITIONS, ROTATIONS, SCALES, BvhFile, BvhJoint, Vector

_CHANNELS = {name.lower(): name for name in POSITIONS + ROTATIONS + SCALES}
_OPENING = re.compile(r"^[^\S\n]*(HIERARCHY[^\S\n]*$|(HIERARCHY\s+)?ROOT\s.*\s*\{)", re.I | re.M)
_WORD = re.compile(r"[{}]|[^\s{}]+")
# As C libraries and scripts print a value that is not a number: -nan(ind), 1.#QNAN0, 1.#J, None.
_MISSING = re.compile(
    r"(?<![^\s,;])[-+]?"
    r"(1[.,]#\w*([-+]\d+)?|[qs]?nan[qs]?(\(\w*\))?|inf(inity)?|none|null|n/?a)"
    r"(?![^\s,;])",
    re.I,
)
_MOTION_HEADER = re.compile(r"(frames|frame\s*time)\s*:?\s*(\S*)", re.I)


def read_bvh(path: Path, fps: float = 0.0) -> BvhFile:
    """Read a file. `fps`, if given, replaces its frame time."""
    with errors_in(path):
        if path.stat().st_size > MAX_BYTES:
            raise FootslipError(f"larger than the limit of {MAX_BYTES // 10**6} MB")
        return parse_bvh(path.read_text(encoding="utf-8-sig", errors="replace"), fps)


def parse_bvh(text: str, fps: float = 0.0) -> BvhFile:
    opening = _OPENING.search(text)
    if not opening:
        empty = not text or text.isspace()
        raise FootslipError(
            "the file is empty" if empty else "not a BVH file: no HIERARCHY line in UTF-8 text"
        )
    lines = text.split("\n")
    words = _Words(lines, text.count("\n", 0, opening.start()))
    joints = _hierarchy(words)
    declared, frame_time, first_row = _motion_header(lines, words.line, fps)
    values = _rows(lines, first_row, joints, declared)
    notes: tuple[Note, ...] = ()
    if declared not in (None, len(values)):
        notes = (Note("frame_count", declared=declared, found=len(values)),)
    return BvhFile(joints, frame_time, values, notes)


def parse_hierarchy(text: str) -> list[BvhJoint]:
    return _hierarchy(_Words([*text.split("\n"), "MOTION"], 0))


def _is_blank(line: str) -> bool:
    start = line.lstrip()
    return not start or start.startswith(("#", "//", "\x1a"))


class _Words:
    """The words and braces of the hierarchy, in order. `line` is that of the last one taken."""

    def __init__(self, lines: list[str], start: int) -> None:
        self._words = self._scan(lines, start)
        self.line = start + 1
        self._next = next(self._words, ("", self.line))

    @staticmethod
    def _scan(lines: list[str], start: int) -> Iterator[tuple[str, int]]:
        for index in range(start, len(lines)):
            if not _is_blank(lines[index]):
                yield from ((match[0], index + 1) for match in _WORD.finditer(lines[index]))

    def take(self) -> str:
        word, self.line = self._next
        if not word:
            raise self.error("the file ends before its MOTION section")
        self._next = next(self._words, ("", self.line))
        return word

    def rest_of_line(self) -> str:
        words = []
        while self._next[1] == self.line and self._next[0] not in ("", "{", "}"):
            words.append(self.take())
        return " ".join(words)

    def open_brace(self, owner: str) -> None:
        if self.take() != "{":
            raise self.error(f"unbalanced braces: '{{' is missing after {owner}")

    def vector(self) -> Vector:
        return tuple(_number(self.take(), self.line) for _ in range(3))

    def error(self, cause: str) -> FootslipError:
        return FootslipError(cause, self.line)


def _number(word: str, line: int) -> float:
    try:
        value = float(word.replace(",", "."))
    except ValueError:
        raise FootslipError(f"expected a number, found {word[:30]!r}", line) from None
    if not np.isfinite(value):
        raise FootslipError(f"{word[:30]} is not a finite number", line)
    if abs(value) > MAX_VALUE:
        raise FootslipError(f"{word[:30]} is beyond the limit of ±{MAX_VALUE:g}", line)
    return value


def _hierarchy(words: _Words) -> list[BvhJoint]:
    joints: list[BvhJoint] = []
    nest: list[int] = []
    while (key := (word := words.take()).upper()) not in ("MOTION", "MOTION:"):
        if key == "HIERARCHY" and not nest:
            continue
        if key == "ROOT" or (key == "JOINT" and nest):
            if len(joints) == MAX_JOINTS:
                raise words.error(f"more than the limit of {MAX_JOINTS} joints")
            if len(nest) == MAX_DEPTH:
                raise words.error(f"joints nest deeper than the limit of {MAX_DEPTH}")
            name = words.rest_of_line() or "Joint"
            joints.append(BvhJoint(name, nest[-1] if nest else -1))
            nest.append(len(joints) - 1)
            words.open_brace(name)
        elif not nest and joints and key in ("}", "JOINT", "END"):
            raise words.error("unbalanced braces: a '}' too many, here or above")
        elif key == "{":
            raise words.error("unbalanced braces: this '{' follows no joint")
        elif not nest:
            raise words.error(f"expected {'MOTION' if joints else 'ROOT'}, found {word[:30]!r}")
        elif key == "}":
            nest.pop()
        elif key == "OFFSET":
            joints[nest[-1]].offset = words.vector()
        elif key == "CHANNELS":
            joints[nest[-1]].channels = _channels(words)
        elif key in ("END", "ENDSITE"):
            joints[nest[-1]].end_sites.append(_end_site(words))
        else:
            raise words.error(f"unexpected {word[:30]!r} in joint {joints[nest[-1]].name}")
    if nest:
        name = joints[nest[-1]].name
        raise words.error(f"unbalanced braces: {name} is still open at MOTION; a '}}' is missing")
    if not any(joint.channels for joint in joints):
        raise words.error("the hierarchy has no joint with CHANNELS")
    return joints


def _channels(words: _Words) -> tuple[str, ...]:
    channels: list[str] = []
    count = _number(words.take(), words.line)
    while len(channels) < count:
        word = words.take()
        channel = _CHANNELS.get(word.lower())
        if not channel:
            raise words.error(f"expected {count:g} channels such as Xrotation, found {word[:30]!r}")
        if channel in channels:
            raise words.error(f"the channel {channel} is listed twice")
        channels.append(channel)
    return tuple(channels)


def _end_site(words: _Words) -> Vector:
    words.rest_of_line()
    words.open_brace("End Site")
    if words.take().upper() != "OFFSET":
        raise words.error("End Site has no OFFSET")
    offset = words.vector()
    if words.take() != "}":
        raise words.error("unbalanced braces: '}' is missing after End Site")
    return offset


def _motion_header(lines: list[str], index: int, fps: float) -> tuple[int | None, float, int]:
    """The declared frame count, the frame time, and the index of the line after them."""
    declared, frame_time = None, None
    for number in range(index + 1, len(lines) + 1):
        if _is_blank(lines[number - 1]):
            continue
        if not (found := _MOTION_HEADER.findall(lines[number - 1])):
            break
        index = number
        for key, word in found:
            if key.lower() == "frames":
                declared = int(word) if word.isdecimal() and len(word) < 20 else None
            elif not fps:
                frame_time = _number(word, index)
                if not 1 / FPS_LIMITS[1] <= frame_time <= 1 / FPS_LIMITS[0]:
                    raise FootslipError(
                        f"the frame time is {word} s, and must be from {1 / FPS_LIMITS[1]:g} to "
                        f"{1 / FPS_LIMITS[0]:g} s; correct it, or give the rate as source-fps",
                        index,
                    )
    frame_time = 1 / fps if fps else frame_time
    if frame_time is None:
        raise FootslipError("'Frame Time:' is missing after MOTION", min(index + 1, len(lines)))
    return declared, frame_time, index


def _rows(lines: list[str], start: int, joints: list[BvhJoint], declared: int | None) -> Array:
    """(frames, channels), with NaN for each value that is missing."""
    channels = [channel for joint in joints for channel in joint.channels]
    numbers = [index + 1 for index in range(start, len(lines)) if not _is_blank(lines[index])]
    if not numbers:
        raise FootslipError("the MOTION section has no frames", start)
    rows = [_spaced(_with_plain_nan(lines[number - 1])) for number in numbers]
    wrapped = len(rows[0].split()) < len(channels) and 0 < (declared or 0) < len(rows)
    if declared and wrapped and len(rows) % declared == 0:
        size = len(rows) // declared
        rows = [" ".join(rows[first : first + size]) for first in range(0, len(rows), size)]
        numbers = numbers[::size]
    if len(rows) * len(joints) > MAX_JOINT_FRAMES:
        raise FootslipError(
            f"{len(rows)} frames of {len(joints)} joints is past the limit of "
            f"{MAX_JOINT_FRAMES:,} for frames × joints"
        )
    try:
        values = np.loadtxt(rows, comments=None, ndmin=2)
    except ValueError:
        values = np.empty((0, 0))
    if values.shape[1] != len(channels) or (np.abs(values) > MAX_VALUE).any():
        values = np.array([_row(*row, len(channels)) for row in zip(rows, numbers, strict=True)])
    scaled = (np.abs(values[:, np.isin(channels, SCALES)] - 1) > 1e-3).any(axis=1)
    if scaled.any():
        raise FootslipError("scale channels must stay at 1", numbers[int(scaled.argmax())])
    return values


def _with_plain_nan(row: str) -> str:
    if "n" in row or "N" in row or "#" in row:
        return _MISSING.sub("nan", row)
    return row


def _spaced(row: str) -> str:
    """Commas are separators beside decimal points or NaN, or before spaces. Else decimal marks."""
    if "," not in row and ";" not in row:
        return row
    row = row.replace(";", " ").replace(", ", " ")
    separators = "." in row or "nan," in row or ",nan" in row
    return row.replace(",", " " if separators else ".")


def _row(row: str, line: int, width: int) -> Array:
    """One row, read slowly so that its fault can be named."""
    words = row.split()
    if len(words) != width:
        fault = "is cut off" if len(words) < width else "is too long"
        raise FootslipError(
            f"the row {fault}: it has {len(words)} values, and the hierarchy has {width} channels",
            line,
        )
    try:
        values = np.array(words, dtype=float)
        if not (np.abs(values) > MAX_VALUE).any():
            return values
    except ValueError:
        pass
    return np.array([np.nan if word == "nan" else _number(word, line) for word in words])
