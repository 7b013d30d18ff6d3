"""What makes a bake of cloth unfit to be shown."""

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from .inside_test import InsideTest
from .solver import SolverInput

SUNK, MOST_SUNK = 0.005, 0.01  # under this share of the vertices may be so deep in the body
PIERCED, BRIEFLY = 0.02, 0.2  # and none may stay this deep for so many seconds
MOST_STRETCH = 1.6  # for all but one edge in a hundred
FARTHEST = 2.0  # a vertex from its place if pinned, in lengths of the garment's diagonal


class BakeChecker:
    """Is shown one bake's frames in order, and names the first fault."""

    def __init__(self, course: SolverInput) -> None:
        self._course, self._triangles = course, course.triangles.tolist()
        rest = course.goals[0]
        self._lengths = np.maximum(course.edge_lengths(rest), 0.002)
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
        if np.quantile(self._course.edge_lengths(points) / self._lengths, 0.99) > MOST_STRETCH:
            return f"stretched to over {MOST_STRETCH:g} times its length"
        depths = self._depths(frame, points) * self._counted
        self.most_sunk = max(self.most_sunk, float(np.mean(depths > SUNK)))
        self._pierced = (self._pierced + 1) * bool(depths.max() >= PIERCED)
        if self.most_sunk >= MOST_SUNK or self._pierced > BRIEFLY * self._course.fps:
            return "went through the body"
        return None

    def _depths(self, frame: int, points: Array) -> Array:
        return InsideTest(self._course.body[frame], self._triangles).depths(points, PIERCED)
