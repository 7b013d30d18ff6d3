"""The parts of a biped that a bone can play, and the joints that play them in one skeleton."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SIDES = ("left", "right")
TRUNK = ("hips", "chest", "neck", "head")  # the spine is whatever lies between hips and chest
LEG = ("thigh", "shin", "foot", "toes")
ARM = ("shoulder", "upper_arm", "forearm", "hand")
FINGERS = ("thumb", "index", "middle", "ring", "little")
PHALANGES = tuple(f"{finger}_{k}" for finger in FINGERS for k in (1, 2, 3))
ROLES = (
    *TRUNK,
    *(f"{side}_{part}" for parts in (LEG, ARM, PHALANGES) for side in SIDES for part in parts),
)


@dataclass(frozen=True, eq=False)
class Humanoid:
    """It always has hips, thighs, shins and feet. Each joint hangs from the one before it in its
    limb, perhaps through others, once the `loose` joints have their new parents. The chest need
    not hang from the hips."""

    joints: Mapping[str, int]  # by role
    guessed: frozenset[str] = frozenset()  # the roles that no name and no map confirms
    # Joints that do not hang from the part of the body that they belong to, with that part.
    loose: Mapping[int, int] = field(default_factory=dict)
