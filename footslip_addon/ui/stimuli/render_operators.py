"""Render a copy of the open scene."""

from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, Event

from ...render.render_jobs import ClipRequest, RenderJob
from ...render.settings import RenderSettings
from .. import background
from ..background import BackgroundOperator
from ..base import active_armature, chosen_path
from ..properties import HIDDEN, with_settings


@with_settings(RenderSettings)
class FOOTSLIP_OT_render(BackgroundOperator):
    """Render the playback range to an .mp4, or to frames if the name ends in .png"""

    bl_idname = "footslip.render"
    bl_label = "Render Clip"
    _browsed = False
    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    filter_glob: props.StringProperty(default="*.mp4;*.png", options={"HIDDEN"})
    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})
    force: props.BoolProperty(
        name="Force", description="Replace an earlier render of this name", options={"SKIP_SAVE"}
    )

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        no_camera = None if context.scene.camera else "The scene has no camera; add one first"
        return super().why_not(context) or no_camera

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = f"{Path(bpy.data.filepath).stem or 'footslip'}.mp4"
        self._browsed = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: Context) -> None:
        path = chosen_path(self.filepath)
        # The file browser shows in red that a video will be replaced, but knows nothing of frames.
        force = self.force or (self._browsed and path.suffix.lower() == ".mp4")
        job = RenderJob(path, RenderSettings.from_attributes(self), force)
        background.running.append(job)
        rig = active_armature(context)
        if rig and not rig.children:
            self.warn([f"{rig.name} has no mesh, and bones do not render; add a mannequin."])
        blend = background.save_copy(context.scene, job)
        job.start(ClipRequest(blend=blend, scene=context.scene.name))
