"""The vertices that a glTF file's joints move, where they are with the nodes at rest."""

from collections.abc import Iterator

import numpy as np

from ...files import Json
from ...motion.rotations import Array
from ...motion.skin import Skin, joined_skins
from ..nodes import NodeTree, Transforms
from .accessors import read_accessor
from .document import Document, item
from .skeletons import Hierarchy


def read_skin(
    document: Document, tree: NodeTree, rest: Transforms, wanted: set[int]
) -> Skin | None:
    """With the tree's nodes in the pose `rest`.

    None if no vertex moves with a `wanted` one. Meshes compressed with Draco are passed over.
    """
    nodes, parts = Hierarchy(document.json), []
    joints = {tree.nodes[column]: joint for joint, column in enumerate(tree.joints)}
    owners = np.full(len(nodes.nodes) + 1, -1)  # the joint that each node moves with
    for node in nodes.order:
        owners[node] = joints.get(node, owners[nodes.parents[node]])
    moved = np.isin(owners, list(wanted))
    for node in sorted(nodes.objects):
        own = nodes.nodes[node]
        bones = (
            nodes.known(item(nodes.tree, "skins", own["skin"])["joints"]) if "skin" in own else []
        )
        if "mesh" not in own or not moved[bones or [node]].any():
            continue
        matrices = _world_matrices(nodes, bones or [node], tree.nodes, rest)
        if bones and "inverseBindMatrices" in (skin := nodes.tree["skins"][own["skin"]]):
            inverses = read_accessor(document, skin["inverseBindMatrices"])[: len(bones)]
            matrices = matrices @ inverses.reshape(-1, 4, 4).swapaxes(1, 2)
        for points, slots, weights in _vertices(document, own["mesh"], bool(bones)):
            followed = np.array(bones or [node])[slots]
            weights = weights * (owners[followed] >= 0)
            kept = (weights * moved[followed]).any(axis=1)
            weights = weights[kept] / weights[kept].sum(axis=1, keepdims=True)
            mixed = np.einsum("vi,vixy->vxy", weights, matrices[slots[kept], :3])
            placed = np.einsum("vxy,vy->vx", mixed[..., :3], points[kept]) + mixed[..., 3]
            parts.append(Skin(placed, owners[followed[kept]].clip(0), weights))
    return joined_skins(parts)


def _world_matrices(
    nodes: Hierarchy, chosen: list[int], posed: list[int], pose: Transforms
) -> Array:
    """(chosen, 4, 4), with the `posed` nodes in this pose and the others in their own."""
    tree = NodeTree(nodes.names, nodes.parents, chosen)
    columns = {node: column for column, node in enumerate(tree.nodes)}
    local, shared = (
        nodes.transforms(tree.nodes),
        [k for k, node in enumerate(posed) if node in columns],
    )
    for own, given in zip(vars(local).values(), vars(pose).values(), strict=True):
        own[:, [columns[posed[k]] for k in shared]] = given[:, shared]
    positions, matrices, _ = tree.world(local)
    rows, out = [columns[node] for node in chosen], np.tile(np.eye(4), (len(chosen), 1, 1))
    out[:, :3, :3], out[:, :3, 3] = matrices[0, rows], positions[0, rows]
    return out


def _vertices(document: Document, mesh: int, skinned: bool) -> Iterator[tuple[Array, Array, Array]]:
    """Of each primitive: its points, the skin's numbers of their joints, and their weights."""
    seen = set()
    for primitive in item(document.json, "meshes", mesh)["primitives"]:
        own: Json = primitive["attributes"]
        if own.get("POSITION") in seen or not _is_stored(document, own.get("POSITION")):
            continue
        seen.add(own["POSITION"])
        points = read_accessor(document, own["POSITION"])
        if not skinned:
            yield points, np.zeros((len(points), 1), int), np.ones((len(points), 1))
        elif sets := [k for k in range(len(own)) if f"JOINTS_{k}" in own]:
            slots, weights = (
                np.hstack([read_accessor(document, own[f"{kind}_{k}"]) for k in sets])
                for kind in ("JOINTS", "WEIGHTS")
            )
            yield points, np.where(weights > 0, slots, 0).astype(int), weights


def _is_stored(document: Document, index: int | None) -> bool:
    """Whether an accessor's numbers are in the file as they are, and not compressed."""
    if index is None or "bufferView" not in (accessor := item(document.json, "accessors", index)):
        return False
    return document.stored(item(document.json, "bufferViews", accessor["bufferView"])) is not None
