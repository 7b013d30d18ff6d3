"""Render frames, and in a scene that Footslip built, no more of each than has changed.

There, only the figures, their shadows and the camera move. Cycles samples a pixel the same way
whatever else it draws, so a part joins the frame before without a seam. Eevee and Workbench round
edges differently in a part, which would make the floor twinkle, so they draw whole frames.
When the camera moves, Cycles can draw the stage with one sample, and only that part with all.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Material, NodeSocket, Scene

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene import compat, managed_objects, shading
from ..scene.crowd import instancing
from ..scene.sampling import Sampler, instance_corners, projection, vertices
from ..scene.stage.build_stage import PATTERN
from ..scene.stage.floor_lines import mean_colour
from ..scene.stage.stage_file import has_stage_file
from ..stimuli.floors import FLOORS
from .pictures import read_targa

FILTER_PIXELS = 3  # how far the pixel filter reaches
FILTER_BOXES = (1, 2)  # widths in pixels: their mean blurs as it does, and no thin line flickers
SMALL_CROWD = 8  # members; more fill the picture
PENUMBRA = 0.03  # metres that a shadow may blur outwards, and as much again per metre of height


class FrameRenderer:
    """Renders frames in order. `own_scene` says that Footslip built the scene."""

    def __init__(self, scene: Scene, folder: Path, own_scene: bool, quick: bool = False) -> None:
        self._scene, self._file = scene, folder / "frame.tga"
        self._size = np.array([scene.render.resolution_x, scene.render.resolution_y])
        self._whole = np.array([(0, 0), self._size])  # a box's corners, from the bottom left
        self._crowds = managed_objects.find_objects(scene, instancing.CROWD_KIND)
        own_scene &= not has_stage_file(scene)  # which may move, reflect and cast any shadow
        own_scene &= sum(len(obj.data.vertices) for obj in self._crowds) <= SMALL_CROWD
        moving = managed_objects.find_objects(scene, "mannequin", "cloth", instancing.CROWD_KIND)
        self._bodies = moving if own_scene else []
        traced = self._bodies and scene.render.engine == "CYCLES"
        self._floor = SunlitFloor(scene) if traced else None
        self._filtered = FilteredFloor.of(scene) if traced and quick else None
        self._picture = np.zeros((*self._size[::-1], 3), np.uint8)
        self._view = self._points = self._box = np.empty(0)
        folder.mkdir(exist_ok=True)
        compat.set_file_format(scene, "TARGA_RAW")
        scene.render.image_settings.color_mode, scene.render.use_crop_to_border = "RGB", True

    def render(self, frame: float) -> Array:
        """(height, width, 3) bytes from the top. If nothing has moved, it is the same array."""
        graph, part = Sampler(self._scene).at(frame), self._whole
        if not self._bodies:
            return self._draw(part)
        view = projection(self._scene, self._scene.camera, graph)
        meshes = [vertices(body.evaluated_get(graph)) for body in self._bodies]
        points = np.vstack([*meshes, *(instance_corners(graph) if self._crowds else ())])
        still, is_first = np.array_equal(view, self._view), not self._view.size
        # An impostor changes its picture without moving.
        if still and not self._crowds and np.array_equal(points, self._points):
            return self._picture
        self._view, self._points = view, points
        if self._floor:
            shadow = self._floor.trace_shadow_of(points)
            before, self._box = self._box, self._box_around(np.vstack([points, shadow]), view)
            if still:
                both = np.vstack([before, self._box])
                part = np.array([both.min(axis=0), both.max(axis=0)])
            elif self._filtered and not is_first:  # which a still camera goes on from
                with self._filtered.one_sample():
                    self._draw(self._whole)
                *others, part = self._narrower_boxes(points, shadow, view)
                for box in others:
                    self._draw(box)
        return self._draw(part)

    def _narrower_boxes(self, points: Array, shadow: Array, view: Array) -> list[Array]:
        """As little as covers both: the bodies' columns, and the shadow to either side of them."""
        left, right = self._box_around(points, view)[:, 0]
        (first, bottom), (last, top) = self._box_around(shadow, view)
        boxes = [[(left, self._box[0, 1]), (right, self._box[1, 1])]]
        if first < left:
            boxes.append([(first, bottom), (left + FILTER_PIXELS, top)])
        if last > right:
            boxes.append([(right - FILTER_PIXELS, bottom), (last, top)])
        return list(map(np.array, boxes))

    def _box_around(self, points: Array, view: Array) -> Array:
        """The corners (2, 2) of a box of pixels. Points behind the camera may cover anything."""
        seen = on_screen(points, view) * self._size
        ends = np.array([seen.min(axis=0) - FILTER_PIXELS, seen.max(axis=0) + FILTER_PIXELS + 1])
        ends = np.where(np.isnan(ends), self._whole, ends)
        least = 2 * FILTER_PIXELS  # so that the box is never empty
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
            advice = "; to do without the GPU, set device to cpu" if on_gpu else ""
            cause = f"Blender could not render: {str(error).strip()}{advice}"
            raise FootslipError(cause) from error
        bpy.data.images["Render Result"].save_render(str(self._file), scene=self._scene)
        part = read_targa(self._file, right - left, top - bottom)
        self._file.unlink()
        self._picture = self._picture.copy()
        self._picture[::-1][bottom:top, left:right] = part
        return self._picture


def on_screen(points: Array, view: Array) -> Array:
    """World points (n, 3) as (n, 2) from 0 to 1 across and up, or NaN behind the camera."""
    depth = rot.dot(points, view[3, :3]) + view[3, 3]
    across = points @ view[:2, :3].T + view[:2, 3]
    return 0.5 + across / np.where(depth > 1e-3, 2 * depth, np.nan)[:, None]


class FilteredFloor:
    """A floor whose shader can do the pixel filter's work, so that one sample draws it smoothly."""

    @classmethod
    def of(cls, scene: Scene) -> "FilteredFloor | None":
        """None if the stage has edges that are not its floor's pattern, as a town square does."""
        meshes = [obj for obj in managed_objects.find_objects(scene, "stage") if obj.type == "MESH"]
        material = meshes[0].data.materials[0]
        return cls(scene, material) if len(meshes) == 1 and PATTERN in material else None

    def __init__(self, scene: Scene, material: Material) -> None:
        self._cycles, stage = scene.cycles, material[PATTERN]
        nodes = shading.Nodes(material.node_tree)
        sampled = next(out for out in nodes.tree.nodes[PATTERN].outputs if out.links)
        into = sampled.links[0].to_socket
        if FLOORS[stage].line and not FLOORS[stage].filtered:
            sampled = mean_colour(nodes, stage)  # or thin lines would speckle around the figures
        filtered = mean_colour(nodes, stage, FILTER_BOXES)
        either = nodes.out("Mix", 0, sampled, filtered, data_type="RGBA")
        nodes.tree.links.new(either, into)
        self._switch = either.node.inputs[0]  # Cycles leaves out the side that is not used

    @contextmanager
    def one_sample(self) -> Iterator[None]:
        """Sample only the middle of each pixel. That leaves the figures jagged."""
        cycles, usual = self._cycles, (self._cycles.samples, self._cycles.filter_width)
        self._switch.default_value, cycles.samples, cycles.filter_width = 1, 1, 0
        try:
            yield
        finally:
            self._switch.default_value, (cycles.samples, cycles.filter_width) = 0, usual


class SunlitFloor:
    """Where no shadow can fall, a stage's light is known, and Cycles need not trace it."""

    def __init__(self, scene: Scene) -> None:
        scene.view_layers[0].update()
        stage = managed_objects.find_objects(scene, "stage")
        sun = next(obj for obj in stage if obj.type == "LIGHT")
        placed = np.array(sun.parent.matrix_world)
        self._axes, self._origin = placed[:3, :3], placed[:3, 3]
        self._sun = rot.unit(np.array(sun.matrix_world)[:3, 2] @ self._axes)
        direct = sun.data.energy * self._sun[2] / np.pi
        self._boxes = [_paint_light_on(each, direct) for each in sun.parent.data.materials]

    def trace_shadow_of(self, points: Array) -> Array:
        """Trace light only near the shadow of world points (n, 3). Returns points around it."""
        local = (points - self._origin) @ self._axes
        height = np.maximum(local[:, 2:], 0)
        shadow = rot.horizontal(local - height * self._sun / self._sun[2])
        square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        around = (shadow + square[:, None] * PENUMBRA * (1 + height)).reshape(-1, 3)
        low, high = around.min(axis=0), around.max(axis=0)
        for centre, half in self._boxes:
            centre.default_value, half.default_value = (high + low) / 2, (high - low) / 2 + rot.UP
        return around @ self._axes.T + self._origin


def _paint_light_on(material: Material, direct: float) -> list[NodeSocket]:
    """Outside a box, the diffuse surface glows as if lit. Returns the box's centre and reach."""
    nodes = shading.Nodes(material.node_tree)
    diffuse = next(node for node in nodes.tree.nodes if node.type == "BSDF_DIFFUSE")
    colour, into = diffuse.inputs["Color"], diffuse.outputs[0].links[0].to_socket
    distance, box = nodes.distance_to_box((0, 0, 0), (1, 1, 1))
    outside = nodes.math("GREATER_THAN", distance, 0)
    glow = nodes.out("Emission", shading.source_of(colour), direct)
    nodes.tree.links.new(nodes.out("MixShader", outside, diffuse.outputs[0], glow), into)
    return box
