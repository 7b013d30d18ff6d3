"""Show a sweep's levels in a row, as labelled characters that each wear one fabric."""

from dataclasses import asdict

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...stimuli.cloth.fabric import Fabric
from .. import shading
from ..character.vertex_animation import AnimatedMesh, add_animated_mesh
from ..managed_objects import add_keys, add_object

FIGURE_GAP = 0.15  # metres between characters
LABEL_HEIGHT = 0.11  # the labels' height, in metres


def level_labels(fabrics: list[Fabric]) -> list[str]:
    """A label for each level: its number, and below it the first property that varies."""
    values = [asdict(fabric) for fabric in fabrics]
    name = next((n for n in values[0] if len({each[n] for each in values}) > 1), "bending")
    return [f"{number}\n{name} {each[name]:.3g}" for number, each in enumerate(values, 1)]


def add_label(scene: Scene, text: str) -> Object:
    """Add upright text that faces −Y and stands on its origin."""
    letters = bpy.data.curves.new("Footslip Label", "FONT")
    letters.body, letters.size = text, LABEL_HEIGHT
    letters.align_x, letters.align_y = "CENTER", "BOTTOM"
    material, nodes = shading.new_material("Footslip Label", (1, 1, 1))
    nodes.add("OutputMaterial", nodes.out("Emission"))
    letters.materials.append(material)
    obj = add_object(scene, "Label", letters, "label")
    obj.rotation_euler.x, obj.visible_shadow = np.pi / 2, False
    return obj


def add_sweep_row(
    scene: Scene,
    body: list[AnimatedMesh],
    garments: list[AnimatedMesh],
    labels: list[str],
    ahead: Array,
    span: Array,
    earlier: int,
) -> None:
    """Line the levels up left of the body, which faces the (3,) `ahead`, behind `earlier` rows."""
    left, meshes = rot.cross(rot.UP, ahead), [*body, *garments]
    across = np.concatenate([each.points @ left for each in meshes], axis=1)
    spacing = np.ptp(across, axis=1).max() + FIGURE_GAP
    top = max(p.points[..., 2].max() for p in body)
    over = rot.horizontal(body[0].points.mean(axis=1)) + (top + FIGURE_GAP) * rot.UP
    row = add_object(scene, "Cloth Sweep", None, "sweep")
    row.location = -2 * earlier * spacing * ahead
    bodies = [add_animated_mesh(scene, each, "Body 1", "sweep", span) for each in body]
    for number, (garment, text) in enumerate(zip(garments, labels, strict=True), 1):
        level = add_object(scene, f"Level {number}", None, "sweep")
        level.parent, level.location, level.empty_display_size = row, number * spacing * left, 0.1
        if number > 1:
            bodies = [add_object(scene, f"Body {number}", b.data, "sweep") for b in bodies]
        label = add_label(scene, text)
        label.name, label.rotation_euler.z = f"Label {number}", np.arctan2(left[1], left[0])
        add_keys(label, np.linspace(span[0], span[1], len(over)), location=over)
        cloth = add_animated_mesh(scene, garment, f"Cloth {number}", "sweep", span)
        for obj in (*bodies, cloth, label):
            obj.parent = level
