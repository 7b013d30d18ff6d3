"""Bring a gait into line with its humanoid: its two legs, and no loose joints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....motion.clip import Clip, Pose, Skeleton
from ....motion.hierarchy import Reattached
from ....slip.contacts.gait import Gait, detect_gait
from ....slip.contacts.legs import Leg, Legs, leg_of
from ..roles import LEG, SIDES, Humanoid


def on_mapped_legs(gait: Gait, humanoid: Humanoid) -> Gait:
    """A map may name other legs than were detected, and a crawling person's arms are none."""
    wanted = [
        [humanoid.joints[role] for part in LEG if (role := f"{side}_{part}") in humanoid.joints]
        for side in SIDES
    ]
    if [leg.joints for leg in gait.legs] == wanted:
        return gait
    feet = {leg.ankle: number for number, leg in enumerate(gait.legs)}
    numbers = [feet[joints[2]] for joints in wanted if joints[2] in feet]
    pose, legs = Pose(gait.clip.sparse(60)), []
    for k, (side, joints) in enumerate(zip(SIDES, wanted, strict=True)):
        sole = gait.legs[numbers[k]].sole if len(numbers) == 2 else None
        ball = joints[3] if len(joints) == 4 else None
        legs.append(replace(leg_of(side, joints, pose), ball=ball, sole=sole))
    spans = None
    if gait.spans is not None and len(numbers) == 2:
        spans = [(numbers.index(foot), a, b) for foot, a, b in gait.spans if foot in numbers]
    return detect_gait(gait.clip, tuple(legs), spans)


@dataclass(frozen=True, eq=False)
class Attachment:
    """Between a skeleton with loose joints, and one in which they hang where they belong."""

    skeleton: Skeleton  # the first
    change: Reattached

    @property
    def numbers(self) -> list[int]:
        """Of the first skeleton's joints, in the second."""
        return np.argsort(self.change.order).tolist()

    def humanoid(self, own: Humanoid) -> Humanoid:
        numbers = self.numbers
        return Humanoid({role: numbers[joint] for role, joint in own.joints.items()}, own.guessed)

    def legs(self, own: Legs) -> Legs:
        return tuple(_renumbered_leg(leg, self.numbers) for leg in own)

    def apply(self, gait: Gait) -> Gait:
        return _renumbered(gait, self.change.apply(gait.clip), self.numbers)

    def undo(self, gait: Gait) -> Gait:
        clip = replace(self.change.undo(gait.clip), skeleton=self.skeleton)
        return _renumbered(gait, clip, self.change.order)


def attachment_of(skeleton: Skeleton, humanoid: Humanoid) -> Attachment:
    return Attachment(skeleton, Reattached(skeleton.parents, dict(humanoid.loose)))


def _renumbered(gait: Gait, clip: Clip, numbers: Sequence[int]) -> Gait:
    feet = tuple(replace(foot, leg=_renumbered_leg(foot.leg, numbers)) for foot in gait.feet)
    return replace(gait, pose=Pose(clip), feet=feet)


def _renumbered_leg(leg: Leg, numbers: Sequence[int]) -> Leg:
    hip, knee, ankle = (numbers[joint] for joint in leg.chain)
    ball, heel = (None if joint is None else numbers[joint] for joint in (leg.ball, leg.heel))
    return replace(leg, hip=hip, knee=knee, ankle=ankle, ball=ball, heel=heel)
