"""Preview and render the open study."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event, Menu, SpaceView3D

from ...errors import FootslipError
from ...experiment.sets import notes_on
from ...jobs.bake_cache import UnbakedError
from ...jobs.find_blender import MOST_BAKERS, baking_workers
from ...jobs.job import Job
from ...study.run.batch import Batch, failure_lines
from ...study.run.folder import SetFolder
from ...study.spec.design import shown
from .. import background
from ..background import BackgroundOperator, Work
from ..base import FootslipOperator, chosen_path
from ..properties import HIDDEN, declare
from . import preview, preview_scene
from .preview import opened

MOST_REPORTED = 5  # causes of failure; the gallery shows them all


def why_no_study() -> str | None:
    return None if opened else "Open a study first"


def _viewport(context: Context) -> SpaceView3D | None:
    return context.space_data if isinstance(context.space_data, SpaceView3D) else None


def set_folder(context: Context) -> Path:
    """Unless the panel names another, it is beside the study and named after it."""
    named = context.window_manager.footslip_set
    return chosen_path(named) if named else opened[0].plan.study.path.with_suffix("")


def _look_of(view: SpaceView3D) -> list[Any]:
    region = view.region_3d
    return [region.view_perspective, view.shading.color_type, list(region.view_rotation)]


def _play(context: Context, cell: int) -> str:
    view = _viewport(context)
    was = _look_of(view) if view else []
    done = preview.show(context, cell, was, SetFolder(set_folder(context)).bakes)
    if view:
        view.region_3d.view_perspective = "CAMERA"
        view.shading.color_type = "TEXTURE"  # or solid shading would hide the floor
        if not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
    return done


class StudyJob(BackgroundOperator):
    """Work on the open study, which asks nothing first."""

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study() or super().why_not(context)

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.execute(context)


class FOOTSLIP_OT_preview_cell(FootslipOperator):
    """Play this clip through its camera, in a scene of its own"""

    bl_idname = "footslip.preview_cell"
    bl_label = "Preview"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study() or ("Leave Edit Mode first" if "EDIT" in context.mode else None)

    def run(self, context: Context) -> str:
        try:
            return _play(context, self.cell)
        except UnbakedError as error:
            if background.running:
                raise FootslipError("this clip needs baking, and a job is under way") from error
        try:
            way = "INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT"
            bpy.ops.footslip.bake_cell(way, cell=self.cell)
        except RuntimeError as error:
            raise FootslipError(str(error).removeprefix("Error: ").strip()) from None
        return "The clip is shown once it is baked" if background.running else "Baked and shown"


declare(
    FOOTSLIP_OT_preview_cell,
    cell=props.IntProperty(description="Its place in the study, from 0", min=0, options=HIDDEN),
)


class FOOTSLIP_OT_bake_cell(StudyJob):
    """Make this clip's bakes in the set's folder, and then preview it"""

    bl_idname = "footslip.bake_cell"
    bl_label = "Bake Clip"
    bl_options = {"INTERNAL", "UNDO"}

    def start(self, context: Context) -> None:
        self._plan, self._cell, order = preview.current(self.cell)
        background.running.append(job := Job(Path(bpy.app.tempdir)))
        job.topic, job.engine_note = "study", "Baking for the preview."
        bakes, sweeps = SetFolder(set_folder(context)).bakes.absolute(), any(order.yardsticks)
        wanted = {"order": order.as_json(), "bakes": str(bakes)}
        job.start(
            "study.worker.preview_bakes",
            wanted,
            False,
            baking_workers(MOST_BAKERS if sweeps else 1),
        )

    def deliver(self, job: Work) -> str:
        job.finish()
        if opened and opened[0].plan is self._plan and bpy.ops.footslip.preview_cell.poll():
            return _play(bpy.context, self._cell)
        return "Baked."


declare(FOOTSLIP_OT_bake_cell, cell=props.IntProperty(min=0, options=HIDDEN))


class FOOTSLIP_OT_pick_level(FootslipOperator):
    """Preview another level of this factor"""

    bl_idname = "footslip.pick_level"
    bl_label = "Pick Level"
    bl_options = {"INTERNAL"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study()

    def execute(self, context: Context) -> set[str]:
        levels = opened[0].choices().get(self.factor, {})

        def draw(menu: Menu, _: Context) -> None:
            for level, cell in levels.items():
                menu.layout.operator(
                    "footslip.preview_cell", text=shown(level), translate=False
                ).cell = cell

        context.window_manager.popup_menu(draw, title=self.factor)
        return {"FINISHED"}


declare(FOOTSLIP_OT_pick_level, factor=props.StringProperty(options=HIDDEN))


class FOOTSLIP_OT_close_preview(FootslipOperator):
    """Remove the study's preview, and go back to your own scene"""

    bl_idname = "footslip.close_preview"
    bl_label = "Close Preview"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if preview_scene.find() else "No clip is being previewed"

    def run(self, context: Context) -> str:
        view, shown = _viewport(context), preview_scene.showing()
        preview_scene.leave(context)
        if view and shown and shown.view:
            region = view.region_3d
            region.view_perspective, view.shading.color_type, region.view_rotation = shown.view
        return "Preview closed"


class FOOTSLIP_OT_render_study(StudyJob):
    """Render the clips that the folder still lacks, in other Blenders, while you go on working"""

    bl_idname = "footslip.render_study"
    bl_label = "Render Study"

    def start(self, context: Context) -> None:
        plan = preview.open_study(opened[0].plan.study.path)
        folder = SetFolder(chosen_path(self.output) if self.output else set_folder(context))
        self.warn(notes_on(plan, folder))
        background.running.append(Batch(plan, folder, workers=self.workers, force=self.force))

    def deliver(self, job: Work) -> str:
        assert isinstance(job, Batch)
        summary = job.finish()
        self.warn(job.notes)
        if job.failures:
            raise FootslipError("\n".join([*failure_lines(job.failures)[:MOST_REPORTED], summary]))
        return summary


declare(
    FOOTSLIP_OT_render_study,
    output=props.StringProperty(description="The set's folder", subtype="DIR_PATH", options=HIDDEN),
    workers=props.IntProperty(description="How many Blenders. 0 chooses", min=0, options=HIDDEN),
    force=props.BoolProperty(description="Start again if other versions began it", options=HIDDEN),
)


CLASSES = (
    FOOTSLIP_OT_preview_cell,
    FOOTSLIP_OT_bake_cell,
    FOOTSLIP_OT_pick_level,
    FOOTSLIP_OT_close_preview,
    FOOTSLIP_OT_render_study,
)
