"""Footprints, trails and bars as coloured triangles, and painting them and text in an editor."""

from dataclasses import dataclass, field
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Object
from gpu_extras.batch import batch_for_shader

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.measure.thresholds import Visibility
from ..base import active_armature
from . import step_list

Colour = tuple[float, ...]

BLACK: Colour = (0.02, 0.02, 0.02, 0.9)
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
LINE_WIDTH = 0.011  # leg lengths

# Half of a sole's outline, from heel to toe: along the foot, and half the width.
_SOLE = np.array([(-0.3, 0.08), (-0.2, 0.19), (0.0, 0.23), (0.45, 0.23), (0.9, 0.32), (1.2, 0.28)])
_SOLE = np.vstack([_SOLE, [(1.38, 0.12)]])
_OUTLINE = np.vstack([_SOLE, _SOLE[::-1] * (1, -1)])
# A palm with three fingers, from the wrist at 0 past the knuckles at 1.
_PALM = np.array([(-0.1, 0.15), (0.05, 0.36), (0.6, 0.48), (1.5, 0.66), (1.6, 0.48), (1.0, 0.22)])
_PALM = np.vstack([_PALM, [(1.8, 0.1)]])
_HAND = np.vstack([_PALM, _PALM[::-1] * (1, -1)])


def colour_of(level: Visibility, alpha: float = 1.0) -> Colour:
    return (*(value / 255 for value in bytes.fromhex(level.colour[1:])), alpha)


def _sole(heel: Array, ahead: Array, outline: Array = _OUTLINE) -> Array:
    return heel + outline @ np.array([ahead, rot.cross(rot.UP, ahead)])


def _as_drawn(footprint: Array, size: float) -> tuple[Array, Array]:
    """The heel, and the way from it to the ball."""
    heel, ball = footprint + LINE_WIDTH * size * rot.UP
    ahead = ball - heel
    if rot.norm(ahead) < 0.03 * size:  # a foot that is one point
        ahead = np.array([0.0, -0.06 * size, 0.0])
    ahead = rot.unit(ahead) * max(float(rot.norm(ahead)), 0.1 * size)
    return ball - ahead, ahead


def outline(footprint: Array, size: float) -> Array:
    """(points, 3) around a step's footprint, as `Shapes.step` draws it."""
    return _sole(*_as_drawn(footprint, size))


@dataclass
class Shapes:
    """Triangles in painting order, in the viewport's world space or in a region's pixels."""

    corners: list[Array] = field(default_factory=list)
    colours: list[Array] = field(default_factory=list)

    def arrays(self, opacity: float = 1.0) -> tuple[Array, Array]:
        """The (corners, 3) positions and (corners, 4) colours."""
        corners, colours = np.vstack(self.corners), np.vstack(self.colours) * (1, 1, 1, opacity)
        return corners.astype(np.float32), colours.astype(np.float32)

    def band(self, inner: Array, outer: Array, colour: Colour) -> None:
        """The strip between two lines of points."""
        a, b, c, d = inner[:-1], outer[:-1], outer[1:], inner[1:]
        self.corners.append(np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3))
        self.colours.append(np.tile(colour, (len(self.corners[-1]), 1)))

    def box(self, left: float, bottom: float, right: float, top: float, colour: Colour) -> None:
        lower, upper = (np.array([(left, y, 0), (right, y, 0)]) for y in (bottom, top))
        self.band(lower, upper, colour)

    def line_around(self, ring: Array, half_width: float, colour: Colour) -> None:
        outward = rot.unit(rot.cross(rot.UP, np.roll(ring, -1, 0) - np.roll(ring, 1, 0)))
        ring, outward = (np.vstack([points, points[:1]]) for points in (ring, outward))
        self.band(ring - half_width * outward, ring + half_width * outward, colour)

    def footprint(
        self, heel: Array, ahead: Array, level: Visibility, line: float, hand: bool = False
    ) -> None:
        """`ahead` runs from the heel to the ball."""
        ring = _sole(heel, ahead, _HAND if hand else _OUTLINE)
        self.line_around(ring, 1.2 * line, BLACK)
        self.line_around(ring, 0.8 * line, colour_of(level))
        ring = np.vstack([ring, ring[:1]])
        middle = np.broadcast_to(heel + 0.55 * ahead, ring.shape)
        self.band(middle, middle + level.fill * (ring - middle), colour_of(level, 0.85))

    def trail(self, path: Array, level: Visibility, line: float) -> None:
        """A ribbon along the slide, with an arrowhead."""
        way = rot.unit(path[-1] - path[0])
        across = rot.cross(rot.UP, rot.unit(np.gradient(path, axis=0) + 0.2 * line * way))
        for width, colour in ((1.5 * line, BLACK), (line, WHITE), (0.6 * line, colour_of(level))):
            self.band(path - width * across, path + width * across, colour)
            base = path[-1] + rot.cross(rot.UP, way) * (width + line) * np.array([[-1], [1]])
            self.band(base, np.tile(path[-1] + 2 * (width + line) * way, (2, 1)), colour)

    def step(
        self, footprint: Array, slide: Array, level: Visibility, size: float, hand: bool = False
    ) -> None:
        """`footprint` is the heel and ball, `slide` is (points, 3), and `size` a leg's length."""
        line, (heel, ahead) = LINE_WIDTH * size, _as_drawn(footprint, size)
        self.footprint(heel, ahead, level, line, hand)
        if rot.norm(slide).max() > line / 3:
            self.trail(heel + ahead + slide + 0.2 * line * rot.UP, level, line)


def analyzed_armature() -> Object | None:
    obj = active_armature(bpy.context)
    return obj if obj and obj.visible_get() and step_list.is_current(obj) else None


def ui_scale() -> float:
    return float(bpy.context.preferences.system.ui_scale)


def batch(shapes: Shapes, opacity: float = 1.0) -> Any:
    corners, colours = shapes.arrays(opacity)
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    return batch_for_shader(shader, "TRIS", {"pos": corners, "color": colours})


def paint(triangles: Any, depth_test: str = "NONE") -> None:
    gpu.state.depth_test_set(depth_test)
    gpu.state.blend_set("ALPHA")
    triangles.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")


def width_of(text: str) -> float:
    blf.size(0, 11 * ui_scale())
    return float(blf.dimensions(0, text)[0])


def write(text: str, x: float, y: float, max_height: float = 1e3) -> None:
    blf.size(0, min(11 * ui_scale(), max_height))
    blf.color(0, *WHITE)
    blf.position(0, round(x), round(y), 0)
    blf.draw(0, text)
