"""Save one character of the open file as a .blend of its own, which a study can name."""

from pathlib import Path

import bpy
from bpy.types import Object, Scene

from .. import compat, managed_objects
from .sample_meshes import rendered_objects

SCENE = "Footslip Character"


def own_meshes(armature: Object, scene: Scene) -> list[Object]:
    """The user's objects that render and that the armature moves. A mannequin is not one."""
    return [obj for obj in rendered_objects(armature, scene) if managed_objects.KIND not in obj]


def is_as_written(file: Path) -> bool:
    """Whether nobody has saved it since `write_character` did. That would give it a workspace."""
    libraries = set(bpy.data.libraries)
    try:
        with bpy.data.libraries.load(str(file)) as (stored, _):
            return not stored.workspaces and list(stored.scenes) == [SCENE]
    except OSError:
        return False
    finally:
        bpy.data.batch_remove(set(bpy.data.libraries) - libraries)


def write_character(armature: Object, meshes: list[Object], scene: Scene, file: Path) -> None:
    """They keep their modifiers, shape keys and materials. The open file is left as it was."""
    alone = bpy.data.scenes.new(SCENE)
    try:
        alone.unit_settings.scale_length = scene.unit_settings.scale_length
        alone.render.fps, alone.render.fps_base = scene.render.fps, scene.render.fps_base
        alone.frame_current = scene.frame_current
        for obj in (armature, *meshes):
            alone.collection.objects.link(obj)
        compat.write_library(file, {alone})
    finally:
        bpy.data.scenes.remove(alone)
