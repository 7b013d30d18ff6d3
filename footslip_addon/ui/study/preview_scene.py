"""The scene in which a study's clip is previewed.

It is scratch only while it has its name and holds nothing but what was built in it. A copy, or
one that the user has worked in, is the user's.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import bpy
from bpy.types import ID, Context, Object, Scene

from ...scene import compat, managed_objects

RECORD, USER_SCENE, SCRATCH = "footslip_preview", "footslip_way_back", "footslip_scratch"


@dataclass(frozen=True)
class PreviewState:
    """What is being previewed. It is kept on the scene, so that undo restores it too."""

    key: str
    study: str
    cell: int
    about: str  # what was measured
    view: list[Any]  # the viewport's perspective, solid colour and rotation before any preview


def find() -> Scene | None:
    marked = (scene for scene in bpy.data.scenes if RECORD in scene and not scene.library)
    return next((scene for scene in marked if _record(scene)["scene"] == scene.name), None)


def _record(scene: Scene) -> dict:
    return dict(json.loads(scene[RECORD]))


def showing() -> PreviewState | None:
    scene = find()
    return PreviewState(**_record(scene)["showing"]) if scene else None


def begin(context: Context) -> Scene:
    """An empty scene, in place of the last preview."""
    old, scene = find(), bpy.data.scenes.new("Footslip Study")
    user_scene = old.get(USER_SCENE) if old == context.scene else context.scene
    if user_scene:
        scene[USER_SCENE] = user_scene
    if old:
        _remove(context, old, scene)
        scene.name = "Footslip Study"
    compat.switch_scene(context, scene)
    return scene


@contextmanager
def scratch_data() -> Iterator[None]:
    """The meshes, materials and so on that are made inside go as soon as nothing uses them."""
    before = {block.session_uid for block in _data()}
    try:
        yield
    finally:
        for block in (block for block in _data() if block.session_uid not in before):
            # An armature that only its mesh needs has no users, so objects in a scene are exempt.
            if not getattr(block, "users_scene", ()):
                block[SCRATCH] = True
        _purge()


def _data() -> list[ID]:
    kinds = ("objects", "meshes", "materials", "images", "node_groups", "collections", "actions")
    return [block for kind in kinds for block in getattr(bpy.data, kind)]


def _purge() -> None:
    while unused := [block for block in _data() if SCRATCH in block and not block.users]:
        bpy.data.batch_remove(unused)


def mark_as_preview(scene: Scene, shown: PreviewState) -> None:
    built = {"scene": scene.name, "objects": scene.objects.keys()}
    scene[RECORD] = json.dumps(built | {"showing": asdict(shown)})


def leave(context: Context) -> None:
    scene = find()
    assert scene
    others = [each for each in bpy.data.scenes if each != scene]
    _remove(context, scene, scene.get(USER_SCENE) or (others or [bpy.data.scenes.new("Scene")])[0])


def _remove(context: Context, scene: Scene, instead: Scene) -> None:
    if context.screen and context.screen.is_animation_playing:
        bpy.ops.screen.animation_cancel(restore_frame=False)
    for window in context.window_manager.windows:
        if window.scene == scene:
            window.scene = instead
    if not set(scene.objects.keys()) <= set(_record(scene)["objects"]):
        del scene[RECORD]
        return
    # A mannequin that was linked to another scene still needs its armature.
    needed = {_root(obj) for obj in scene.objects if len(obj.users_scene) > 1}
    unused = [obj for obj in scene.objects if _root(obj) not in needed]
    world = scene.world
    managed_objects.remove_objects(unused)
    bpy.data.scenes.remove(scene)
    if world and not world.users:
        bpy.data.worlds.remove(world)
    _purge()


def _root(obj: Object) -> Object:
    return _root(obj.parent) if obj.parent else obj
