"""The boxes that MP4 and QuickTime files are made of (ISO/IEC 14496-12). Loads without Blender.

Reading a damaged file raises one of `DAMAGED`.
"""

import math
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

DAMAGED = (KeyError, ValueError, struct.error)
Span = tuple[int, int]  # where a box's contents start and end


def box(kind: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def table(kind: bytes, *numbers: int) -> bytes:
    return box(kind, struct.pack(f">4x{len(numbers)}I", *numbers))


def contents(file: BinaryIO, span: Span) -> bytes:
    file.seek(span[0])
    return file.read(span[1] - span[0])


def whole(file: BinaryIO) -> Span:
    return 0, file.seek(0, os.SEEK_END)


def each_child(file: BinaryIO, span: Span) -> Iterator[tuple[bytes, Span]]:
    """The boxes must fill the span exactly."""
    start, end = span
    while start < end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if not file.tell() <= start + size <= end:
            raise ValueError("a box is unfinished")
        start += size
        yield kind, (file.tell(), start)


def children(file: BinaryIO, span: Span, *path: bytes) -> dict[bytes, Span]:
    """Those of the span, or of the box that `path` leads to from there."""
    found = dict(each_child(file, span))
    return children(file, found[path[0]], *path[1:]) if path else found


def track_of(file: BinaryIO, handler: bytes) -> Span:
    """The first track of pictures (vide) or of sound (soun). Whatever follows it is not read."""
    for movie in (span for kind, span in each_child(file, whole(file)) if kind == b"moov"):
        for track in (span for kind, span in each_child(file, movie) if kind == b"trak"):
            if contents(file, children(file, track, b"mdia")[b"hdlr"])[8:12] == handler:
                return track
    raise KeyError(handler)


def sample_sizes(file: BinaryIO, samples: dict[bytes, Span]) -> tuple[int, ...]:
    """`samples` are the children of a track's stbl box."""
    sizes = contents(file, samples[b"stsz"])
    same, count = struct.unpack_from(">4xII", sizes)
    if same * count > whole(file)[1]:
        raise ValueError("the samples are larger than the file")
    return (same,) * count if same else struct.unpack_from(f">{count}I", sizes, 12)


def sample_data(file: BinaryIO, samples: dict[bytes, Span]) -> bytes:
    """A track's samples end to end, gathered from the chunks that lie among other tracks'."""
    starts = [at for (at,) in struct.iter_unpack(">I", contents(file, samples[b"stco"])[8:])]
    runs = dict(struct.iter_unpack(">II4x", contents(file, samples[b"stsc"])[8:]))
    sizes, chunks, done, count = sample_sizes(file, samples), [], 0, 0
    for number, start in enumerate(starts, 1):
        count = runs.get(number, count)
        chunks.append(contents(file, (start, start + sum(sizes[done : done + count]))))
        done += count
    return b"".join(chunks)


def display_of(path: Path) -> tuple[int, float]:
    """How a file asks for its pictures to be shown. Zeros if it does not say.

    That is the quarter turns clockwise, from 0 to 3, and their width over their height before that.
    """
    with path.open("rb") as file:
        try:
            header = contents(file, children(file, track_of(file, b"vide"))[b"tkhd"])
            cosine, sine, width, height = struct.unpack(">ii28xII", header[-44:])  # with the matrix
        except DAMAGED:  # or of another format
            return 0, 0.0
    return round(math.atan2(sine, cosine) / (math.pi / 2)) % 4, height and width / height
