"""Send the active character to a worker, and bring what it made into the open file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Object, Scene

from ...jobs.job import options_of
from ...render.settings import RenderSettings
from ...render.workers import blend_transfer
from ...scene import compat, managed_objects
from ...scene.character.find_meshes import check_character, parts_of
from ...scene.character.mannequin import LOOK
from ...scene.crowd import crowd
from ...slip.contacts.legs import LegSettings
from ...stimuli.cloth.fabric import NO_GARMENT
from ...stimuli.settings import CharacterSettings
from ..base import active_armature, read_rig


def is_mannequin(armature: Object, scene: Scene) -> bool:
    """Or bare, in which case it gets one."""
    own = (part for part in parts_of(armature, scene) if managed_objects.ROLE not in part)
    return not armature.footslip.garment and not any(own)


def order_for(context: Context, task: str, options: dict[str, Any]) -> dict[str, Any]:
    armature, scene = active_armature(context), context.scene
    assert armature
    garment, pins = armature.footslip.garment, armature.footslip.pin_group
    if mannequin := is_mannequin(armature, scene):
        read_rig(context)[0].check_even()
    else:
        check_character(armature, garment, pins, scene)
    looks = (part[LOOK].to_dict() for part in parts_of(armature, scene) if LOOK in part)
    look = next(looks, vars(CharacterSettings.from_attributes(scene.footslip.character)))
    earlier = managed_objects.find_objects(scene, "sweep" if task == "cloth" else crowd.ROLE)
    return {
        "task": task,
        "scene": scene.name,
        "armature": armature.name,
        "mannequin": mannequin,
        "earlier": sum(not obj.parent for obj in earlier),
        "garment": garment.name if garment else "",
        "pins": pins,
        "bakes": str(Path(bpy.app.tempdir) / "footslip-bakes"),
        "options": options | look | options_of(LegSettings.from_attributes(armature.footslip)),
    }


def is_dressed(order: dict[str, Any]) -> bool:
    return bool(
        order["garment"] or (order["mannequin"] and order["options"]["garment"] != NO_GARMENT)
    )


def append_objects(blend: Path, scene: Scene, name: str) -> None:
    """Into a new collection. They were made in metres."""
    made = blend_transfer.append(blend, "objects")
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    for obj in sorted((obj for obj in made if managed_objects.ROLE in obj), key=lambda o: o.name):
        collection.objects.link(obj)
        # Or it would not be posed until the frame changed.
        for owner in filter(None, (obj, getattr(obj.data, "shape_keys", None))):
            if action := compat.action_of(owner):
                compat.assign_action(owner, action)
        if not obj.parent:
            obj.location /= scene.unit_settings.scale_length
            obj.scale /= scene.unit_settings.scale_length
    _settle(collection.objects[:])


def append_scene(blend: Path, origin: Scene, context: Context) -> Scene:
    (scene,) = blend_transfer.append(blend, "scenes")
    _settle(scene.objects[:])
    show_scene(scene, origin, context)
    return scene


def show_scene(scene: Scene, origin: Scene, context: Context) -> None:
    """Through its camera, with the Render panel's settings as they are in `origin`."""
    for name in RenderSettings.options():
        setattr(scene.footslip.render, name, getattr(origin.footslip.render, name))
    compat.switch_scene(context, scene)
    view = context.space_data
    if view and view.type == "VIEW_3D":
        view.region_3d.view_perspective, view.shading.color_type = "CAMERA", "TEXTURE"


def _settle(objects: list[Object]) -> None:
    """Their names may have changed."""
    for obj in objects:
        managed_objects.mark(obj, obj[managed_objects.ROLE])


def warnings(order: dict[str, Any], scene: Scene) -> list[str]:
    notes = []
    if painted := [i.name for i in bpy.data.images if i.is_dirty and not order["mannequin"]]:
        notes.append(f"Unsaved painting is not baked; save or pack {', '.join(painted)}.")
    if order["task"] == "impostor" and not order["export"] and not scene.camera:
        notes.append("An impostor turns to the scene's camera, and there is none yet.")
    if not order["mannequin"] and order["options"]["garment"] not in (NO_GARMENT, "short-skirt"):
        notes.append("Only a mannequin can wear that garment.")
    return notes
