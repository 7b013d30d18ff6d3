"""Put any biped in one T-pose, so that a rotation from it means the same on every skeleton.

It stands on flat feet and faces −Y. Its limbs and fingers are straight, its palms face down, and
its knees and elbows bend about the same axes.
"""

from itertools import pairwise

import numpy as np

from ...motion import rotations as rot
from ...motion import two_bone
from ...motion.clip import Pose, Skeleton
from ...motion.limbs import Limb
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from .roles import FINGERS, SIDES, Humanoid
from .standing_pose import FORWARD, LEFT, Arms, standing_pose, stands, swing

OUTWARD = {"left": LEFT, "right": -LEFT}
BENT = np.sin(np.radians(12))  # a limb that bends less does not show its hinge
MOST_MODELLED_TWIST = np.radians(50)


class _Posing:
    """World rotations from the rest pose, which are refined one branch at a time."""

    def __init__(self, skeleton: Skeleton, turns: Array) -> None:
        self.skeleton, self.turns = skeleton, turns

    def bone(self, top: int, end: int) -> Array:
        below = self.skeleton.chain(top, end)
        return rot.rotate(self.turns[below[:-1]], self.skeleton.offsets[below[1:]]).sum(axis=0)

    def turn(self, joint: int, by: Array, spared: int | None = None) -> None:
        """With all that hangs from it, apart from the branch that is `spared`."""
        kept = set() if spared is None else {spared, *self.skeleton.descendants(spared)}
        branch = [j for j in (joint, *self.skeleton.descendants(joint)) if j not in kept]
        self.turns[branch] = rot.multiply(by, self.turns[branch])

    def aim(self, joint: int, end: int, way: Array) -> None:
        if rot.norm(bone := self.bone(joint, end)) > 1e-6:
            self.turn(joint, swing(bone, way))


def t_pose(gait: Gait, body: Skeleton, humanoid: Humanoid, modelled: bool) -> Array:
    """(joints, 4) world rotations from the rest pose. `body` has the offsets that it plays with.

    A `modelled` rest pose is trusted for the twist of limbs and toes. Otherwise the motion is.
    """
    joints, arms = humanoid.joints, _arms(humanoid)
    if arms and not stands(gait, arms):
        posing, modelled = _Posing(body, standing_pose(gait, arms, 0.0)), False
    else:
        posing = _Posing(body, np.tile(_upright(gait, body), (len(body), 1)))
    few = Pose(gait.clip.sparse(120))
    for side, foot in zip(SIDES, gait.feet, strict=True):
        leg, out = foot.leg, OUTWARD[side]
        _straighten(posing, leg.chain, -rot.UP)
        if not modelled:
            _align_hinge(posing, leg.chain, _learnt_hinge(few, leg.chain), -rot.UP, LEFT)
        flat = frame(foot.up, foot.forward, rot.UP, FORWARD)
        posing.turns[[leg.ankle, *body.descendants(leg.ankle)]] = flat
        if leg.ball is not None and not modelled:
            usual = rot.continuous(
                rot.multiply(rot.inverse(few.rotation(leg.ankle)), few.rotation(leg.ball))
            )
            posing.turn(leg.ball, rot.rebase(rot.unit(np.median(usual, axis=0)), flat))
        if arm := arm_chain(humanoid, side):
            hinge = _modelled_hinge(body, arm) if modelled else _learnt_hinge(few, arm)
            _straighten(posing, arm, out)
            most = MOST_MODELLED_TWIST if modelled else np.pi
            _align_hinge(posing, arm, hinge, out, rot.cross(out, FORWARD), most)
            _open_hand(posing, joints[f"{side}_hand"], finger_chains(humanoid, side), out)
    return posing.turns


def arm_chain(humanoid: Humanoid, side: str) -> two_bone.Chain | None:
    upper, fore, hand = (
        humanoid.joints.get(f"{side}_{p}") for p in ("upper_arm", "forearm", "hand")
    )
    return None if upper is None or fore is None or hand is None else (upper, fore, hand)


def finger_chains(humanoid: Humanoid, side: str) -> dict[str, list[int]]:
    """The joints of each finger that it has, from the knuckle on."""
    found = {
        finger: [j for k in (1, 2, 3) if (j := humanoid.joints.get(f"{side}_{finger}_{k}"))]
        for finger in FINGERS
    }
    return {finger: chain for finger, chain in found.items() if chain}


def frame(first: Array, second: Array, to_first: Array, to_second: Array) -> Array:
    """The (4,) turn that takes one direction to another, and a second towards its own."""
    turn = swing(first, to_first)
    return rot.multiply(_twist(rot.rotate(turn, second), to_second, to_first), turn)


def _twist(vector: Array, to: Array, axis: Array, most: float = np.pi) -> Array:
    side = rot.across(vector, axis)
    angle = np.arctan2(rot.cross(side, to) @ axis, side @ to)
    return rot.about_axis(axis, angle if abs(angle) <= most else 0.0)


def _arms(humanoid: Humanoid) -> Arms | None:
    left, right = (arm_chain(humanoid, side) for side in SIDES)
    return (Limb(*left, 0.0, 0.0), Limb(*right, 0.0, 0.0)) if left and right else None


def _upright(gait: Gait, body: Skeleton) -> Array:
    rest, (left, right) = body.rest_positions(), gait.legs
    legs = rot.unit(sum((rest[leg.hip] - rest[leg.ankle] for leg in gait.legs), np.zeros(3)))
    return frame(rot.UP if legs[2] > 0.7 else legs, rest[left.hip] - rest[right.hip], rot.UP, LEFT)


def _straighten(posing: _Posing, chain: two_bone.Chain, way: Array) -> None:
    for top, end in pairwise(chain):
        posing.aim(top, end, way)


def _learnt_hinge(pose: Pose, chain: two_bone.Chain) -> Array:
    """(3,) in the upper bone's rest axes. Its length is the sine of how far the limb bends."""
    shown = rot.cross(*map(rot.unit, two_bone.bones(pose, chain)))
    sizes = rot.norm(shown)
    mean = (rot.unrotate(pose.rotation(chain[0]), shown) * sizes[:, None]).sum(axis=0)
    return mean / max(sizes.sum(), 1e-9)


def _modelled_hinge(body: Skeleton, chain: two_bone.Chain) -> Array:
    return rot.cross(*rot.unit(np.diff(body.rest_positions()[list(chain)], axis=0)))


def _align_hinge(
    posing: _Posing, chain: two_bone.Chain, hinge: Array, way: Array, to: Array, most: float = np.pi
) -> None:
    """Twist a straight limb, but not its hand or foot."""
    if rot.norm(hinge) > BENT:
        posing.turn(
            chain[0], _twist(rot.rotate(posing.turns[chain[0]], hinge), to, way, most), chain[2]
        )


def _open_hand(posing: _Posing, hand: int, fingers: dict[str, list[int]], out: Array) -> None:
    """One with no fingers to show how it lies stays on its forearm as it is at rest."""
    knuckles = [posing.bone(hand, chain[0]) for name, chain in fingers.items() if name != "thumb"]
    if len(knuckles) > 1 and rot.norm(across := knuckles[0] - knuckles[-1]) > 1e-4:
        posing.turn(hand, frame(np.mean(knuckles, axis=0), across, out, FORWARD))
    for name, chain in fingers.items():
        way = rot.unit(out + FORWARD - 0.5 * rot.UP) if name == "thumb" else out
        for top, end in pairwise([*chain, *posing.skeleton.children[chain[-1]][:1]]):
            posing.aim(top, end, way)
