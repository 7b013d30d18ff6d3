"""Camera rigs as ordinary Blender cameras."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...stimuli.framing import FIELD_OF_VIEW, CameraPath, solve_camera
from ...stimuli.settings import CameraSettings
from .. import managed_objects
from ..rig import eulers


def add_camera(
    scene: Scene, gait: Gait, ground: Ground, frames: Array, settings: CameraSettings, aspect: float
) -> Object:
    """Add a camera that frames one clip. `frames` has the scene frame of each row of the gait."""
    path = solve_camera(gait, ground, settings, aspect)
    keyed = np.interp(path.times, gait.clip.times, frames)
    return place_camera(scene, path, keyed, settings)


def place_camera(scene: Scene, path: CameraPath, frames: Array, settings: CameraSettings) -> Object:
    """Add a camera and make it the scene's. `frames` are the scene frames of the path's times.

    A moving camera rides on a keyed empty, so it can still be moved and turned by hand.
    """
    per_metre = 1 / scene.unit_settings.scale_length
    positions = path.positions * per_metre
    angles = eulers.from_quaternions(path.rotations)
    name = f"{settings.camera.replace('-', ' ').title()} Camera"

    data = bpy.data.cameras.new(name)
    data.sensor_fit, data.sensor_height = "VERTICAL", 27
    data.lens = data.sensor_height / 2 / np.tan(FIELD_OF_VIEW / 2)
    data.clip_start, data.clip_end = 0.1 * per_metre, 2000 * per_metre
    scene.camera = mount = camera = managed_objects.add_object(scene, name, data, "camera")
    if len(frames) > 1:
        camera.parent = mount = managed_objects.add_object(scene, f"{name} Mount", None, "camera")
        mount.empty_display_size = 0.2 * per_metre
        managed_objects.add_keys(mount, frames, location=positions, rotation_euler=angles)
    mount.location, mount.rotation_euler = positions[0], angles[0]
    return camera
