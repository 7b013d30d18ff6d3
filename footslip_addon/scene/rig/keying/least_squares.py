"""Least squares on a chain of keys, in time that grows only with its length."""

import numpy as np

from ....motion.rotations import Array


def solve_chain(left: Array, effects: Array, errors: Array, free: Array, damping: float) -> Array:
    """(keys, 2): the changes to two numbers of each `free` key that best remove the errors.

    Each row depends on its key in `left`, which ascends, and on the next. `effects`, (rows, 4),
    say how much on each of their numbers. `errors` are (rows,), and `free` is (keys,) booleans.
    """
    sides = np.column_stack([free[left], np.append(free, False)[left + 1]])
    rows = np.flatnonzero(sides.any(axis=1))
    left, effects = left[rows], effects[rows] * sides[rows].repeat(2, axis=1)
    starts = np.flatnonzero(np.diff(left, prepend=-1))
    products = effects[:, :, None] * np.column_stack([effects, errors[rows]])[:, None]
    sums = np.zeros((len(free) + 1, 4, 5))  # of the rows before each key, or after the last
    sums[left[starts] + 1] = np.add.reduceat(products, starts)
    before, after = sums[:-1][free], sums[1:][free]
    diagonal = before[:, 2:, 2:4] + after[:, :2, :2] + damping * np.eye(2)
    changes = np.zeros((len(free), 2))
    changes[free] = _solve_blocks(diagonal, after[:, :2, 2:4], before[:, 2:, 4] + after[:, :2, 4])
    return changes


def _solve_blocks(diagonal: Array, upper: Array, sides: Array) -> list[tuple[float, float]]:
    """The Thomas algorithm, for a symmetric matrix of (n, 2, 2) blocks and (n, 2) right sides."""
    rows = np.hstack([diagonal.reshape(-1, 4), upper.reshape(-1, 4), sides]).tolist()
    reduced, da, db, dd, dx, dy = [], 0.0, 0.0, 0.0, 0.0, 0.0
    for a, b, _, d, p, q, r, s, x, y in rows:
        a, b, d, x, y = a - da, b - db, d - dd, x - dx, y - dy
        size = a * d - b * b
        a, b, d = d / size, -b / size, a / size  # the inverse
        e, f, g, h = a * p + b * r, a * q + b * s, b * p + d * r, b * q + d * s
        x, y = a * x + b * y, b * x + d * y
        reduced.append((e, f, g, h, x, y))
        da, db, dd = p * e + r * g, p * f + r * h, q * f + s * h
        dx, dy = p * x + r * y, q * x + s * y
    found, u, v = [], 0.0, 0.0
    for e, f, g, h, x, y in reversed(reduced):
        u, v = x - e * u - f * v, y - g * u - h * v
        found.append((u, v))
    return found[::-1]
