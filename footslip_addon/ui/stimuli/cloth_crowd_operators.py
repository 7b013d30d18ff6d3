"""Cloth sweeps, impostors and crowds. Another Blender makes each from a copy of the scene."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event

from ...errors import FootslipError
from ...jobs.find_blender import baking_workers
from ...jobs.job import BLEND, Job, options_of
from ...render.folder_job import IMPOSTOR, FolderJob
from ...render.settings import RenderSettings
from ...stimuli.cloth.fabric import ClothSettings, SweepSettings
from ...stimuli.crowd import settings as crowds
from ...stimuli.crowd.atlas import ImpostorSettings
from .. import background
from ..background import BackgroundOperator
from ..base import chosen_path, why_no_rig
from ..properties import HIDDEN, declare, with_settings
from . import cloth_crowd_jobs

CROWD = (
    crowds.CrowdSettings,
    crowds.SeedSettings,
    ImpostorSettings,
    crowds.CrowdClothSettings,
    crowds.CrowdStageSettings,
    crowds.CrowdCameraSettings,
)


class FigureOperator(BackgroundOperator):
    bl_options = {"UNDO"}  # without a redo panel, which would bake again at every change
    topic = ""

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_rig(context) or super().why_not(context)

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.execute(context)

    def launch(self, context: Context, job: Job, order: dict[str, Any], bakes: int) -> None:
        background.running.append(job)
        self.warn(cloth_crowd_jobs.warnings(order, context.scene))
        job.topic, job.engine_note = self.topic, "Baking in the background."
        self._scene = context.scene.name
        module = "render.workers.cloth" if order["task"] == "cloth" else "render.workers.crowd"
        order |= {"blend": str(background.copy_of(context.scene, job))}
        job.start(module, order, False, baking_workers(bakes))

    def deliver(self, job: background.Work) -> str:
        assert isinstance(job, Job)
        summary, scene = job.finish(), bpy.data.scenes.get(self._scene) or bpy.context.scene
        self.warn(notes := job.outcome()["notes"])
        for each in {scene, self.receive(job.scratch / BLEND, scene)}:
            setattr(each.footslip, f"{self.topic}_note", "\n".join([summary, *notes]))
        return summary

    def receive(self, blend: Path, scene: bpy.types.Scene) -> bpy.types.Scene:
        """Returns the scene that has the result."""
        cloth_crowd_jobs.append_objects(blend, scene, self.bl_label.removeprefix("Add "))
        return scene


@with_settings(SweepSettings)
class FOOTSLIP_OT_add_cloth_sweep(FigureOperator):
    """Simulate the garment from limp to rigid over the playback range, and add a row of levels"""

    bl_idname = "footslip.add_cloth_sweep"
    bl_label = "Add Cloth Sweep"
    topic = "cloth"

    def start(self, context: Context) -> None:
        settings = SweepSettings.from_attributes(self)
        order = cloth_crowd_jobs.order_for(context, "cloth", options_of(settings, RenderSettings()))
        if not cloth_crowd_jobs.is_dressed(order):
            own = "The character is not a mannequin, so choose its own garment and pin group"
            raise FootslipError("choose a garment" if order["mannequin"] else own)
        self.launch(context, Job(Path(bpy.app.tempdir)), order, settings.count())


@with_settings(ImpostorSettings, ClothSettings)
class FOOTSLIP_OT_add_impostor(FigureOperator):
    """Bake the best loop in the playback range from all round, and add it as a relit quad"""

    bl_idname = "footslip.add_impostor"
    bl_label = "Add Impostor"
    topic = "impostor"

    def start(self, context: Context) -> None:
        _start_impostor(self, context, None)


@with_settings(ImpostorSettings, ClothSettings)
class FOOTSLIP_OT_export_impostor(FigureOperator):
    """Bake the best loop in the playback range, and write its atlases and JSON to a folder"""

    bl_idname = "footslip.export_impostor"
    bl_label = "Export Impostor"
    bl_options = {"REGISTER"}
    topic = "impostor"

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.properties.is_property_set("directory"):
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: Context) -> None:
        if not self.directory:
            raise FootslipError("no directory was given")
        folder = chosen_path(self.directory)
        if not self.force and any((folder / name).exists() for name in IMPOSTOR):
            raise FootslipError("it has an impostor already; turn on Force", file=str(folder))
        _start_impostor(self, context, folder)

    def receive(self, blend: Path, scene: bpy.types.Scene) -> bpy.types.Scene:
        return scene


declare(
    FOOTSLIP_OT_export_impostor,
    directory=props.StringProperty(subtype="DIR_PATH", options=HIDDEN),
    force=props.BoolProperty(
        name="Force", description="Replace an impostor that is there", options={"SKIP_SAVE"}
    ),
)


def _start_impostor(operator: FigureOperator, context: Context, folder: Path | None) -> None:
    cloth = ClothSettings.from_attributes(operator)
    options, bakes = (
        options_of(cloth, ImpostorSettings.from_attributes(operator)),
        cloth.bakes_at_once(),
    )
    order = cloth_crowd_jobs.order_for(context, "impostor", options) | {"export": bool(folder)}
    job = (
        FolderJob(folder, list(IMPOSTOR), operator.force) if folder else Job(Path(bpy.app.tempdir))
    )
    operator.launch(context, job, order, bakes)


@with_settings(*CROWD)
class FOOTSLIP_OT_add_crowd(FigureOperator):
    """Make a new scene with a crowd of this character, at the Render panel's size and length"""

    bl_idname = "footslip.add_crowd"
    bl_label = "Add Crowd"
    topic = "crowd"

    def start(self, context: Context) -> None:
        render = RenderSettings.from_attributes(context.scene.footslip.render)
        options = options_of(render, *(kind.from_attributes(self) for kind in CROWD))
        order = cloth_crowd_jobs.order_for(context, "crowd", options)
        crowds.check_crowd(
            self.system, cloth_crowd_jobs.is_dressed(order), self.detail, render.seconds
        )
        bakes = ClothSettings.from_attributes(self).bakes_at_once()
        self.launch(context, Job(Path(bpy.app.tempdir)), order, bakes)

    def receive(self, blend: Path, scene: bpy.types.Scene) -> bpy.types.Scene:
        return cloth_crowd_jobs.append_scene(blend, scene, bpy.context)


CLASSES = (
    FOOTSLIP_OT_add_cloth_sweep,
    FOOTSLIP_OT_add_impostor,
    FOOTSLIP_OT_export_impostor,
    FOOTSLIP_OT_add_crowd,
)
