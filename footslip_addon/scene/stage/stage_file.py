"""A stage from the user's own file. It stands at the origin, and the path runs along X."""

from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import errors_in
from ...motion.rotations import Array
from .. import compat, managed_objects, shading
from .blend_stage import add_blend_stage, scene_name
from .hdri_stage import add_hdri_stage, load_panorama

NOTES = "footslip_notes"  # a custom property of its world: one note on each line


def check_stage_file(path: Path) -> None:
    """Refuse a file that cannot be read, and change no scene."""
    with errors_in(path):
        if _is_blend(path):
            scene_name(path)
        else:
            bpy.data.images.remove(load_panorama(path))


def add_stage_file(scene: Scene, path: Path, half: Array) -> None:
    """The area walked on reaches (3,) `half` metres each way. The scene must be in metres."""
    with errors_in(path):
        if _is_blend(path):
            world, notes = add_blend_stage(scene, path, half)
        else:
            world, notes = add_hdri_stage(scene, path, half), []
            scene.view_settings.view_transform = "Standard"
    if not world:
        world = bpy.data.worlds.new("Footslip World")
        world.color = (0, 0, 0)
        compat.node_tree(world)
    # A built-in stage that was saved in the file still needs its painted ambient light.
    world[shading.OWN_LIGHT] = float(managed_objects.KIND not in world)
    world[NOTES], scene.world = "\n".join(notes), world


def has_stage_file(scene: Scene) -> bool:
    return bool(scene.world) and shading.OWN_LIGHT in scene.world


def stage_notes(scene: Scene) -> list[str]:
    return str(scene.world[NOTES]).splitlines() if has_stage_file(scene) else []


def _is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"
