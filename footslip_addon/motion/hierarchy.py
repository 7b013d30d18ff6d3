"""Feet that hang from the root, as an exported IK rig has them, and giving joints other parents."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import rotations as rot
from .clip import Clip, Pose, Skeleton, from_world
from .limbs import words

DRIFT = 0.08  # of a shin's length, by which a foot may usually miss its end
STEP = 0.5  # of a thigh's length, by which a joint must move to be a foot without the name
_FOOT = re.compile("foot|ankle")
_BELOW_THE_SHIN = re.compile("foot|ankle|toe|ball")


def depth_first(nodes: Iterable[int], parents: Sequence[int]) -> list[int]:
    """The nodes, each followed by its descendants. Children keep the order of their numbers."""
    children: dict[int, list[int]] = {}
    for node in sorted(nodes, reverse=True):
        children.setdefault(parents[node], []).append(node)
    found, pending = [], children.get(-1, [])
    while pending:
        found.append(node := pending.pop())
        pending += children.get(node, [])
    return found


def reordered(clip: Clip, order: Sequence[int]) -> Clip:
    """With its joints in this order, which must have parents before children."""
    own, order = clip.skeleton, list(order)
    new = {joint: k for k, joint in enumerate(order)}
    skeleton = Skeleton(
        tuple(own.names[joint] for joint in order),
        tuple(new.get(own.parents[joint], -1) for joint in order),
        own.offsets[order],
        own.tips[order],
        frozenset(new[joint] for joint in own.fixed),
    )
    return Clip(skeleton, clip.rotations[:, order], clip.translations[:, order], clip.fps)


def reparented(clip: Clip, parents: Sequence[int], order: Sequence[int]) -> Clip:
    """The same motion in the world, with these parents and its joints in this order."""
    own, pose, order = clip.skeleton, Pose(clip), list(order)
    new = {joint: k for k, joint in enumerate(order)}
    heads = np.vstack([own.rest_positions(), np.zeros(3)])
    skeleton = Skeleton(
        tuple(own.names[joint] for joint in order),
        tuple(new.get(parents[joint], -1) for joint in order),
        heads[order] - heads[[parents[joint] for joint in order]],
        own.tips[order],
        frozenset(new[joint] for joint in own.fixed),
    )
    turns = np.stack([pose.rotation(joint) for joint in order], axis=1)
    return from_world(skeleton, pose.positions(order), turns, clip.fps)


@dataclass(frozen=True)
class Reattached:
    """Loose joints, such as feet, hung where they belong so that each limb is one chain."""

    parents: tuple[int, ...]  # as they were
    shins: dict[int, int]  # the new parent, by joint

    def apply(self, clip: Clip) -> Clip:
        return reparented(clip, self._attached, self.order)

    def undo(self, clip: Clip) -> Clip:
        new = np.argsort(self.order).tolist()
        parents = [new[self.parents[j]] if self.parents[j] >= 0 else -1 for j in self.order]
        return reparented(clip, parents, new)

    @property
    def _attached(self) -> list[int]:
        return [self.shins.get(joint, parent) for joint, parent in enumerate(self.parents)]

    @cached_property
    def order(self) -> list[int]:
        """For each joint of the result, the number that it had."""
        return depth_first(range(len(self.parents)), self._attached)


def loose_feet(poses: Clip) -> dict[int, int]:
    """Each joint that stays at the end of a shin without hanging from it, with that shin."""
    skeleton, names = poses.skeleton, [words(name) for name in poses.skeleton.names]
    moves = rot.norm(np.ptp(poses.translations, axis=0))
    free = set(range(len(skeleton))) - skeleton.fixed
    pose, found = Pose(poses), list[tuple[float, int, int]]()
    for shin in _bare_shins(poses, names) if len(free) > 2 else ():
        line, step = skeleton.lineage(shin), STEP * rot.norm(skeleton.offsets[shin])
        for foot in (j for j in free if moves[j] > step or _FOOT.search(names[j])):
            branch = set(skeleton.lineage(foot)) - set(line[2:])
            near_the_root = 0 < len(branch) <= 2 and not branch.intersection(line)
            if near_the_root and (drift := _drift(pose, shin, foot)) < DRIFT:
                found.append((drift - bool(_FOOT.search(names[foot])), foot, shin))
    shins: dict[int, int] = {}
    for _, foot, shin in sorted(found):
        taken = shins.keys() & skeleton.lineage(foot) or shin in shins.values()
        if not taken:
            shins[foot] = shin
    return shins if len(shins) > 1 else {}


def _bare_shins(poses: Clip, names: list[str]) -> list[int]:
    """The joints under which nothing turns, and nothing is named as part of a foot."""
    skeleton = poses.skeleton
    turns = np.abs(poses.rotations[..., 1:]).max(axis=(0, 2)) > 1e-3
    return [
        joint
        for joint, below in enumerate(skeleton.children)
        if len(skeleton.lineage(joint)) > 2
        and not any(skeleton.children[j] or turns[j] for j in below)
        and not any(_BELOW_THE_SHIN.search(names[j]) for j in (joint, *below))
    ]


def _drift(pose: Pose, shin: int, foot: int) -> float:
    """How far the foot usually is from one place on the shin, as a share of its distance."""
    knee = pose.position(shin)
    thigh, reach = (
        knee - pose.position(pose.clip.skeleton.parents[shin]),
        pose.position(foot) - knee,
    )
    length, upper = np.median(rot.norm(reach)), np.median(rot.norm(thigh))
    if (
        not 0.5 * upper < length < 2 * upper
        or rot.dot(rot.unit(thigh), rot.unit(reach)).max() < 0.5
    ):
        return np.inf
    local = rot.unrotate(pose.rotation(shin), reach)
    return float(np.quantile(rot.norm(local - np.median(local, axis=0)), 0.75) / length)
