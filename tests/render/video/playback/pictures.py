"""Test frames, written without Blender."""

import struct
import zlib

import numpy as np

WIDTH, HEIGHT, SIZE = 128, 72, "128x72"  # not whole macroblocks, so the stream is cropped
# The wrong matrix moves the pure colours by 20 levels or more, and the wrong range the greys.
PATCHES = np.array(
    [
        *([0, 0, 0], [24, 24, 24], [128, 128, 128], [255, 255, 255]),
        *([255, 0, 0], [0, 255, 0], [0, 0, 255], [230, 120, 40]),
    ]
)
LEVELS = 4  # allowed for 8-bit YUV and compression
SHADES = {f"grey{index}": np.full((8, 3), 40 * index) for index in range(7)}
COLOURS = {"patches": PATCHES, "reversed": PATCHES[::-1], **SHADES}


def write_png(path, picture):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBB3x", picture.shape[1], picture.shape[0], 8, 2)
    rows = b"".join(b"\0" + row.tobytes() for row in picture.astype(np.uint8))
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    return path


def write_frames(folder, names):
    for name in set(names):
        row = np.repeat(COLOURS[name], WIDTH // 8, axis=0)
        write_png(folder / f"{name}.png", np.tile(row, (HEIGHT, 1, 1)))
    return [folder / f"{name}.png" for name in names]


def patches_of(pictures):
    return pictures[..., HEIGHT // 2, WIDTH // 16 :: WIDTH // 8, :3].astype(float)
