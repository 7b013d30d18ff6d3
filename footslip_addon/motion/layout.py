"""Build and index (frames, ...) arrays so that their frames lie side by side in memory.

That is Fortran's order. In numpy's usual one, arithmetic on 3-vectors loops over three numbers at a
time, and takes 2 to 25 times as long. Arithmetic keeps the order of its operands, but stacking,
indexing by arrays and `copy` lose it. The order changes only the speed, and never a result.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]  # numpy.typing is slow to import


def packed(values: Array) -> Array:
    """A copy of, say, one joint of a clip. Gathering whole rows first visits each only once."""
    return np.asfortranarray(values.astype(float))


def stack(arrays: Iterable[Array]) -> Array:
    """As `np.stack` on the second axis."""
    parts = list(arrays)
    frames, *rest = parts[0].shape
    out = np.empty((frames, len(parts), *rest), parts[0].dtype, order="F")
    for index, part in enumerate(parts):
        out[:, index] = part
    return out


def side_by_side(*arrays: Array) -> Array:
    """As `np.column_stack`, of (frames,) and (frames, n) numbers."""
    rows = [each.T if each.ndim > 1 else each[None] for each in arrays]
    return np.concatenate(rows, out=np.empty((sum(map(len, rows)), len(arrays[0])))).T


def take(values: Array, rows: Array) -> Array:
    """As `values[rows]`, but a row beyond either end is that end."""
    if values.flags.c_contiguous and len(values) > rows.size:  # too few to reorder it all for
        return values.take(rows, axis=0, mode="clip")
    return values.T.take(rows.T, axis=-1, mode="clip").T


def take_each(values: Array, rows: Array, columns: Array) -> Array:
    """As `values[rows, columns]`, for rows that are all within the array."""
    frames, width, *rest = values.shape
    return take(values.reshape(frames * width, *rest, order="F"), rows + frames * columns)


def running_sum(steps: Array) -> Array:
    """(frames + 1, ...): zero, and then the sum up to each frame."""
    sums = np.zeros((len(steps) + 1, *steps.shape[1:]), order="F")
    steps.cumsum(axis=0, out=sums[1:])
    return sums
