"""BVH text to a `BvhFile`, or to one message that names the line and the cause."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import FootslipError, errors_in
from ...motion.clip import FPS_LIMITS
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...words import readable
from ..motion_file import MAX_BYTES, MAX_DEPTH, MAX_JOINT_FRAMES, MAX_JOINTS, MAX_VALUE
from .file import POSITIONS, ROTATIONS, SCALES, BvhFile, BvhJoint, Vector

_CHANNELS = {name.lower(): name for name in POSITIONS + ROTATIONS + SCALES}
_OPENING = re.compile(
    r"^[^\S\n]*+(HIERARCHY[^\S\n]*+$|(HIERARCHY\s++)?ROOT\s[^{\n]*+\s*+\{)", re.I | re.M
)
_COMMENTS = ("#", "//", "\x1a")
_WORD = re.compile(r"\s*+([{}]|[^\s{}]*)")
# In Shift-JIS, Big5 and GBK, the second byte of a letter can be that of a brace.
_OPENS = r"\{\s*+(?:OFFSET|CHANNELS|JOINT|END|#|//)"
_NAME = re.compile(rf"[^{{}}\n]*(?:(?<=[^\0-\x7f])(?!{_OPENS})[{{}}][^{{}}\n]*){{,99}}", re.I)
_FILLED_LINE = re.compile(rf"^[^\S\n]*+(?!{'|'.join(_COMMENTS)})\S.*", re.M)
# As C libraries and scripts print a value that is not a number: -nan(ind), 1.#QNAN0, 1.#J, None.
_MISSING = re.compile(
    r"(?<![^\s,;])[-+]?"
    r"(1[.,]#\w*([-+]\d+)?|[qs]?nan[qs]?(\(\w*\))?|inf(inity)?|none|null|n/?a)"
    r"(?![^\s,;])",
    re.I,
)
_MOTION_HEADER = re.compile(r"(frames|frame\s*time)\s*:?\s*(\S*)", re.I)
LONGEST_HEADER = 1_000  # characters of a line
CHUNK = 1 << 20  # characters of rows that are split into lines at a time

define_notes(
    {
        "rate_inferred": "Its frame time, {frame_time:g} s, is taken for {fps:g} fps rounded off. "
        "Give source-fps if it is not."
    }
)


def read_bvh(path: Path, fps: float = 0.0) -> BvhFile:
    """Read a file. `fps`, if given, replaces its frame time."""
    with errors_in(path):
        if path.stat().st_size > MAX_BYTES:
            raise FootslipError(f"larger than the limit of {MAX_BYTES // 10**6} MB")
        return parse_bvh(path.read_text(encoding="utf-8-sig", errors="surrogateescape"), fps)


def parse_bvh(text: str, fps: float = 0.0) -> BvhFile:
    opening = _OPENING.search(text)
    if not opening:
        empty = not text or text.isspace()
        raise FootslipError(
            "the file is empty" if empty else "not a BVH file: no HIERARCHY line in UTF-8 text"
        )
    words = _Words(text, opening.start())
    joints = _hierarchy(words)
    declared, written, start = _motion_header(text, _end_of_line(text, words.end), fps)
    values = _rows(text, start, joints, declared)
    frame_time = 1 / fps if fps else _number(written)
    # Zeros after its last digit show that nothing was rounded off.
    rounded = not fps and not written.lower().partition("e")[0].endswith("0")
    file, notes = BvhFile(joints, frame_time, values, rounded=rounded), []
    if declared not in (None, len(values)):
        notes.append(Note("frame_count", declared=declared, found=len(values)))
    if file.rate_is_inferred:
        notes.append(Note("rate_inferred", frame_time=frame_time, fps=file.fps))
    return replace(file, notes=tuple(notes))


def parse_hierarchy(text: str) -> list[BvhJoint]:
    return _hierarchy(_Words(f"{text}\nMOTION", 0))


def _is_blank(line: str) -> bool:
    start = line.lstrip()
    return not start or start.startswith(_COMMENTS)


def _line_at(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


def _end_of_line(text: str, place: int) -> int:
    return end if (end := text.find("\n", place)) >= 0 else len(text)


class _Words:
    """The words and braces of the hierarchy, in order. `end` is that of the last one taken."""

    def __init__(self, text: str, start: int) -> None:
        self._text, self.end = text, start

    def take(self) -> str:
        while (match := _WORD.match(self._text, self.end)) and match[1]:
            if not (match[1].startswith(_COMMENTS) and "\n" in match[0]):
                self.end = match.end()
                return match[1]
            self.end = _end_of_line(self._text, match.end())
        raise self.error("the file ends before its MOTION section")

    def name(self) -> str:
        """The rest of the line, up to any brace."""
        match = _NAME.match(self._text, self.end)
        assert match
        self.end, name = match.end(), re.sub(r"\s+", " ", match[0], flags=re.ASCII).strip(" ")
        # Bytes of another encoding can happen to be one of Unicode's spaces.
        return name.strip() if readable(name) == name else name

    def open_brace(self, owner: str) -> None:
        if self.take() != "{":
            raise self.error(f"unbalanced braces: '{{' is missing after {readable(owner)}")

    def number(self) -> float:
        word = self.take()
        try:
            return _number(word)
        except FootslipError as error:
            raise self.error(error.cause) from None

    def vector(self) -> Vector:
        return tuple(self.number() for _ in range(3))

    def error(self, cause: str) -> FootslipError:
        return FootslipError(cause, _line_at(self._text, self.end))


def _number(word: str, line: int | None = None) -> float:
    try:
        value = float(word.replace(",", ".").replace("_", "?"))  # Python takes 1_0 for ten
    except ValueError:
        raise FootslipError(f"expected a number, found {word[:30]!r}", line) from None
    if not math.isfinite(value):
        raise FootslipError(f"{word[:30]} is not a finite number", line)
    if abs(value) > MAX_VALUE:
        raise FootslipError(f"{word[:30]} is beyond the limit of ±{MAX_VALUE:g}", line)
    return value


def _hierarchy(words: _Words) -> list[BvhJoint]:
    joints: list[BvhJoint] = []
    nest: list[int] = []
    given: set[tuple[int, str]] = set()
    while (key := (word := words.take()).upper()) not in ("MOTION", "MOTION:"):
        if key == "HIERARCHY" and not nest:
            continue
        if key == "ROOT" or (key == "JOINT" and nest):
            if len(joints) == MAX_JOINTS:
                raise words.error(f"more than the limit of {MAX_JOINTS} joints")
            if len(nest) == MAX_DEPTH:
                raise words.error(f"joints nest deeper than the limit of {MAX_DEPTH}")
            name = words.name() or "Joint"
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
        elif key in ("OFFSET", "CHANNELS") and (nest[-1], key) in given:
            name = readable(joints[nest[-1]].name)
            raise words.error(f"{name} has {key} twice; a JOINT line may be missing")
        elif key == "OFFSET":
            given.add((nest[-1], key))
            joints[nest[-1]].offset = words.vector()
        elif key == "CHANNELS":
            if any(joint.channels for joint in joints[nest[-1] :]):
                raise words.error("a joint's CHANNELS must come before the joints below it")
            given.add((nest[-1], key))
            joints[nest[-1]].channels = _channels(words)
        elif key in ("END", "ENDSITE"):
            joints[nest[-1]].end_sites.append(_end_site(words))
        else:
            name = readable(joints[nest[-1]].name)
            raise words.error(f"unexpected {word[:30]!r} in joint {name}")
    if nest:
        name = readable(joints[nest[-1]].name)
        raise words.error(f"unbalanced braces: {name} is still open at MOTION; a '}}' is missing")
    if not any(joint.channels for joint in joints):
        raise words.error("the hierarchy has no joint with CHANNELS")
    return joints


def _channels(words: _Words) -> tuple[str, ...]:
    channels: list[str] = []
    count = words.number()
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
    words.name()
    words.open_brace("End Site")
    if words.take().upper() != "OFFSET":
        raise words.error("End Site has no OFFSET")
    offset = words.vector()
    if words.take() != "}":
        raise words.error("unbalanced braces: '}' is missing after End Site")
    return offset


def _motion_header(text: str, end: int, fps: float) -> tuple[int | None, str, int]:
    """The declared frame count, the frame time as it is written, and the end of their lines."""
    declared, frame_time = None, None
    for line in _FILLED_LINE.finditer(text, end):
        if not (found := _MOTION_HEADER.findall(line[0][:LONGEST_HEADER])):
            break
        end = line.end()
        for key, word in found:
            if key.lower() == "frames":
                declared = int(word) if word.isdecimal() and len(word) < 20 else None
            else:
                frame_time = word, end
    if fps:
        return declared, "", end
    if frame_time is None:
        raise FootslipError("'Frame Time:' is missing after MOTION", _line_at(text, end + 1))
    word, number = frame_time[0], _line_at(text, frame_time[1])
    if not 1 / FPS_LIMITS[1] <= _number(word, number) <= 1 / FPS_LIMITS[0]:
        raise FootslipError(
            f"the frame time is {word} s, and must be from {1 / FPS_LIMITS[1]:g} to "
            f"{1 / FPS_LIMITS[0]:g} s; correct it, or give the rate as source-fps",
            number,
        )
    return declared, word, end


def _rows(text: str, start: int, joints: list[BvhJoint], declared: int | None) -> Array:
    """(frames, channels), with NaN for each value that is missing."""
    channels = [channel for joint in joints for channel in joint.channels]
    if not (first := _FILLED_LINE.search(text, start)):
        raise FootslipError("the MOTION section has no frames", _line_at(text, start))
    short = len(_plain(first[0]).split(maxsplit=len(channels))) < len(channels)
    most, size = MAX_JOINT_FRAMES // len(joints), 1  # frames, and the lines that each takes
    if short or (len(text) - start > most and text.count("\n", start) > most):
        lines = sum(len(rows) for rows, _ in _chunks(text, start, 1))
        if short and declared and lines % declared == 0:
            size = lines // declared
        if lines // size > most:
            raise FootslipError(
                f"{lines // size} frames of {len(joints)} joints is past the limit of "
                f"{MAX_JOINT_FRAMES:,} for frames × joints"
            )
    return np.concatenate([_values(*chunk, channels) for chunk in _chunks(text, start, size)])


def _chunks(text: str, start: int, size: int) -> Iterator[tuple[list[str], list[int]]]:
    """Some rows of `size` lines each, and the numbers of their first lines."""
    number, lines, numbers = _line_at(text, start), list[str](), list[int]()
    while start < len(text):
        end = _end_of_line(text, start + CHUNK)
        chunk = text[start:end]
        own = list(enumerate(chunk.split("\n"), number))
        number += len(own)
        if any(sign in chunk for sign in "nN,;#/\x1a"):  # most files have only plain numbers
            own = [(at, _plain(line)) for at, line in own if not _is_blank(line)]
        else:
            own = [(at, line) for at, line in own if line and not line.isspace()]
        numbers += [at for at, _ in own]
        lines += [line for _, line in own]
        if whole := len(lines) // size * size:
            rows = [" ".join(lines[first : first + size]) for first in range(0, whole, size)]
            yield rows, numbers[:whole:size]
            del lines[:whole], numbers[:whole]
        start = end + 1


def _values(rows: list[str], numbers: list[int], channels: list[str]) -> Array:
    values = np.empty((0, 0))
    # numpy warns if it finds nothing, and takes much memory for a very long row.
    if rows[0].strip() and max(map(len, rows)) < CHUNK:
        with suppress(ValueError):
            values = np.loadtxt(rows, comments=None, ndmin=2)
    if values.shape != (len(rows), len(channels)) or (np.abs(values) > MAX_VALUE).any():
        values = np.array([_row(*row, len(channels)) for row in zip(rows, numbers, strict=True)])
    scales = values[:, [channel in SCALES for channel in channels]]
    if (scaled := (np.abs(scales - 1) > 1e-3).any(axis=1)).any():
        raise FootslipError("scale channels must stay at 1", numbers[int(scaled.argmax())])
    return values


def _plain(row: str) -> str:
    return _spaced(_with_plain_nan(row))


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
    words = row.split(maxsplit=CHUNK)
    if len(words) != width:
        fault = "is cut off" if len(words) < width else "is too long"
        count = f"over {CHUNK:,}" if len(words) > CHUNK else len(words)
        raise FootslipError(
            f"the row {fault}: it has {count} values, and the hierarchy has {width} channels",
            line,
        )
    return np.array([np.nan if word == "nan" else _number(word, line) for word in words])
