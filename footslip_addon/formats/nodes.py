"""Between a `Clip` and a tree of nodes that are moved, turned and scaled, as scene formats have.

A node has axes of its own at rest, where a clip's joint has the world's. So the two are matched
in the world. Everything here is in the file's own units and axes.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion.clip import BATCH, Clip, Pose, Skeleton, from_world
from ..motion.hierarchy import depth_first
from ..motion.rotations import Array
from ..notes import Note
from .motion_file import MAX_DEPTH, MAX_VALUE, Change, MotionFile, RawMotion, check_size, digest_of

# Changes below these are rounding, in metres and radians. They move no joint by 0.02 mm.
SAME_PLACE = 4e-6
SAME_TURN = 2e-6
ROUNDING = 1e-10  # of arithmetic, in any unit
STILL_FPS = 30.0  # for a file with no animation
SMALLEST_SCALE = 1e-9  # games hide a part by scaling it to zero
# Past this size, a clip must have a key in every so many frames.
MAX_SPARSE_JOINT_FRAMES, MAX_FRAMES_PER_KEY = 2_000_000, 100


@dataclass(frozen=True, eq=False)
class Transforms:
    """Each node's scale, then its rotation and then its translation, within its parent."""

    translations: Array  # (frames, nodes, 3)
    rotations: Array  # (frames, nodes, 4), as w, x, y, z
    scales: Array  # (frames, nodes, 3)

    def __len__(self) -> int:
        return len(self.rotations)

    def __getitem__(self, frames: slice) -> "Transforms":
        return Transforms(*(each[frames] for each in vars(self).values()))

    def held(self, frames: int) -> "Transforms":
        """New arrays, with the first frame on every frame."""
        return Transforms(*(np.repeat(each[:1], frames, axis=0) for each in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Tracks:
    """What has to be keyed in one of a file's clips."""

    index: int
    fps: float
    transforms: Transforms  # of the tree's nodes, with rotations that never flip sign
    moved: Array  # (nodes,): whose translations have changed
    turned: Array  # (nodes,)
    # Whether it has another length or rate. If so, all of the joints' curves are to be replaced,
    # those of scale too. If not, its frames are at the times of those that were sampled.
    retimed: bool
    name: str = ""  # of a clip that is added. It counts as retimed, and `index` is not its own


class NodeTree:
    """A skeleton's joints among a file's nodes, and the nodes that they hang from."""

    def __init__(self, names: Sequence[str], parents: Sequence[int], joints: Iterable[int]) -> None:
        """Of all the file's nodes, in any order. A root's parent is -1."""
        chosen, order = set(joints), dict[int, int]()
        check_size(1, len(chosen))
        for node in sorted(chosen):
            line: list[int] = []
            while node >= 0 and node not in order:
                line.append(node)
                node = parents[node]
                if len(line) > MAX_DEPTH:
                    raise FootslipError(f"the nodes loop, or are nested over {MAX_DEPTH} deep")
            for depth, each in enumerate(reversed(line), order.get(node, 0) + 1):
                order[each] = depth
        if max(order.values(), default=0) > MAX_DEPTH:
            raise FootslipError(f"the nodes are nested over {MAX_DEPTH} deep")
        self.nodes = depth_first(order, parents)  # the file's number for each of this tree's
        own = {node: k for k, node in enumerate(self.nodes)}
        self.names = [names[node] for node in self.nodes]
        self.parents = [own.get(parents[node], -1) for node in self.nodes]
        self.joints: list[int] = []  # of this tree's nodes. One between two joints is a joint too
        for k, node in enumerate(self.nodes):
            if node in chosen or self.parents[k] in self.joints:
                self.joints.append(k)
        depths = np.array([order[node] for node in self.nodes])
        self._levels = [np.flatnonzero(depths == depth) for depth in np.unique(depths)]

    def world(self, local: Transforms) -> tuple[Array, Array, Array]:
        """(frames, nodes and then the world, ...): positions, matrices, and those without scale."""
        turns, shape = rot.to_matrix(local.rotations), (len(local), len(self.nodes) + 1)
        signs = np.where(local.scales < 0, -1.0, 1.0)
        scales = signs * np.maximum(np.abs(local.scales), SMALLEST_SCALE)
        positions, matrices = np.zeros((*shape, 3)), np.tile(np.eye(3), (*shape, 1, 1))
        axes, parents = matrices.copy(), np.array(self.parents)
        for level in self._levels:
            above, own = parents[level], turns[:, level]
            move = np.einsum("...ij,...j->...i", matrices[:, above], local.translations[:, level])
            positions[:, level] = positions[:, above] + move
            matrices[:, level] = matrices[:, above] @ (own * scales[:, level, None])
            axes[:, level] = axes[:, above] @ (own * signs[:, level, None])
        return positions, matrices, axes


class NodeFile(MotionFile):
    """A format gives its tree and rest pose to `set_up`, and has `sample` and `write_tracks`."""

    digest: str  # of the whole file

    def set_up(
        self,
        tree: NodeTree,
        rest: Transforms,
        clip_names: Sequence[str],
        unkeyed: Transforms | None = None,
    ) -> None:
        """`rest` is one frame of the tree's nodes. A file with no clips opens as that pose.

        `unkeyed` is where the nodes are if no key moves them, if that is another pose.
        """
        self.tree, self.rest, self.animated = tree, rest, bool(clip_names)
        self.unkeyed = unkeyed or rest
        self.clip_names = clip_names or ("",)
        if not self.animated:
            self.notes += (Note("no_animation"),)
        positions, _, axes = tree.world(_checked(rest))
        joints = {node: joint for joint, node in enumerate(tree.joints)}
        parents = tuple(joints.get(tree.parents[node], -1) for node in tree.joints)
        heads = np.vstack([positions[0, tree.joints], np.zeros(3)])
        offsets, names = heads[:-1] - heads[list(parents)], [tree.names[k] for k in tree.joints]
        self.skeleton = Skeleton(tuple(names), parents, offsets, np.zeros_like(offsets))
        self.rest_axes = axes[0, tree.joints]

    def names_in_use(self) -> Collection[str]:
        return self.clip_names

    def sample(self, index: int) -> tuple[Transforms, float]:
        """A clip's evenly spaced frames, and their rate."""
        raise NotImplementedError

    def write_tracks(self, tracks: Sequence[Tracks], path: Path, only: bool) -> tuple[Note, ...]:
        """As `write`. The tracks may be of clips in which nothing has changed."""
        raise NotImplementedError

    def read(self, index: int) -> RawMotion:
        local, fps = self.sample(index) if self.animated else (self.rest, STILL_FPS)
        return RawMotion(self._clip_of(_checked(local), fps), digest_of(self.digest, index))

    def write(self, changes: Sequence[Change], path: Path, only: bool = False) -> tuple[Note, ...]:
        tracks = [self._tracks(change) for change in changes if self.animated or change.new]
        return self.write_tracks(tracks, path, only)

    def _batches(self, frames: int) -> list[slice]:
        """A long clip is worked through in parts, since its matrices take far more memory."""
        step = max(BATCH // len(self.tree.nodes), 1)
        return [slice(start, start + step) for start in range(0, frames, step)]

    def _clip_of(self, local: Transforms, fps: float) -> Clip:
        joints = self.tree.joints
        positions, turns = (np.empty((len(local), len(joints), width)) for width in (3, 4))
        for frames in self._batches(len(local)):
            heads, _, axes = self.tree.world(local[frames])
            positions[frames] = heads[:, joints]
            turns[frames] = _rotations(axes[:, joints] @ self.rest_axes.swapaxes(-1, -2))
        clip = from_world(self.skeleton, positions, turns, fps)
        return replace(clip, rotations=rot.continuous(clip.rotations))

    def _tracks(self, change: Change) -> Tracks:
        clip, joints = change.raw(), self.tree.joints
        old, fps = (self.unkeyed, None) if change.new else self.sample(change.index)
        if retimed := (len(old), fps) != (len(clip), clip.fps):
            old = old.held(len(clip))
        rotations, turned = old.rotations.copy(), np.zeros(len(self.tree.nodes), bool)
        for frames in self._batches(len(clip)):
            rotations[frames, joints] = self._local_rotations(old[frames], Pose(clip[frames]))
            angles = rot.angle_between(rotations[frames], old.rotations[frames])
            turned |= (angles > SAME_TURN).any(axis=0)
        rotations[:, ~turned] = old.rotations[:, ~turned]
        rotations[0] *= np.where(rot.dot(rotations[0], old.rotations[0]) < 0, -1.0, 1.0)[:, None]

        new = Transforms(old.translations.copy(), rot.continuous(rotations), old.scales)
        moved = np.zeros_like(turned)
        for frames in self._batches(len(clip)):
            steps, distances = self._local_steps(new[frames], Pose(clip[frames]))
            new.translations[frames, joints] += steps
            moved[joints] |= (distances * change.space.metres_per_unit > SAME_PLACE).any(axis=0)
        new.translations[:, ~moved] = old.translations[:, ~moved]
        if retimed:
            moved[joints] = turned[joints] = True
            for values in (new.translations, new.rotations):  # so that they need few keys
                still = np.ptp(values, axis=0).max(axis=1) < ROUNDING
                values[:, still] = values[:1, still]
        name = change.new.name if change.new else ""
        return Tracks(change.index, clip.fps, new, moved, turned, retimed, name)

    def _local_rotations(self, local: Transforms, pose: Pose) -> Array:
        """(frames, joints, 4): those that give `pose`, in place of the joints' own in `local`."""
        joints, axes = self.tree.joints, self.tree.world(local)[2]
        turns = rot.to_matrix(np.stack([pose.rotation(j) for j in range(len(joints))], axis=1))
        mirrored = np.linalg.det(axes[:, joints] @ self.rest_axes.swapaxes(-1, -2))
        axes[:, joints] = turns @ self.rest_axes * np.sign(mirrored)[..., None, None]
        signs = np.where(local.scales[:, joints, None] < 0, -1.0, 1.0)
        above = axes[:, [self.tree.parents[node] for node in joints]]
        return _rotations(above.swapaxes(-1, -2) @ axes[:, joints] * signs)

    def _local_steps(self, local: Transforms, pose: Pose) -> tuple[Array, Array]:
        """What to add to the joints' translations to give `pose`, and its length in the world."""
        joints, (positions, matrices, _) = self.tree.joints, self.tree.world(local)
        above = [self.tree.parents[node] for node in joints]
        matrices, positions[:, joints] = matrices[:, above], pose.positions()
        had = np.einsum("...ij,...j->...i", matrices, local.translations[:, joints])
        shift = positions[:, joints] - positions[:, above] - had
        return np.linalg.solve(matrices, shift[..., None])[..., 0], rot.norm(shift)


def check_frames(frames: int, fps: float, keys: int, nodes: int) -> None:
    """Before a clip is sampled. A few keys in a small file can claim any length."""
    if frames * nodes > MAX_SPARSE_JOINT_FRAMES and frames > MAX_FRAMES_PER_KEY * keys:
        raise FootslipError(
            f"a clip of {keys:,} keys lasts {frames / fps:,.0f} s, which is too long to sample; "
            "check that its times are in seconds, or split it"
        )
    check_size(frames, nodes)


def _rotations(axes: Array) -> Array:
    """Of (..., 3, 3) axes, which may be mirrored."""
    return rot.from_matrix(axes * np.sign(np.linalg.det(axes))[..., None, None])


def _checked(local: Transforms) -> Transforms:
    if not all((np.abs(each) < MAX_VALUE).all() for each in vars(local).values()):
        raise FootslipError(
            "the animation holds values that are not numbers, or are absurdly large"
        )
    return local
