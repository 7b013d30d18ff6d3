"""The open study, and one of its cells played in a scene of its own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import bpy
from bpy.types import Context, Scene

from ..errors import FootslipError
from ..render.blenders import rendering_version
from ..scene import compat, props
from ..study import staging
from ..study.design import neighbours
from ..study.gallery import slip_text
from ..study.motions import Motions
from ..study.plan import Plan, make_plan, versions_with
from ..study.reader import read_study
from ..study.settings import Value

WAY_BACK = "footslip_way_back"  # on the preview scene: the scene that it was entered from


@dataclass(frozen=True)
class Opened:
    plan: Plan
    stamps: dict[Path, int]  # when each file that it depends on was last changed
    cell: int = 0
    about: str = ""  # what was measured in the preview

    @cached_property
    def choices(self) -> dict[str, dict[Value, int]]:
        return neighbours(self.plan.study.cells, self.cell)


opened: list[Opened] = []  # at most one


def _stamp(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


def open_study(path: Path) -> Opened:
    """The same file keeps its cell, if it still has it."""
    study = read_study(path)
    plan = make_plan(study, versions_with(rendering_version()))
    named = {v for cell in study.cells for key, v in cell.values.items() if key.endswith(".file")}
    stamps = {file: _stamp(file) for file in (path, *(Path(str(name)) for name in named))}
    kept = [
        each.plan.study.cells[each.cell].factors for each in opened if each.plan.study.path == path
    ]
    cell = next((k for k, cell in enumerate(study.cells) if cell.factors in kept), 0)
    opened[:] = [Opened(plan, stamps, cell)]
    return opened[0]


def refresh() -> bool:
    """Read the study again if it or a motion has been saved since, and say whether it was."""
    stale = any(_stamp(file) != stamp for file, stamp in opened[0].stamps.items())
    if stale:
        open_study(opened[0].plan.study.path)
    return stale


def preview_scene() -> Scene | None:
    return next(
        (scene for scene in bpy.data.scenes if WAY_BACK in scene and not scene.library), None
    )


def show(context: Context, cell: int) -> str:
    plan = opened[0].plan
    if not 0 <= cell < len(plan.entries):
        raise FootslipError(f"cell must be from 0 to {len(plan.entries) - 1}, not {cell}")
    entry = plan.entries[cell]
    opened[0] = Opened(plan, opened[0].stamps, cell)
    if not entry.order:
        raise FootslipError(entry.error)
    motions = Motions()
    cast = staging.rehearse(entry.order, motions)

    scene = preview_scene() or bpy.data.scenes.new("Footslip Study")
    if scene != context.scene:
        scene[WAY_BACK] = context.scene.name
    _clear(scene)
    scene.sync_mode, scene.view_settings.view_transform = "FRAME_DROP", "Standard"
    if context.window:
        context.window.scene = scene
    with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        actors = staging.build(bpy.context, entry.order, cast, motions)
    for armature in props.find_objects(scene, staging.ACTOR):
        armature.hide_set(True, view_layer=scene.view_layers[0])
    slips = slip_text([staging.measure(actor, scene) for actor in actors])
    opened[0] = Opened(plan, opened[0].stamps, cell, f"Slip per step: {slips}")
    return f"{entry.cell}. {opened[0].about}".removeprefix(". ")


def leave(context: Context) -> None:
    """The scene goes too, unless the user has put something in it."""
    scene = preview_scene()
    assert scene
    _clear(scene)
    others = [each for each in bpy.data.scenes if each != scene]
    for window in context.window_manager.windows:
        if window.scene == scene and others:
            window.scene = bpy.data.scenes.get(scene[WAY_BACK], others[0])
    del scene[WAY_BACK]
    if others and not scene.objects:
        ours = [scene.world] if scene.world and props.ROLE in scene.world else []
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove([world for world in ours if not world.users])


def _clear(scene: Scene) -> None:
    """What the user has renamed, copied, or linked to another scene stays."""
    built = [obj for obj in scene.objects if props.ROLE in obj]
    for shared in [obj for obj in built if len(obj.users_scene) > 1]:
        built.remove(shared)
        if shared.name in scene.collection.objects:
            scene.collection.objects.unlink(shared)
    actions = set(filter(None, map(compat.action_of, built)))
    props.remove_objects(built)
    bpy.data.batch_remove([action for action in actions if not action.users])
