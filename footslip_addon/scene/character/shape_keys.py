"""Baked motion as shape keys, which play in any order and need nothing but Blender."""

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...motion.rotations import Array
from .. import compat, keys


def play(obj: Object, points: Array, first: float, last: float) -> None:
    """Make the object's mesh go through these poses, from one scene frame to another."""
    for number, pose in enumerate(points.astype(np.float32)):
        key = obj.shape_key_add(name=str(number), from_mix=False)
        key.data.foreach_set("co", pose.ravel())
        key.interpolation = "KEY_LINEAR"
    poses = obj.data.shape_keys
    poses.use_relative = False
    compat.assign_action(poses, bpy.data.actions.new(obj.name))
    ends = np.array([[poses.key_blocks[k].frame] for k in (0, -1)])
    keys.write_keys(poses, "eval_time", np.array([first, last]), ends, "")


def bare_mesh(points: Array, faces: list[list[int]]) -> Mesh:
    mesh = bpy.data.meshes.new("Footslip")
    mesh.from_pydata(points.tolist(), [], faces)
    return mesh
