"""The pose in which a skin was bound. A file's nodes often stand as in some clip instead."""

from collections.abc import Mapping

import numpy as np

from ..motion import rotations as rot
from ..motion.rotations import Array
from .nodes import SMALLEST_SCALE, NodeTree, Transforms

SAME_SIZE = 0.02  # as a share of the skeleton's


def bound_pose(
    tree: NodeTree, own: Transforms, bound: Mapping[int, Array]
) -> tuple[Transforms, float]:
    """`own`, with some nodes placed and turned as these (4, 4) world matrices say.

    It comes with the usual ratio of its bones' lengths to those of `own`.
    """
    pose, ratios = own.held(1), []
    heads = np.zeros((len(tree.nodes) + 1, 3))
    axes = np.tile(np.eye(3), (len(heads), 1, 1))
    matrices = axes.copy()  # which have the scale too
    for k, parent in enumerate(tree.parents):
        signs = np.where(own.scales[0, k] < 0, -1.0, 1.0)
        if (matrix := bound.get(k)) is not None:
            turn = axes[parent].T @ rot.unit(matrix[:3, :3].T).T * signs
            if (
                np.linalg.det(turn) > 0.5
                and abs(np.linalg.det(matrices[parent])) > SMALLEST_SCALE**3
            ):
                pose.rotations[0, k] = rot.from_matrix(turn)
                pose.translations[0, k] = np.linalg.solve(
                    matrices[parent], matrix[:3, 3] - heads[parent]
                )
                if parent >= 0 and (length := rot.norm(own.translations[0, k])) > 0:
                    ratios.append(rot.norm(pose.translations[0, k]) / length)
        turn = rot.to_matrix(pose.rotations[0, k])
        heads[k] = heads[parent] + matrices[parent] @ pose.translations[0, k]
        axes[k] = axes[parent] @ turn * signs
        matrices[k] = matrices[parent] @ turn * own.scales[0, k]
    return pose, float(np.median(ratios)) if ratios else 1.0
