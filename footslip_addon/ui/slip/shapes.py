"""Coloured triangles for footprints, trails and bars. Needs no GPU."""

from dataclasses import dataclass, field

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.measure.visibility_levels import Visibility

Colour = tuple[float, ...]

INK: Colour = (0.02, 0.02, 0.02, 0.9)
PAPER: Colour = (1.0, 1.0, 1.0, 1.0)
LINE = 0.011  # leg lengths

# Half of a sole's outline, from heel to toe: along the foot, and half the width.
_SOLE = np.array([(-0.3, 0.08), (-0.2, 0.19), (0.0, 0.23), (0.45, 0.23), (0.9, 0.32), (1.2, 0.28)])
_SOLE = np.vstack([_SOLE, [(1.38, 0.12)]])
_OUTLINE = np.vstack([_SOLE, _SOLE[::-1] * (1, -1)])


def colour_of(level: Visibility, alpha: float = 1.0) -> Colour:
    return (*(value / 255 for value in bytes.fromhex(level.colour[1:])), alpha)


@dataclass
class Shapes:
    """In the order of their painting."""

    corners: list[Array] = field(default_factory=list)
    colours: list[Array] = field(default_factory=list)

    def arrays(self, opacity: float = 1.0) -> tuple[Array, Array]:
        corners, colours = np.vstack(self.corners), np.vstack(self.colours) * (1, 1, 1, opacity)
        return corners.astype(np.float32), colours.astype(np.float32)

    def band(self, inner: Array, outer: Array, colour: Colour) -> None:
        """The strip between two lines of points."""
        a, b, c, d = inner[:-1], outer[:-1], outer[1:], inner[1:]
        self.corners.append(np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3))
        self.colours.append(np.tile(colour, (len(self.corners[-1]), 1)))

    def box(self, left: float, bottom: float, right: float, top: float, colour: Colour) -> None:
        lines = (np.array([(left, y, 0), (right, y, 0)]) for y in (bottom, top))
        self.band(next(lines), next(lines), colour)

    def footprint(self, heel: Array, ahead: Array, level: Visibility, line: float) -> None:
        """`ahead` runs from the heel to the ball."""
        ring = heel + _OUTLINE @ np.array([ahead, rot.cross(rot.UP, ahead)])
        outward = rot.unit(rot.cross(rot.UP, np.roll(ring, -1, 0) - np.roll(ring, 1, 0)))
        ring, outward = (np.vstack([points, points[:1]]) for points in (ring, outward))
        middle = np.broadcast_to(heel + 0.55 * ahead, ring.shape)
        self.band(ring - 1.2 * line * outward, ring + 1.2 * line * outward, INK)
        self.band(ring - 0.8 * line * outward, ring + 0.8 * line * outward, colour_of(level))
        self.band(middle, middle + level.fill * (ring - middle), colour_of(level, 0.85))

    def trail(self, path: Array, level: Visibility, line: float) -> None:
        """A ribbon along the slide, with an arrowhead."""
        way = rot.unit(path[-1] - path[0])
        across = rot.cross(rot.UP, rot.unit(np.gradient(path, axis=0) + 0.2 * line * way))
        for width, colour in ((1.5 * line, INK), (line, PAPER), (0.6 * line, colour_of(level))):
            self.band(path - width * across, path + width * across, colour)
            base = path[-1] + rot.cross(rot.UP, way) * (width + line) * np.array([[-1], [1]])
            self.band(base, np.tile(path[-1] + 2 * (width + line) * way, (2, 1)), colour)

    def step(self, footprint: Array, slide: Array, level: Visibility, size: float) -> None:
        heel, ball = footprint + LINE * size * rot.UP
        ahead = ball - heel
        if rot.norm(ahead) < 0.03 * size:  # a foot that is one point
            ahead = np.array([0.0, -0.06 * size, 0.0])
        ahead = rot.unit(ahead) * max(float(rot.norm(ahead)), 0.1 * size)
        self.footprint(ball - ahead, ahead, level, LINE * size)
        if rot.norm(slide).max() > LINE * size / 3:
            self.trail(ball + slide + 0.2 * LINE * size * rot.UP, level, LINE * size)
