"""Each stage's floor pattern, and how far a moving camera carries it from frame to frame."""

from dataclasses import dataclass

import numpy as np

from ..motion import rotations as rot
from ..motion.rotations import Array
from .framing import CameraPath

Colour = tuple[float, float, float]  # linear

NEAR = 0.5  # metres round a character, within which its feet are seen against the floor

# Centimetres from line to line. They make a circular Golomb ruler: no two pairs of lines are
# equally far apart, so a wrong shift within a tile lines up only one of the 18.
_IRREGULAR = (8, 1, 6, 11, 3, 2, 28, 34, 35, 4, 38, 10, 27, 19, 24, 12, 13, 32)


@dataclass(frozen=True)
class Floor:
    base: Colour
    mark: Colour
    background: Colour
    tile: float  # metres after which the pattern repeats
    texels: int = 200  # across a tile
    line: int = 12  # texels across a line; 0 for a checkerboard
    starts: tuple[int, ...] = (94,)  # the first texel of each line
    filtered: bool = False  # whether lines are averaged over each pixel, and not only sampled

    def pattern(self) -> Array:
        """(texels, texels, 3): one tile, in linear colour."""
        return np.where(self._marked()[..., None], self.mark, self.base)

    def mean(self) -> Colour:
        red, green, blue = self.base + self._marked().mean() * np.subtract(self.mark, self.base)
        return red, green, blue

    def lines(self) -> Array:
        """(texels,): whether a line crosses each, or a checkerboard's first row, along a side."""
        if not self.line:
            return np.arange(self.texels) < self.texels / 2
        since = (np.arange(self.texels)[:, None] - self.starts) % self.texels
        return np.asarray((since < self.line).any(axis=1))

    def _marked(self) -> Array:
        return (np.logical_or if self.line else np.equal).outer(self.lines(), self.lines())

    def aliases(self, shift: float) -> bool:
        """Whether moving this many metres a frame looks like a smaller move the other way."""
        return self.mark != self.base and shift >= self.tile / 2


_BLUE, _SKY, _WHITE = (0.05, 0.14, 0.48), (0.02, 0.05, 0.19), (0.9, 0.9, 0.9)
_ENDS = np.cumsum(_IRREGULAR).tolist()
FLOORS = {
    "checker": Floor((0.1, 0.1, 0.1), (0.62, 0.62, 0.62), (0, 0, 0), 1.0, line=0),
    "grid": Floor(_BLUE, _WHITE, _SKY, 0.1),
    "plain": Floor(_BLUE, _BLUE, _SKY, 1.0),
    "black": Floor((0, 0, 0), (0, 0, 0), (0, 0, 0), 1.0),
    "white": Floor((1, 1, 1), (0.3, 0.3, 0.3), (1, 1, 1), 0.5),
    "square": Floor(
        (0.3, 0.28, 0.25), (0.2, 0.19, 0.17), (0.42, 0.6, 0.86), 1.0, line=8, starts=(96,)
    ),
    "irregular": Floor(
        _BLUE,
        _WHITE,
        _SKY,
        _ENDS[-1] / 100,
        3 * _ENDS[-1],
        2,
        tuple(3 * cm for cm in _ENDS),
        filtered=True,
    ),
}


def floor_shift(path: CameraPath, hips: Array) -> float:
    """The most metres along X or Y that the floor near (times, 3) `hips` moves in one frame.

    That is from a point of the floor to the one which the same pixel shows in the next frame.
    """
    if len(path.times) < 2:
        return 0.0
    around = NEAR * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
    points = rot.horizontal(hips)[:-1, None] + around
    positions, turns = path.positions[:, None], path.rotations[:, None]
    rays = rot.rotate(turns[1:], rot.unrotate(turns[:-1], points - positions[:-1]))
    down = rays[..., 2] < -1e-6
    lengths = positions[1:, :, 2] / -np.where(down, rays[..., 2], -1)
    moves = positions[1:] + rays * lengths[..., None] - points
    return float(np.abs(moves[down]).max(initial=0))
