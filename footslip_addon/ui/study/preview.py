"""The open study, and playing one of its cells."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context

from ...errors import FootslipError
from ...jobs.bake_cache import BakeCache
from ...jobs.find_blender import rendering_version
from ...scene import managed_objects
from ...study.plan.motions import MotionCache
from ...study.plan.plan import ClipSpec, Plan, make_plan, versions_with
from ...study.run.gallery import measured_text
from ...study.spec.design import neighbours
from ...study.spec.reader import Study, read_study
from ...study.spec.settings import Value, is_file
from ...study.worker import build_scene
from ...study.worker.render_clip import measure
from . import preview_scene
from .preview_scene import PreviewState


@dataclass(frozen=True)
class OpenStudy:
    plan: Plan
    modified: list[int]  # when each of its motions was last changed
    _choices: dict[int, dict[str, dict[Value, int]]] = field(default_factory=dict)

    def showing(self) -> PreviewState | None:
        """What the preview holds, if that is one of this study's cells."""
        shown = preview_scene.showing()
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


def _modification_times(study: Study) -> list[int]:
    named = {v for cell in study.cells for key, v in cell.values.items() if is_file(key)}
    files = sorted(Path(str(name)) for name in named)
    return [file.stat().st_mtime_ns for file in files if file.is_absolute()]


def open_study(path: Path) -> Plan:
    """Read a study, and plan it again only if it or one of its motions has changed."""
    study = read_study(path)
    modified = _modification_times(study)
    if not open_studies or (open_studies[0].plan.study, open_studies[0].modified) != (
        study,
        modified,
    ):
        open_studies[:] = [
            OpenStudy(make_plan(study, versions_with(rendering_version())), modified)
        ]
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
    return plan, cell, spec


def show(context: Context, cell: int, view: list[Any], bakes: Path) -> str:
    plan, cell, spec = current(cell)
    entry, motions = plan.entries[cell], MotionCache()
    with preview_scene.scratch_data():
        prepared = build_scene.prepare(spec, motions, BakeCache(bakes))
        view = earlier.view if (earlier := preview_scene.showing()) else view
        scene = preview_scene.begin(context)
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            items = build_scene.build(bpy.context, spec, prepared, motions)
    for armature in managed_objects.find_objects(scene, build_scene.ARMATURE):
        armature.hide_set(True, view_layer=scene.view_layers[0])
    about = measured_text([measure(item, scene) for item in items]).capitalize()
    preview_scene.mark_as_preview(
        scene, PreviewState(entry.key, str(plan.study.path), cell, about, view)
    )
    return f"{entry.cell}. {about}" if entry.cell.factors else about
