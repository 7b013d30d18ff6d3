"""The parts of a skeleton that the solver treats apart: the pelvis, and the limbs."""

from contextlib import suppress
from dataclasses import dataclass

from ....edit.retarget.humanoid import find_humanoid
from ....edit.retarget.roles import ARM, SIDES, Humanoid
from ....errors import FootslipError
from ....motion.clip import Clip
from ....slip.contacts.legs import Legs, leg_length, pelvis


@dataclass(frozen=True)
class Limb:
    upper: int
    middle: int
    end: int
    ball: int | None
    is_leg: bool

    @property
    def chain(self) -> list[int]:
        return [self.upper, self.middle, self.end]


@dataclass(frozen=True, eq=False)
class Body:
    legs: Legs
    limbs: list[Limb]
    pelvis: int
    main: frozenset[int]  # the joints that are always solved for, whether or not they move
    size: float  # a leg's length, in metres


def body_of(clip: Clip, legs: Legs, humanoid: Humanoid | None) -> Body:
    """Without a `humanoid` one is looked for. A creature that is none has only its legs."""
    if humanoid is None:
        with suppress(FootslipError):
            humanoid = find_humanoid(clip, legs)
    roles = humanoid.joints if humanoid else {}
    limbs = [Limb(*leg.chain, leg.ball, is_leg=True) for leg in legs]
    for side in SIDES:
        arm = [roles[role] for part in ARM[1:] if (role := f"{side}_{part}") in roles]
        if len(arm) == 3:
            limbs.append(Limb(arm[0], arm[1], arm[2], None, is_leg=False))
    top = pelvis(clip.skeleton, legs)
    main = {*roles.values(), *clip.skeleton.lineage(top), *(j for x in legs for j in x.joints)}
    return Body(legs, limbs, top, frozenset(main), leg_length(legs))
