"""Blender's Euler angles: stored as X, Y, Z, in a mode that names the innermost axis first."""

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array


def _axes(mode: str) -> tuple[int, ...]:
    return tuple("XYZ".index(letter) for letter in reversed(mode))


def to_quaternions(angles: Array, mode: str) -> Array:
    """From (frames, 3) radians to (frames, 4)."""
    return rot.from_euler(angles[:, _axes(mode)], _axes(mode))


def from_quaternions(rotations: Array, mode: str = "XYZ", near: Array | None = None) -> Array:
    """From (frames, 4) to (frames, 3) radians, as close as can be to the angles in `near`."""
    near = None if near is None else near[:, _axes(mode)]
    return rot.to_euler(rotations, _axes(mode), near)[:, np.argsort(_axes(mode))]
