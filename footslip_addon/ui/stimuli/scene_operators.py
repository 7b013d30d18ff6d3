"""Operators that add a mannequin, a stage and a camera."""

from bpy.types import Context

from ...render.settings import RenderSettings
from ...scene.character.mannequin import add_mannequin
from ...scene.rig.keyed import Rig
from ...scene.stage.build_stage import add_stage
from ...scene.stage.cameras import add_camera
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import find_ground
from ...stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..base import RigOperator, read_rig
from ..properties import with_settings


def _read_evenly_scaled_rig(context: Context) -> tuple[Rig, Gait]:
    rig, gait = read_rig(context)
    rig.check_even()
    return rig, gait


@with_settings(CharacterSettings)
class FOOTSLIP_OT_add_mannequin(RigOperator):
    """Fit a mannequin to the active armature, in place of any that it has"""

    bl_idname = "footslip.add_mannequin"
    bl_label = "Add Mannequin"

    def run(self, context: Context) -> str:
        rig, gait = read_rig(context)
        body = add_mannequin(rig, gait, find_ground(gait), CharacterSettings.from_attributes(self))
        rig.object.select_set(True)
        context.view_layer.objects.active = rig.object
        return f"Added {body.name}"


@with_settings(StageSettings)
class FOOTSLIP_OT_add_stage(RigOperator):
    """Put a floor under the active armature, with a sun and a background, in place of the last"""

    bl_idname = "footslip.add_stage"
    bl_label = "Add Stage"

    def run(self, context: Context) -> str:
        _, gait = _read_evenly_scaled_rig(context)
        add_stage(context.scene, gait, find_ground(gait), StageSettings.from_attributes(self))
        view = context.space_data
        if view and view.type == "VIEW_3D" and view.shading.color_type == "MATERIAL":
            view.shading.color_type = "TEXTURE"  # or solid shading would hide the pattern
        return f"Added the {self.stage} stage"


@with_settings(CameraSettings)
class FOOTSLIP_OT_add_camera(RigOperator):
    """Add a camera that frames the active armature at the Render panel's size, and use it"""

    bl_idname = "footslip.add_camera"
    bl_label = "Add Camera"

    def run(self, context: Context) -> str:
        (rig, gait), scene = _read_evenly_scaled_rig(context), context.scene
        aspect = RenderSettings.from_attributes(scene.footslip.render).aspect()
        settings, frames = CameraSettings.from_attributes(self), rig.frames_of(gait)
        camera = add_camera(scene, gait, find_ground(gait), frames, settings, aspect)
        return f"Added {camera.name}"
