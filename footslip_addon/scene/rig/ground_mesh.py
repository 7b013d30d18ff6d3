"""A mesh of the scene, as the ground that an armature walks on."""

import numpy as np
from bpy.types import Context, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.clean.terrain import Surface
from ...slip.contacts.gait import Gait
from ..sampling import local_vertices, triangles_of
from .floor import sole_thickness
from .keyed import Rig

HIGHEST_STEP = 0.5  # leg lengths; a surface farther above a foot is a roof, if there is one below

_DOWN = Vector((0, 0, -1))


def mesh_surface(ground: Object, context: Context, rig: Rig, gait: Gait) -> Surface:
    """A mesh as the ground: as it is on the current frame, with its modifiers."""
    if ground.type != "MESH":
        raise FootslipError(f"the ground, {ground.name}, is not a mesh")
    evaluated = ground.evaluated_get(context.evaluated_depsgraph_get())
    mesh, matrix = evaluated.data, rig.space @ np.array(evaluated.matrix_world)
    corners = local_vertices(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
    tree = BVHTree.FromPolygons(corners.tolist(), triangles_of(mesh).tolist())

    def heights(points: Array) -> Array:
        starts = (points + HIGHEST_STEP * gait.leg_length * rot.UP).tolist()
        hits = (tree.ray_cast(p, _DOWN)[0] or tree.ray_cast(p, -_DOWN)[0] for p in starts)
        return np.array([np.nan if hit is None else hit.z for hit in hits])

    if np.isnan(heights(gait.points[:: -(-len(gait.clip) // 100)].reshape(-1, 3))).all():
        raise FootslipError(f"the ground, {ground.name}, is nowhere under or over the feet")
    return Surface(heights, sole_thickness(rig, gait))
