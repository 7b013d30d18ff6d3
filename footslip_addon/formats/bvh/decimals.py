"""Rows of numbers as `np.savetxt` writes them with six decimals, but many times faster.

Each group of three digits is looked up as four bytes, padded with zeros that are then taken out.
"""

from functools import cache
from typing import BinaryIO

import numpy as np

from ...motion.clip import BATCH
from ...motion.rotations import Array

LARGEST = 1e9  # up to which a number's millionths are exact


def write_rows(values: Array, out: BinaryIO) -> None:
    for rows in np.array_split(values, 1 + values.size // BATCH):
        if not rows.size:
            continue
        if np.abs(rows).max() < LARGEST:
            out.write(_text(np.rint(rows * 1e6).astype(np.int64)))
        else:
            np.savetxt(out, rows.round(6) + 0.0, fmt="%.6f")  # adding zero drops "-0"


def _text(millionths: Array) -> bytes:
    rest, last = _split(np.abs(millionths))
    rest, first = _split(rest)
    cells = [_groups(b".%03d").take(first), _groups(b"%03d ").take(last)]
    cells[1][:, -1] = _groups(b"%03d\n").take(last[:, -1])
    whole = np.concatenate([_groups(form) for form in (b"%03d", b"%d", b"-%d")])
    leading, shown = 1000 + 1000 * (millionths < 0), np.ones(rest.shape, bool)
    while shown.any():
        rest, group = _split(rest)
        cells.insert(0, whole.take(group + leading * (rest == 0)) * shown)
        shown = rest > 0
    return np.stack(cells, axis=-1).tobytes().translate(None, b"\0")


def _split(numbers: Array) -> tuple[Array, Array]:
    """As `np.divmod` by 1000, which is slower."""
    thousands = numbers // 1000
    return thousands, numbers - 1000 * thousands


@cache
def _groups(form: bytes) -> Array:
    return np.array([form % number for number in range(1000)], "S4").view(np.uint32)
