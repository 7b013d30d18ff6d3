"""The parts of a biped that a bone can play, and the joints that play them in one skeleton."""

from collections.abc import Mapping
from dataclasses import dataclass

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
    limb, perhaps through others. The chest need not hang from the hips."""

    joints: Mapping[str, int]  # by role
    guessed: frozenset[str] = frozenset()  # the roles that no name and no map confirms
