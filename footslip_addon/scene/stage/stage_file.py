"""A stage from the user's own file. The path runs along its X, through its origin."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ...errors import errors_in
from ...motion import rotations as rot
from ...motion.rotations import Array
from .. import compat, managed_objects, shading
from .blend_stage import add_blend_stage, scene_name
from .build_stage import move_stage, replace_world
from .hdri_stage import add_hdri_stage, load_panorama

NOTES = "footslip_notes"  # a custom property of its world: one note on each line
ORIGIN = np.zeros(3)


def check_stage_file(path: Path) -> None:
    """Refuse a file that cannot be read, and change no scene."""
    with errors_in(path):
        if _is_blend(path):
            scene_name(path)
        else:
            bpy.data.images.remove(load_panorama(path))


def add_stage_file(
    scene: Scene, path: Path, half: Array, centre: Array = ORIGIN, turn: Array = rot.IDENTITY
) -> None:
    """As `place_stage`, but its world cannot turn. After an error the scene is as it was."""
    earlier = managed_objects.find_objects(scene, "stage")
    with errors_in(path):
        if _is_blend(path):
            root, world, notes = add_blend_stage(scene, path, half)
        else:
            (root, world), notes = add_hdri_stage(scene, path, half), []
            scene.view_settings.view_transform = "Standard"
    managed_objects.remove_objects(earlier)
    move_stage(scene, root, centre, turn)
    if not world:
        world = bpy.data.worlds.new("Footslip World")
        world.color = (0, 0, 0)
        compat.node_tree(world)
    # A built-in stage that was saved in the file still needs its painted ambient light.
    world[shading.OWN_LIGHT] = float(managed_objects.KIND not in world)
    world[NOTES] = "\n".join(notes)
    replace_world(scene, world)


def has_stage_file(scene: Scene) -> bool:
    return bool(scene.world) and shading.OWN_LIGHT in scene.world


def stage_notes(scene: Scene) -> list[str]:
    return str(scene.world[NOTES]).splitlines() if has_stage_file(scene) else []


def _is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"
