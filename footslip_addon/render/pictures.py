"""Frames as arrays of (rows from the top, columns, RGB) bytes.

Blender reports no error when a disk fills under it, so it writes only the plainest format,
whose length is checked, and Python writes the rest.
"""

import struct
import zlib
from pathlib import Path

import numpy as np

from ..errors import FootslipError
from ..motion.rotations import Array

_TARGA_HEADER = 18
_SRGB_PERCEPTUAL = b"\0"


def read_targa(file: Path, width: int, height: int, channels: int = 3) -> Array:
    """(height, width, channels) bytes, in RGB or RGBA, with rows from the bottom."""
    data, count = file.read_bytes(), channels * width * height
    values = np.frombuffer(data, np.uint8)[_TARGA_HEADER:]
    if len(values) < count or struct.unpack_from("<2H", data, 12) != (width, height):
        raise FootslipError("a frame was only partly written")
    return values[:count].reshape(height, width, channels)[..., [2, 1, 0, 3][:channels]]


def write_png(picture: Array, file: Path) -> None:
    file.write_bytes(png_of(picture))


def png_of(picture: Array, srgb: bool = True) -> bytes:
    """A PNG file of (height, width, 3 or 4) bytes. A fourth channel is alpha."""
    height, width, channels = picture.shape
    # Each row begins with its filter, 2, which stores it less the row above.
    rows = np.full((height, 1 + channels * width), 2, np.uint8)
    rows[:, 1:] = np.diff(picture.reshape(height, -1), axis=0, prepend=np.uint8(0))
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 2 if channels == 3 else 6, 0, 0, 0),
        *([b"sRGB" + _SRGB_PERCEPTUAL] if srgb else []),
        b"IDAT" + zlib.compress(rows.tobytes(), 1),
        b"IEND",
    )
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
