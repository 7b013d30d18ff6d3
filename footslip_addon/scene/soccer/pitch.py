"""A marked soccer pitch with its goals."""

from itertools import product

import numpy as np
from bpy.types import Material, Mesh, Object, Scene

from ...motion.rotations import Array
from ...stimuli.soccer.pitch_coordinates import HALF_PITCH
from .. import managed_objects, shading
from ..character.shape_keys import bare_mesh
from ..shading import Colour
from ..stage.stage import light_stage

GRASS = ((0.055, 0.2, 0.05), (0.07, 0.245, 0.06))  # mown in stripes
CHALK, SKY = (0.85, 0.85, 0.85), (0.42, 0.6, 0.86)
STRIPES, SURROUND = 14, 400.0
LINE, LIFT = 0.12, 0.01  # metres wide, and over the grass
CIRCLE, SPOT = 9.15, 11.0
AREAS = ((16.5, 20.16), (5.5, 9.16))  # the depth and half width of the penalty and goal areas
CROSSBAR, NET_DEPTH, MESH = 2.44, 2.0, 0.5

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_FACES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def boxes(middles: Array, sizes: Array) -> Mesh:
    """Eight vertices for each, in order."""
    points = middles[:, None] + _CORNERS * sizes[:, None]
    faces = _FACES + 8 * np.arange(len(middles))[:, None, None]
    return bare_mesh(points.reshape(-1, 3), faces.reshape(-1, 4).tolist())


def add_pitch(scene: Scene, goal_width: float) -> Object:
    length, width = HALF_PITCH
    edges = np.hstack([-SURROUND, np.linspace(-length, length, STRIPES + 1), SURROUND])
    points = np.array([(x, y, 0) for x in edges for y in (-SURROUND, SURROUND)])
    grass = bare_mesh(points, [[k, k + 2, k + 3, k + 1] for k in range(0, len(points) - 2, 2)])
    for colour in GRASS:
        grass.materials.append(_paint(colour))
    grass.polygons.foreach_set("material_index", np.arange(len(edges) - 1) % 2)
    pitch, chalk = (
        managed_objects.add_object(scene, "Footslip Pitch", grass, "stage"),
        _paint(CHALK),
    )
    for name, mesh in (
        ("Lines", _markings(length, width)),
        ("Goals", _goals(length, goal_width / 2)),
    ):
        mesh.materials.append(chalk)
        part = managed_objects.add_object(scene, f"Footslip {name}", mesh, "stage")
        part.parent, part.visible_shadow = pitch, name == "Goals"
    light_stage(scene, pitch, SKY)
    return pitch


def _paint(colour: Colour) -> Material:
    material, nodes = shading.new_material("Footslip Pitch", colour)
    nodes.add("OutputMaterial", nodes.lit((*colour, 1)))
    return material


def _arc(centre: complex, radius: float, first: float, last: float) -> Array:
    return centre + radius * np.exp(1j * np.linspace(first, last, 33))


def _markings(length: float, width: float) -> Mesh:
    """One half, as lines through complex points, and then the other."""
    beyond = np.arccos((AREAS[0][0] - SPOT) / CIRCLE)
    half = [
        np.array([-1j * width, length - 1j * width, length + 1j * width, 1j * width, 0]),
        _arc(0, CIRCLE, -np.pi / 2, np.pi / 2),
        _arc(0, LINE / 2, -np.pi / 2, np.pi / 2),
        _arc(length - SPOT, LINE / 2, 0, 2 * np.pi),
        _arc(length - SPOT, CIRCLE, np.pi - beyond, np.pi + beyond),
        _arc(length + 1j * width, 1, np.pi, 1.5 * np.pi),
        _arc(length - 1j * width, 1, np.pi / 2, np.pi),
        *(length + np.array([-1j * w, -d - 1j * w, -d + 1j * w, 1j * w]) for d, w in AREAS),
    ]
    starts, ends = (
        np.hstack([line[part] for line in half]) for part in (slice(-1), slice(1, None))
    )
    along = (ends - starts) / np.abs(ends - starts) * LINE / 2
    quads = np.column_stack([starts, ends, ends, starts]) + along[:, None] * [-1j, -1j, 1j, 1j]
    flat = np.hstack([quads.ravel(), -quads.ravel()])
    points = np.column_stack([flat.real, flat.imag, np.full(len(flat), LIFT)])
    return bare_mesh(points, np.arange(len(flat)).reshape(-1, 4).tolist())


def _goals(line: float, half: float) -> Mesh:
    """Each bar runs between two points, along an axis."""
    back, top = line + NET_DEPTH, CROSSBAR

    def spaced(first: float, last: float) -> Array:
        return np.linspace(first, last, round((last - first) / MESH) + 1)

    frame = [((line, y, 0.0), (line, y, top)) for y in (-half, half)]
    frame.append(((line, -half, top), (line, half, top)))
    net = [((back, -half, z), (back, half, z)) for z in spaced(0, top)]
    for y in spaced(-half, half):
        net += [((back, y, 0), (back, y, top)), ((line, y, top), (back, y, top))]
    for y in (-half, half):
        net += [((line, y, z), (back, y, z)) for z in spaced(0, top)]
        net += [((x, y, 0), (x, y, top)) for x in spaced(line, back)]
    bars = np.array(frame + net)
    sizes = np.ptp(bars, axis=1) + np.where(np.arange(len(bars)) < len(frame), LINE, 0.02)[:, None]
    middles = bars.mean(axis=1)
    return boxes(np.vstack([middles, middles * [-1, 1, 1]]), np.vstack([sizes, sizes]))
