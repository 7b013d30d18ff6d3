"""What makes a bake of cloth unfit to be shown."""

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ..motion import rotations as rot
from ..motion.rotations import Array
from .cloth_solver import Course

SUNK, MOST_SUNK = 0.005, 0.01  # under this share of the vertices may be so deep in the body
PIERCED, BRIEFLY = 0.02, 0.2  # and none may stay this deep for so many seconds
MOST_STRETCH = 1.6  # for all but one edge in a hundred
FARTHEST = 2.0  # a vertex from its place if pinned, in lengths of the garment's diagonal

# A ray from a point inside leaves the body once more than it enters. All must agree, for a mesh
# may have holes.
_RAYS = [Vector(v).normalized() for v in ((1, 0.31, 0.17), (-0.83, 0.52, 0.11), (0.07, -1, -0.23))]
_MOST_CROSSINGS = 40


class Inspector:
    """Is shown one bake's frames in order, and names the first fault."""

    def __init__(self, course: Course) -> None:
        self._course, self._edges, self._triangles = course, course.edges, course.triangles.tolist()
        rest = course.goals[0]
        self._lengths = np.maximum(self._edge_lengths(rest), 0.002)
        self._reach = FARTHEST * rot.norm(np.ptp(rest, axis=0))
        # A waistband is often modelled inside the body, and that is no fault of the solver's.
        self._counted = (self._depths(0, rest) < SUNK / 2) | (course.pins == 0)
        self._pierced = 0
        self.most_sunk = 0.0

    def fault(self, frame: int, points: Array) -> str | None:
        if not np.isfinite(points).all():
            return "gave NaN"
        if rot.norm(points - self._course.goals[frame]).max() > self._reach:
            return "exploded"
        if frame < self._course.lead:
            return None
        if np.quantile(self._edge_lengths(points) / self._lengths, 0.99) > MOST_STRETCH:
            return f"stretched to over {MOST_STRETCH:g} times its length"
        depths = self._depths(frame, points) * self._counted
        self.most_sunk = max(self.most_sunk, float(np.mean(depths > SUNK)))
        self._pierced = (self._pierced + 1) * bool(depths.max() >= PIERCED)
        if self.most_sunk >= MOST_SUNK or self._pierced > BRIEFLY * self._course.fps:
            return "went through the body"
        return None

    def _edge_lengths(self, points: Array) -> Array:
        return rot.norm(points[self._edges[:, 0]] - points[self._edges[:, 1]])

    def _depths(self, frame: int, points: Array) -> Array:
        """How far each is inside the body, up to `PIERCED`."""
        body, depths = self._course.body[frame].tolist(), np.zeros(len(points))
        tree = BVHTree.FromPolygons(body, self._triangles, all_triangles=True)
        for index, point in enumerate(map(Vector, points.tolist())):
            if _is_inside(tree, point):
                # Parts overlap, so the nearest face may only lead into another.
                near = sorted(tree.find_nearest_range(point, PIERCED), key=lambda hit: hit[3])
                exits = (far for at, out, _, far in near if not _is_inside(tree, at + 2e-4 * out))
                depths[index] = next(exits, PIERCED)
        return depths


def _is_inside(tree: BVHTree, point: Vector) -> bool:
    return all(_leaves(tree, point, ray) for ray in _RAYS)


def _leaves(tree: BVHTree, point: Vector, ray: Vector) -> bool:
    exits = 0
    for _ in range(_MOST_CROSSINGS):
        place, normal, _, _ = tree.ray_cast(point, ray)
        if place is None:
            break
        exits += 1 if normal.dot(ray) > 0 else -1
        point = place + 2e-5 * ray
    return exits > 0
