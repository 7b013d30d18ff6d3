"""Between models' Lcl values and the transforms of a tree of nodes.

A model's transform has pivots, pre- and post-rotations, and one of three ways to inherit scale,
which a plain tree has not. So the tree's nodes lie at the rotation pivots, and keep only the sign
of their scale. Its size goes into the translations below them.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from ..bind_pose import SAME_SIZE, bound_pose
from ..motion_file import MAX_VALUE
from ..nodes import SMALLEST_SCALE, NodeTree, Transforms
from .records import damaged
from .scene import Object

CHANNELS = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")
TRANSLATION, ROTATION, SCALE = range(3)
# By RotationOrder, outermost axis first. The file's XYZ turns about X first.
XYZ = (2, 1, 0)
ORDERS = {1: (1, 2, 0), 2: (0, 2, 1), 3: (2, 0, 1), 4: (1, 0, 2), 5: (0, 1, 2)}
# By InheritType. In the other, 0, the parent's scale is applied along the child's own axes.
WHOLE_MATRIX, NO_PARENT_SCALE = 1, 2


def from_degrees(angles: Array, order: tuple[int, ...]) -> Array:
    """The rotations of (..., 3) angles about X, Y and Z."""
    return rot.from_euler(np.radians(angles[..., order]), order)


def to_degrees(q: Array, order: tuple[int, ...], start: Array) -> Array:
    """(frames, 3) angles about X, Y and Z. They begin near `start`, and run on without flips."""
    angles = rot.to_euler(q, order)
    before = np.vstack([np.radians(start[list(order)]), angles[:-1]])
    # Each rotation has two sets of angles. Change to the other whenever that is the shorter step.
    changes = rot.norm(rot.wrap(rot.to_euler(q, order, before) - angles)) > 1
    other = np.cumsum(changes) % 2 == 1
    angles[other] = angles[other] * (1, -1, 1) + np.pi
    return np.degrees(np.unwrap(np.vstack([before[0], angles]), axis=0))[1:, np.argsort(order)]


class Rig:
    """`values` are (3, frames, nodes, 3): translations, angles in degrees, and scales."""

    def __init__(self, tree: NodeTree, models: Sequence[Object]) -> None:
        """`models` are all the file's, as they were given to the tree."""
        self.tree, self.models = tree, [models[node] for node in tree.nodes]
        tables = [model.properties for model in self.models]

        def vectors(name: str, default: float = 0.0) -> Array:
            found = np.array([table.numbers(name, (default,) * 3) for table in tables], float)
            if (np.abs(found) > MAX_VALUE).any():
                raise damaged(f"a value of {name} is absurdly large")
            return found

        self.defaults = np.stack(list(map(vectors, CHANNELS, (0.0, 0.0, 1.0))))[:, None]
        active = np.array([table.number("RotationActive") != 0 for table in tables])
        self.orders = [
            ORDERS.get(int(table.number("RotationOrder") * used), XYZ)
            for table, used in zip(tables, active, strict=True)
        ]
        self._inherits = [table.number("InheritType") for table in tables]
        self._pre = from_degrees(vectors("PreRotation") * active[:, None], XYZ)
        self._post = from_degrees(vectors("PostRotation") * active[:, None], XYZ)
        self._pivots = pivots = vectors("RotationPivot")
        above = np.vstack([pivots, np.zeros(3)])[tree.parents]
        self._offsets = vectors("RotationOffset") + pivots - above
        self._scale_offsets = vectors("ScalingOffset")
        self._scale_arms = pivots - vectors("ScalingPivot")

    def transforms(self, values: Array) -> Transforms:
        own = np.empty((*values.shape[1:3], 4))
        for order in set(self.orders):
            nodes = [k for k, each in enumerate(self.orders) if each == order]
            own[:, nodes] = from_degrees(values[ROTATION][:, nodes], order)
        turns = rot.multiply(self._pre, rot.multiply(own, rot.inverse(self._post)))
        signs = np.where(values[SCALE] < 0, -1.0, 1.0)
        return Transforms(self._places(values, turns)[0], turns, signs)

    def angles(self, node: int, rotations: Array, start: Array) -> Array:
        """The Lcl Rotation that gives a node these (frames, 4) rotations."""
        own = rot.multiply(rot.inverse(self._pre[node]), rot.multiply(rotations, self._post[node]))
        return to_degrees(own, self.orders[node], start)

    def translations(self, values: Array, wanted: Transforms) -> tuple[Array, Array]:
        """The Lcl Translations that give `wanted`, and how far each moves its node at most."""
        places, stretches = self._places(values, wanted.rotations)
        shifts = wanted.translations - places
        stretches[np.abs(np.linalg.det(stretches)) < SMALLEST_SCALE**3] = np.eye(3)
        steps = np.linalg.solve(stretches, shifts[..., None])[..., 0]
        return values[TRANSLATION] + steps, rot.norm(shifts).max(axis=0)

    def _places(self, values: Array, turns: Array) -> tuple[Array, Array]:
        """The tree's translations, and the (frames, nodes, 3, 3) scale of each node's parent."""
        places = values[TRANSLATION] + self._offsets
        places += rot.rotate(turns, self._scale_offsets + (values[SCALE] - 1) * self._scale_arms)
        stretches = self._stretches(values[SCALE], turns)[:, self.tree.parents]
        with np.errstate(all="ignore"):  # the tree refuses what overflows
            return np.einsum("...ij,...j->...i", stretches, places), stretches

    def _stretches(self, scales: Array, turns: Array) -> Array:
        """(frames, nodes and then the world, 3, 3): all the scale of each, in its own axes."""
        sizes = np.maximum(np.abs(scales), SMALLEST_SCALE)
        stretches = np.tile(np.eye(3), (len(turns), len(self.models) + 1, 1, 1))
        with np.errstate(all="ignore"):
            for k, parent in enumerate(self.tree.parents):
                above = stretches[:, parent]
                if self._inherits[k] == NO_PARENT_SCALE and parent >= 0:
                    above = above / sizes[:, parent, None]
                elif self._inherits[k] == WHOLE_MATRIX and not _uniform(above):
                    axes = rot.to_matrix(turns[:, k]) * np.where(scales[:, k, None] < 0, -1, 1)
                    above = axes.swapaxes(1, 2) @ above @ axes
                stretches[:, k] = above * sizes[:, k, None]
        return stretches

    def inherited_scales(self, scales: Array) -> Array:
        """The (frames, nodes, 3) scales that do the same where each node takes on its parent's."""
        above = np.maximum(np.abs(scales[:, self.tree.parents]), SMALLEST_SCALE)
        own = (np.array(self._inherits) == NO_PARENT_SCALE) & (np.array(self.tree.parents) >= 0)
        return np.where(own[:, None], scales / above, scales)

    def matrices(self, pose: Transforms) -> Array:
        """(nodes, 4, 4): the models' own in the world, in one frame that has no keys of scale."""
        heads, _, axes = (each[0, :-1] for each in self.tree.world(pose))
        matrices = np.tile(np.eye(4), (len(heads), 1, 1))
        matrices[:, :3, :3] = axes @ self._stretches(self.defaults[SCALE], pose.rotations)[0, :-1]
        matrices[:, :3, 3] = heads - np.einsum("nij,nj->ni", matrices[:, :3, :3], self._pivots)
        return matrices

    def rest(self, bound: Mapping[Object, Array]) -> Transforms:
        """The pose of these (4, 4) world matrices. Other models keep their own Lcl values."""
        own = self.transforms(self.defaults)
        if not all((np.abs(each) < MAX_VALUE).all() for each in vars(own).values()):
            return own
        matrices = {k: bound[model].copy() for k, model in enumerate(self.models) if model in bound}
        for k, matrix in matrices.items():
            matrix[:3, 3] += matrix[:3, :3] @ self._pivots[k]
        rest, size = bound_pose(self.tree, own, matrices)
        if abs(size - 1) <= SAME_SIZE:
            return rest
        if not SMALLEST_SCALE < size < MAX_VALUE:
            return own
        # A character that was scaled after it was bound has a bind pose of another size.
        return bound_pose(self.tree, own, {k: each / size for k, each in matrices.items()})[0]


def _uniform(stretches: Array) -> bool:
    size = stretches[:, :1, :1]
    return bool((np.abs(stretches - size * np.eye(3)) <= 1e-6 * size).all())
