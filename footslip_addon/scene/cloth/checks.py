"""Find the faults that spoil a cloth bake: exploding, stretching, entering the body."""

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...motion import rotations as rot
from ...motion.rotations import Array
from .solver import SolverInput

SUNK, MAX_SUNK = 0.005, 0.01  # metres deep in the body, and the share of vertices that may be
PIERCED, MAX_PIERCED_TIME = 0.02, 0.2  # metres deep, and the seconds that any vertex may stay there
MAX_STRETCH = 1.6  # times an edge's length at rest, for all but one edge in a hundred
MAX_DRIFT = 2.0  # a vertex from its place if pinned, in lengths of the garment's diagonal

# A ray from a point inside leaves the body once more than it enters. All must agree, for a mesh
# may have holes.
_RAYS = [Vector(v).normalized() for v in ((1, 0.31, 0.17), (-0.83, 0.52, 0.11), (0.07, -1, -0.23))]
_MAX_CROSSINGS = 40


class BakeChecker:
    """Checks one bake's (vertices, 3) frames, given in order, and names the first fault."""

    def __init__(self, inputs: SolverInput) -> None:
        self._inputs, self._triangles = inputs, inputs.triangles.tolist()
        rest = inputs.goals[0]
        self._lengths = np.maximum(inputs.edge_lengths(rest), 0.002)
        self._reach = MAX_DRIFT * rot.norm(np.ptp(rest, axis=0))
        # A waistband is often modelled inside the body, and that is no fault of the solver's.
        self._counted = (self._depths(0, rest) < SUNK / 2) | (inputs.pins == 0)
        self._pierced = 0
        self.most_sunk = 0.0

    def fault(self, frame: int, points: Array) -> str | None:
        if not np.isfinite(points).all():
            return "gave NaN"
        if rot.norm(points - self._inputs.goals[frame]).max() > self._reach:
            return "exploded"
        if frame < self._inputs.lead:
            return None
        if np.quantile(self._inputs.edge_lengths(points) / self._lengths, 0.99) > MAX_STRETCH:
            return f"stretched to over {MAX_STRETCH:g} times its length"
        depths = self._depths(frame, points) * self._counted
        self.most_sunk = max(self.most_sunk, float(np.mean(depths > SUNK)))
        self._pierced = self._pierced + 1 if depths.max() >= PIERCED else 0
        if self.most_sunk >= MAX_SUNK or self._pierced > MAX_PIERCED_TIME * self._inputs.fps:
            return "went through the body"
        return None

    def _depths(self, frame: int, points: Array) -> Array:
        return InsideTest(self._inputs.body[frame], self._triangles).depths(points, PIERCED)


class InsideTest:
    """Finds what is inside a body, which may be made of parts that overlap."""

    def __init__(self, points: Array, triangles: list[list[int]]) -> None:
        self._tree = BVHTree.FromPolygons(points.tolist(), triangles, all_triangles=True)

    def depths(self, points: Array, limit: float) -> Array:
        """How deep each of the (points, 3) is inside the body, in metres from 0 to `limit`."""
        depths = np.zeros(len(points))
        for index, point in enumerate(map(Vector, points.tolist())):
            if self._contains(point):
                found = self._nearest_exit(point, limit)
                depths[index] = (found[0] - point).length if found else limit
        return depths

    def pushed_out(self, points: Array, gap: float, reach: float) -> Array:
        """The (points, 3), with those up to `reach` deep or too near moved out to `gap` metres."""
        moved = points.copy()
        for index, point in enumerate(map(Vector, points.tolist())):
            if found := self._nearest_exit(point, reach if self._contains(point) else gap):
                moved[index] = found[0] + gap * found[1]
        return moved

    def _nearest_exit(self, point: Vector, reach: float) -> tuple[Vector, Vector] | None:
        """The nearest point on the surface, and its normal. Faces inside a part are skipped."""
        near = sorted(self._tree.find_nearest_range(point, reach), key=lambda hit: hit[3])
        return next(((at, n) for at, n, _, _ in near if not self._contains(at + 2e-4 * n)), None)

    def _contains(self, point: Vector) -> bool:
        return all(self._leaves(point, ray) for ray in _RAYS)

    def _leaves(self, point: Vector, ray: Vector) -> bool:
        exits = 0
        for _ in range(_MAX_CROSSINGS):
            place, normal, _, _ = self._tree.ray_cast(point, ray)
            if place is None:
                break
            exits += 1 if normal.dot(ray) > 0 else -1
            point = place + 2e-5 * ray
        return exits > 0
