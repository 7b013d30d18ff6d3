"""Paint shapes and text in an editor."""

from typing import Any

import blf
import bpy
import gpu
from bpy.types import Object
from gpu_extras.batch import batch_for_shader

from ..base import active_armature
from . import step_list
from .shapes import PAPER, Shapes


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


def write(text: str, x: float, y: float, most: float = 1e3) -> None:
    """`most` limits its height, in pixels."""
    blf.size(0, min(11 * ui_scale(), most))
    blf.color(0, *PAPER)
    blf.position(0, round(x), round(y), 0)
    blf.draw(0, text)
