"""Pose a skeleton by aiming its bones, one branch at a time."""

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Skeleton
from ...motion.rotations import Array

LEFT, FORWARD = np.array([1.0, 0.0, 0.0]), np.array([0.0, -1.0, 0.0])


class Posing:
    """`turns` are (joints, 4) world rotations from the rest pose. They start from one, or each."""

    def __init__(self, skeleton: Skeleton, turns: Array = rot.IDENTITY) -> None:
        self.skeleton, self.turns = skeleton, turns * np.ones((len(skeleton), 1))

    def bone(self, top: int, end: int) -> Array:
        below = self.skeleton.chain(top, end)
        return rot.rotate(self.turns[below[:-1]], self.skeleton.offsets[below[1:]]).sum(axis=0)

    def turn(self, joint: int, by: Array, spared: int | None = None) -> None:
        """With all that hangs from it, apart from the branch that is `spared`."""
        kept = set() if spared is None else {spared, *self.skeleton.descendants(spared)}
        branch = [j for j in (joint, *self.skeleton.descendants(joint)) if j not in kept]
        self.turns[branch] = rot.multiply(by, self.turns[branch])

    def turn_to(self, joint: int, goal: Array, spared: int | None = None) -> None:
        self.turn(joint, rot.between(self.turns[joint], goal), spared)

    def point(
        self, joint: int, bone: Array, way: Array, side: tuple[Array, Array] | None = None
    ) -> None:
        """Turn a joint so that a vector lies along `way`, and `side`'s first towards its second."""
        if rot.norm(bone) > 1e-6:
            self.turn(joint, alignment(bone, side[0], way, side[1]) if side else swing(bone, way))

    def aim(self, joint: int, end: int, way: Array) -> None:
        self.point(joint, self.bone(joint, end), way)


def alignment(first: Array, second: Array, to_first: Array, to_second: Array) -> Array:
    """The (4,) turn that takes one direction to another, and a second towards its own."""
    turn = swing(first, to_first)
    return rot.multiply(twist(rot.rotate(turn, second), to_second, to_first), turn)


def twist(vector: Array, to: Array, axis: Array, most: float = np.pi) -> Array:
    """The (4,) turn about `axis` that takes a vector towards another, or none if over `most`."""
    side = rot.across(vector, axis)
    angle = np.arctan2(rot.cross(side, to) @ axis, side @ to)
    return rot.about_axis(axis, angle if abs(angle) <= most else 0.0)


def swing(bone: Array, way: Array) -> Array:
    """As `rot.arc`, but opposite directions get half a turn."""
    if rot.unit(bone) @ way > -1 + 1e-9:
        return rot.arc(bone, way)
    return rot.about_axis(rot.unit(rot.cross(way, np.eye(3)[np.abs(way).argmin()])), np.pi)
