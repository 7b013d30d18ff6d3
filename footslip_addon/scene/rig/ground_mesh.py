"""A mesh in the scene, as the ground for a cleanup."""

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.clean.terrain import Surface
from ...slip.contacts.foot import BALL
from ...slip.contacts.gait import Gait
from ..sampling import local_vertices, triangles_of
from .keyed import Rig

HIGHEST_STEP = 0.5  # leg lengths; a surface farther above a foot is a roof, if there is one below
NEAR = 0.2  # leg lengths
THICKEST_SOLE = 0.1  # leg lengths

_DOWN = Vector((0, 0, -1))


def mesh_surface(ground: Object, depsgraph: Depsgraph, rig: Rig, gait: Gait) -> Surface:
    """The mesh as it is on the current frame, with its modifiers."""
    if ground.type != "MESH":
        raise FootslipError(f"the ground, {ground.name}, is not a mesh")
    evaluated = ground.evaluated_get(depsgraph)
    mesh, matrix = evaluated.data, rig.space @ np.array(evaluated.matrix_world)
    corners = local_vertices(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
    tree = BVHTree.FromPolygons(corners.tolist(), triangles_of(mesh).tolist())

    def heights(points: Array) -> Array:
        starts = (points + HIGHEST_STEP * gait.leg_length * rot.UP).tolist()
        hits = (tree.ray_cast(p, _DOWN)[0] or tree.ray_cast(p, -_DOWN)[0] for p in starts)
        return np.array([np.nan if hit is None else hit.z for hit in hits])

    if np.isnan(heights(gait.points[:: -(-len(gait.clip) // 100)].reshape(-1, 3))).all():
        raise FootslipError(f"the ground, {ground.name}, is nowhere under or over the feet")
    return Surface(heights, _sole(rig, gait))


def level_floor(rig: Rig, gait: Gait) -> Surface | None:
    """The world's floor, for a character whose soles are known and are near it."""
    sole, balls = _sole(rig, gait), np.quantile(gait.points[:, :, BALL, 2], 0.1)
    if sole is None or abs(balls - sole) > NEAR * gait.leg_length:
        return None
    return Surface(lambda points: np.zeros(len(points)), sole)


def _sole(rig: Rig, gait: Gait) -> float | None:
    """Characters are modelled standing on their origin. Captures' skeletons often are not."""
    if (ball := gait.legs[0].ball) is None or rig.origin:
        return None
    height = float(rig.skeleton.rest_positions()[ball, 2] - rig.matrix[2, 3])
    return height if 0 <= height < THICKEST_SOLE * gait.leg_length else None
