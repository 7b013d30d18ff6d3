"""A Blender curve as a route to walk along."""

import bpy
import numpy as np
from bpy.types import Object

from ...edit.routes import Route
from ...errors import FootslipError
from ...motion.rotations import Array
from .. import compat, keys
from ..sampling import local_vertices
from .keyed import Rig

RESOLUTION = 32


def route_of(curve: Object, rig: Rig, first: float) -> tuple[Route, tuple[str, ...]]:
    """With notes. An animated Evaluation Time is its pacing, from frame `first` on."""
    if not (splines := curve.data.splines):
        raise FootslipError("the curve is empty", file=curve.name)
    world = rig.space @ np.array(curve.matrix_world)
    points = _centre_line(curve) @ world[:3, :3].T + world[:3, 3]
    if splines[0].use_cyclic_u:
        points = np.vstack([points, points[:1]])
    notes = (f"Only the first of {curve.name}'s splines is followed.",) * (len(splines) > 1)
    notes += (f"{curve.name} is followed without its modifiers.",) * bool(curve.modifiers)
    return Route(points, _pacing(curve, rig, first)), notes


def _centre_line(curve: Object) -> Array:
    data = curve.data.copy()
    bare = bpy.data.objects.new("Footslip Route", data)
    try:
        data.dimensions, data.bevel_mode, data.taper_object = "3D", "ROUND", None
        data.bevel_depth = data.extrude = data.offset = 0
        for spline in data.splines[1:]:
            data.splines.remove(spline)
        data.splines[0].resolution_u = RESOLUTION
        mesh = bare.to_mesh()
        return local_vertices(mesh).astype(float) if mesh else np.empty((0, 3))
    finally:
        bpy.data.objects.remove(bare)
        bpy.data.curves.remove(data)


def _pacing(curve: Object, rig: Rig, first: float) -> tuple[Array, Array] | None:
    played = (each for each in compat.fcurves(curve.data) if not each.mute and not each.is_empty)
    if not (timing := next((each for each in played if each.data_path == "eval_time"), None)):
        return None
    last = timing.range()[1] if not timing.modifiers else keys.playback_range(rig.scene)[1]
    frames = first + np.arange(max(np.ceil(last - first), 1) + 1)
    shares = np.clip(keys.read_curve(timing, frames) / curve.data.path_duration, 0, 1)
    moving = np.flatnonzero(np.diff(shares))
    if not len(moving):
        return None
    kept = slice(moving[-1] + 2)
    return (frames[kept] - first) / keys.scene_fps(rig.scene), shares[kept]
