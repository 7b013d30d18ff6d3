"""One mesh of rigid parts, bound to an armature."""

from itertools import product

import bpy
import numpy as np
from bpy.types import Object

from ..feet.gait import Gait
from ..feet.ground import Ground
from ..motion import rotations as rot
from ..motion.rotations import Array
from . import props, shading
from .body import Part, body_parts
from .rig import Rig
from .settings import COLOURS, CharacterSettings

# Cuts along each edge of a part's box, and the p-norm whose unit sphere it is pulled onto.
_SHAPES = {"ellipsoids": (6, 2.0), "subdivided": (6, 3.5), "boxes": (1, np.inf)}


def add_mannequin(rig: Rig, gait: Gait, ground: Ground, settings: CharacterSettings) -> Object:
    """Replaces the armature's mannequin, if it has one."""
    parts = body_parts(gait, ground)
    corners, faces = _unit_shape(*_SHAPES[settings.character])
    heads = rig.skeleton.rest_positions()
    inverse = np.linalg.inv(rig.matrix)
    vertices, polygons = [], []
    for index, part in enumerate(parts):
        world = heads[part.joint] + part.centre + corners @ part.spans
        vertices.append(world @ inverse[:3, :3].T + inverse[:3, 3])
        polygons.append(index * len(corners) + faces[:, :: int(np.sign(np.linalg.det(part.spans)))])

    name = f"{rig.object.name} Mannequin"
    worn = props.find_objects(rig.scene, "mannequin")
    props.remove_objects([obj for obj in worn if obj.parent == rig.object])
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.vstack(vertices).tolist(), [], np.vstack(polygons).tolist())
    mesh.polygons.foreach_set("use_smooth", [settings.character != "boxes"] * len(mesh.polygons))
    mesh.materials.append(shading.skin(COLOURS[settings.colour]))
    obj = props.add_object(rig.scene, name, mesh, "mannequin")
    obj.parent = rig.object
    obj.modifiers.new("Armature", "ARMATURE").object = rig.object

    legs = {joint for leg in gait.legs for joint in (leg.knee, leg.ankle)}
    for index, part in enumerate(parts):
        owned = range(index * len(corners), (index + 1) * len(corners))
        bone = rig.bones[part.joint].name
        group = obj.vertex_groups.get(bone) or obj.vertex_groups.new(name=bone)
        group.add(list(owned), 1.0, "REPLACE")
        if part.end in legs:
            _follow_stretch(obj, rig, gait, part, owned, (corners[:, 2] + 1) / 2)
    return obj


def _unit_shape(cuts: int, power: float) -> tuple[Array, Array]:
    """Vertices and quads of a box from −1 to 1, rounded off."""
    quads = []
    for axis, side, i, j in product(range(3), (0, cuts), range(cuts), range(cuts)):
        ring = [(side, i + di, j + dj) for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1))]
        quads.append(np.roll(ring if side else ring[::-1], axis, axis=1))
    lattice, faces = np.unique(np.vstack(quads), axis=0, return_inverse=True)
    box = 2 * lattice / cuts - 1
    return box / np.linalg.norm(box, ord=power, axis=1, keepdims=True), faces.reshape(-1, 4)


def _follow_stretch(
    obj: Object, rig: Rig, gait: Gait, part: Part, owned: range, shares: Array
) -> None:
    """A shape key lengthens the part as far as a cleanup moves the joint at its end."""
    assert part.end is not None
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=f"{rig.bones[part.joint].name} Stretch", from_mix=False)
    key.slider_min, key.slider_max = -1, 1
    fitted = np.median(gait.clip.translations[:, part.end], axis=0)
    along = np.linalg.solve(rig.matrix[:3, :3], fitted)
    for vertex, share in zip(owned, shares, strict=True):
        key.data[vertex].co = np.array(key.data[vertex].co) + share * along

    # Blender works out a linear expression itself, so the file needs no Python to play.
    per_metre = fitted / (fitted @ fitted)
    gains = rot.unrotate(rig.bases[part.end], per_metre) * rig.scale
    driver = key.driver_add("value").driver
    for axis in "xyz":
        variable = driver.variables.new()
        variable.name, variable.type = axis, "TRANSFORMS"
        target = variable.targets[0]
        target.id, target.bone_target = rig.object, rig.bones[part.end].name
        target.transform_type, target.transform_space = f"LOC_{axis.upper()}", "TRANSFORM_SPACE"
    terms = "".join(f" + {gain:.6f} * {axis}" for gain, axis in zip(gains, "xyz", strict=True))
    driver.expression = f"{rig.skeleton.offsets[part.end] @ per_metre - 1:.6f}{terms}"
