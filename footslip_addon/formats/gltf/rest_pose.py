"""The rest pose of a glTF character whose nodes do not stand as its skin was bound."""

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from ..bind_pose import SAME_SIZE, bound_pose
from ..motion_file import MAX_VALUE
from ..nodes import NodeTree, Transforms
from .accessors import read_accessor
from .document import Document, item

POSED = np.radians(3)  # of a joint against its parent
MOST_TRIED = 12  # of the world and the nodes above the skeleton
NEAR_THE_FLOOR = 0.15  # of the skeleton's size, for its lowest joint


def rest_pose(document: Document, tree: NodeTree, own: Transforms) -> Transforms:
    """The bind pose if it differs from the nodes' `own`, and can be placed. Otherwise `own`.

    Bind matrices are relative to the mesh, which exporters put in the world's axes or in those of
    a node above the skeleton. A mesh whose positions are quantised has axes that are not known.
    """
    bound = _bind_matrices(document, tree)
    if len(nodes := list(bound)) < 2:
        return own
    heads, matrices, _ = (each[0] for each in tree.world(own))
    size, found = np.ptp(heads[nodes], axis=0).max(), []
    line = [min(nodes)]
    while line[-1] >= 0:
        line.append(tree.parents[line[-1]])
    for above in line[:0:-1][:MOST_TRIED]:
        frame = np.vstack([np.column_stack([matrices[above], heads[above]]), np.eye(4)[3]])
        pose, ratio = bound_pose(tree, own, {k: frame @ each for k, each in bound.items()})
        places = tree.world(pose)[0][0, nodes]
        height = min(abs(places[:, 1].min() - floor) for floor in (0, heads[nodes, 1].min()))
        if abs(ratio - 1) <= SAME_SIZE and height < NEAR_THE_FLOOR * size:
            moves = places - heads[nodes]
            found.append((rot.norm(moves - moves.mean(axis=0)).mean(), pose))
    pose = min(found, key=lambda each: each[0], default=(0, own))[1]
    inner = [k for k in nodes if tree.parents[k] in bound]
    turns = rot.angle_between(pose.rotations[0, inner], own.rotations[0, inner])
    return pose if turns.max(initial=0) > POSED else own


def _bind_matrices(document: Document, tree: NodeTree) -> dict[int, Array]:
    """(4, 4) by the tree's nodes, from the mesh's skin that has most of them."""
    columns = {node: k for k, node in enumerate(tree.nodes)}
    used = {node["skin"] for node in document.json["nodes"] if "skin" in node and "mesh" in node}
    skins = [item(document.json, "skins", k) for k in sorted(used)]
    skin = max(skins, key=lambda each: len(columns.keys() & each["joints"]), default={})
    try:
        inverses = read_accessor(document, skin["inverseBindMatrices"]).astype(float)
    except (KeyError, FootslipError):  # it has none, or they are compressed
        return {}
    if inverses.shape[1] != 16 or not (np.abs(inverses) < MAX_VALUE).all():
        return {}
    pairs = zip(skin["joints"], inverses.reshape(-1, 4, 4).swapaxes(1, 2), strict=False)
    return {columns[node]: np.linalg.pinv(each) for node, each in pairs if node in columns}
