"""How large each step's slip is in the scene camera's picture. Occlusion is ignored."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.measure.steps import Step
from ..sampling import projection, sampler

SAMPLES = 5  # moments of each stance that are projected


@dataclass(frozen=True)
class ScreenSlip:
    in_frame: bool
    pixels: float  # the farthest that the foot gets from the spot that it landed on
    degrees: float  # the same, as a visual angle


def has_usable_camera(scene: Scene) -> bool:
    camera = scene.camera
    if not camera or camera.hide_viewport:  # which Blender would not evaluate
        return False
    return camera.type == "CAMERA" and camera.data.type in ("PERSP", "ORTHO")


def screen_slips(
    scene: Scene, steps: list[Step], frames: Array, to_world: Array, screen_degrees: float
) -> list[ScreenSlip]:
    """Project each step through the camera. The picture is `screen_degrees` wide to its viewer.

    `frames` are the scene frames of the clip's rows, and `to_world` is its (4, 4) matrix.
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
            moments = sorted({farthest, *np.linspace(0, last, SAMPLES).round().astype(int)})
            seen = []
            for moment in moments:
                frame = frames[min(step.stance.start + moment, len(frames) - 1)]
                points = step.footprint[1] + np.array([np.zeros(3), step.slide[moment]])
                matrix = projection(scene, camera_on(frame), sampled.at(frame)) @ to_world
                clip = points @ matrix[:, :3].T + matrix[:, 3]
                if (np.abs(clip[1, :3]) < clip[1, 3]).all() and clip[0, 3] > 0:
                    seen.append(np.diff(clip[:, :2] / clip[:, 3:], axis=0)[0] * size / 2)
            pixels = max((float(rot.norm(gap)) for gap in seen), default=0.0)
            half = pixels / size[0] * np.tan(np.radians(screen_degrees) / 2)
            found.append(ScreenSlip(bool(seen), pixels, float(np.degrees(2 * np.arctan(half)))))
    return found
