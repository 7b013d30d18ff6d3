"""Rewrite the colour tags and frame rate in an H.264 sequence parameter set (SPS).

Field names are those of ITU-T H.264, 7.3.2.1 and E.1.1. Colours are code points of H.273.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from ...errors import FootslipError

BT709, BT601, SRGB, _UNSPECIFIED = 1, 6, 13, 2
_HIGH_PROFILE, _YUV420, _EXTENDED_SAR = 100, 1, 255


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


def retag(sps: bytes, rate: Fraction) -> tuple[bytes, Colour]:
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
