"""Camera rigs as ordinary Blender cameras, and how large a slip is in a camera's picture."""

from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Camera, Object, Scene

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...slip.measure.steps import Step
from ...stimuli.framing import FIELD_OF_VIEW, CameraPath, solve_camera
from ...stimuli.settings import CameraSettings
from .. import managed_objects
from ..rig import eulers
from ..sampling import projection, sampler

SLIP_SAMPLES = 5  # moments of each stance that are projected


def add_camera(
    scene: Scene, gait: Gait, ground: Ground, frames: Array, settings: CameraSettings, aspect: float
) -> Object:
    """Add a camera that frames one clip. `frames` has the scene frame of each row of the gait."""
    path = solve_camera(gait, ground, settings, aspect)
    keyed = np.interp(path.times, gait.clip.times, frames)
    return place_camera(scene, path, keyed, settings)


def add_orthographic_camera(scene: Scene, size: float, location: tuple[float, ...]) -> Camera:
    """Give the scene a camera that looks along Y, and sees `size` across its longer side."""
    data = bpy.data.cameras.new("Footslip")
    data.type, data.ortho_scale = "ORTHO", size
    scene.camera = managed_objects.add_object(scene, "Footslip", data, "camera")
    scene.camera.location, scene.camera.rotation_euler.x = location, np.pi / 2
    return data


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


class ScreenSlip(NamedTuple):
    in_frame: bool
    pixels: float  # the farthest that the foot gets from the spot that it landed on
    degrees: float  # the same, as a visual angle


def has_usable_camera(scene: Scene) -> bool:
    camera = scene.camera
    if not camera or camera.hide_viewport:  # which Blender would not evaluate
        return False
    return camera.type == "CAMERA" and camera.data.type in ("PERSP", "ORTHO")


def screen_slips(
    scene: Scene,
    steps: list[Step],
    frames: Array,
    space_at: Callable[[float], Array],
    screen_degrees: float,
) -> list[ScreenSlip]:
    """Project each step through the camera. The picture is `screen_degrees` wide to its viewer.

    `frames` are the scene frames of the clip's rows, and `space_at` is as a `Rig`'s.
    Occlusion is ignored.
    """
    render = scene.render
    size = np.array([render.resolution_x, render.resolution_y]) * render.resolution_percentage / 100
    cuts = sorted((m for m in scene.timeline_markers if m.camera), key=lambda m: m.frame)

    def camera_on(frame: float) -> Object:
        earlier = [marker for marker in cuts if marker.frame <= frame] or cuts[:1]
        return earlier[-1].camera if earlier else scene.camera

    found = []
    with sampler(scene, *{scene.camera, *(marker.camera for marker in cuts)}) as sampled:
        for step in steps:
            farthest, last = rot.norm(step.slide).argmax(), len(step.slide) - 1
            moments = sorted({farthest, *np.linspace(0, last, SLIP_SAMPLES).round().astype(int)})
            seen = []
            for moment in moments:
                frame = frames[min(step.stance.start + moment, len(frames) - 1)]
                points = step.footprint[1] + np.array([np.zeros(3), step.slide[moment]])
                to_world = np.linalg.inv(space_at(frame))
                matrix = projection(scene, camera_on(frame), sampled.at(frame)) @ to_world
                clip = points @ matrix[:, :3].T + matrix[:, 3]
                if (np.abs(clip[1, :3]) < clip[1, 3]).all() and clip[0, 3] > 0:
                    seen.append(np.diff(clip[:, :2] / clip[:, 3:], axis=0)[0] * size / 2)
            pixels = max((float(rot.norm(gap)) for gap in seen), default=0.0)
            half = pixels / size[0] * np.tan(np.radians(screen_degrees) / 2)
            found.append(ScreenSlip(bool(seen), pixels, float(np.degrees(2 * np.arctan(half)))))
    return found
