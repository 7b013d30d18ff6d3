"""A stage from a panorama: it is the light and the background, and a ground takes the shadows."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material, Object, Scene, World
from mathutils import Vector

from ...errors import FootslipError
from ...motion.rotations import Array
from ...stimuli.floors import FLOORS
from ...stimuli.panorama import PanoramaLight, split_light
from ...words import readable
from .. import compat, shading
from ..managed_objects import add_object
from ..shading import Nodes
from .build_stage import PATTERN_FADE, floor_image, floor_mesh
from .floor_lines import line_share

PATTERN = "irregular"  # the built-in floor whose lines the ground has
LINE_SHADE = 0.3  # of the ground's colour


def load_panorama(path: Path) -> Image:
    try:
        image = bpy.data.images.load(str(path))
    except RuntimeError as error:
        raise FootslipError("Blender cannot read it as an image") from error
    width, height = image.size
    if not height or abs(width / height - 2) > 0.1:
        bpy.data.images.remove(image)
        shape = f"a stage must be a panorama twice as wide as it is high, not {width}×{height}"
        raise FootslipError(shape if height else "Blender cannot read it as an image")
    return image


def add_hdri_stage(scene: Scene, path: Path, half: Array) -> tuple[Object, World]:
    """Returns its floor, on which the area walked on reaches (3,) `half` metres each way."""
    light = split_light(_pixels(image := load_panorama(path)))
    _add_sun(scene, light)
    materials = (_ground(image, light.strength, half, each) for each in (light.ground, None))
    floor = add_object(scene, "Footslip Floor", floor_mesh(PATTERN, half, *materials), "stage")
    return floor, _world(readable(path.stem), image, light)


def _pixels(image: Image) -> Array:
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    np.maximum(np.nan_to_num(pixels, copy=False, posinf=0), 0, out=pixels)
    return pixels[..., :3] if image.channels >= 3 else pixels[..., [0, 0, 0]]


def _add_sun(scene: Scene, light: PanoramaLight) -> None:
    data = bpy.data.lights.new("Footslip Sun", "SUN")
    data.color, data.angle = light.sun / light.sun.max(), np.radians(4)
    data.energy = np.pi * light.strength * light.sun.max()
    sun = add_object(scene, "Footslip Sun", data, "stage")
    sun.rotation_euler = Vector(light.direction).to_track_quat("Z", "Y").to_euler()


def _world(name: str, picture: Image, light: PanoramaLight) -> World:
    """The camera sees the picture, and all else the soft sky."""
    rows, columns, _ = light.sky.shape
    sky = bpy.data.images.new("Footslip Sky", columns, rows, float_buffer=True)
    sky.pixels.foreach_set(np.dstack([light.sky, np.ones((rows, columns))]).astype("f").ravel())
    sky.pack()
    world = bpy.data.worlds.new(name)
    world.color = light.strength * light.sky[rows // 2 :].mean(axis=(0, 1))
    if hasattr(world, "cycles"):  # so every sample takes the sun, where half would take the sky
        world.cycles.sampling_method = "NONE"
    nodes = Nodes(compat.node_tree(world))
    both = (
        nodes.out("Background", nodes.out("TexEnvironment", image=image), light.strength)
        for image in (sky, picture)
    )
    seen = nodes.add("LightPath").outputs["Is Camera Ray"]
    nodes.add("OutputWorld", nodes.out("MixShader", seen, *both))
    return world


def _ground(image: Image, strength: float, half: Array, albedo: Array | None) -> Material:
    """Away from the area walked on, or with no `albedo`, it shows what it hides of the picture."""
    material, nodes = shading.new_material("Footslip Floor", FLOORS[PATTERN].mean())
    ahead = nodes.vector("SCALE", nodes.add("NewGeometry").outputs["Incoming"], -1)
    surface = nodes.out("Emission", nodes.out("TexEnvironment", ahead, image=image), strength)
    if albedo is not None:
        colours = (*albedo, 1), (*(LINE_SHADE * albedo), 1)
        colour = nodes.out("Mix", line_share(nodes, PATTERN), *colours, data_type="RGBA")
        distance, _ = nodes.distance_to_box((0, 0, 0), half)
        far = nodes.out("MapRange", distance, *PATTERN_FADE, interpolation_type="SMOOTHSTEP")
        surface = nodes.out("MixShader", far, nodes.diffuse(colour), surface)
        # Workbench shows only the active image, and so draws the built-in floor.
        nodes.tree.nodes.active = nodes.add("TexImage", image=floor_image(PATTERN))
    nodes.add("OutputMaterial", surface)
    return material
