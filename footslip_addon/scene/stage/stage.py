"""A floor under the feet, a sun for contact shadows, and a background."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object, Scene, World

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...stimuli.framing import path_axes
from ...stimuli.settings import StageSettings
from .. import compat, managed_objects, shading
from ..rig import eulers
from ..shading import Colour
from .town_square import house_fronts

# Metres from the area walked on. The pattern gives way to its mean before it can shimmer,
# and then the floor gives way to the background.
PATTERN_FADE = (1.5, 5.0)
FLOOR_FADE = (3.0, 12.0)
MARGIN = 40.0
PAVEMENT = 8.0  # between the area walked on and the houses of the square
TEXELS = 200


@dataclass(frozen=True)
class _Look:
    base: Colour
    mark: Colour
    background: Colour
    tile: float  # metres after which the pattern repeats
    line: float = 0.06  # of a tile


_BLUE, _SKY = (0.05, 0.14, 0.48), (0.02, 0.05, 0.19)
_LOOKS = {
    "checker": _Look((0.1, 0.1, 0.1), (0.62, 0.62, 0.62), (0, 0, 0), 1.0),
    "grid": _Look(_BLUE, (0.9, 0.9, 0.9), _SKY, 0.1),
    "plain": _Look(_BLUE, _BLUE, _SKY, 1.0),
    "black": _Look((0, 0, 0), (0, 0, 0), (0, 0, 0), 1.0),
    "white": _Look((1, 1, 1), (0.3, 0.3, 0.3), (1, 1, 1), 0.5),
    "square": _Look((0.3, 0.28, 0.25), (0.2, 0.19, 0.17), (0.42, 0.6, 0.86), 1.0, 0.04),
}


def has_stage(scene: Scene) -> bool:
    return bool(managed_objects.find_objects(scene, "stage"))


def add_stage(scene: Scene, gait: Gait, ground: Ground, settings: StageSettings) -> Object:
    """A stage under one clip."""
    turn = rot.multiply(ground.turn, rot.from_matrix(path_axes(gait).T))
    feet = rot.unrotate(turn, gait.points - ground.origin).reshape(-1, 3)
    half = rot.horizontal(np.ptp(feet, axis=0) / 2)
    centre = ground.origin + rot.rotate(turn, rot.horizontal(feet.min(axis=0)) + half)
    return place_stage(scene, centre, turn, half, settings)


def place_stage(
    scene: Scene, centre: Array, turn: Array, half: Array, settings: StageSettings
) -> Object:
    """Replaces the scene's stage, if it has one. The user's own world stays in the file.

    The area walked on reaches `half` each way from the centre, and the path runs along its X.
    """
    look, per_metre = _LOOKS[settings.stage], 1 / scene.unit_settings.scale_length
    managed_objects.remove_objects(managed_objects.find_objects(scene, "stage"))
    half = half + rot.horizontal(np.full(3, PAVEMENT)) * (settings.stage == "square")
    floor = managed_objects.add_object(
        scene, "Footslip Floor", _floor(settings.stage, half), "stage"
    )
    floor.location = centre * per_metre
    floor.rotation_euler = eulers.from_quaternions(turn[None])[0]
    floor.scale = [per_metre] * 3
    if settings.stage == "square":
        houses = managed_objects.add_object(scene, "Footslip Houses", house_fronts(half), "stage")
        houses.parent, houses.visible_shadow = floor, False
    light_stage(scene, floor, look.background)
    return floor


def light_stage(scene: Scene, floor: Object, background: Colour) -> None:
    light = bpy.data.lights.new("Footslip Sun", "SUN")
    light.energy, light.angle = shading.SUN, np.radians(1.5)
    sun = managed_objects.add_object(scene, "Footslip Sun", light, "stage")
    # From above, ahead and the character's right, which is where the cameras are.
    sun.parent, sun.location, sun.rotation_euler = floor, (0, 0, 4), np.radians((36, 0, 40))

    if scene.world and managed_objects.ROLE not in scene.world:
        scene.world.use_fake_user = True
    elif scene.world and scene.world.users == 1:
        bpy.data.worlds.remove(scene.world)
    scene.world = _world(background)


def _floor(stage: str, half: Array) -> Mesh:
    """A patterned middle in a plain surround, since Workbench cannot fade one into the other."""
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    corners = np.vstack([(half + reach) * square for reach in (PATTERN_FADE[1], MARGIN)])
    faces = [(0, 1, 2, 3), *((i, i + 4, (i + 1) % 4 + 4, (i + 1) % 4) for i in range(4))]
    mesh = bpy.data.meshes.new("Footslip Floor")
    mesh.from_pydata(corners.tolist(), [], faces)
    uvs = corners[np.ravel(faces), :2] / _LOOKS[stage].tile
    mesh.uv_layers.new().data.foreach_set("uv", uvs.ravel())
    for patterned in (True, False):
        mesh.materials.append(_floor_material(stage, half, patterned))
    mesh.polygons.foreach_set("material_index", [0, 1, 1, 1, 1])
    return mesh


def _pattern(stage: str) -> Array:
    """One tile, in linear colour."""
    u, v = np.meshgrid(*[(np.arange(TEXELS) + 0.5) / TEXELS] * 2)
    lines = np.minimum(np.abs(u - 0.5), np.abs(v - 0.5)) < _LOOKS[stage].line / 2
    marked = (u < 0.5) == (v < 0.5) if stage == "checker" else lines
    return np.where(marked[..., None], _LOOKS[stage].mark, _LOOKS[stage].base)


def _image(stage: str) -> Image:
    name = f"Footslip {stage.title()}"
    if not (image := bpy.data.images.get(name)):
        image = bpy.data.images.new(name, TEXELS, TEXELS)
        encoded = 1.055 * _pattern(stage) ** (1 / 2.4) - 0.055
        pixels = np.dstack([encoded, np.ones((TEXELS, TEXELS))])
        image.pixels.foreach_set(pixels.astype(np.float32).ravel())
        image.pack()
    return image


def _floor_material(stage: str, half: Array, patterned: bool) -> Material:
    mean = tuple(_pattern(stage).mean(axis=(0, 1)))
    material, nodes = shading.new_material("Footslip Floor", mean)
    distance, _ = nodes.beyond((0, 0, 0), half)
    colour = (*mean, 1)
    if patterned:
        dull = nodes.out("MapRange", distance, *PATTERN_FADE, interpolation_type="SMOOTHSTEP")
        texture = nodes.out("TexImage", image=_image(stage))
        colour = nodes.out("Mix", dull, texture, colour, data_type="RGBA")
    far = nodes.out("MapRange", distance, *FLOOR_FADE, interpolation_type="SMOOTHSTEP")
    haze = nodes.out("Emission", (*_LOOKS[stage].background, 1))
    nodes.add("OutputMaterial", nodes.out("MixShader", far, nodes.lit(colour), haze))
    return material


def _world(colour: Colour) -> World:
    """A background that is seen and lights nothing."""
    world = bpy.data.worlds.new("Footslip World")
    world[managed_objects.ROLE], world.color = "stage", colour
    nodes = shading.Nodes(compat.node_tree(world))
    seen = nodes.add("LightPath").outputs["Is Camera Ray"]
    nodes.add("OutputWorld", nodes.out("Background", (*colour, 1), seen))
    if hasattr(world, "cycles"):
        world.cycles.sampling_method = "NONE"
    return world
