"""Render a copy of the open scene: to the end for a script, and in the background for a click."""

from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, Event

from ..errors import FootslipError
from ..render.job import POLL, Progress, RenderJob
from ..render.settings import RenderSettings
from .base import FootslipOperator, active_armature, chosen_path
from .properties import declare, with_settings

running: list[RenderJob] = []  # the one background render, while it lasts


def stop() -> None:
    while running:
        running.pop().close()


@with_settings(RenderSettings)
class FOOTSLIP_OT_render(FootslipOperator):
    """Render the playback range to an .mp4, or to frames if the name ends in .png"""

    bl_idname = "footslip.render"
    bl_label = "Render Clip"
    bl_options = {"REGISTER"}
    _timer = None
    _browsed = False
    _shown: Progress | None = None

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        if running:
            return "A clip is being rendered"
        return None if context.scene.camera else "The scene has no camera; add one first"

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = f"{Path(bpy.data.filepath).stem or 'footslip'}.mp4"
        self._browsed = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        outcome = super().execute(context)
        if not running:
            return outcome
        self._timer = context.window_manager.event_timer_add(POLL, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> str:
        path, clicked = chosen_path(self.filepath), self.options.is_invoke
        # The file browser shows in red that a video will be replaced, but knows nothing of frames.
        force = self.force or (self._browsed and path.suffix.lower() == ".mp4")
        job = RenderJob(path, RenderSettings.taken_from(self), force)
        running.append(job)
        rig = active_armature(context)
        if rig and not rig.children:
            self.warn([f"{rig.name} has no mesh, and bones do not render; add a mannequin."])
        try:
            copy = job.scratch / "scene.blend"
            bpy.data.libraries.write(str(copy), {context.scene}, path_remap="ABSOLUTE")
            job.start_blend(copy, context.scene.name)
            if clicked and not bpy.app.background:
                return job.engine_note
            done = job.wait(lambda _: None)
        except BaseException:
            stop()
            raise
        stop()
        return f"{job.engine_note} {done}"

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        progress = running[0].progress() if running and running[0].running() else None
        if progress != self._shown or not progress:
            self._shown = progress
            for area in context.screen.areas:
                for region in (region for region in area.regions if region.type == "UI"):
                    region.tag_redraw()
        if progress:
            return {"PASS_THROUGH"}
        try:
            if running:
                self.report({"INFO"}, running[0].finish())
        except FootslipError as error:
            self.report({"ERROR"}, str(error))
        self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if self._timer:  # there is none if only the file browser was closed
            context.window_manager.event_timer_remove(self._timer)
            stop()


declare(
    FOOTSLIP_OT_render,
    filepath=props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"}),
    filter_glob=props.StringProperty(default="*.mp4;*.png", options={"HIDDEN"}),
    check_existing=props.BoolProperty(default=True, options={"HIDDEN"}),
    force=props.BoolProperty(
        name="Force", description="Replace an earlier render of this name", options={"SKIP_SAVE"}
    ),
)


class FOOTSLIP_OT_cancel_render(FootslipOperator):
    """Stop the render, leaving any earlier output as it was"""

    bl_idname = "footslip.cancel_render"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if running else "Nothing is being rendered"

    def run(self, context: Context) -> str:
        stop()
        return "Render cancelled"


CLASSES = (FOOTSLIP_OT_render, FOOTSLIP_OT_cancel_render)
