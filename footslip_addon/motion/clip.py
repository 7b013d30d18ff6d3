"""The value that flows through Footslip: a clip, in metres and seconds, with Z up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from . import layout
from . import rotations as rot
from .rotations import Array

FPS_LIMITS = (1.0, 2_000.0)
FEW_FRAMES = 200
BATCH = 20_000  # joint-frames that are worked on together, and so stay in the cache


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints, parents before children. At rest every joint's axes are the world's."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    offsets: Array  # (joints, 3), from the parent
    tips: Array  # (joints, 3), to where the joint's chain ends; zero if it has no such end
    fixed: frozenset[int] = frozenset()  # joints that have nowhere to store a translation

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def children(self) -> tuple[list[int], ...]:
        children: tuple[list[int], ...] = tuple([] for _ in self.names)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(joint)
        return children

    @cached_property
    def levels(self) -> list[list[int]]:
        """The roots, their children, and so on."""
        levels = [self.roots]
        while below := [child for joint in levels[-1] for child in self.children[joint]]:
            levels.append(below)
        return levels

    @property
    def roots(self) -> list[int]:
        return [joint for joint, parent in enumerate(self.parents) if parent < 0]

    def lineage(self, joint: int) -> list[int]:
        """The joint, its parent, and so on to its root."""
        line = []
        while joint >= 0:
            line.append(joint)
            joint = self.parents[joint]
        return line

    def chain(self, top: int, bottom: int) -> list[int]:
        """The joints from `top` down to its descendant `bottom`, both included."""
        line = self.lineage(bottom)
        return line[line.index(top) :: -1]

    def descendants(self, joint: int) -> list[int]:
        found = list(self.children[joint])
        for child in found:
            found.extend(self.children[child])
        return found

    def fork(self, a: int, b: int) -> int:
        """The lowest joint that both hang from, or -1."""
        above = set(self.lineage(b))
        return next((joint for joint in self.lineage(a) if joint in above), -1)

    def rest_positions(self) -> Array:
        """(joints, 3) in the world."""
        positions = self.offsets.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                positions[joint] += positions[parent]
        return positions


@dataclass(frozen=True, eq=False)
class Clip:
    """Motion of a skeleton. Edits return a new clip and never write into these arrays."""

    skeleton: Skeleton
    rotations: Array  # (frames, joints, 4), relative to the parent
    translations: Array  # (frames, joints, 3), from the parent; the offset, unless it moves
    fps: float

    def __len__(self) -> int:
        return len(self.rotations)

    def __getitem__(self, frames: slice | Array) -> "Clip":
        return replace(
            self, rotations=self.rotations[frames], translations=self.translations[frames]
        )

    @property
    def times(self) -> Array:
        """(frames,) seconds from the first frame."""
        return np.arange(len(self)) / self.fps

    def copy(self) -> "Clip":
        return replace(self, rotations=self.rotations.copy(), translations=self.translations.copy())

    def sparse(self, most: int) -> "Clip":
        """At most `most` evenly spread poses, for questions about the body and not its timing."""
        return self[:: -(-len(self) // most)]

    def ending_with(self, tail: "Clip") -> "Clip":
        """This clip with its last frames replaced by `tail`."""
        if not (kept := len(self) - len(tail)):
            return replace(self, rotations=tail.rotations, translations=tail.translations)
        return replace(
            self,
            rotations=np.concatenate([self.rotations[:kept], tail.rotations]),
            translations=np.concatenate([self.translations[:kept], tail.translations]),
        )


def at_rest(skeleton: Skeleton, frames: int, fps: float) -> Clip:
    rotations = np.tile(rot.IDENTITY, (frames, len(skeleton), 1))
    return Clip(skeleton, rotations, np.tile(skeleton.offsets, (frames, 1, 1)), float(fps))


def from_world(skeleton: Skeleton, positions: Array, rotations: Array, fps: float) -> Clip:
    """From (frames, joints, 3) world positions and (frames, joints, 4) world rotations."""
    clip = Clip(skeleton, rotations.copy(), positions.copy(), fps)
    parents = np.array(skeleton.parents)
    children = np.flatnonzero(parents >= 0)
    for joints in np.array_split(children, 1 + len(clip) * len(children) // BATCH):
        back = rot.inverse(rotations[:, parents[joints]])
        bones = positions[:, joints] - positions[:, parents[joints]]
        clip.rotations[:, joints] = rot.multiply(back, rotations[:, joints])
        clip.translations[:, joints] = rot.rotate(back, bones)
    return clip


def sample_times(duration: float, fps: float, seconds: float = 0.0) -> Array:
    """(frames,) times that show `duration` seconds, or only the first `seconds` of them."""
    count = int(duration * fps + 1e-3) + 1
    return np.arange(min(count, max(round(seconds * fps), 1)) if seconds else count) / fps


class Pose:
    """World positions and rotations of a clip's joints, worked out only for those asked for.

    Positions are (frames, 3) in metres, and rotations are (frames, 4).
    """

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        still = np.broadcast_to(rot.IDENTITY, (len(clip), 4))
        self._known = {-1: (np.zeros((len(clip), 3), order="F"), still)}

    def position(self, joint: int) -> Array:
        return self._world(joint)[0]

    def rotation(self, joint: int) -> Array:
        return self._world(joint)[1]

    def point(self, joint: int, local: Array) -> Array:
        """Where a point that is fixed to a joint goes."""
        return self.position(joint) + rot.rotate(self.rotation(joint), local)

    def positions(self, joints: Iterable[int] | None = None) -> Array:
        """(frames, joints, 3)"""
        count = len(self.clip.skeleton)
        if joints is None and len(self.clip) <= FEW_FRAMES and len(self._known) < count / 2:
            return self._all_positions()
        chosen = range(count) if joints is None else joints
        return layout.stack(self.position(joint) for joint in chosen)

    def _all_positions(self) -> Array:
        """A whole level of the tree at a time, which takes far fewer calls than joint by joint."""
        clip, parents = self.clip, np.array(self.clip.skeleton.parents)
        positions, turns = clip.translations.astype(float), clip.rotations.astype(float)
        for level in clip.skeleton.levels[1:]:
            above = turns[:, parents[level]]
            positions[:, level] = positions[:, parents[level]] + rot.rotate(
                above, positions[:, level]
            )
            turns[:, level] = rot.multiply(above, turns[:, level])
        self._known |= {j: (positions[:, j], turns[:, j]) for j in range(len(parents))}
        return positions.copy()

    def _world(self, joint: int) -> tuple[Array, Array]:
        if joint not in self._known:
            clip = self.clip
            place, turn = (layout.packed(x[:, joint]) for x in (clip.translations, clip.rotations))
            if (parent := clip.skeleton.parents[joint]) >= 0:
                position, rotation = self._world(parent)
                place, turn = position + rot.rotate(rotation, place), rot.multiply(rotation, turn)
            self._known[joint] = place, turn
        return self._known[joint]
