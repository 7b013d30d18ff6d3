"""The vertices of a character's mesh, and the joints that move them."""

from dataclasses import dataclass

from .rotations import Array


@dataclass(frozen=True, eq=False)
class Skin:
    """Linear blend skinning. A mesh that is parented to a joint has the weight 1 for it."""

    points: Array  # (vertices, 3) in the world, with the skeleton at rest
    joints: Array  # (vertices, influences): the skeleton's numbers
    weights: Array  # (vertices, influences), which sum to 1
