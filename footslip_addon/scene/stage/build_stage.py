"""Build a stage: the floor, a sun for contact shadows, a background, and a town square's houses."""

import random
from itertools import product

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object, Scene, World

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...stimuli.floors import FLOORS
from ...stimuli.framing import path_axes
from ...stimuli.settings import StageSettings
from .. import compat, managed_objects, shading
from ..managed_objects import add_object, new_mesh
from ..rig import eulers
from ..shading import Colour
from .floor_lines import mean_colour

# Metres from the area walked on. The pattern gives way to its mean before it can shimmer,
# and then the floor gives way to the background.
PATTERN_FADE = (1.5, 5.0)
FLOOR_FADE = (3.0, 12.0)
MARGIN = 40.0
PATTERN = "footslip_pattern"  # a floor material's property that names its stage, and its node
PAVEMENT = 8.0  # between the area walked on and the houses of the square
HOUSE_WIDTH, STOREY = 7.0, 3.0  # metres

_HOUSE_COLOURS = [(0.04, 0.06, 0.09), (0.68, 0.66, 0.6), (0.1, 0.06, 0.04), (0.13, 0.11, 0.12)]
_GLASS, _TRIM, _DOOR, _ROOF = range(4)
_WALLS = [(0.5, 0.3, 0.2), (0.6, 0.52, 0.36), (0.42, 0.17, 0.12)]  # warm
_WALLS += [(0.4, 0.44, 0.42), (0.62, 0.58, 0.52)]  # grey
_HOUSE_COLOURS += _WALLS

_Patch = tuple[list[tuple[float, float]], int, int]  # corners across and up, layer and colour


def has_stage(scene: Scene) -> bool:
    return bool(managed_objects.find_objects(scene, "stage"))


def add_stage(scene: Scene, gait: Gait, ground: Ground, settings: StageSettings) -> Object:
    """Add a stage that fits under one clip."""
    return place_stage(scene, *area_walked_on(gait, ground), settings)


def area_walked_on(gait: Gait, ground: Ground) -> tuple[Array, Array, Array]:
    """Its centre, turn and half size, as `place_stage` takes them."""
    turn = rot.multiply(ground.turn, rot.from_matrix(path_axes(gait).T))
    feet = rot.unrotate(turn, gait.points - ground.origin).reshape(-1, 3)
    half = rot.horizontal(np.ptp(feet, axis=0) / 2)
    centre = ground.origin + rot.rotate(turn, rot.horizontal(feet.min(axis=0)) + half)
    return centre, turn, half


def place_stage(
    scene: Scene, centre: Array, turn: Array, half: Array, settings: StageSettings
) -> Object:
    """Add a stage in place of any earlier one. The user's own world stays in the file.

    The area walked on reaches (3,) `half` metres each way from `centre`. The quaternion `turn`
    takes X to the direction of the path.
    """
    managed_objects.remove_objects(managed_objects.find_objects(scene, "stage"))
    if settings.stage == "square":
        half = half + rot.horizontal(np.full(3, PAVEMENT))
    materials = (_floor_material(settings.stage, half, patterned) for patterned in (True, False))
    mesh = floor_mesh(settings.stage, half, *materials)
    floor = add_object(scene, "Footslip Floor", mesh, "stage")
    move_stage(scene, floor, centre, turn)
    if settings.stage == "square":
        houses = add_object(scene, "Footslip Houses", _house_fronts(half), "stage")
        houses.parent, houses.visible_shadow = floor, False
    light_stage(scene, floor, FLOORS[settings.stage].background)
    return floor


def move_stage(scene: Scene, root: Object, centre: Array, turn: Array) -> None:
    """Take a stage that was built in metres at the origin to its place, in the scene's units."""
    per_metre = 1 / scene.unit_settings.scale_length
    root.location = (centre + rot.rotate(turn, np.array(root.location))) * per_metre
    root.rotation_euler = eulers.from_quaternions(turn[None])[0]
    root.scale *= per_metre


def light_stage(scene: Scene, floor: Object, background: Colour) -> None:
    light = bpy.data.lights.new("Footslip Sun", "SUN")
    light.energy, light.angle = shading.SUN, np.radians(1.5)
    sun = add_object(scene, "Footslip Sun", light, "stage")
    # From above, ahead and the character's right, which is where the cameras are.
    sun.parent, sun.location, sun.rotation_euler = floor, (0, 0, 4), np.radians((36, 0, 40))
    replace_world(scene, _world(background))


def replace_world(scene: Scene, world: World) -> None:
    """The user's own stays in the file, and an earlier stage's goes."""
    if old := scene.world:
        if managed_objects.KIND not in old and shading.OWN_LIGHT not in old:
            old.use_fake_user = True
        elif old.users == 1:
            bpy.data.worlds.remove(old)
    scene.world = world


def floor_mesh(stage: str, half: Array, *materials: Material) -> Mesh:
    """A patterned middle in a plain surround, since Workbench cannot fade one into the other."""
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    corners = np.vstack([(half + reach) * square for reach in (PATTERN_FADE[1], MARGIN)])
    faces = [(0, 1, 2, 3), *((i, i + 4, (i + 1) % 4 + 4, (i + 1) % 4) for i in range(4))]
    mesh = new_mesh(corners, faces, *materials, name="Footslip Floor")
    uvs = corners[np.ravel(faces), :2] / FLOORS[stage].tile
    mesh.uv_layers.new().data.foreach_set("uv", uvs.ravel())
    mesh.polygons.foreach_set("material_index", [0, *[len(materials) - 1] * 4])
    return mesh


def floor_image(stage: str) -> Image:
    name = f"Footslip {stage.title()}"
    if not (image := bpy.data.images.get(name)):
        size = FLOORS[stage].texels
        image = bpy.data.images.new(name, size, size)
        encoded = 1.055 * FLOORS[stage].pattern() ** (1 / 2.4) - 0.055
        pixels = np.dstack([encoded, np.ones((size, size))])
        image.pixels.foreach_set(pixels.astype(np.float32).ravel())
        image.pack()
    return image


def _floor_material(stage: str, half: Array, patterned: bool) -> Material:
    mean = FLOORS[stage].mean()
    material, nodes = shading.new_material("Footslip Floor", mean)
    distance, _ = nodes.distance_to_box((0, 0, 0), half)
    colour = (*mean, 1)
    if patterned:
        faded = nodes.out("MapRange", distance, *PATTERN_FADE, interpolation_type="SMOOTHSTEP")
        texture = nodes.out("TexImage", image=floor_image(stage))
        if FLOORS[stage].filtered:
            shown, texture = texture.node, mean_colour(nodes, stage)
            nodes.tree.nodes.active = shown  # which Workbench draws
        texture.node.name, material[PATTERN] = PATTERN, stage
        colour = nodes.out("Mix", faded, texture, colour, data_type="RGBA")
    far = nodes.out("MapRange", distance, *FLOOR_FADE, interpolation_type="SMOOTHSTEP")
    haze = nodes.out("Emission", (*FLOORS[stage].background, 1))
    nodes.add("OutputMaterial", nodes.out("MixShader", far, nodes.lit(colour), haze))
    return material


def _world(colour: Colour) -> World:
    """A background that is seen and lights nothing."""
    world = bpy.data.worlds.new("Footslip World")
    world[managed_objects.KIND], world.color = "stage", colour
    nodes = shading.Nodes(compat.node_tree(world))
    seen = nodes.add("LightPath").outputs["Is Camera Ray"]
    nodes.add("OutputWorld", nodes.out("Background", (*colour, 1), seen))
    if hasattr(world, "cycles"):
        world.cycles.sampling_method = "NONE"
    return world


def _house_fronts(half: Array) -> Mesh:
    """The houses round a town square. They are seen only from inside, and so hide nothing."""
    draw, points, colours = random.Random(0).random, [], []
    for side in range(4):
        turn = rot.about_axis(rot.UP, side * np.pi / 2)
        reach, away = half[side % 2], half[1 - side % 2]
        count = max(round(2 * reach / HOUSE_WIDTH), 1)
        width = 2 * reach / count
        for number in range(count):
            wall = len(_HOUSE_COLOURS) - 1 - (2 * number + int(2 * draw()) + side) % len(_WALLS)
            for corners, layer, colour in _house(width, 2 + int(3 * draw()), wall):
                flat = [(number * width - reach + x, away - 0.05 * layer, z) for x, z in corners]
                points.append(rot.rotate(turn, np.array(flat)))
                colours.append(colour)
    faces = np.arange(4 * len(points)).reshape(-1, 4)
    mesh = new_mesh(np.vstack(points), faces, *map(_house_material, _HOUSE_COLOURS))
    mesh.polygons.foreach_set("material_index", colours)
    return mesh


def _house(width: float, storeys: int, wall: int) -> list[_Patch]:
    def box(middle: float, half: float, low: float, high: float) -> list[tuple[float, float]]:
        left, right = middle - half, middle + half
        return [(left, low), (right, low), (right, high), (left, high)]

    top = storeys * STOREY + 0.4
    patches = [
        (box(width / 2, width / 2, 0, top), 0, wall),
        (box(width / 2, width / 2, top - 0.25, top), 1, _TRIM),
        ([(0, top), (width, top), (width - 1, top + 2), (1, top + 2)], 0, _ROOF),
    ]
    for storey, bay in product(range(storeys), range(3)):
        door, middle = (storey, bay) == (0, 1), width * (bay + 0.6) / 3.2
        low, high = storey * STOREY + (0 if door else 1), storey * STOREY + 2.5
        patches.append((box(middle, 0.62, low - 0.1, high + 0.1), 1, _TRIM))
        patches.append((box(middle, 0.52, low, high), 2, _DOOR if door else _GLASS))
    return patches


def _house_material(colour: Colour) -> Material:
    """A material that emits its own light, and most on the side that faces the cameras."""
    material, nodes = shading.new_material("Footslip House", colour)
    surface = nodes.add("NewGeometry").outputs
    light = nodes.vector("DOT_PRODUCT", surface["True Normal"], (0.12, -0.2, 0))
    glow = nodes.out("Emission", (*colour, 1), nodes.math("ADD", light, 0.7))
    front = nodes.math("SUBTRACT", 1, surface["Backfacing"])
    nodes.add("OutputMaterial", nodes.cut_out(glow, front))
    return material
