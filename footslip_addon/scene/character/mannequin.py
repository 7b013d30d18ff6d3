"""Add a mannequin: one mesh of rigid parts, bound to an armature."""

import numpy as np
from bpy.types import Object

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...stimuli.character.body import BodyPart, anatomy_of, surface_of, unit_shape
from ...stimuli.settings import COLOURS, CharacterSettings
from .. import managed_objects, shading
from ..rig.keyed import Rig

SETTINGS_PROPERTY = "footslip_look"  # on a mannequin: holds its `CharacterSettings`


def add_mannequin(rig: Rig, gait: Gait, ground: Ground, settings: CharacterSettings) -> Object:
    """Give the rig a mannequin, in place of any that it has."""
    parts, corners = anatomy_of(gait, ground).parts, unit_shape(settings.character)[0]
    local, polygons = surface_of(parts, settings.character)
    world = local + rig.skeleton.rest_positions()[[part.joint for part in parts], None]
    inverse = np.linalg.inv(rig.matrix)
    vertices = world.reshape(-1, 3) @ inverse[:3, :3].T + inverse[:3, 3]

    name = f"{rig.object.name} Mannequin"
    earlier = managed_objects.find_objects(rig.scene, "mannequin")
    managed_objects.remove_objects([obj for obj in earlier if obj.parent == rig.object])
    material = shading.body_material(COLOURS[settings.colour])
    mesh = managed_objects.new_mesh(vertices, polygons, material, name=name)
    mesh.polygons.foreach_set("use_smooth", [settings.character != "boxes"] * len(mesh.polygons))
    obj = managed_objects.add_object(rig.scene, name, mesh, "mannequin")
    obj.parent, obj[SETTINGS_PROPERTY] = rig.object, vars(settings)
    obj.modifiers.new("Armature", "ARMATURE").object = rig.object

    legs = {joint for leg in gait.legs for joint in (leg.knee, leg.ankle)}
    for index, part in enumerate(parts):
        indices = range(index * len(corners), (index + 1) * len(corners))
        bone = rig.bones[part.joint].name
        group = obj.vertex_groups.get(bone) or obj.vertex_groups.new(name=bone)
        group.add(list(indices), 1.0, "REPLACE")
        if part.end in legs:
            _follow_stretch(obj, rig, gait, part, indices, (corners[:, 2] + 1) / 2)
    return obj


def _follow_stretch(
    obj: Object, rig: Rig, gait: Gait, part: BodyPart, indices: range, shares: Array
) -> None:
    """Add a driven shape key that lengthens the part as far as a cleanup moves its end joint."""
    assert part.end is not None
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=f"{rig.bones[part.joint].name} Stretch", from_mix=False)
    key.slider_min, key.slider_max = -1, 1
    fitted = np.median(gait.clip.translations[:, part.end], axis=0)
    along = np.linalg.solve(rig.matrix[:3, :3], fitted)
    for vertex, share in zip(indices, shares, strict=True):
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
