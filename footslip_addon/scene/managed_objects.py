"""Make the objects that Footslip adds to a scene, marked so as to tell them from the user's."""

from collections import Counter
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh, Object, Scene

from ..motion.rotations import Array
from . import compat, keys

KIND = "footslip_role"  # a custom property: its kind, such as "stage" or "mannequin"
NAME = "footslip_name"  # another: the name that it was given


def mark(obj: Object, kind: str) -> None:
    obj[KIND], obj[NAME] = kind, obj.name


def mark_again(*objects: Object) -> None:
    """Keep Footslip's objects its own after they were copied or appended, which may rename them."""
    for obj in (obj for obj in objects if KIND in obj):
        obj[NAME] = obj.name


def add_object(scene: Scene, name: str, data: Any, kind: str) -> Object:
    obj = bpy.data.objects.new(name, data)
    mark(obj, kind)
    if obj.type in ("MESH", "FONT"):
        light_nothing(obj)
    scene.collection.objects.link(obj)
    return obj


def new_mesh(points: Array, faces: Any, *materials: Material, name: str = "Footslip") -> Mesh:
    """A flat-shaded mesh of (vertices, 3) points. Each face is a list of vertex numbers."""
    mesh = bpy.data.meshes.new(name)
    listed = faces.tolist() if isinstance(faces, np.ndarray) else faces
    mesh.from_pydata(points.tolist(), [], listed)
    for material in materials:
        mesh.materials.append(material)
    return mesh


def add_keys(owner: ID, frames: Array, style: keys.KeyStyle = keys.PLAIN, **values: Array) -> None:
    """Key each named property to its (frames, components), in a new action if there is none."""
    if not compat.action_of(owner):
        compat.assign_action(owner, bpy.data.actions.new(owner.name))
    for path, rows in values.items():
        group = "Object Transforms" if path in ("location", "rotation_euler") else ""
        keys.write_keys(owner, path, frames, rows, group, style)


def light_nothing(obj: Object) -> None:
    """Keep the ambient light that its material emits from lighting other things."""
    obj.visible_diffuse = obj.visible_transmission = False


def find_objects(scene: Scene, *kinds: str) -> list[Object]:
    return [obj for obj in scene.objects if obj.get(KIND) in kinds]


def remove_objects(objects: list[Object]) -> None:
    """Delete them, and data that only they used. One that was renamed or copied is the user's."""
    objects = [obj for obj in objects if obj.get(NAME) == obj.name]
    uses = Counter(obj.data for obj in objects if obj.data)
    data = {block for block, count in uses.items() if block.users == count}
    materials = {m for block in data for m in getattr(block, "materials", ()) if m and m.users == 1}
    bpy.data.batch_remove([*objects, *data, *materials])
