"""Check Blender's MP4, and put its frames in a new one. Loads without Blender.

The new index comes first, has exact times and true colour tags, and holds no date or name.
"""

import os
import struct
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import FootslipError, errors_in
from ...files import atomic
from . import h264

ENCODER: dict[str, Any] = {
    "container": "mp4",
    "codec": "h264",
    "profile": "high",
    "pixel_format": "yuv420p",
    "crf": 17,
    "preset": "medium",
    "gop": 250,  # longer than a trial, since a key frame changes the grain of the whole picture
    "b_frames": 0,
    "color_primaries": "bt709",
    "color_transfer": "iec61966-2-1",
    "color_range": "tv",
    "color_space": "bt709, or smpte170m before Blender 4.4",  # Blender offers no choice
}

_IDENTITY = struct.pack(">9I", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)
_PICTURE_FIELDS = 78  # bytes of an avc1 box before its children
_BLOCK = 1 << 20


@dataclass(frozen=True)
class _Track:
    picture: bytes  # size and depth
    decoder: bytes  # the avcC box's contents
    sizes: tuple[int, ...]
    key_frames: bytes  # the stss box, which is left out if every frame is one
    start: int  # where the frames lie in the file, end to end


def finish(source: Path, out: Path, frames: int, fps: float) -> None:
    """Write `out` if `source` is whole and has that many frames, and else leave it alone."""
    with errors_in(out), source.open("rb") as file:
        try:
            track = _read(file)
        except (KeyError, ValueError, struct.error) as error:
            raise FootslipError(
                f"Blender's video was cut short; is the disk that holds {source.parent} full?"
            ) from error
        if len(track.sizes) != frames:
            raise FootslipError(f"Blender wrote {len(track.sizes)} of {frames} frames")
        rate, length = Fraction(fps).limit_denominator(1001), sum(track.sizes)
        head = _head(track, rate, len(_head(track, rate, 0)))
        with atomic(out) as scratch, scratch.open("wb") as copy:
            copy.write(head)
            file.seek(track.start)
            for done in range(0, length, _BLOCK):
                copy.write(file.read(min(_BLOCK, length - done)))


def _children(file: BinaryIO, start: int, end: int) -> dict[bytes, tuple[int, int]]:
    """Where each box's contents start and end. The boxes must fill the span exactly."""
    found = {}
    while start < end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if not file.tell() <= start + size <= end:
            raise ValueError("a box is unfinished")
        start += size
        found[kind] = file.tell(), start
    return found


def _read(file: BinaryIO) -> _Track:
    def contents(start: int, end: int) -> bytes:
        file.seek(start)
        return file.read(end - start)

    boxes = _children(file, 0, file.seek(0, os.SEEK_END))
    start, end = boxes[b"mdat"]
    for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl"):
        boxes = _children(file, *boxes[kind])
    table = contents(*boxes[b"stsz"])
    same, count = struct.unpack_from(">4xII", table)
    sizes = (same,) * count if same else struct.unpack_from(f">{count}I", table, 12)
    if sum(sizes) != end - start:
        raise ValueError("frames are missing")

    first, last = boxes[b"stsd"]
    first, last = _children(file, first + 8, last)[b"avc1"]
    decoder = contents(*_children(file, first + _PICTURE_FIELDS, last)[b"avcC"])
    key_frames = _box(b"stss", contents(*boxes[b"stss"])) if b"stss" in boxes else b""
    return _Track(contents(first, first + _PICTURE_FIELDS), decoder, sizes, key_frames, start)


def _box(kind: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def _table(kind: bytes, *numbers: int) -> bytes:
    return _box(kind, struct.pack(f">4x{len(numbers)}I", *numbers))


def _description(track: _Track, rate: Fraction) -> bytes:
    end = 8 + int.from_bytes(track.decoder[6:8])
    sps, colour = h264.retag(track.decoder[8:end], rate)
    return _box(
        b"avc1",
        track.picture,
        _box(b"avcC", track.decoder[:6], len(sps).to_bytes(2), sps, track.decoder[end:]),
        _box(b"colr", struct.pack(">4s3HB", b"nclx", *colour[:3], colour.full_range << 7)),
        _box(b"pasp", struct.pack(">II", 1, 1)),
    )


def _head(track: _Track, rate: Fraction, frames_at: int) -> bytes:
    """All that comes before the frames, as ISO/IEC 14496-12 lays it out. Dates are zero."""
    count, (width, height) = len(track.sizes), struct.unpack_from(">HH", track.picture, 24)
    fine = -(-10_000 // rate.numerator)  # players round a seek to the clock's tick
    clock, step = rate.numerator * fine, rate.denominator * fine
    times = struct.pack(">B19xIQ", 1, clock, count * step)
    samples = _box(
        b"stbl",
        _box(b"stsd", struct.pack(">4xI", 1), _description(track, rate)),
        _table(b"stts", 1, count, step),
        track.key_frames,
        _table(b"stsc", 1, 1, count, 1),
        _table(b"stsz", 0, count, *track.sizes),
        _table(b"stco", 1, frames_at),
    )
    in_this_file = _box(b"dref", struct.pack(">4xI", 1), _box(b"url ", b"\0\0\0\1"))
    media = _box(
        b"mdia",
        _box(b"mdhd", times, b"\x55\xc4\0\0"),  # no language
        _box(b"hdlr", struct.pack(">8x4s13x", b"vide")),
        _box(b"minf", _box(b"vmhd", struct.pack(">I8x", 1)), _box(b"dinf", in_this_file), samples),
    )
    enabled = struct.pack(">B2xB16xI4xQ16x", 1, 3, 1, count * step)
    header = _box(b"tkhd", enabled, _IDENTITY, struct.pack(">H2xH2x", width, height))
    playback = struct.pack(">IH10x36s24xI", 1 << 16, 1 << 8, _IDENTITY, 2)
    return (
        _box(b"ftyp", b"isom\0\0\2\0isomiso2avc1mp41")
        + _box(b"moov", _box(b"mvhd", times, playback), _box(b"trak", header, media))
        + struct.pack(">I4sQ", 1, b"mdat", 16 + sum(track.sizes))
    )
