"""The open study, and playing one of its cells in a scene of its own.

That scene is scratch only while it has its name and holds nothing but what was built in it. A
copy, or one that the user has worked in, is the user's.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import ID, Context, Object, Scene

from ...errors import FootslipError
from ...jobs.bake_cache import BakeCache
from ...jobs.find_blender import rendering_version
from ...scene import compat, managed_objects
from ...study.plan.motions import MotionCache
from ...study.plan.plan import ClipSpec, Plan, make_plan, versions_with
from ...study.run.gallery import measured_text
from ...study.spec.design import neighbours
from ...study.spec.reader import read_study
from ...study.spec.settings import Value, is_path
from ...study.worker import build_scene
from ...study.worker.render_clip import measure

RECORD, USER_SCENE, SCRATCH = "footslip_preview", "footslip_way_back", "footslip_scratch"


@dataclass(frozen=True)
class PreviewState:
    """What is being previewed. It is kept on the scene, so that undo restores it too."""

    key: str
    study: str
    cell: int
    about: str  # what was measured
    view: list[Any]  # the viewport's perspective, solid colour and rotation before any preview


def find_scene() -> Scene | None:
    marked = (scene for scene in bpy.data.scenes if RECORD in scene and not scene.library)
    return next((scene for scene in marked if _record(scene)["scene"] == scene.name), None)


def _record(scene: Scene) -> dict:
    return dict(json.loads(scene[RECORD]))


def stored_state() -> PreviewState | None:
    scene = find_scene()
    return PreviewState(**_record(scene)["showing"]) if scene else None


def _new_scene(context: Context) -> Scene:
    """An empty scene, in place of the last preview."""
    old, scene = find_scene(), bpy.data.scenes.new("Footslip Study")
    user_scene = old.get(USER_SCENE) if old == context.scene else context.scene
    if user_scene:
        scene[USER_SCENE] = user_scene
    if old:
        _remove(context, old, scene)
        scene.name = "Footslip Study"
    compat.switch_scene(context, scene)
    return scene


@contextmanager
def _scratch_data() -> Iterator[None]:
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


def close(context: Context) -> None:
    scene = find_scene()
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


@dataclass(frozen=True)
class OpenStudy:
    plan: Plan
    modified: list[int]  # when each of its motions was last changed
    _choices: dict[int, dict[str, dict[Value, int]]] = field(default_factory=dict)

    def showing(self) -> PreviewState | None:
        """What the preview holds, if that is one of this study's cells."""
        shown = stored_state()
        ours = shown and shown.study == str(self.plan.study.path)
        return shown if shown and ours and shown.cell < len(self.plan.entries) else None

    def cell(self) -> int:
        return shown.cell if (shown := self.showing()) else 0

    def choices(self) -> dict[str, dict[Value, int]]:
        if (cell := self.cell()) not in self._choices:
            self._choices[cell] = neighbours(self.plan.study.cells, cell)
        return self._choices[cell]


open_studies: list[OpenStudy] = []  # at most one


@persistent
def forget(*_: object) -> None:
    open_studies.clear()


def open_study(path: Path) -> Plan:
    """Read a study, and plan it again only if it or one of its motions has changed."""
    study = read_study(path)
    named = {v for cell in study.cells for key, v in cell.values.items() if is_path(key, v)}
    files = sorted(Path(str(name)) for name in named)
    modified = [file.stat().st_mtime_ns for file in files]
    if not any(each.plan.study == study and each.modified == modified for each in open_studies):
        plan = make_plan(study, versions_with(rendering_version()))
        open_studies[:] = [OpenStudy(plan, modified)]
    return open_studies[0].plan


def current(cell: int) -> tuple[Plan, int, ClipSpec]:
    """Read the study again, and find the cell that had this number: its plan, number and clip."""
    before = open_studies[0].plan.study
    if cell >= len(before.cells):
        raise FootslipError(f"cell must be from 0 to {len(before.cells) - 1}, not {cell}")
    plan, wanted = open_study(before.path), before.cells[cell].factors
    cell = next((k for k, each in enumerate(plan.study.cells) if each.factors == wanted), 0)
    if not (spec := plan.entries[cell].spec):
        raise FootslipError(plan.entries[cell].error)
    if not spec.shot.engine:
        raise FootslipError("a comparison of videos has no scene; render it, and open its gallery")
    return plan, cell, spec


def show(context: Context, cell: int, view: list[Any], bakes: Path) -> str:
    plan, cell, spec = current(cell)
    entry, motions = plan.entries[cell], MotionCache()
    with _scratch_data():
        prepared = build_scene.prepare(spec, motions, BakeCache(bakes))
        view = earlier.view if (earlier := stored_state()) else view
        scene = _new_scene(context)
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            items = build_scene.build(bpy.context, spec, prepared, motions)
    for armature in managed_objects.find_objects(scene, build_scene.ARMATURE):
        armature.hide_set(True, view_layer=scene.view_layers[0])
    about = measured_text([measure(item, scene) for item in items]).capitalize()
    shown = asdict(PreviewState(entry.key, str(plan.study.path), cell, about, view))
    record = {"scene": scene.name, "objects": scene.objects.keys(), "showing": shown}
    scene[RECORD] = json.dumps(record)
    return f"{entry.cell}. {about}" if entry.cell.factors else about
