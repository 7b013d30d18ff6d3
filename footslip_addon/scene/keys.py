"""Keyframes as arrays."""

import numpy as np
from bpy.types import ID, FCurve, Scene

from ..motion.rotations import Array
from . import compat

_LINEAR = 1  # of Keyframe.interpolation


def scene_fps(scene: Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def set_scene_fps(scene: Scene, fps: float) -> None:
    scene.render.fps = round(fps)
    scene.render.fps_base = round(fps) / fps


def playback_range(scene: Scene) -> tuple[int, int]:
    if scene.use_preview_range:
        return scene.frame_preview_start, scene.frame_preview_end
    return scene.frame_start, scene.frame_end


def write_keys(owner: ID, path: str, frames: Array, values: Array, group: str) -> None:
    """Replace a property's keys in the owner's action. `values` has a column per component."""
    points = np.empty((len(frames), 2), np.float32)
    points[:, 0] = frames
    linear = np.full(len(frames), _LINEAR, np.int32)
    for index, column in enumerate(values.T):
        curve = compat.fcurves(owner).find(path, index=index)
        curve = curve or compat.new_fcurve(owner, path, index, group)
        points[:, 1] = column
        keys = curve.keyframe_points
        keys.clear()
        keys.add(len(frames))
        keys.foreach_set("co", points.ravel())
        keys.foreach_set("interpolation", linear)
    # Sorted linear keys need no handles, and working those out would double the time taken.
    owner.animation_data.action.update_tag()


def key_points(curve: FCurve) -> Array:
    """(keys, frame and value)"""
    points = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", points)
    return points.reshape(-1, 2).astype(float)


def on_frames(keyed: Array, frames: Array) -> bool:
    """Whether keys lie on these frames, as nearly as Blender's single precision allows."""
    return len(keyed) == len(frames) and np.allclose(keyed, frames, rtol=3e-7, atol=1e-3)


def read_curve(curve: FCurve, frames: Array) -> Array:
    points = key_points(curve)
    if not curve.modifiers and (len(points) == 1 or on_frames(points[:, 0], frames)):
        return points[:, 1]
    return np.array([curve.evaluate(frame) for frame in frames])
