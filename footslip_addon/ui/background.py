"""Renders and bakes that go on while the user works. A script's call waits for them instead."""

import bpy
from bpy.types import Context, Event, Scene, UILayout

from ..errors import FootslipError
from ..jobs.job import BlenderJob, Job
from ..jobs.progress import Progress
from ..scene import compat
from .base import FootslipOperator
from .widgets import paragraph

running: list[Job] = []  # the one background job, while it lasts


def stop() -> None:
    while running:
        running.pop().close()


def save_copy(scene: Scene, job: BlenderJob) -> str:
    """Write the scene to a file for the job's workers to open, and return its path."""
    compat.write_library(file := job.scratch / "scene.blend", {scene})
    return str(file)


def draw_progress(layout: UILayout, context: Context, panel: str) -> bool:
    """Draw a bar for the job that belongs to this panel. Returns whether there is one."""
    for job in (jobs := [job for job in running if job.panel == panel]):
        progress = job.progress()
        paragraph(layout, context, " ".join([job.description, *progress.warnings[-1:]]))
        row = layout.row(align=True)
        row.progress(factor=progress.done / max(progress.total, 1), text=str(progress))
        row.operator("footslip.cancel_render", text="", icon="X")
    return bool(jobs)


class BackgroundOperator(FootslipOperator):
    """Subclasses implement `start`, which puts its job in `running`."""

    bl_options = {"REGISTER"}
    _timer = None
    _shown: Progress | None = None

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return "A render or a bake is under way" if running else None

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.execute(context)

    def start(self, context: Context) -> None:
        raise NotImplementedError

    def deliver(self, job: Job) -> str:
        """Take the result of a job that has ended, and return the text to report."""
        summary = job.finish()
        self.warn([*job.warnings(), *job.notes])
        return summary

    def run(self, context: Context) -> str:
        try:
            self.start(context)
            job = running[0]
            if self.options.is_invoke and not bpy.app.background:
                return job.description
            job.wait()
            done = self.deliver(job)
        except BaseException:
            stop()
            raise
        stop()
        return f"{job.description} {done}".strip()

    def execute(self, context: Context) -> set[str]:
        outcome = super().execute(context)
        if not running:
            return outcome
        self._job = running[0]
        self._timer = context.window_manager.event_timer_add(
            Job.poll_seconds, window=context.window
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        job, progress = self._job, None
        try:
            if job in running and job.running():
                progress = job.progress()
            elif job in running:
                self.report({"INFO"}, self.deliver(job))
        except FootslipError as error:
            self.report({"ERROR"}, str(error))
        if progress != self._shown or not progress:
            self._shown = progress
            for area in context.screen.areas:
                for region in (region for region in area.regions if region.type == "UI"):
                    region.tag_redraw()
        if progress:
            return {"PASS_THROUGH"}
        self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if self._timer:  # there is none if only the file browser was closed
            context.window_manager.event_timer_remove(self._timer)
            if self._job in running:
                stop()


class FOOTSLIP_OT_cancel_render(FootslipOperator):
    """Stop the render or the bake. Earlier output stays, and so do finished clips and bakes"""

    bl_idname = "footslip.cancel_render"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if running else "Nothing is being rendered"

    def run(self, context: Context) -> str:
        stop()
        return "Cancelled"
