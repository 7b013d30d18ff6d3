"""Send the active character to a worker, and bring what it made into the open file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Object, Scene

from ..feet.legs import LegSettings
from ..render.job import options_of
from ..render.settings import RenderSettings
from ..scene import compat, props
from ..scene.fabric import NO_GARMENT
from ..scene.mannequin import LOOK
from ..scene.own_model import check_garment, meshes_of
from ..scene.settings import CharacterSettings
from .base import active_armature, read_world_rig


def is_mannequin(armature: Object, scene: Scene) -> bool:
    """Or bare, in which case it gets one."""
    own = (mesh for mesh in meshes_of(armature, scene) if props.ROLE not in mesh)
    return not armature.footslip.garment and not any(own)


def order_for(context: Context, task: str, options: dict[str, Any]) -> dict[str, Any]:
    armature, scene = active_armature(context), context.scene
    assert armature
    read_world_rig(context)
    garment, pins = armature.footslip.garment, armature.footslip.pin_group
    if garment:
        check_garment(garment, pins, armature, scene)
    looks = (mesh[LOOK].to_dict() for mesh in meshes_of(armature, scene) if LOOK in mesh)
    look = next(looks, vars(CharacterSettings.taken_from(scene.footslip.character)))
    return {
        "task": task,
        "scene": scene.name,
        "armature": armature.name,
        "mannequin": is_mannequin(armature, scene),
        "garment": garment.name if garment else "",
        "pins": pins,
        "bakes": str(Path(bpy.app.tempdir) / "footslip-bakes"),
        "options": options | look | options_of(LegSettings.taken_from(armature.footslip)),
    }


def is_dressed(order: dict[str, Any]) -> bool:
    return bool(
        order["garment"] or (order["mannequin"] and order["options"]["garment"] != NO_GARMENT)
    )


def append_objects(blend: Path, scene: Scene, name: str) -> None:
    """Into a new collection. They were made in metres."""
    with bpy.data.libraries.load(str(blend)) as (stored, wanted):
        wanted.objects = stored.objects
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    for obj in sorted((obj for obj in wanted.objects if props.ROLE in obj), key=lambda o: o.name):
        collection.objects.link(obj)
        # Or it would not be posed until the frame changed.
        for owner in filter(None, (obj, getattr(obj.data, "shape_keys", None))):
            if action := compat.action_of(owner):
                compat.assign_action(owner, action)
        if not obj.parent:
            obj.location /= scene.unit_settings.scale_length
            obj.scale /= scene.unit_settings.scale_length
    _settle(collection.objects[:], blend)


def append_scene(blend: Path, origin: Scene, context: Context) -> Scene:
    """Shown through its camera, with the sidebar's settings as they are in `origin`."""
    with bpy.data.libraries.load(str(blend)) as (stored, wanted):
        wanted.scenes = stored.scenes
    scene = wanted.scenes[0]
    for name in RenderSettings.options():
        setattr(scene.footslip.render, name, getattr(origin.footslip.render, name))
    _settle(scene.objects[:], blend)
    if context.window:
        context.window.scene = scene
    view = context.space_data
    if view and view.type == "VIEW_3D":
        view.region_3d.view_perspective, view.shading.color_type = "CAMERA", "TEXTURE"
    return scene


def _settle(objects: list[Object], blend: Path) -> None:
    """Their names may have changed, and nothing is to refer to the scratch file."""
    for obj in objects:
        props.mark(obj, obj[props.ROLE])
    paths = {each: Path(bpy.path.abspath(each.filepath)) for each in bpy.data.libraries}
    for library in (each for each, path in paths.items() if path.parent.name == blend.parent.name):
        bpy.data.libraries.remove(library)
