"""The operators of the Shot, Match and Render panels."""

from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, Event

from ...errors import FootslipError, errors_in
from ...render.render_jobs import ClipRequest, RenderJob
from ...render.scene_setup import set_format
from ...render.settings import RenderSettings
from ...scene import compat
from ...scene.character.mannequin import add_mannequin
from ...scene.soccer.build_match import add_match
from ...scene.stage.build_stage import add_stage, area_walked_on
from ...scene.stage.cameras import add_camera
from ...scene.stage.stage_file import add_stage_file, stage_notes
from ...slip.contacts.ground import find_ground
from ...stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ...stimuli.soccer.load import load_match
from ...stimuli.soccer.settings import GENERATED, MatchSettings
from .. import background
from ..background import BackgroundOperator
from ..base import FootslipOperator, RigOperator, active_armature, chosen_path, read_rig
from ..properties import HIDDEN, with_settings
from .cloth_crowd_operators import show_scene


@with_settings(CharacterSettings)
class FOOTSLIP_OT_add_mannequin(RigOperator):
    """Fit a mannequin to the active armature, in place of any that it has"""

    bl_idname = "footslip.add_mannequin"
    bl_label = "Add Mannequin"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context, in_world=True)
        body = add_mannequin(rig, gait, find_ground(gait), CharacterSettings.from_attributes(self))
        rig.object.select_set(True)
        context.view_layer.objects.active = rig.object
        return f"Added {body.name}"


def chosen_stage(filepath: str) -> Path:
    path, option = chosen_path(filepath), StageSettings.options()["stage"]
    with errors_in(path):
        if not option.names_file(path.name):
            raise FootslipError(f"a stage's file must end in {' or '.join(option.files)}")
        if not path.is_file():
            raise FootslipError("there is no such file")
    return path


@with_settings(StageSettings)
class FOOTSLIP_OT_add_stage(RigOperator):
    """Put a floor under the active armature, with a sun and a background, in place of the last"""

    bl_idname = "footslip.add_stage"
    bl_label = "Add Stage"
    file: props.StringProperty(
        name="File",
        description="A .blend, .hdr or .exr to use in place of a built-in stage",
        subtype="FILE_PATH",
        options={"SKIP_SAVE", *compat.RELATIVE_PATH},
    )

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context, in_world=True)
        rig.check_even()
        scene, ground = context.scene, find_ground(gait)
        if self.file:
            centre, turn, half = area_walked_on(gait, ground)
            add_stage_file(scene, chosen_stage(self.file), half, centre, turn)
            self.warn(stage_notes(scene))
        else:
            add_stage(scene, gait, ground, StageSettings.from_attributes(self))
        view = context.space_data
        if view and view.type == "VIEW_3D" and view.shading.color_type == "MATERIAL":
            view.shading.color_type = "TEXTURE"  # or solid shading would hide the pattern
        return f"Added the {chosen_path(self.file).stem if self.file else self.stage} stage"


@with_settings(CameraSettings)
class FOOTSLIP_OT_add_camera(RigOperator):
    """Add a camera that frames the active armature at the Render panel's size, and use it"""

    bl_idname = "footslip.add_camera"
    bl_label = "Add Camera"

    def run(self, context: Context) -> str:
        (rig, gait), scene = read_rig(context, in_world=True), context.scene
        rig.check_even()
        aspect = RenderSettings.from_attributes(scene.footslip.render).aspect()
        settings, frames = CameraSettings.from_attributes(self), rig.frames_of(gait)
        camera = add_camera(scene, gait, find_ground(gait), frames, settings, aspect)
        return f"Added {camera.name}"


@with_settings(MatchSettings)
class FOOTSLIP_OT_match(FootslipOperator):
    """Animate soccer players from a RoboCup log or a table, in a new scene"""

    bl_idname = "footslip.match"
    bl_label = "Import Tracks"
    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    filter_glob: props.StringProperty(default="*.rcg;*.gz;*.csv;*.tsv;*.txt", options=HIDDEN)

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if context.mode == "OBJECT" else "Go to Object Mode first"

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.browse(context, bool(self.filepath))

    def run(self, context: Context) -> str:
        origin, settings = context.scene, MatchSettings.from_attributes(self)
        render = RenderSettings.from_attributes(origin.footslip.render)
        name = GENERATED if self.filepath == GENERATED else str(chosen_path(self.filepath))
        with errors_in(name):
            match = load_match(name, settings, render.fps, render.seconds)
        scene = bpy.data.scenes.new("Footslip Match")
        set_format(scene, render, len(match.ball))
        for option, value in vars(settings).items():
            setattr(scene.footslip.match, option, value)
        show_scene(scene, origin, context)
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            add_match(bpy.context, match, settings)
        self.warn(match.notes)
        scene.footslip.match_note = "\n".join([match.summary(), *match.notes])
        return f"{scene.name}: {match.summary()}"


@with_settings(RenderSettings)
class FOOTSLIP_OT_render(BackgroundOperator):
    """Render the playback range to an .mp4, or to frames if the name ends in .png"""

    bl_idname = "footslip.render"
    bl_label = "Render Clip"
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
        name = f"{Path(bpy.data.filepath).stem or 'footslip'}.mp4"
        return self.browse(context, self.properties.is_property_set("filepath"), name)

    def start(self, context: Context) -> None:
        path = chosen_path(self.filepath)
        # The file browser shows in red that a video will be replaced, but knows nothing of frames.
        force = self.force or (self.browsed and path.suffix.lower() == ".mp4")
        job = RenderJob(path, RenderSettings.from_attributes(self), force)
        background.running.append(job)
        rig = active_armature(context)
        if rig and not rig.children:
            self.warn([f"{rig.name} has no mesh, and bones do not render; add a mannequin."])
        blend = background.save_copy(context.scene, job)
        job.start(ClipRequest(blend=blend, scene=context.scene.name))
