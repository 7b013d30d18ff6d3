"""The objects that Footslip adds to a scene, marked so that it can tell them from the user's."""

from collections import Counter
from typing import Any

import bpy
from bpy.types import Object, Scene

ROLE = "footslip_role"
NAME = "footslip_name"


def mark(obj: Object, role: str) -> None:
    obj[ROLE], obj[NAME] = role, obj.name


def add_object(scene: Scene, name: str, data: Any, role: str) -> Object:
    obj = bpy.data.objects.new(name, data)
    mark(obj, role)
    if obj.type in ("MESH", "FONT"):
        light_nothing(obj)
    scene.collection.objects.link(obj)
    return obj


def light_nothing(obj: Object) -> None:
    """Painted-on ambient must not light other things."""
    obj.visible_diffuse = obj.visible_transmission = False


def find_objects(scene: Scene, *roles: str) -> list[Object]:
    return [obj for obj in scene.objects if obj.get(ROLE) in roles]


def remove_objects(objects: list[Object]) -> None:
    """Delete them, with whatever data only they used. A renamed one or a copy is the user's."""
    objects = [obj for obj in objects if obj.get(NAME) == obj.name]
    uses = Counter(obj.data for obj in objects if obj.data)
    data = {block for block, count in uses.items() if block.users == count}
    materials = {m for block in data for m in getattr(block, "materials", ()) if m and m.users == 1}
    bpy.data.batch_remove([*objects, *data, *materials])
