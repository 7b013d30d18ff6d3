"""The vertices of a character's mesh, and the joints that move them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import rotations as rot
from .clip import Clip, Pose
from .rotations import Array


@dataclass(frozen=True, eq=False)
class Skin:
    """Linear blend skinning. A mesh that is parented to a joint has the weight 1 for it."""

    points: Array  # (vertices, 3) in the world, with the skeleton at rest
    joints: Array  # (vertices, influences): the skeleton's numbers
    weights: Array  # (vertices, influences), which sum to 1


def joined_skins(parts: Sequence[Skin]) -> Skin | None:
    """Of several meshes, without vertices that are not finite. None if that leaves none."""
    finite = [np.isfinite(np.hstack([p.points, p.weights])).all(axis=1) for p in parts]
    if not any(map(np.any, finite)):
        return None
    kept = np.concatenate(finite)
    most = max(part.joints.shape[1] for part in parts)

    def widened(values: Array) -> Array:
        return np.pad(values, ((0, 0), (0, most - values.shape[1])))

    return Skin(
        np.vstack([part.points for part in parts])[kept],
        np.vstack([widened(part.joints) for part in parts])[kept],
        np.vstack([widened(part.weights) for part in parts])[kept],
    )


def skinned(skin: Skin, clip: Clip) -> Array:
    """(frames, vertices, 3): where the clip takes the vertices."""
    pose, rest = Pose(clip), clip.skeleton.rest_positions()
    turns = np.stack([rot.to_matrix(pose.rotation(j)) for j in range(len(rest))], axis=1)
    offsets = skin.points[:, None] - rest[skin.joints]
    points = np.empty((len(clip), len(skin.points), 3), np.float32)
    for row, turn, heads in zip(points, turns, pose.positions(), strict=True):
        each = np.einsum("vixy,viy->vix", turn[skin.joints], offsets) + heads[skin.joints]
        row[:] = np.einsum("vi,vix->vx", skin.weights, each)
    return points
