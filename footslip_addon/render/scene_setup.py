"""How every scene that Footslip renders begins: emptied, given a format, a stage and a camera."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Scene

from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene import keys, managed_objects
from ..scene.rig import eulers
from ..scene.stage.build_stage import area_walked_on, place_stage
from ..scene.stage.cameras import add_camera, place_camera
from ..scene.stage.stage_file import add_stage_file
from ..slip.contacts.gait import Gait
from ..slip.contacts.ground import Ground
from ..stimuli.framing import CameraPath
from ..stimuli.settings import CameraSettings, StageSettings
from .settings import RenderSettings


def empty_scene() -> Scene:
    """Reset Blender, so that nothing depends on what it did before. Only for workers."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    return bpy.context.scene


def set_format(scene: Scene, settings: RenderSettings, frames: int) -> None:
    """Set the size, frame rate and length, so that the scene plays as its video will."""
    keys.set_scene_fps(scene, settings.fps)
    scene.frame_start, scene.frame_end, scene.sync_mode = 1, frames, "FRAME_DROP"
    scene.render.resolution_x, scene.render.resolution_y = settings.pixels()
    scene.view_settings.view_transform = "Standard"


@dataclass(frozen=True)
class SceneSetup:
    """Adds the stage and the camera to a scene."""

    render: RenderSettings
    stage: StageSettings
    camera: CameraSettings

    def around_gait(self, scene: Scene, gait: Gait, ground: Ground, frames: Array) -> None:
        """Fit both to one motion, whose rows are on these scene frames."""
        centre, turn, half = area_walked_on(gait, ground)
        add_camera(scene, gait, ground, frames, self.camera, self.render.aspect())
        if file := self.stage.file():
            _move_to_origin(scene, centre, turn)
            add_stage_file(scene, file, half)
        else:
            place_stage(scene, centre, turn, half, self.stage)

    def around_origin(self, scene: Scene, half_size: Array, path: CameraPath) -> None:
        """The floor reaches `half_size` (3,) metres each way. The path's time 0 is on frame 1."""
        if file := self.stage.file():
            add_stage_file(scene, file, half_size)
        else:
            place_stage(scene, np.zeros(3), rot.IDENTITY, half_size, self.stage)
        place_camera(scene, path, 1 + path.times * self.render.fps, self.camera)


def _move_to_origin(scene: Scene, centre: Array, turn: Array) -> None:
    """Bring all that is in the scene to a stage that cannot turn, since its world would not."""
    roots = [obj for obj in scene.objects if not obj.parent]
    origin = managed_objects.add_object(scene, "Footslip Origin", None, "origin")
    origin.location = -rot.unrotate(turn, centre)
    origin.rotation_euler = eulers.from_quaternions(rot.inverse(turn)[None])[0]
    for obj in roots:
        obj.parent = origin
        obj.matrix_parent_inverse.identity()
