"""The house fronts round a town square. They are seen only from inside, and so hide nothing."""

import random
from itertools import product

import numpy as np
from bpy.types import Material, Mesh

from ...motion import rotations as rot
from ...motion.rotations import Array
from .. import shading
from ..character.shape_keys import bare_mesh

HOUSE, STOREY = 7.0, 3.0  # metres

_WALLS = [
    (0.5, 0.3, 0.2),
    (0.6, 0.52, 0.36),
    (0.42, 0.17, 0.12),
    (0.4, 0.44, 0.42),
    (0.62, 0.58, 0.52),
]
_COLOURS = [(0.04, 0.06, 0.09), (0.68, 0.66, 0.6), (0.1, 0.06, 0.04), (0.13, 0.11, 0.12), *_WALLS]
_GLASS, _TRIM, _DOOR, _ROOF = range(4)

Patch = tuple[list[tuple[float, float]], int, int]  # corners across and up, layer and colour


def house_fronts(half: Array) -> Mesh:
    chance, points, colours = random.Random(0).random, [], []
    for side in range(4):
        turn = rot.about_axis(rot.UP, side * np.pi / 2)
        reach, away = half[side % 2], half[1 - side % 2]
        count = max(round(2 * reach / HOUSE), 1)
        width = 2 * reach / count
        for number in range(count):
            wall = len(_COLOURS) - 1 - (2 * number + int(2 * chance()) + side) % len(_WALLS)
            for corners, layer, colour in _house(width, 2 + int(3 * chance()), wall):
                flat = [(number * width - reach + x, away - 0.05 * layer, z) for x, z in corners]
                points.append(rot.rotate(turn, np.array(flat)))
                colours.append(colour)
    mesh = bare_mesh(np.vstack(points), np.arange(4 * len(points)).reshape(-1, 4).tolist())
    for paint in map(_paint, _COLOURS):
        mesh.materials.append(paint)
    mesh.polygons.foreach_set("material_index", colours)
    return mesh


def _house(width: float, storeys: int, wall: int) -> list[Patch]:
    def box(middle: float, half: float, low: float, high: float) -> list[tuple[float, float]]:
        return [
            (middle - half, low),
            (middle + half, low),
            (middle + half, high),
            (middle - half, high),
        ]

    top = storeys * STOREY + 0.4
    patches = [
        (box(width / 2, width / 2, 0, top), 0, wall),
        (box(width / 2, width / 2, top - 0.25, top), 1, _TRIM),
        ([(0, top), (width, top), (width - 1, top + 2), (1, top + 2)], 0, _ROOF),
    ]
    for storey, bay in product(range(storeys), range(3)):
        door, middle = (storey, bay) == (0, 1), width * (bay + 0.6) / 3.2
        low, high = storey * STOREY + (not door), storey * STOREY + 2.5
        patches.append((box(middle, 0.62, low - 0.1, high + 0.1), 1, _TRIM))
        patches.append((box(middle, 0.52, low, high), 2, _DOOR if door else _GLASS))
    return patches


def _paint(colour: shading.Colour) -> Material:
    """Its light is painted on, with the side that faces the cameras the brightest."""
    material, nodes = shading.new_material("Footslip House", colour)
    surface = nodes.add("NewGeometry").outputs
    light = nodes.vector("DOT_PRODUCT", surface["True Normal"], (0.12, -0.2, 0))
    glow = nodes.out("Emission", (*colour, 1), nodes.math("ADD", light, 0.7))
    nodes.add(
        "OutputMaterial", nodes.cut_out(glow, nodes.math("SUBTRACT", 1, surface["Backfacing"]))
    )
    return material
