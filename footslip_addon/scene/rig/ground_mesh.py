"""A mesh of the scene, as the ground that an armature walks on."""

from collections.abc import Callable

import bpy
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
HEADROOM = 2.0  # leg lengths

_UP, _DOWN = Vector((0, 0, 1)), Vector((0, 0, -1))


def mesh_surface(ground: Object, context: Context, rig: Rig, gait: Gait) -> Surface:
    """A mesh as the ground, in the shape that its modifiers give it on the current frame."""
    if ground.type != "MESH":
        raise FootslipError(f"the ground, {ground.name}, is not a mesh")
    placement = rig.placement(ground.evaluated_get(context.evaluated_depsgraph_get()))
    heights = mesh_heights(ground, placement, gait.leg_length)
    if np.isnan(heights(gait.points[:: -(-len(gait.clip) // 100)].reshape(-1, 3))).all():
        raise FootslipError(f"the ground, {ground.name}, is nowhere under or over the feet")
    return Surface(heights, sole_thickness(rig, gait))


def usable_surface(ground: Object | None, context: Context, rig: Rig, gait: Gait) -> Surface | None:
    """For an analysis, which goes on without it. Clean says what is wrong with it."""
    try:
        return mesh_surface(ground, context, rig, gait) if ground else None
    except FootslipError:
        return None


def mesh_heights(ground: Object, matrix: Array, leg_length: float) -> Callable[[Array], Array]:
    """As `Surface.heights`. `matrix`, (4, 4), maps the mesh's own space to the clip's."""
    mesh = ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    corners = local_vertices(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
    triangles = triangles_of(mesh)[:, :: 1 if np.linalg.det(matrix) > 0 else -1]
    cast = BVHTree.FromPolygons(corners.tolist(), triangles.tolist()).ray_cast

    headroom = (HEADROOM - HIGHEST_STEP) * leg_length

    def height(start: list[float]) -> float:
        hit, normal, _, down = cast(start, _DOWN)
        if hit is None or normal.z < 0:  # under it, or inside a solid such as a flight of stairs
            above, normal, _, up = cast(start, _UP)
            # A room whose faces point outwards is no solid: there is space to stand in it.
            if above is not None and (hit is None or (normal.z > 0 and up < max(down, headroom))):
                hit = above
        return np.nan if hit is None else float(hit.z)

    def heights(points: Array) -> Array:
        return np.array([*map(height, (points + HIGHEST_STEP * leg_length * rot.UP).tolist())])

    return heights
