"""Cloth sweeps, impostors and crowds. Another Blender makes each from a copy of the scene."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, Event, Object, Scene

from ...errors import FootslipError
from ...jobs.find_blender import baking_workers
from ...jobs.job import BLEND, BlenderJob, Job, options_of
from ...options import Settings
from ...render.render_jobs import IMPOSTOR_FILES, CharacterRequest, FolderJob
from ...render.settings import RenderSettings
from ...render.workers import blend_transfer
from ...scene import compat, managed_objects
from ...scene.character.mannequin import SETTINGS_PROPERTY
from ...scene.character.sample_meshes import character_objects, check_character
from ...scene.crowd import instancing
from ...slip.contacts.legs import LegSettings
from ...stimuli.cloth.fabric import NO_GARMENT, ClothSettings, SweepSettings
from ...stimuli.crowd import settings as crowds
from ...stimuli.crowd.atlas import ImpostorSettings
from ...stimuli.settings import CharacterSettings
from .. import background
from ..background import BackgroundOperator
from ..base import active_armature, chosen_path, read_rig, why_no_rig
from ..properties import HIDDEN, with_settings

CROWD = (
    crowds.CrowdSettings,
    crowds.SeedSettings,
    ImpostorSettings,
    crowds.CrowdClothSettings,
    crowds.CrowdStageSettings,
    crowds.CrowdCameraSettings,
)


def is_mannequin(armature: Object, scene: Scene) -> bool:
    """Whether the armature has no mesh of the user's. A bare one is given a mannequin."""
    own = (part for part in character_objects(armature, scene) if managed_objects.KIND not in part)
    return not armature.footslip.garment and not any(own)


def _request(context: Context, task: str, *settings: Settings) -> CharacterRequest:
    """Check the active character, and describe it to a worker."""
    armature, scene = active_armature(context), context.scene
    assert armature
    garment, pin_group = armature.footslip.garment, armature.footslip.pin_group
    if mannequin := is_mannequin(armature, scene):
        read_rig(context, in_world=True)[0].check_even()
    else:
        check_character(armature, garment, pin_group, scene)
    looks = (
        part[SETTINGS_PROPERTY].to_dict()
        for part in character_objects(armature, scene)
        if SETTINGS_PROPERTY in part
    )
    look = next(looks, vars(CharacterSettings.from_attributes(scene.footslip.character)))
    kind = "sweep" if task == "cloth" else instancing.CROWD_KIND
    return CharacterRequest(
        task,
        options_of(*settings, LegSettings.from_attributes(armature.footslip)) | look,
        bakes=str(Path(bpy.app.tempdir) / "footslip-bakes"),
        scene=scene.name,
        armature=armature.name,
        mannequin=mannequin,
        garment=garment.name if garment else "",
        pin_group=pin_group,
        earlier=sum(not obj.parent for obj in managed_objects.find_objects(scene, kind)),
    )


def _has_garment(request: CharacterRequest) -> bool:
    return bool(request.garment) or (request.mannequin and request.options["garment"] != NO_GARMENT)


def _warnings(request: CharacterRequest, scene: Scene) -> Iterator[str]:
    if painted := [i.name for i in bpy.data.images if i.is_dirty and not request.mannequin]:
        yield f"Unsaved painting is not baked; save or pack {', '.join(painted)}."
    if request.task == "impostor" and not request.export and not scene.camera:
        yield "An impostor turns to the scene's camera, and there is none yet."
    if not request.mannequin and request.options["garment"] not in (NO_GARMENT, "short-skirt"):
        yield "Only a mannequin can wear that garment."


def show_scene(scene: Scene, origin: Scene, context: Context) -> None:
    """Switch to the scene, look through its camera, and copy `origin`'s Render panel to it."""
    for name in RenderSettings.options():
        setattr(scene.footslip.render, name, getattr(origin.footslip.render, name))
    compat.switch_scene(context, scene)
    view = context.space_data
    if view and view.type == "VIEW_3D":
        view.region_3d.view_perspective, view.shading.color_type = "CAMERA", "TEXTURE"


class CharacterOperator(BackgroundOperator):
    """Sends the active character to a worker, and brings what it made into the open file."""

    bl_options = {"UNDO"}  # without a redo panel, which would bake again at every change

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_rig(context) or super().why_not(context)

    def launch(self, request: CharacterRequest, bakes: int, job: BlenderJob | None = None) -> None:
        """Start as many workers as so many `bakes` at once can use."""
        background.running.append(job := job or BlenderJob(Path(bpy.app.tempdir)))
        job.panel, job.description = request.task, "Baking in the background."
        self._scene, scene = request.scene, bpy.context.scene
        self.warn(_warnings(request, scene))
        request = replace(request, blend=background.save_copy(scene, job))
        job.start(request, workers=baking_workers(bakes))

    def deliver(self, job: Job) -> str:
        assert isinstance(job, BlenderJob)
        summary, scene = super().deliver(job), bpy.data.scenes.get(self._scene) or bpy.context.scene
        for each in {scene, self.append_result(job.scratch / BLEND, scene)}:
            setattr(each.footslip, f"{job.panel}_note", "\n".join([summary, *job.notes]))
        return summary

    def append_result(self, blend: Path, scene: Scene) -> Scene:
        """Add the worker's objects in a new collection. Returns the scene that has the result."""
        appended = blend_transfer.append(blend, "objects")
        made = [obj for obj in appended if managed_objects.KIND in obj]
        collection = bpy.data.collections.new(self.bl_label.removeprefix("Add "))
        scene.collection.children.link(collection)
        for obj in sorted(made, key=lambda obj: obj.name):
            collection.objects.link(obj)
            # Or it would not be posed until the frame changed.
            for owner in filter(None, (obj, getattr(obj.data, "shape_keys", None))):
                if action := compat.action_of(owner):
                    compat.assign_action(owner, action)
            if not obj.parent:  # it was made in metres
                obj.location /= scene.unit_settings.scale_length
                obj.scale /= scene.unit_settings.scale_length
        managed_objects.mark_again(*made)
        return scene


@with_settings(SweepSettings)
class FOOTSLIP_OT_add_cloth_sweep(CharacterOperator):
    """Simulate the garment from limp to rigid over the playback range, and add a row of levels"""

    bl_idname = "footslip.add_cloth_sweep"
    bl_label = "Add Cloth Sweep"

    def start(self, context: Context) -> None:
        settings = SweepSettings.from_attributes(self)
        request = _request(context, "cloth", settings, RenderSettings())
        if not _has_garment(request):
            own = "The character is not a mannequin, so choose its own garment and pin group"
            raise FootslipError("choose a garment" if request.mannequin else own)
        self.launch(request, settings.count())


@with_settings(ImpostorSettings, ClothSettings)
class FOOTSLIP_OT_add_impostor(CharacterOperator):
    """Bake the best loop in the playback range from every side, and add it as a flat impostor"""

    bl_idname = "footslip.add_impostor"
    bl_label = "Add Impostor"

    def start(self, context: Context) -> None:
        _start_impostor(self, context, None)


@with_settings(ImpostorSettings, ClothSettings)
class FOOTSLIP_OT_export_impostor(CharacterOperator):
    """Bake the best loop in the playback range, and write its atlases and JSON to a folder"""

    bl_idname = "footslip.export_impostor"
    bl_label = "Export Impostor"
    bl_options = {"REGISTER"}
    directory: props.StringProperty(subtype="DIR_PATH", options=HIDDEN)
    force: props.BoolProperty(
        name="Force", description="Replace an impostor that is there", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.browse(context, self.properties.is_property_set("directory"))

    def start(self, context: Context) -> None:
        if not self.directory:
            raise FootslipError("no directory was given")
        folder = chosen_path(self.directory)
        if not self.force and any((folder / name).exists() for name in IMPOSTOR_FILES):
            raise FootslipError("it has an impostor already; turn on Force", file=str(folder))
        _start_impostor(self, context, folder)

    def append_result(self, blend: Path, scene: Scene) -> Scene:
        return scene


def _start_impostor(operator: CharacterOperator, context: Context, folder: Path | None) -> None:
    cloth = ClothSettings.from_attributes(operator)
    request = _request(context, "impostor", cloth, ImpostorSettings.from_attributes(operator))
    job = FolderJob(folder, IMPOSTOR_FILES, operator.force) if folder else None
    operator.launch(replace(request, export=bool(folder)), cloth.bakes_at_once(), job)


@with_settings(*CROWD)
class FOOTSLIP_OT_add_crowd(CharacterOperator):
    """Make a new scene with a crowd of this character, at the Render panel's size and length"""

    bl_idname = "footslip.add_crowd"
    bl_label = "Add Crowd"

    def start(self, context: Context) -> None:
        render = RenderSettings.from_attributes(context.scene.footslip.render)
        request = _request(context, "crowd", render, *(k.from_attributes(self) for k in CROWD))
        crowds.check_crowd(self.system, _has_garment(request), self.detail, render.seconds)
        self.launch(request, ClothSettings.from_attributes(self).bakes_at_once())

    def append_result(self, blend: Path, scene: Scene) -> Scene:
        (appended,) = blend_transfer.append(blend, "scenes")
        managed_objects.mark_again(*appended.objects)
        show_scene(appended, scene, bpy.context)
        return appended
