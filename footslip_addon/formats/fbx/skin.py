"""The meshes that a file's joints move, as they are with the skeleton at rest."""

from collections.abc import Iterator

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...motion.skin import Skin
from ..motion_file import MAX_DEPTH, MAX_VALUE
from ..nodes import NodeTree, Transforms
from .records import Record, damaged
from .rig import XYZ, Rig, from_degrees
from .scene import Object, Scene
from .skeleton import hierarchy

MAX_NUMBERS = 30_000_000  # in all the arrays that are decoded for one skin

# One joint's share of some vertices: their numbers, its weights, and where it alone puts them.
Share = tuple[int, Array, Array, Array]


class SkinReader:
    def __init__(self, scene: Scene, rig: Rig, rest: Transforms) -> None:
        self._scene, self._left = scene, MAX_NUMBERS
        self._joints = {rig.models[node]: joint for joint, node in enumerate(rig.tree.joints)}
        self._matrices = rig.matrices(rest)[rig.tree.joints]

    def skin(self, wanted: set[int]) -> Skin | None:
        """Of the vertices that any of these joints moves."""
        shares, count = list[Share](), 0
        for own in self._meshes(wanted):
            shares += [(joint, count + rows, weights, at) for joint, rows, weights, at in own]
            count += 1 + max(rows.max(initial=0) for _, rows, *_ in own)
        return _blended(shares) if any(len(rows) for _, rows, *_ in shares) else None

    def _meshes(self, wanted: set[int]) -> Iterator[list[Share]]:
        for model in self._scene.all("Model"):
            shown = model.properties.number("Visibility", 1) and model.properties.number("Show", 1)
            for mesh in model.children("Geometry") if shown else ():
                skins = [each for each in mesh.children("Deformer") if each.subtype == "Skin"]
                bound = [
                    (self._joints[bone], cluster.record)
                    for skin in skins[:1]
                    for cluster in skin.children("Deformer")
                    for bone in cluster.children("Model")
                    if bone in self._joints and cluster.record.find("Indexes")
                ]
                if mesh.subtype != "Mesh" or not mesh.record.find("Vertices"):
                    continue
                if any(joint in wanted for joint, _ in bound):
                    yield self._skinned(self._points(mesh, model), bound, wanted)
                elif not bound and (on := self._carrier(model)) and self._joints[on] in wanted:
                    yield [self._carried(self._points(mesh, model), model, on)]

    def _skinned(
        self, points: Array, bound: list[tuple[int, Record]], wanted: set[int]
    ) -> list[Share]:
        """A cluster's Transform takes the mesh to its bone's own axes."""
        lists, moved, shares = [], np.zeros(len(points), bool), []
        for joint, cluster in bound:
            rows, weights = (self._numbers(cluster.need(key)) for key in ("Indexes", "Weights"))
            if len(rows) != len(weights):
                raise damaged("a skin does not have one weight for each of its vertices")
            kept = (weights > 0) & (rows >= 0) & (rows < len(points))
            lists.append((rows[kept].astype(int), weights[kept]))
            moved[lists[-1][0]] |= joint in wanted
        for (joint, cluster), (rows, weights) in zip(bound, lists, strict=True):
            to_bone = self._numbers(cluster.need("Transform"))
            if len(to_bone) != 16:
                raise damaged("a skin's matrix does not have 16 numbers")
            matrix, kept = self._matrices[joint] @ to_bone.reshape(4, 4).T, moved[rows]
            shares.append((joint, rows[kept], weights[kept], _placed(points[rows[kept]], matrix)))
        return shares

    def _carrier(self, model: Object) -> Object | None:
        """The joint that a model is, or hangs from."""
        for _ in range(MAX_DEPTH):
            if model in self._joints:
                return model
            model = next(iter(model.parents("Model")), model)
        return None

    def _carried(self, points: Array, model: Object, carrier: Object) -> Share:
        models, parents = hierarchy(self._scene)
        rig = Rig(NodeTree([""] * len(models), parents, [models.index(model)]), models)
        placed = dict(zip(rig.models, rig.matrices(rig.transforms(rig.defaults)), strict=True))
        joint = self._joints[carrier]
        matrix = self._matrices[joint] @ np.linalg.pinv(placed[carrier]) @ placed[model]
        return joint, np.arange(len(points)), np.ones(len(points)), _placed(points, matrix)

    def _points(self, mesh: Object, model: Object) -> Array:
        """(vertices, 3) in the model's own axes."""
        points = self._numbers(mesh.record.need("Vertices"))
        if len(points) % 3:
            raise damaged("a mesh's vertices are not whole")
        move, turn, scale = (
            np.array(model.properties.numbers(f"Geometric{name}", (default,) * 3), float)
            for name, default in (("Translation", 0), ("Rotation", 0), ("Scaling", 1))
        )
        return (points.reshape(-1, 3) * scale) @ rot.to_matrix(from_degrees(turn, XYZ)).T + move

    def _numbers(self, record: Record) -> Array:
        values = record.array(self._left)
        self._left -= len(values)
        if not (np.abs(values) < MAX_VALUE).all():
            raise damaged("a mesh holds values that are not numbers, or are absurdly large")
        return values.astype(float)


def _placed(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _blended(shares: list[Share]) -> Skin:
    owners = np.concatenate([np.full(len(rows), joint) for joint, rows, *_ in shares])
    rows, weights, places = (np.concatenate([share[k] for share in shares]) for k in (1, 2, 3))
    _, rows, counts = np.unique(rows, return_inverse=True, return_counts=True)
    weights = weights / np.bincount(rows, weights)[rows]
    points = np.column_stack([np.bincount(rows, weights * each) for each in places.T])
    filled, order = np.arange(counts.max()) < counts[:, None], np.argsort(rows, kind="stable")
    joints, table = np.zeros(filled.shape, int), np.zeros(filled.shape)
    joints[filled], table[filled] = owners[order], weights[order]
    return Skin(points, joints, table)
