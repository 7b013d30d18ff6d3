"""What is inside a body, which may be made of parts that overlap."""

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...motion.rotations import Array

# A ray from a point inside leaves the body once more than it enters. All must agree, for a mesh
# may have holes.
_RAYS = [Vector(v).normalized() for v in ((1, 0.31, 0.17), (-0.83, 0.52, 0.11), (0.07, -1, -0.23))]
_MOST_CROSSINGS = 40


class InsideTest:
    def __init__(self, points: Array, triangles: list[list[int]]) -> None:
        self._tree = BVHTree.FromPolygons(points.tolist(), triangles, all_triangles=True)

    def depths(self, points: Array, most: float) -> Array:
        depths = np.zeros(len(points))
        for index, point in enumerate(map(Vector, points.tolist())):
            if self._holds(point):
                depths[index] = (
                    (way[0] - point).length if (way := self._way_out(point, most)) else most
                )
        return depths

    def cleared(self, points: Array, gap: float, reach: float) -> Array:
        """With those within `reach` of the surface moved out to `gap` from it."""
        cleared = points.copy()
        for index, point in enumerate(map(Vector, points.tolist())):
            if way := self._way_out(point, reach if self._holds(point) else gap):
                cleared[index] = way[0] + gap * way[1]
        return cleared

    def _way_out(self, point: Vector, reach: float) -> tuple[Vector, Vector] | None:
        """The nearest place on the surface and its normal. A nearer face may lead into a part."""
        near = sorted(self._tree.find_nearest_range(point, reach), key=lambda hit: hit[3])
        return next(((at, out) for at, out, _, _ in near if not self._holds(at + 2e-4 * out)), None)

    def _holds(self, point: Vector) -> bool:
        return all(self._leaves(point, ray) for ray in _RAYS)

    def _leaves(self, point: Vector, ray: Vector) -> bool:
        exits = 0
        for _ in range(_MOST_CROSSINGS):
            place, normal, _, _ = self._tree.ray_cast(point, ray)
            if place is None:
                break
            exits += 1 if normal.dot(ray) > 0 else -1
            point = place + 2e-5 * ray
        return exits > 0
