"""Turn a looping character into a crowd on its stage, baking its garment and its impostor."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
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
from ..scene.character.vertex_animation import AnimatedMesh, SampledCharacter
from ..scene.cloth.bake import bake_garment
from ..scene.crowd.instancing import (
    TRANSPARENT_BOUNCES,
    CrowdFigure,
    Impostor,
    add_crowd,
    sample_loop,
    tint_mask,
)
from ..scene.shading import Nodes
from ..scene.stage.cameras import add_orthographic_camera
from ..stimuli.cloth.fabric import Fabric
from ..stimuli.crowd import placement
from ..stimuli.crowd.atlas import BORDER, Atlas, ImpostorSettings, plan_atlas
from ..stimuli.crowd.settings import CrowdCameraSettings, CrowdSettings
from ..stimuli.settings import StageSettings
from .pictures import png_of, read_targa
from .scene_setup import SceneSetup
from .settings import RenderSettings

WORKBENCH_NOTE = (
    "Workbench draws impostors unlit, and a crowd in one colour, so this is only a draft."
)

ATLAS_SAMPLES = {"colour": 8, "normal": 4}


@dataclass(frozen=True, eq=False)
class CrowdBake:
    """All that is baked of one looping character, to show it once or as a crowd."""

    figure: CrowdFigure
    atlas: Atlas
    far: AnimatedMesh | Impostor | None  # what is shown in the distance
    reach: float  # metres from its middle, in any fabric
    settings: ImpostorSettings
    fabric: Fabric | None

    def facts(self) -> dict[str, Any]:
        """What a set's manifest records about it."""
        facts: dict[str, Any] = {"fabric": asdict(self.fabric)} if self.fabric else {}
        facts["loop"] = {"seconds": round(self.figure.cycle.period, 4), "poses": self.atlas.frames}
        if isinstance(self.far, Impostor):
            acceptance = round(self.atlas.acceptance(self.settings.update), 3)
            facts["impostor"] = {"views": self.atlas.views, "predicted_acceptance": acceptance}
        return facts


def bake_crowd(
    model: SampledCharacter,
    detail: str,
    fabric: Fabric,
    system: str,
    settings: ImpostorSettings,
    bakes: BakeCache,
) -> CrowdBake:
    assert model.cycle
    garment, name = bake_garment(model, detail, fabric, bakes) if model.garments else (None, "")
    plain = material_overrides.is_one_colour(each.mesh for each in model.body)
    key = digest(model.key, model.look, name)
    figure = CrowdFigure(model.body, garment, model.cycle, key, plain)
    atlas = plan_atlas(figure.points, settings)
    far: AnimatedMesh | Impostor | None = None
    if system == "high-low":
        far = bake_garment(model, "low", fabric, bakes)[0]
    elif system == "high-impostor":
        far = impostor_of(figure, atlas, bakes)
    reach = _reach(model, figure)
    return CrowdBake(figure, atlas, far, reach, settings, fabric if garment else None)


def _reach(model: SampledCharacter, figure: CrowdFigure) -> float:
    """The figure's radius in metres. It lets a garment swing out, so no fabric changes it."""
    reach = rot.norm(figure.points[..., :2]).max()
    if garment := model.garments.get("high"):
        rest, held = garment.pinned.rest, garment.pins >= garment.pins.max() / 2
        length = max(rot.norm(rest[held] - point).min() for point in rest)
        reach = max(reach, rot.norm(garment.pinned.points[:, held, :2]).max() + length)
    return math.ceil(20 * reach) / 20


def check_atlas(model: SampledCharacter, settings: ImpostorSettings) -> None:
    """Refuse too large an atlas before any cloth is baked. The body alone mostly tells."""
    plan_atlas(model.body_points, settings).check_size()


def build_crowd_scene(
    scene: Scene,
    bake: CrowdBake,
    settings: CrowdSettings,
    seed: int,
    stage: StageSettings,
    camera: CrowdCameraSettings,
    render: RenderSettings,
    times: Array,
    min_half_size: Array | float = 0.0,
) -> float:
    """Fill an empty scene, with time 0 on frame 1. Returns the depth at which figures switch.

    `times` are the frames' seconds. The floor reaches `min_half_size` (3,) metres or more.
    """
    velocity, circling = bake.figure.cycle.velocity, camera.camera == "circle"
    members = placement.place_crowd(settings, camera, seed, bake.reach, velocity, float(times[-1]))
    switch = placement.switch_distance(bake.atlas.texel, render.pixels()[1])
    path = placement.crowd_camera(members, camera, times, switch, render.aspect())
    half_size = np.maximum(members.half, min_half_size)
    SceneSetup(render, stage, camera).around_origin(scene, half_size, path)
    shown = bake.figure, bake.atlas, bake.far
    add_crowd(scene, members, *shown, all_far=circling, update=bake.settings.update)
    if hasattr(scene, "cycles"):
        scene.cycles.transparent_max_bounces = TRANSPARENT_BOUNCES
    return switch


def impostor_of(figure: CrowdFigure, atlas: Atlas, bakes: BakeCache) -> Impostor:
    """Render the impostor's pictures, unless they are baked: all views of one pose at a time."""
    atlas.check_size()
    key = digest(figure.key, atlas.views, atlas.frames, atlas.tile[1], bpy.app.version)
    name = f"impostor-{key}"
    bakes.ensure(
        {name: partial(_bake_atlas, figure, atlas)}, "Baking the impostor", 2 * atlas.frames
    )
    return Impostor(atlas, *(png.tobytes() for png in bakes.read(name, "colour", "normal")))


def _bake_atlas(figure: CrowdFigure, atlas: Atlas, step: Callable[[], None]) -> dict[str, Any]:
    colours, normals = (_render_views(figure, atlas, kind, step) for kind in ATLAS_SAMPLES)
    for colour, normal in zip(colours, normals, strict=True):
        _dilate(colour)
        _dilate(normal)
        # Two of a normal's components give the third, which left room for the tint's mask.
        flat = normal[..., :2] / 127.5 - 1
        normal[..., 3] = normal[..., 2]
        normal[..., 2] = 128 + 127 * np.sqrt(np.maximum(1 - rot.dot(flat, flat), 0))
    (columns, rows), (width, height), sheets = atlas.grid, atlas.tile, {}
    for kind, pictures in zip(ATLAS_SAMPLES, (colours, normals), strict=True):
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
        colour = nodes.out("CombineXYZ", right, up, tint_mask(nodes, tinted))
    return nodes.out("Emission", colour)


def _atlas_scene(atlas: Atlas, kind: str) -> Scene:
    """A scene whose camera looks along Y, with the origin at its top left corner."""
    scene = bpy.data.scenes.new("Footslip Impostor")
    render, cycles = scene.render, scene.cycles
    width, height = np.multiply(atlas.grid_for(atlas.views), atlas.tile).tolist()
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
    render.engine, render.film_transparent, render.dither_intensity = "CYCLES", True, 0
    cycles.samples, cycles.max_bounces, cycles.pixel_filter_type = ATLAS_SAMPLES[kind], 0, "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    scene.view_settings.view_transform = "Standard" if kind == "colour" else "Raw"
    compat.set_file_format(scene, "TARGA_RAW")
    render.image_settings.color_mode = "RGBA"

    depth = atlas.tile[0] * atlas.texel
    middle = (width * atlas.texel / 2, -depth, -height * atlas.texel / 2)
    camera = add_orthographic_camera(scene, max(width, height) * atlas.texel, middle)
    camera.clip_start, camera.clip_end = depth / 4, 2 * depth
    return scene
