"""A skeleton in a few poses, with the measurements that finding its parts needs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ....motion import rotations as rot
from ....motion.clip import Clip, Pose, Skeleton
from ....motion.rotations import Array
from .labels import Label, labels_of

POSES = 5
SAME_PLACE = 0.01  # leg lengths


@dataclass(frozen=True, eq=False)
class Figure:
    skeleton: Skeleton  # only for its names and its tree, in which a child may come first
    positions: Array  # (poses, joints, 3)
    rest: Array  # (joints, 3)
    leg: float  # thigh + shin
    toe_ends: bool = False  # whether a joint marks the end of each foot's toes

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return labels_of(self.skeleton.names)

    @cached_property
    def _paths(self) -> list[list[list[float]]]:
        return self.positions.swapaxes(0, 1).tolist()

    def distance(self, a: int, b: int) -> float:
        """In leg lengths, on average."""
        return sum(map(math.dist, self._paths[a], self._paths[b])) / len(self.positions) / self.leg

    def coincide(self, a: int, b: int) -> bool:
        return self.distance(a, b) < SAME_PLACE

    def between(self, a: int, b: int) -> Array:
        """(poses, 3), halfway."""
        return (self.positions[:, a] + self.positions[:, b]) / 2

    def along(self, origin: Array, way: Array) -> list[float]:
        """How far each joint usually is from (poses, 3) in a direction, in leg lengths."""
        reach = rot.dot(self.positions - origin[:, None], rot.unit(way)[:, None])
        return (reach.mean(axis=0) / self.leg).tolist()

    def children(self, joint: int) -> list[int]:
        """Without hair, clothes and props."""
        return [j for j in self.skeleton.children[joint] if self.labels[j].part != "clutter"]

    def descendants(self, joint: int) -> list[int]:
        """Without hair, clothes and props."""
        found = self.children(joint)
        for child in found:
            found += self.children(child)
        return found

    def hangs_from(self, joint: int, top: int) -> bool:
        return top in self.skeleton.lineage(joint)[1:]

    def with_parents(self, new: Mapping[int, int]) -> "Figure":
        parents = tuple(new.get(j, parent) for j, parent in enumerate(self.skeleton.parents))
        return replace(self, skeleton=replace(self.skeleton, parents=parents)) if new else self


def figure_of(clip: Clip, leg: float) -> Figure:
    positions = Pose(clip.sparse(POSES)).positions()
    return Figure(clip.skeleton, positions, clip.skeleton.rest_positions(), leg)
