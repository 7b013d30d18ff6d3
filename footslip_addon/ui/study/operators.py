"""Preview and render the open study."""

from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, Menu, SpaceView3D

from ...errors import FootslipError
from ...experiment.ownership import SeenClipsError
from ...experiment.sets import prepare_render
from ...jobs.bake_cache import UnbakedError
from ...jobs.find_blender import MOST_BAKING_WORKERS, baking_workers
from ...jobs.job import BlenderJob, Job
from ...study.run.batch import Batch, failure_lines
from ...study.run.folder import SetFolder
from ...study.run.pool import StudyRequest
from ...study.spec.design import level_text
from .. import background
from ..background import BackgroundOperator
from ..base import FootslipOperator, chosen_path
from ..properties import HIDDEN
from . import preview
from .preview import open_studies

MOST_REPORTED = 5  # causes of failure; the gallery shows them all

needs_force: set[tuple[Path, Path]] = set()  # the study and folder, if seen clips stopped a render


def why_no_study() -> str | None:
    return None if open_studies else "Open a study first"


def _viewport(context: Context) -> SpaceView3D | None:
    return context.space_data if isinstance(context.space_data, SpaceView3D) else None


def set_folder(context: Context) -> Path:
    """The folder that the panel names, or else one beside the study and named after it."""
    named = context.window_manager.footslip_set
    return chosen_path(named) if named else open_studies[0].plan.study.path.with_suffix("")


def _play(context: Context, cell: int) -> str:
    view, was = _viewport(context), []
    if view:
        region = view.region_3d
        was = [region.view_perspective, view.shading.color_type, list(region.view_rotation)]
    done = preview.show(context, cell, was, SetFolder(set_folder(context)).bakes)
    if view:
        region.view_perspective = "CAMERA"
        view.shading.color_type = "TEXTURE"  # or solid shading would hide the floor
        if not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
    return done


class StudyOperator(BackgroundOperator):
    """Starts a background job on the open study."""

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study() or super().why_not(context)


class FOOTSLIP_OT_preview_cell(FootslipOperator):
    """Play this clip through its camera, in a scene of its own"""

    bl_idname = "footslip.preview_cell"
    bl_label = "Preview"
    cell: props.IntProperty(description="Its place in the study, from 0", min=0, options=HIDDEN)

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study() or ("Leave Edit Mode first" if "EDIT" in context.mode else None)

    def run(self, context: Context) -> str:
        try:
            return _play(context, self.cell)
        except UnbakedError as error:
            if background.running:
                raise FootslipError("this clip needs baking; let the running job end") from error
        try:
            mode = "INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT"
            bpy.ops.footslip.bake_cell(mode, cell=self.cell)
        except RuntimeError as error:
            raise FootslipError(str(error).removeprefix("Error: ").strip()) from None
        return "The clip is shown once it is baked" if background.running else "Baked and shown"


class FOOTSLIP_OT_bake_cell(StudyOperator):
    """Make this clip's bakes in the set's folder, and then preview it"""

    bl_idname = "footslip.bake_cell"
    bl_label = "Bake Clip"
    bl_options = {"INTERNAL", "UNDO"}
    cell: props.IntProperty(min=0, options=HIDDEN)

    def start(self, context: Context) -> None:
        self._plan, self._cell, spec = preview.current(self.cell)
        background.running.append(job := BlenderJob(Path(bpy.app.tempdir)))
        job.panel, job.description = "study", "Baking for the preview."
        bakes = SetFolder(set_folder(context)).bakes.absolute()
        workers = baking_workers(MOST_BAKING_WORKERS if any(spec.stiffness_references) else 1)
        job.start(StudyRequest(bakes=str(bakes), spec=spec.as_json()), workers=workers)

    def deliver(self, job: Job) -> str:
        job.finish()
        still_open = any(each.plan is self._plan for each in open_studies)
        if still_open and bpy.ops.footslip.preview_cell.poll():
            return _play(bpy.context, self._cell)
        return "Baked."


class FOOTSLIP_OT_pick_level(FootslipOperator):
    """Preview another level of this factor"""

    bl_idname = "footslip.pick_level"
    bl_label = "Pick Level"
    bl_options = {"INTERNAL"}
    factor: props.StringProperty(options=HIDDEN)

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_study()

    def execute(self, context: Context) -> set[str]:
        levels = open_studies[0].choices().get(self.factor, {})

        def draw(menu: Menu, _: Context) -> None:
            for level, cell in levels.items():
                text = level_text(level)
                item = menu.layout.operator("footslip.preview_cell", text=text, translate=False)
                item.cell = cell

        context.window_manager.popup_menu(draw, title=self.factor)
        return {"FINISHED"}


class FOOTSLIP_OT_close_preview(FootslipOperator):
    """Remove the study's preview, and go back to your own scene"""

    bl_idname = "footslip.close_preview"
    bl_label = "Close Preview"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if preview.find_scene() else "No clip is being previewed"

    def run(self, context: Context) -> str:
        view, shown = _viewport(context), preview.stored_state()
        preview.close(context)
        if view and shown and shown.view:
            region = view.region_3d
            region.view_perspective, view.shading.color_type, region.view_rotation = shown.view
        return "Preview closed"


class FOOTSLIP_OT_render_study(StudyOperator):
    """Render the clips that the folder still lacks, in other Blenders, while you go on working"""

    bl_idname = "footslip.render_study"
    bl_label = "Render Study"
    output: props.StringProperty(description="The set's folder", subtype="DIR_PATH", options=HIDDEN)
    workers: props.IntProperty(description="Blenders at once; 0 is auto", min=0, options=HIDDEN)
    force: props.BoolProperty(
        description="Replace clips that participants saw, or that other versions made",
        options=HIDDEN,
    )

    def start(self, context: Context) -> None:
        plan = preview.open_study(open_studies[0].plan.study.path)
        folder = SetFolder(chosen_path(self.output) if self.output else set_folder(context))
        plan = plan.resumed(folder.record)
        needs_force.clear()
        try:
            self.warn(prepare_render(plan, folder, self.force))
        except FootslipError as error:
            error.cause = error.cause.replace(". ", ".\n")  # Blender cuts off a long line
            if isinstance(error, SeenClipsError):
                needs_force.add((plan.study.path, folder.path))
                error.cause = error.cause.replace("--force", "Replace Seen Clips")
            raise
        background.running.append(Batch(plan, folder, workers=self.workers, force=self.force))

    def deliver(self, job: Job) -> str:
        assert isinstance(job, Batch)
        summary = super().deliver(job)
        if job.failures:
            raise FootslipError("\n".join([*failure_lines(job.failures)[:MOST_REPORTED], summary]))
        return summary
