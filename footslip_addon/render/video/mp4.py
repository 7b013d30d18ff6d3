"""Check Blender's MP4, and put its frames in a new one. Loads without Blender.

The new index comes first, has exact times and true colour tags, and holds no date or name. In the
sequence parameter set (SPS), fields are named as in ITU-T H.264, 7.3.2.1 and E.1.1, and colours
are code points of H.273.
"""

import math
import re
import struct
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...errors import FootslipError, errors_in
from ...files import atomic
from . import boxes
from .boxes import box, children, contents, table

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
SOUND_RATE = 48_000  # samples a second
_PACKET = 1024  # samples in a packet of AAC. FFmpeg's encoder begins with one that is not heard

BT709, BT601, SRGB, _UNSPECIFIED = 1, 6, 13, 2
_HIGH_PROFILE, _YUV420, _EXTENDED_SAR = 100, 1, 255


@dataclass(frozen=True)
class _Track:
    picture: bytes  # size and depth
    decoder: bytes  # the avcC box's contents
    sizes: tuple[int, ...]
    key_frames: bytes  # the stss box, which is left out if every frame is one
    start: int  # where the frames lie in the file, end to end


@dataclass(frozen=True)
class Sound:
    """AAC, as FFmpeg encoded it."""

    description: bytes  # the stsd box's contents
    sizes: tuple[int, ...]  # of the packets
    data: bytes  # the packets, end to end

    def cut(self, seconds: Fraction) -> "Sound":
        sizes = self.sizes[: 1 + math.ceil(seconds * SOUND_RATE / _PACKET)]
        return Sound(self.description, sizes, self.data[: sum(sizes)])


def finish(source: Path, out: Path, frames: int, fps: float, sound: Sound | None = None) -> None:
    """Write `out` if `source` is whole and has that many frames, and else leave it alone."""
    rate = Fraction(fps).limit_denominator(1001)
    sound = sound and sound.cut(frames / rate)
    with errors_in(out), source.open("rb") as file:
        try:
            track = _read(file)
            head = _head(track, sound, rate, len(_head(track, sound, rate, 0)))
        except boxes.DAMAGED as error:
            raise FootslipError(
                f"Blender's video was cut short; is the disk that holds {source.parent} full?"
            ) from error
        if len(track.sizes) != frames:
            raise FootslipError(f"Blender wrote {len(track.sizes)} of {frames} frames")
        length = sum(track.sizes)
        with atomic(out) as scratch, scratch.open("wb") as copy:
            copy.write(head)
            file.seek(track.start)
            for done in range(0, length, _BLOCK):
                copy.write(file.read(min(_BLOCK, length - done)))
            copy.write(sound.data if sound else b"")


def _read(file: BinaryIO) -> _Track:
    start, end = children(file, boxes.whole(file))[b"mdat"]
    samples = children(file, boxes.track_of(file, b"vide"), b"mdia", b"minf", b"stbl")
    sizes = boxes.sample_sizes(file, samples)
    if sum(sizes) != end - start:
        raise ValueError("frames are missing")

    first, last = samples[b"stsd"]
    first, last = children(file, (first + 8, last))[b"avc1"]
    picture = contents(file, (first, first + _PICTURE_FIELDS))
    decoder = contents(file, children(file, (first + _PICTURE_FIELDS, last))[b"avcC"])
    key_frames = box(b"stss", contents(file, samples[b"stss"])) if b"stss" in samples else b""
    return _Track(picture, decoder, sizes, key_frames, start)


def _description(track: _Track, rate: Fraction) -> bytes:
    end = 8 + int.from_bytes(track.decoder[6:8])
    sps, colour = _retag(track.decoder[8:end], rate)
    return box(
        b"avc1",
        track.picture,
        box(b"avcC", track.decoder[:6], len(sps).to_bytes(2), sps, track.decoder[end:]),
        box(b"colr", struct.pack(">4s3HB", b"nclx", *colour[:3], colour.full_range << 7)),
        box(b"pasp", struct.pack(">II", 1, 1)),
    )


def _head(track: _Track, sound: Sound | None, rate: Fraction, frames_at: int) -> bytes:
    """All that comes before the frames, as ISO/IEC 14496-12 lays it out. Dates are zero."""
    (width, height), length = struct.unpack_from(">HH", track.picture, 24), sum(track.sizes)
    fine = -(-10_000 // rate.numerator)  # players round a seek to the clock's tick
    clock, step = rate.numerator * fine, rate.denominator * fine
    ticks = len(track.sizes) * step
    description = struct.pack(">4xI", 1) + _description(track, rate)
    samples = _samples(description, track.sizes, step, frames_at, track.key_frames)
    media = _media(b"vide", _times(clock, ticks), box(b"vmhd", struct.pack(">I8x", 1)), samples)
    tracks = [box(b"trak", _track_header(1, ticks, 0, width, height), media)]
    if sound:
        tracks.append(_sound_track(sound, ticks, frames_at + length))
        length += len(sound.data)
    playback = struct.pack(">IH10x36s24xI", 1 << 16, 1 << 8, _IDENTITY, len(tracks) + 1)
    return (
        box(b"ftyp", b"isom\0\0\2\0isomiso2avc1mp41")
        + box(b"moov", box(b"mvhd", _times(clock, ticks), playback), *tracks)
        + struct.pack(">I4sQ", 1, b"mdat", 16 + length)
    )


def _sound_track(sound: Sound, ticks: int, at: int) -> bytes:
    """Its edit list skips the first packet, and ends it with the pictures."""
    samples = _samples(sound.description, sound.sizes, _PACKET, at)
    times = _times(SOUND_RATE, len(sound.sizes) * _PACKET)
    heard = box(b"elst", struct.pack(">B3xIQqI", 1, 1, ticks, _PACKET, 1 << 16))
    media = _media(b"soun", times, box(b"smhd", bytes(8)), samples)
    return box(b"trak", _track_header(2, ticks, 1, 0, 0), box(b"edts", heard), media)


def _times(clock: int, ticks: int) -> bytes:
    return struct.pack(">B19xIQ", 1, clock, ticks)


def _track_header(number: int, ticks: int, volume: int, width: int, height: int) -> bytes:
    enabled = struct.pack(">B2xB16xI4xQ12xB3x", 1, 3, number, ticks, volume)
    return box(b"tkhd", enabled, _IDENTITY, struct.pack(">H2xH2x", width, height))


def _samples(
    description: bytes, sizes: tuple[int, ...], step: int, at: int, key_frames: bytes = b""
) -> bytes:
    """They lie end to end from `at`, and each lasts `step` ticks."""
    return box(
        b"stbl",
        box(b"stsd", description),
        table(b"stts", 1, len(sizes), step),
        key_frames,
        table(b"stsc", 1, 1, len(sizes), 1),
        table(b"stsz", 0, len(sizes), *sizes),
        table(b"stco", 1, at),
    )


def _media(handler: bytes, times: bytes, header: bytes, samples: bytes) -> bytes:
    in_this_file = box(b"dref", struct.pack(">4xI", 1), box(b"url ", b"\0\0\0\1"))
    return box(
        b"mdia",
        box(b"mdhd", times, b"\x55\xc4\0\0"),  # no language
        box(b"hdlr", struct.pack(">8x4s13x", handler)),
        box(b"minf", header, box(b"dinf", in_this_file), samples),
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
