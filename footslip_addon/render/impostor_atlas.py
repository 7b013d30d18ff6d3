"""Render an impostor's pictures: all the views of one pose at a time, side by side."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeSocket, Scene

from ..jobs.bake_cache import BakeCache, digest
from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene import compat
from ..scene.character import material_overrides
from ..scene.crowd.impostor import Impostor
from ..scene.crowd.instancing import CrowdFigure, sample_loop
from ..scene.shading import Nodes
from ..stimuli.crowd.atlas import BORDER, Atlas
from .pictures import png_of, read_targa

SAMPLES = {"colour": 8, "normal": 4}


def impostor_of(figure: CrowdFigure, atlas: Atlas, bakes: BakeCache) -> Impostor:
    atlas.check_size()
    key = digest(figure.key, atlas.views, atlas.frames, atlas.tile[1], bpy.app.version)
    name = f"impostor-{key}"
    bakes.ensure({name: partial(_bake, figure, atlas)}, "Baking the impostor", 2 * atlas.frames)
    return Impostor(atlas, *(png.tobytes() for png in bakes.read(name, "colour", "normal")))


def _bake(figure: CrowdFigure, atlas: Atlas, step: Callable[[], None]) -> dict[str, Any]:
    colours, normals = (_render_views(figure, atlas, kind, step) for kind in SAMPLES)
    for colour, normal in zip(colours, normals, strict=True):
        _dilate(colour)
        _dilate(normal)
        # Two of a normal's components give the third, which left room for the tint's mask.
        flat = normal[..., :2] / 127.5 - 1
        normal[..., 3] = normal[..., 2]
        normal[..., 2] = 128 + 127 * np.sqrt(np.maximum(1 - rot.dot(flat, flat), 0))
    (columns, rows), (width, height), sheets = atlas.grid, atlas.tile, {}
    for kind, pictures in zip(SAMPLES, (colours, normals), strict=True):
        tiles = np.zeros((rows * columns, height, width, 4), np.uint8)
        tiles[: atlas.frames * atlas.views] = pictures.reshape(-1, height, width, 4)
        sheet = tiles.reshape(rows, columns, height, width, 4).swapaxes(1, 2)
        png = png_of(sheet.reshape(*atlas.size[::-1], 4), srgb=kind == "colour")
        sheets[kind] = np.frombuffer(png, np.uint8)
    return sheets


def _dilate(pictures: Array) -> None:
    """Give empty texels their neighbours' values, so that filtering draws no dark outline."""
    known = pictures[..., 3] > 0
    for _ in range(BORDER):
        for axis, way in ((1, 1), (1, -1), (2, 1), (2, -1)):
            fresh = np.roll(known, way, axis) & ~known
            pictures[fresh, :3] = np.roll(pictures, way, axis)[fresh, :3]
            known |= fresh


def _render_views(figure: CrowdFigure, atlas: Atlas, kind: str, step: Callable[[], None]) -> Array:
    """Colours or normals, as (frames, views, rows from the top, columns, RGBA) bytes."""
    (columns, rows), (width, height) = atlas.grid_for(atlas.views), atlas.tile
    scene, file = _atlas_scene(atlas, kind), Path(bpy.app.tempdir) / "views.tga"
    meshes = [
        material_overrides.reshaded(piece.mesh, partial(_unlit_shader, kind, tinted))
        for piece, tinted in figure.meshes
    ]
    for view in range(atlas.views):
        row, column = divmod(view, columns)
        place = np.array([(column + 0.5) * width, 0, -(row + 1) * height]) * atlas.texel
        for mesh in meshes:
            obj = bpy.data.objects.new("View", mesh)
            obj.location = place - atlas.bottom * rot.UP
            obj.rotation_euler.z = -2 * np.pi * view / atlas.views
            scene.collection.objects.link(obj)
    pictures = np.empty((atlas.frames, atlas.views, height, width, 4), np.uint8)
    poses = [sample_loop(piece, atlas.frames).astype(np.float32) for piece, _ in figure.meshes]
    try:
        for frame in range(atlas.frames):
            for mesh, points in zip(meshes, poses, strict=True):
                mesh.vertices.foreach_set("co", points[frame].ravel())
                mesh.update()
            bpy.ops.render.render(scene=scene.name)
            bpy.data.images["Render Result"].save_render(str(file), scene=scene)
            sheet = read_targa(file, columns * width, rows * height, channels=4)[::-1]
            tiles = sheet.reshape(rows, height, columns, width, 4).swapaxes(1, 2)
            pictures[frame] = tiles.reshape(-1, height, width, 4)[: atlas.views]
            step()
    finally:
        materials = [material for mesh in meshes for material in mesh.materials]
        bpy.data.batch_remove([*scene.objects, scene.camera.data, *meshes, *materials])
        bpy.data.scenes.remove(scene)
    return pictures


def _unlit_shader(kind: str, tinted: bool, nodes: Nodes, colour: NodeSocket) -> NodeSocket:
    if kind == "normal":
        normal = nodes.add("NewGeometry").outputs["Normal"]
        packed = nodes.vector("MULTIPLY_ADD", normal, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5))
        right, _, up = nodes.add("SeparateXYZ", packed).outputs
        colour = nodes.out("CombineXYZ", right, up, float(tinted))
    return nodes.out("Emission", colour)


def _atlas_scene(atlas: Atlas, kind: str) -> Scene:
    """A scene whose camera looks along Y, with the origin at its top left corner."""
    scene = bpy.data.scenes.new("Footslip Impostor")
    render, cycles = scene.render, scene.cycles
    width, height = np.multiply(atlas.grid_for(atlas.views), atlas.tile).tolist()
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
    render.engine, render.film_transparent, render.dither_intensity = "CYCLES", True, 0
    cycles.samples, cycles.max_bounces, cycles.pixel_filter_type = SAMPLES[kind], 0, "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    scene.view_settings.view_transform = "Standard" if kind == "colour" else "Raw"
    compat.set_file_format(scene, "TARGA_RAW")
    render.image_settings.color_mode = "RGBA"

    camera, depth = bpy.data.cameras.new("Footslip"), atlas.tile[0] * atlas.texel
    camera.type, camera.ortho_scale = "ORTHO", max(width, height) * atlas.texel
    camera.clip_start, camera.clip_end = depth / 4, 2 * depth
    scene.camera = bpy.data.objects.new("Footslip", camera)
    scene.camera.location = (width * atlas.texel / 2, -depth, -height * atlas.texel / 2)
    scene.camera.rotation_euler.x = np.pi / 2
    scene.collection.objects.link(scene.camera)
    return scene
