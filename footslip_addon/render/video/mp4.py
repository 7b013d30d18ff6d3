"""Check Blender's MP4, and put its frames in a new one. Loads without Blender.

The new index comes first, has exact times and true colour tags, and holds no date or name. In the
sequence parameter set (SPS), fields are named as in ITU-T H.264, 7.3.2.1 and E.1.1, and colours
are code points of H.273.
"""

import os
import re
import struct
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...errors import FootslipError, errors_in
from ...files import atomic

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

BT709, BT601, SRGB, _UNSPECIFIED = 1, 6, 13, 2
_HIGH_PROFILE, _YUV420, _EXTENDED_SAR = 100, 1, 255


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
    sps, colour = _retag(track.decoder[8:end], rate)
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


class Colour(NamedTuple):
    primaries: int
    transfer: int
    matrix: int
    full_range: bool


class _Bits:
    def __init__(self, unit: bytes) -> None:
        plain = unit.replace(b"\0\0\3", b"\0\0")
        self.text, self.at = "".join(f"{byte:08b}" for byte in plain), 0

    def fixed(self, count: int = 1) -> int:
        self.at += count
        return int(self.text[self.at - count : self.at], 2)

    def golomb(self) -> int:
        zeros = self.text.index("1", self.at) - self.at
        return self.fixed(2 * zeros + 1) - 1


def _retag(sps: bytes, rate: Fraction) -> tuple[bytes, Colour]:
    """The SPS of sRGB pictures that Blender encoded, made to say so, and to give a fixed rate."""
    bits = _Bits(sps)
    _skip_to_signal_type(bits)
    text = bits.text[: bits.at]

    # Blender tags the matrix whenever it chooses one. Otherwise FFmpeg's default was used.
    matrix, full_range = _UNSPECIFIED, False
    if bits.fixed():  # video_signal_type_present_flag
        bits.fixed(3)  # video_format
        full_range = bool(bits.fixed())
        if bits.fixed():  # colour_description_present_flag
            matrix = bits.fixed(24) & 0xFF
    colour = Colour(BT709, SRGB, BT601 if matrix == _UNSPECIFIED else matrix, full_range)
    text += f"1101{full_range:b}1" + "".join(f"{code:08b}" for code in colour[:3])

    start = bits.at
    if bits.fixed():  # chroma_loc_info_present_flag
        bits.golomb(), bits.golomb()
    text += bits.text[start : bits.at]

    if bits.fixed():  # timing_info_present_flag
        bits.fixed(65)
    text += f"1{rate.denominator:032b}{2 * rate.numerator:032b}1"  # a tick is half a frame

    text += bits.text[bits.at :].rstrip("0")
    text += "0" * (-len(text) % 8)
    plain = int(text, 2).to_bytes(len(text) // 8)
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", plain), colour


def _skip_to_signal_type(bits: _Bits) -> None:
    bits.fixed(8)  # the unit's header
    _require(bits.fixed(8) == _HIGH_PROFILE)
    bits.fixed(16), bits.golomb()  # constraints and level, seq_parameter_set_id
    _require([bits.golomb() for _ in range(3)] == [_YUV420, 0, 0])  # and 8 bits deep
    _require(not bits.fixed(2))  # neither lossless nor with scaling matrices
    bits.golomb()  # log2_max_frame_num_minus4
    _require(bits.golomb() == 2)  # pic_order_cnt_type: frames are stored in the order shown
    bits.golomb(), bits.fixed()  # max_num_ref_frames, gaps_in_frame_num_value_allowed_flag
    bits.golomb(), bits.golomb()  # width and height
    _require(bits.fixed() == 1)  # frame_mbs_only_flag
    bits.fixed()  # direct_8x8_inference_flag
    for _ in range(4 * bits.fixed()):  # frame_cropping_flag
        bits.golomb()
    _require(bits.fixed() == 1)  # vui_parameters_present_flag
    if bits.fixed() and bits.fixed(8) == _EXTENDED_SAR:  # aspect_ratio_info_present_flag
        bits.fixed(32)
    if bits.fixed():  # overscan_info_present_flag
        bits.fixed()


def _require(holds: bool) -> None:
    if not holds:
        raise FootslipError("this Blender's H.264 encoder did not follow Footslip's settings")
