"""Render frames, and in a scene that Footslip built, no more of each than has changed.

There, only the figures, their shadows and the camera move. Cycles samples a pixel the same way
whatever else it draws, so a part joins the frame before without a seam. Eevee and Workbench round
edges differently in a part, which would make the floor twinkle, so they draw whole frames.
"""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene import compat, managed_objects
from ..scene.crowd import crowd
from ..scene.sampling import Sampler, instance_corners, projection, vertices
from .pictures import read_targa
from .shadow_bounds import SunlitFloor

SPREAD = 3  # pixels that the filter reaches
FEW = 8  # members of a crowd; more fill the picture


class FrameRenderer:
    """Its frames are to be exposed in order."""

    def __init__(self, scene: Scene, folder: Path, own_scene: bool) -> None:
        self._scene, self._file = scene, folder / "exposure.tga"
        self._size = np.array([scene.render.resolution_x, scene.render.resolution_y])
        self._whole = np.array([(0, 0), self._size])  # a box's corners, from the bottom left
        self._loops = managed_objects.find_objects(scene, crowd.ROLE)
        own_scene &= sum(len(loop.data.vertices) for loop in self._loops) <= FEW
        self._bodies = (
            managed_objects.find_objects(scene, "mannequin", "cloth", crowd.ROLE) * own_scene
        )
        self._floor = (
            SunlitFloor(scene) if self._bodies and scene.render.engine == "CYCLES" else None
        )
        self._picture = np.zeros((*self._size[::-1], 3), np.uint8)
        self._view = self._points = self._box = np.empty(0)
        folder.mkdir(exist_ok=True)
        compat.set_file_format(scene, "TARGA_RAW")
        scene.render.image_settings.color_mode, scene.render.use_crop_to_border = "RGB", True

    def render(self, frame: float) -> Array:
        """A frame in which nothing has moved comes back as the same array."""
        graph, part = Sampler(self._scene).at(frame), self._whole
        if not self._bodies:
            return self._draw(part)
        view = projection(self._scene, self._scene.camera, graph)
        own = [vertices(body.evaluated_get(graph)) for body in self._bodies]
        points = np.vstack([*own, *(instance_corners(graph) if self._loops else ())])
        still = np.array_equal(view, self._view)
        # An impostor changes its picture without moving.
        if still and not self._loops and np.array_equal(points, self._points):
            return self._picture
        self._view, self._points = view, points
        if self._floor:
            shadow = self._floor.trace_shadow_of(points)
            before, self._box = self._box, self._box_around(np.vstack([points, shadow]), view)
            if still:
                part = np.array(
                    [np.minimum(self._box, before)[0], np.maximum(self._box, before)[1]]
                )
        return self._draw(part)

    def _box_around(self, points: Array, view: Array) -> Array:
        """It is never empty. What reaches behind the camera may cover anything."""
        seen = on_screen(points, view) * self._size
        ends = np.array([seen.min(axis=0) - SPREAD, seen.max(axis=0) + SPREAD + 1])
        ends = np.where(np.isnan(ends), self._whole, ends)
        least = 2 * SPREAD
        return np.clip(ends, [[0], [least]], [self._size - least, self._size]).astype(int)

    def _draw(self, box: Array) -> Array:
        render, ((left, bottom), (right, top)) = self._scene.render, box
        # A quarter of a pixel more gives the same border whether Blender rounds it or cuts it off.
        low, high = np.minimum((box + 0.25) / self._size, 1)
        render.use_border = not np.array_equal(box, self._whole)
        render.border_min_x, render.border_min_y = low
        render.border_max_x, render.border_max_y = high
        try:
            with bpy.context.temp_override(scene=self._scene):  # or it keeps to one frame
                bpy.ops.render.render(scene=self._scene.name)
        except RuntimeError as error:
            on_gpu = render.engine == "CYCLES" and self._scene.cycles.device == "GPU"
            advice = "; to do without the GPU, set device to cpu" * on_gpu
            raise FootslipError(
                f"Blender could not render: {str(error).strip()}{advice}"
            ) from error
        bpy.data.images["Render Result"].save_render(str(self._file), scene=self._scene)
        part = read_targa(self._file, right - left, top - bottom)
        self._file.unlink()
        self._picture = self._picture.copy()
        self._picture[::-1][bottom:top, left:right] = part
        return self._picture


def on_screen(points: Array, view: Array) -> Array:
    """From 0 to 1 across and up the picture, or NaN behind the camera."""
    depth = rot.dot(points, view[3, :3]) + view[3, 3]
    across = points @ view[:2, :3].T + view[:2, 3]
    return 0.5 + across / np.where(depth > 1e-3, 2 * depth, np.nan)[:, None]
