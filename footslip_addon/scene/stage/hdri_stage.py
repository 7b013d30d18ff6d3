"""A stage from a panorama: it is the light and the background, and a ground takes the shadows."""

from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Image, Material, Scene, World

from ...errors import FootslipError
from ...motion.rotations import Array
from ...stimuli.floors import FLOORS
from .. import compat, shading
from ..managed_objects import add_object
from ..shading import Nodes
from .build_stage import PATTERN_FADE, floor_image, floor_mesh
from .floor_lines import line_share

PATTERN = "irregular"  # the built-in floor whose lines the ground has
LINE_SHADE = 0.3  # of the ground's colour
EXPOSURE = 0.75  # the brightness that the picture gives a white surface that faces up
SIDEWAYS = 0.6  # how much one that faces a low sun counts, in place of that
SAMPLING_MAP = 1024  # texels round the map from which Cycles finds the bright parts
SUN_SHARE, SUN_ZENITH = 0.7, np.radians(36)  # of the light that the picture puts on the ground
ALBEDOS = (0.2, 0.5)  # between which both lines and shadows show on the ground
BEARINGS = np.linspace(0, 2 * np.pi, 36, endpoint=False)
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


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


class _Light(NamedTuple):
    """How a white surface looks in a panorama's light, by the way that it faces."""

    up: Array  # (3,) linear colour
    down: Array
    sideways: Array  # (bearings,) brightness


def add_hdri_stage(scene: Scene, path: Path, half: Array) -> World:
    """The area walked on reaches (3,) `half` metres each way from the origin."""
    light = _light_in(image := load_panorama(path))
    if not (overhead := light.up @ LUMINANCE) > 0:
        raise FootslipError("no light comes from above its horizon")
    strength = EXPOSURE / max(overhead, SIDEWAYS * light.sideways.max())
    _add_sun(scene, strength * light.up, BEARINGS[light.sideways.argmax()])
    # The ground has the colour that the picture's own would need, to look as it does in this light.
    albedo = (light.down + 1e-3 * overhead) / ((1 + SUN_SHARE) * light.up + 1e-3 * overhead)
    albedo *= np.clip(albedo @ LUMINANCE, *ALBEDOS) / (albedo @ LUMINANCE)
    materials = (_ground(image, strength, half, each) for each in (np.minimum(albedo, 0.9), None))
    add_object(scene, "Footslip Floor", floor_mesh(PATTERN, half, *materials), "stage")

    world = bpy.data.worlds.new(path.stem)
    world.color, world.use_sun_shadow = strength * light.up, True
    if hasattr(world, "cycles"):
        world.cycles.sampling_method = "MANUAL"
        world.cycles.sample_map_resolution = min(image.size[0], SAMPLING_MAP)
    nodes = Nodes(compat.node_tree(world))
    sky = nodes.out("TexEnvironment", image=image)
    nodes.add("OutputWorld", nodes.out("Background", sky, strength))
    return world


def _light_in(image: Image) -> _Light:
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    np.maximum(np.nan_to_num(pixels, copy=False, posinf=0), 0, out=pixels)
    channels = [0, 1, 2] if image.channels >= 3 else [0, 0, 0]
    elevation = np.pi * ((np.arange(height) + 0.5) / height - 0.5)
    bearing = 2 * np.pi * (0.5 - (np.arange(width) + 0.5) / width)
    rows = pixels.mean(axis=1, dtype=float)[:, channels]
    up, down = (np.average(rows, 0, np.maximum(way * np.sin(2 * elevation), 0)) for way in (1, -1))
    level = (np.cos(elevation) ** 2).astype(np.float32)
    columns = np.tensordot(level / level.sum(), pixels, 1)[:, channels] @ LUMINANCE
    facing = np.maximum(np.cos(BEARINGS[:, None] - bearing), 0)
    return _Light(up, down, facing @ columns / facing.sum(axis=1))


def _add_sun(scene: Scene, ground_light: Array, bearing: float) -> None:
    """An overcast sky or a room would leave no shadow that shows where a foot is planted."""
    light = bpy.data.lights.new("Footslip Sun", "SUN")
    light.color, light.angle = ground_light / ground_light.max(), np.radians(4)
    light.energy = SUN_SHARE * np.pi * ground_light.max() / np.cos(SUN_ZENITH)
    add_object(scene, "Footslip Sun", light, "stage").rotation_euler = 0, SUN_ZENITH, bearing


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
