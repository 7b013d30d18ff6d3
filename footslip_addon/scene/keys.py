"""Keyframes as arrays."""

import re
from dataclasses import dataclass

import numpy as np
from bpy.types import ID, FCurve, Scene
from bpy.utils import unescape_identifier

from ..motion.rotations import Array
from . import compat

SLOWEST_CAPTURE = 9.9  # keys a second; sparser keys are poses with curves between them
CONSTANT, LINEAR, BEZIER = range(3)  # of Keyframe.interpolation

_CUSTOM_PROPERTY = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


def scene_fps(scene: Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def set_scene_fps(scene: Scene, fps: float) -> None:
    scene.render.fps = round(fps)
    scene.render.fps_base = round(fps) / fps


def playback_range(scene: Scene) -> tuple[int, int]:
    if scene.use_preview_range:
        return scene.frame_preview_start, scene.frame_preview_end
    return scene.frame_start, scene.frame_end


def _mostly(curve: FCurve, interpolation: int) -> bool:
    kinds = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", kinds)
    return bool(np.mean(kinds == interpolation) > 0.5)


def is_stepped(curve: FCurve) -> bool:
    return len(curve.keyframe_points) > 2 and _mostly(curve, CONSTANT)


def is_playing(curve: FCurve) -> bool:
    return not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def moves(curve: FCurve) -> bool:
    return len(curve.keyframe_points) > 1 and bool(np.ptp(key_points(curve)[:, 1]) > 1e-5)


def is_capture(curve: FCurve, fps: float) -> bool:
    """Of a curve with several keys: whether they are samples, and not an animator's poses."""
    first, last = curve.range()
    gap = (last - first) / (len(curve.keyframe_points) - 1)
    return bool(gap < 1.3 or (fps >= SLOWEST_CAPTURE * gap and not _mostly(curve, BEZIER)))


@dataclass(frozen=True)
class KeyStyle:
    repeating: bool = False  # the keys are one period of a cycle
    stepped: bool = False  # each is held until the next, as in animation on twos


PLAIN = KeyStyle()


def write_keys(
    owner: ID, path: str, frames: Array, values: Array, group: str, style: KeyStyle = PLAIN
) -> None:
    """Replace a property's keys in the owner's action. `values` is (frames, components)."""
    for index, column in enumerate(values.T):
        write_curve(curve_for(owner, path, index, group), frames, column, style)


def curve_for(owner: ID, path: str, index: int, group: str) -> FCurve:
    """In the owner's action. If there is none, an empty one is added to the named group."""
    curve = compat.fcurves(owner).find(path, index=index)
    return curve or compat.new_fcurve(owner, path, index, group)


def write_curve(curve: FCurve, frames: Array, values: Array, style: KeyStyle = PLAIN) -> None:
    points = np.empty((len(frames), 2), np.float32)
    points[:, 0], points[:, 1] = frames, values
    for modifier in curve.modifiers[:]:
        curve.modifiers.remove(modifier)  # its effect was read along with the keys
    keys, curve.mute, curve.extrapolation = curve.keyframe_points, False, "CONSTANT"
    keys.clear()
    keys.add(len(frames))
    keys.foreach_set("co", points.ravel())
    kinds = np.full(len(frames), CONSTANT if style.stepped else LINEAR, np.int32)
    keys.foreach_set("interpolation", kinds)
    if style.repeating:
        repeat(curve)
    # Sorted straight keys need no handles, and working those out would double the time taken.
    curve.id_data.update_tag()


def repeat(curve: FCurve) -> None:
    """Make a cycle of it. Travel and turning add up from lap to lap."""
    cycles = curve.modifiers.new("CYCLES")
    if curve.data_path.endswith(("location", "euler")):
        cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"


def key_points(curve: FCurve) -> Array:
    """(keys, 2): each key's frame and value."""
    points = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", points)
    return points.reshape(-1, 2).astype(float)


def key_grid(keyed: list[Array], fps: float, sparse: bool) -> Array:
    """Even frames that span the curves' keys: a capture's own, or else whole frames.

    A capture stays one though some keys were added or deleted by hand. Keys that are more
    than a frame apart count as a capture's only if `sparse`.
    """
    start, end = min(times[0] for times in keyed), max(times[-1] for times in keyed)
    dense = max(keyed, key=len)
    if len(dense) > 1:
        lag = len(dense) // 8 + 1
        rough = np.median(dense[lag:] - dense[:-lag]) / lag
        step = (dense[-1] - dense[0]) / round((dense[-1] - dense[0]) / rough)
        rows = (dense - dense[0]) / step
        regular = np.mean(np.abs(rows - rows.round()) < 0.1) > 0.8
        if step < 1 or (sparse and regular and fps / step >= SLOWEST_CAPTURE):
            first, last = np.round((np.array([start, end]) - dense[0]) / step)
            return dense[0] + step * np.arange(first, last + 1)
    return np.arange(np.floor(start), np.ceil(end) + 1)


def read_curve(curve: FCurve, frames: Array) -> Array:
    """Its value on each frame, as (frames,), or as (1,) if it has only one key."""
    keyed, values = key_points(curve).T
    # The tolerance allows for Blender's single precision.
    on_frames = len(keyed) == len(frames) and np.allclose(keyed, frames, rtol=3e-7, atol=1e-3)
    if not curve.modifiers and (len(keyed) == 1 or on_frames):
        return values
    return np.array([curve.evaluate(frame) for frame in frames])


def set_value(owner: ID, path: str, index: int, value: float) -> None:
    """Set one of a property's numbers. Raises ValueError if there is no such property."""
    old = owner.path_resolve(path)
    if not isinstance(old, bool | int | float):
        old[index] = value
    elif custom := _CUSTOM_PROPERTY.fullmatch(path):
        holder = owner.path_resolve(custom[1]) if custom[1] else owner
        holder[unescape_identifier(custom[2])] = type(old)(value)
    else:
        holder, _, name = path.rpartition(".")
        setattr(owner.path_resolve(holder) if holder else owner, name, type(old)(value))


def values_of(owner: ID, path: str) -> Array | None:
    """A property's numbers, or None: actions often name bones that a rig does not have."""
    try:
        return np.atleast_1d(np.array(owner.path_resolve(path), float))
    except ValueError:
        return None
